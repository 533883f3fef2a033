"""Exact odds and their mean, first call in a fresh process, as times faster than icepool

icepool's depths are the least that leave it a tail of at most 1e-12, like ours.
"""

import math
import statistics
import subprocess
import sys

from tests.bench.measuring import Figure

ROLLS = {
    "100d6": "100 @ d(6)",
    "20d10kh5": "d(10).highest(20, 5)",
    "100d20kh10": "d(20).highest(100, 10)",
    "10d10!!kh5": "d(10).explode(depth=12).highest(10, 5)",
    "8d6!": "8 @ d(6).explode(depth=16)",
    "4d6!kh3": "d(6).explode_to_pool(4, depth=16).highest(3).sum()",
    "(1d20)d20": "d(20) @ d(20)",
    "30d10!=10>=8": "30 @ d(10).map(lambda x: 1 + Again if x > 9 else int(x > 7), again_depth=13)",
}
_ATTACK = "(die: d20, if die = 20 then crit(2d6+4) else if die+7 >= 15 then 2d6+4)"
DEPENDENT_ROLLS = {
    "width(10d10)": "d(10).pool(10).largest_count()",
    "straight(8d10)": "d(10).pool(8).largest_straight()",
    "{6 of 4d6kh3}kh1": "d(6).highest(4, 3).highest(6, 1)",
    "(p: 12d10, (p>=6) + 2*((p=10)//2))": (
        "(12 @ d(10).map(lambda x: Vector((int(x > 5), int(x > 9)))))"
        ".map(lambda hits, tens: hits + 2 * (tens // 2), star=True)"
    ),
    f"{{3 of {_ATTACK}}}": (
        "3 @ d(20).map(lambda x: 4 @ d(6) + 4 if x == 20 else 2 @ d(6) + 4 if x > 7 else 0)"
    ),
}
_FIGHT = "(hp: 20, left: hp - (if d20+5 >= 15 then d8+3), 1 + (if left > 0 then again(hp = left)))"
LOOPS = {
    "(p: 2d6, p + (if width(p) = 2 then again))": (
        "map(lambda a, b: a + b + Again if a == b else a + b, d(6), d(6), again_depth=15)"
    ),
    "(p: 4d6kh3, if p < 8 then again else p)": "d(6).highest(4, 3).reroll(range(8), depth='inf')",
    "(x: d20, x + (if x = 10 or x = 20 then again))": "d(20).explode([10, 20], depth=11)",
    "(n: 5, p: (n)d10, if (p=10) > 0 then 10 + again(n = (p=10)) else p kh1)": (
        "d(10).explode(depth=12).highest(5, 1)"
    ),
    _FIGHT: "d(20).map(lambda x: d(8) + 3 if x > 9 else 0).time_to_sum(20, max_time=50)",
}
_AGAINST = "(a: {0}d{2}, b: {1}d{2}, (a>=(b kh1)) - (b>=(a kh1)))"
# icepool's fastest way that was found: each pool's dice from the other's highest up.
_FROM_THE_TOP = "FromTheTop().evaluate(d({2}).pool({0}), d({2}).pool({1}))"
_EVALUATOR = """
class FromTheTop(MultisetEvaluator):
    def initial_state(self, order, outcomes, *sizes):
        if order > 0:
            raise UnsupportedOrder
        return 0, False, False
    def next_state(self, state, order, outcome, a, b):
        total, has_a, has_b = state
        return total + a * (not has_b) - b * (not has_a), has_a or a > 0, has_b or b > 0
    def final_outcome(self, state, order, outcomes, *sizes):
        return state[0]
"""
_TENS = "d(10).pool(8)"
POOLS_THAT_MEET = {
    "cancel(8d10, 8d10)": f"({_TENS} - {_TENS}).sum()",
    "without(8d10, 8d10)": f"{_TENS}.drop_outcomes({_TENS}).sum()",
    "wins(8d10, 8d10)": f"{_TENS}.sort_pair('>', {_TENS}, extra='drop').size()",
    "compare(8d10, 8d10)": f"{_TENS}.leximax('cmp', {_TENS}, extra='high')",
    _AGAINST.format(6, 4, 6): _FROM_THE_TOP.format(6, 4, 6),
    _AGAINST.format(10, 10, 10): _FROM_THE_TOP.format(10, 10, 10),
}
OUR_IMPORTS = "from dice_cli import odds; import dice_cli.core.resolve.rolls"  # loaded on demand
PEERS_IMPORTS = (
    "from icepool import Again, MultisetEvaluator, UnsupportedOrder, Vector, d, map" + _EVALUATOR
)
TIMER = """
import time
{imports}
start = time.perf_counter()
mean = {call}
print(time.perf_counter() - start, float(mean))
"""


def first_call(imports, call):
    program = TIMER.format(imports=imports, call=call)
    seconds, mean = subprocess.check_output([sys.executable, "-c", program]).split()
    return float(seconds), float(mean)


def figures():
    yield from compared(ROLLS, each_at_least=3, mean_at_least=20)
    yield from compared(DEPENDENT_ROLLS, each_at_least=1, mean_at_least=1.8)
    yield from compared(LOOPS, each_at_least=1, mean_at_least=1.5)
    yield from compared(POOLS_THAT_MEET, each_at_least=1, mean_at_least=2)


def compared(rolls, each_at_least, mean_at_least):
    runs = {ours: [] for ours in rolls}
    for _ in range(40):  # all take turns, so that no busy spell covers all the runs of one
        for ours, theirs in rolls.items():
            own = first_call(OUR_IMPORTS, f"odds({ours!r}).mean")
            peer = first_call(PEERS_IMPORTS, f"({theirs}).mean()")
            runs[ours].append((own, peer))
    ratios = []
    for ours, theirs in rolls.items():
        (own, own_mean), (peer, peer_mean) = map(min, zip(*runs[ours], strict=True))
        assert math.isclose(own_mean, peer_mean, abs_tol=1e-8), f"{ours} is not {theirs}"
        ratios.append(peer / own)
        yield Figure(
            ours[:42],
            peer / own,
            f"{own * 1e3:.1f} ms against {peer * 1e3:.1f} ms",
            at_least=each_at_least,
        )
    yield Figure("geometric mean", statistics.geometric_mean(ratios), at_least=mean_at_least)
