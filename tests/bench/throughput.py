"""Rolls a second in the library, as a multiple of the d20 package's"""

from functools import partial
from itertools import count

import d20

from dice_cli import roll
from tests.bench.measuring import Figure, best_times

CALLS = 200
# Ours, and d20's spelling of the same work.
ROLLS = {
    "1d20+5": "1d20+5",
    "4d6kh3": "4d6kh3",
    "2d6!": "2d6e6",
    "10d10>=6": "10d10k>5",
    "100d6": "100d6",
}
SHEET = {"str": 3, "dex": 1, "con": 2, "int": 0, "wis": -1, "cha": 1, "prof": 2}


def compared(name, ours, theirs, at_least):
    def repeat(work):
        for _ in range(CALLS):
            work()

    own, peer = best_times([partial(repeat, ours), partial(repeat, theirs)], rounds=60)
    detail = f"{own / CALLS * 1e6:.1f} us against {peer / CALLS * 1e6:.1f} us"
    return Figure(name, peer / own, detail, at_least=at_least)


def same_roll(ours, theirs):
    yield compared(f"{ours}: total", lambda: roll(ours).total, lambda: d20.roll(theirs).total, 4)
    yield compared(
        f"{ours}: rendered", lambda: roll(ours).rendered, lambda: str(d20.roll(theirs)), 2
    )


def figures():
    for ours, theirs in ROLLS.items():
        yield from same_roll(ours, theirs)
    new_texts = (f"2d20kh1+1d4+{number}" for number in count())
    yield compared(
        "a text never seen: rendered",
        lambda: roll(next(new_texts)).rendered,
        lambda: str(d20.roll(next(new_texts))),
        1,
    )
    yield compared(
        "1d20+@str+@prof: total",
        lambda: roll("1d20+@str+@prof", variables=SHEET).total,
        lambda: d20.roll("1d20+3+2").total,
        2,
    )
