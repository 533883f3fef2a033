"""Time and peak memory at ten times the size, as a multiple of that at the smaller size"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measuring import Figure, in_turns, median_ratio, usage
from tests.support.command import PROJECT, ROLL

BOUND = 15
MODIFIERS = ("", "!", "!!", "!p", "!o", "r1", "ro1", "min2", "cs>=5", ">=5f1", "kh3", "dl1dh1", "s")


def figures():
    for modifier in MODIFIERS:
        yield from in_library(f"700d6{modifier}", f"700d6{modifier}", f"7000d6{modifier}")
    yield from in_library("700d1000000u", "700d1000000u", "7000d1000000u")
    yield from in_library("19 terms", *("+".join(["1d6"] * terms) for terms in (19, 190)))
    faces = ("1d{" + ",".join(["7"] * count) + "}" for count in (490, 4900))
    yield from in_library("980 characters of faces", *faces)
    yield from in_library("990 characters of label", *(f"1d6[{'a' * n}]" for n in (990, 9900)))

    with tempfile.TemporaryDirectory() as home:
        sizes = (100_000, 1_000_000)
        yield from in_command(
            "100,000 repeats", home, [(["-n", str(n), "4d6kh3"], "") for n in sizes]
        )
        large = [(["--odds", *(f"d{200_000 + n}" for n in range(count))], "") for count in (2, 20)]
        yield from in_command(
            "the odds of 2 dice of 200,000 sides", home, large, memory_bound=1.5, rounds=1
        )
        files = [Path(home, f"{count}.toml") for count in (1_000, 10_000)]
        for file in files:
            macros = (f'm{n} = "1d20+{n}"  # a comment\n' for n in range(int(file.stem)))
            file.write_text("[macros]\n" + "".join(macros))
        for action in (["m1"], ["--list"], ["--save", "new", "1d6"]):
            runs = [(["--config", str(file), *action], "") for file in files]
            yield from in_command(f"1,000 macros, {action[0]}", home, runs)
        for suffix, row in ((".md", "| {0} | Find {0} |\n"), (".csv", "{0},Find {0}\n")):
            tables = [Path(home, f"{count}{suffix}") for count in (10_000, 100_000)]
            for table in tables:
                header = "| Roll | Find |\n|-|-|\n" if suffix == ".md" else ""
                table.write_text(header + "".join(map(row.format, range(1, int(table.stem) + 1))))
            runs = [(["--table", str(table)], "") for table in tables]
            yield from in_command(f"10,000 rows of {suffix}", home, runs)
        prose = [
            (["--text"], "".join(f"Take 1d6+{n}.\n" for n in range(size // 10))) for size in sizes
        ]
        yield from in_command("10,000 lines of prose", home, prose, memory_bound=1.1)
        lines = [([], "".join(f"1d20+{n}\n" for n in range(count))) for count in sizes]
        yield from in_command(
            "100,000 different piped lines", home, lines, memory_bound=1.1, rounds=1
        )

        yield from in_command("10,000 lines of a scene", home, scenes(), memory_bound=1.1, rounds=1)


def scenes():
    """Lines that name, change, reread and undo, with results that are made of earlier ones."""
    turn = "A{0}: 4dF+{1}\nB: savage 8\nA{0} vs B\n+1\nundo\ntarget +1\nreroll\n"
    turn += "x = {1}\nhp: hp-d6+x\nlast\n"
    turns = (range(1_000), range(10_000))
    return [
        (["--scene"], "hp: 1\n" + "".join(turn.format(n % 50, n) for n in each)) for each in turns
    ]


def in_library(name, small, large):
    """In a fresh process: a heap that other rows have used slows the large size most."""
    command = [sys.executable, "-m", "tests.bench.growth", small, large]
    time, seconds, memory, size = map(float, subprocess.check_output(command, cwd=PROJECT).split())
    yield Figure(f"{name}: time", time, f"{seconds * 1e3:.1f} ms", at_most=BOUND)
    yield Figure(f"{name}: memory", memory, f"{size / 1e6:.1f} MB", at_most=BOUND)


def in_command(name, home, runs, memory_bound=BOUND, rounds=5):
    peaks = {}

    def run(index):
        arguments, text = runs[index]
        _, peaks[index] = usage(home, [ROLL, *arguments], text)

    small, large = in_turns([partial(run, 0), partial(run, 1)], rounds)
    yield Figure(f"{name}: time", median_ratio(large, small), f"{min(large):.2f} s", at_most=BOUND)
    yield Figure(
        f"{name}: memory", peaks[1] / peaks[0], f"{peaks[1] / 1e3:.1f} MB", at_most=memory_bound
    )
