"""The distribution of a pool's sum or success count, by convolution.

If D(x) is the generating polynomial of what one die adds, the sum has the polynomial

    sum over compositions of weight * product over runs of D(x) ** count

Compositions with a common prefix share work, as in Horner's method.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce

from dice_cli.core import Value
from dice_cli.core.odds.maths import budget, joint, weights
from dice_cli.core.odds.pools.model import Composition, DieOdds, PoolOdds

_ByLength = dict[int, dict[Composition, joint.JointTally]]  # the cofactor of each prefix
_Worths = dict[DieOdds, joint.JointWeights]  # what one die adds to the sum


def total_of(pool: PoolOdds, worth: Callable[[Value], Value] | None = None) -> joint.Distribution:
    """The distribution of the sum of a pool's kept dice, after applying `worth` to each value."""
    worths: _Worths = {}
    for die in dict.fromkeys([die for runs in pool.compositions for die, _ in runs]):
        worths[die] = (die.with_values(worth) if worth and die.kept else die).joint_weights()
    if len(pool.compositions) == 1:
        ((runs, weight),) = pool.compositions.items()
        sums = [joint.sum_of_copies(worths[die], count) for die, count in runs]
        sums += [{None: weights.certain(0, weight)}] if weight > 1 or not runs else []
        total = reduce(joint.add, sums)
    else:
        total = _sum_of_mixture(pool, worths)
    return joint.Distribution(joint.within_digits(total), pool.denominator, pool.draws)


def _sum_of_mixture(pool: PoolOdds, worths: _Worths) -> joint.JointWeights:
    by_length = _without_certain_dice(pool, worths)
    places = {die: place for place, die in enumerate(worths)}
    # Each round multiplies in the last run of the longest compositions, and so joins those that
    # differed only there. Like runs come in order, so that the sum of each gives the next.
    for length in range(max(by_length), 0, -1):
        longest, last, run_sum = by_length.pop(length, {}), None, joint.JointWeights()
        for runs in sorted(longest, key=lambda runs: (places[runs[-1][0]], runs[-1][1])):
            die, count = runs[-1]
            if last == (die, count - 1):
                run_sum = joint.add(run_sum, worths[die])
            elif last != (die, count):
                run_sum = joint.sum_of_copies(worths[die], count)
            last, shorter = runs[-1], by_length[length - 1].setdefault(runs[:-1], {})
            joint.add_into(shorter, run_sum, joint.finished(longest[runs]))
    return joint.finished(by_length[0][()])


def _without_certain_dice(pool: PoolOdds, worths: _Worths) -> _ByLength:
    """Remove the constant dice from each composition, and group the results by number of runs.

    Each remaining composition maps to a tally of what the removed dice add to its sum.
    """
    certain_worth = {
        die: worth[None].totals[0]
        for die, worth in worths.items()
        if None in worth and worth[None].ways == [die.total]
    }
    by_length: _ByLength = defaultdict(dict)
    for runs, weight in pool.compositions.items():
        uncertain = []
        shift: Value = 0
        for die, count in runs:
            if die in certain_worth:
                shift += count * certain_worth[die]
                weight *= budget.power(die.total, count)
            else:
                uncertain.append((die, count))
        tally = by_length[len(uncertain)].setdefault(tuple(uncertain), {None: {}})[None]
        tally[shift] = tally.get(shift, 0) + weight
    return by_length
