"""Tables and prose, as a multiple of the CPU time or the memory of the plain job"""

import statistics
import sys
import tempfile
from pathlib import Path

from tests.bench.measuring import Figure, usage
from tests.support.command import ROLL

PICK = "import click, random, sys; print(random.choice(sys.stdin.readlines()))"
READ = "import click, csv, sys; list(csv.reader(open(sys.argv[1], newline='')))"


def figures():
    with tempfile.TemporaryDirectory() as home:
        prose = "".join(f"On day {n} you find {{0}} there.\n" for n in range(10_000))
        links = "".join(f"On day {n} you find [[Old Mill {n}]] there.\n" for n in range(10_000))
        runs = ([ROLL, "--text"], links), ([ROLL, "--text"], prose.format("1d6"))
        yield compared("--text, 10,000 wiki links", home, *runs, at_most=(1.5, None))[0]

        lines = "".join(f"Line {n}\n" for n in range(1_000_000))
        runs = ([ROLL, "--pick"], lines), ([sys.executable, "-c", PICK], lines)
        yield from compared("--pick, a million lines", home, *runs, at_most=(4, 2))

        schema = Path(home, "large.csv")
        schema.write_text("".join(f"{n},Find {n}\n" for n in range(1, 400_001)))
        runs = ([ROLL, "--table", schema], ""), ([sys.executable, "-c", READ, schema], "")
        yield from compared("--table, 400,000 rows of CSV", home, *runs, at_most=(5, 2))


def compared(name, home, own, peer, at_most):
    """The figures for time and for memory: the medians of seven turns."""
    turns = [(usage(home, *own), usage(home, *peer)) for _ in range(7)]
    time, memory = (statistics.median(a[at] / b[at] for a, b in turns) for at in (0, 1))
    seconds, kilobytes = min(mine for mine, _ in turns)
    return [
        Figure(f"{name}: time", time, f"{seconds:.2f} s", at_most=at_most[0]),
        Figure(f"{name}: memory", memory, f"{kilobytes / 1e3:.0f} MB", at_most=at_most[1]),
    ]
