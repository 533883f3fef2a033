"""Start-up of the installed command, as a multiple of `python -c 'import click'`"""

import subprocess
import sys
import tempfile
from functools import partial

from tests.bench.measuring import Figure, best_times, in_turns, median_ratio
from tests.support.command import ROLL, environment

COMMANDS = {
    ("4dF+2",): 1.35,
    ("--seed", "42", "--json", "2d6!!"): 1.35,
    ("4dF+2", "vs", "3"): 1.5,
    ("blades", "3"): 1.5,
    ("--color", "always", "-v", "4d6!kh3"): 2.0,
}
ONE = ["d20+5 vs 15"]
GRID = ["--set", "bonus=0..8", "--set", "ac=10..20", "d20+bonus vs ac"]


def figures():
    with tempfile.TemporaryDirectory() as home:
        run = partial(subprocess.run, env=environment(home), stdout=subprocess.DEVNULL, check=True)
        one, grid = best_times(
            [partial(run, [ROLL, "--odds", *words]) for words in (ONE, GRID)], rounds=20
        )
        commands = [[sys.executable, "-c", "import click"], *([ROLL, *words] for words in COMMANDS)]
        floor, *others = in_turns([partial(run, command) for command in commands], rounds=100)
    for (words, bound), times in zip(COMMANDS.items(), others, strict=True):
        detail = f"at best {min(times) * 1e3:.1f} ms against {min(floor) * 1e3:.1f} ms"
        yield Figure(" ".join(["roll", *words]), median_ratio(times, floor), detail, at_most=bound)
    yield Figure(
        "a grid of 99, against one roll's odds", grid / one, f"{grid * 1e3:.0f} ms", at_most=3
    )
