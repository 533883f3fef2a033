"""From a pool to the distribution of its sum, or of its count of successes.

With D(x) the polynomial of a die's worth, the sum has the polynomial

    sum over compositions of weight * product over runs of D(x) ** count

Compositions that begin alike share the work, as in Horner's scheme.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce

from dice_cli.core.arithmetic import Value
from dice_cli.core.odds.maths import budget, joint, weights
from dice_cli.core.odds.pools.composition import Composition, DieOdds, PoolOdds

_ByLength = dict[int, dict[Composition, joint.JointTally]]  # each with what it is added to
_Worths = dict[DieOdds, joint.JointWeights]  # what one die adds to the sum


def total_of(pool: PoolOdds, worth: Callable[[Value], Value] | None = None) -> joint.Distribution:
    """The distribution of the sum of a pool's kept dice, each at its `worth` or else its value."""
    worths: _Worths = {}
    for die in dict.fromkeys([die for runs in pool.compositions for die, _ in runs]):
        worths[die] = (die.with_values(worth) if worth and die.kept else die).joint_weights()
    if len(pool.compositions) == 1:
        ((runs, weight),) = pool.compositions.items()
        sums = [joint.sum_of_copies(worths[die], count) for die, count in runs]
        start: joint.JointWeights = {None: weights.certain(0, weight)}
        total = reduce(joint.add, sums, start)
    else:
        total = _sum_of_mixture(pool, worths)
    return joint.Distribution(joint.within_digits(total), pool.scale, pool.draws)


def _sum_of_mixture(pool: PoolOdds, worths: _Worths) -> joint.JointWeights:
    by_length = _without_certain_dice(pool, worths)
    # Each round multiplies in the last run of the longest compositions, and so joins those that
    # differed only there.
    for length in range(max(by_length), 0, -1):
        by_last_run: dict[DieOdds, dict[int, list[tuple[Composition, joint.JointTally]]]] = {}
        for runs, rest in by_length.pop(length, {}).items():
            die, count = runs[-1]
            by_last_run.setdefault(die, {}).setdefault(count, []).append((runs[:-1], rest))
        shorter = by_length[length - 1]
        for die, by_count in by_last_run.items():
            run_sum = worths[die]
            for count in sorted(by_count):
                if count - 1 in by_count:
                    run_sum = joint.add(run_sum, worths[die])
                else:
                    run_sum = joint.sum_of_copies(worths[die], count)
                for runs, rest in by_count[count]:
                    joint.add_into(shorter.setdefault(runs, {}), run_sum, joint.finished(rest))
    return joint.finished(by_length[0][()])


def _without_certain_dice(pool: PoolOdds, worths: _Worths) -> _ByLength:
    """The compositions by length, less the dice of one possible worth, which shift the sum."""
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
