"""A command that changes a counter among 20 sheets of 30 entries, beside `roll 4dF+2`"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measuring import Figure, in_turns, median_ratio
from tests.support.command import ROLL, environment


def figures():
    entries = "".join(f"skill{number} = {number}\n" for number in range(30))
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "c.toml")
        path.write_text(
            'game = "fate"\n' + "".join(f"[sheets.Hero{n}]\n{entries}" for n in range(20))
        )
        run = partial(subprocess.run, env=environment(home), stdout=subprocess.DEVNULL, check=True)
        commands = [ROLL, "4dF+2"], [ROLL, "--campaign", path, "Hero9 skill9 += 1"]
        plain, counter = in_turns([partial(run, each) for each in commands], rounds=30)
    yield Figure(
        "Hero9 skill9 += 1", median_ratio(counter, plain), f"{min(counter) * 1e3:.0f} ms", at_most=5
    )
