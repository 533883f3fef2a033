"""Campaigns: a counter's change beside `roll 4dF+2`, and `undo` beside a counter's change"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from dice_cli import Scene
from tests.bench.measuring import Figure, in_turns, median_ratio
from tests.support.command import ROLL, environment


def undo_against_a_change(size):
    """The best times of `undo` after a sheet is forgotten, and of a counter's change."""
    entries = "".join(f"skill{number} = {number}  # a note\n" for number in range(size - 1))
    with tempfile.TemporaryDirectory() as home:
        (path := Path(home, "c.toml")).write_text(f"[sheets.A]\n{entries}[sheets.B]\nhp = 1\n")
        scene, times = Scene(campaign=path), {"undo": [], "B hp += 1": []}
        for line in ["B hp += 1", "d6", "forget A", "d6", "undo", "undo", "d6"] * 3:
            start = time.perf_counter()
            assert "error" not in scene.execute(line)[0].to_dict()
            times.get(line, []).append(time.perf_counter() - start)
    return min(times["undo"][1::2]), min(times["B hp += 1"])


def figures():
    for size in (1_000, 10_000):
        undo, change = undo_against_a_change(size)
        told = f"{undo * 1e3:.0f} ms against {change * 1e3:.0f} ms"
        yield Figure(f"undo after forget, {size:,} entries", undo / change, told, at_most=3)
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
