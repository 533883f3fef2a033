"""`roll(text).total` a second, as a multiple of the d20 package's"""

from functools import partial

import d20

import dice_cli
from tests.bench.measuring import Figure, best_times

CALLS = 500
# Ours, and d20's spelling of the same work.
ROLLS = {
    "1d20+5": "1d20+5",
    "4d6kh3": "4d6kh3",
    "2d6!": "2d6e6",
    "10d10>=6": "10d10k>5",
    "100d6": "100d6",
}


def totals(roll, text):
    return [roll(text).total for _ in range(CALLS)]


def figures():
    for ours, theirs in ROLLS.items():
        runs = [partial(totals, dice_cli.roll, ours), partial(totals, d20.roll, theirs)]
        own, peer = best_times(runs, rounds=25)
        detail = f"{own / CALLS * 1e6:.1f} us against {peer / CALLS * 1e6:.1f} us"
        yield Figure(ours, peer / own, detail, at_least=5)
