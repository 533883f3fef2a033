"""The joint distribution of some statistics of a pool, by dynamic programming over faces.

Go through the values from the highest down. If n dice of a run are still to be placed, k of them
show this value in C(n, k) * weight**k ways. The statistics' states after each value are few, so the
work is the number of values, times the states, times the dice.

Each result comes with a *witness*: one set of dice that has those statistics. Whatever reads
only those cannot tell it from any other, so the evaluator can stand in for the odds.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple, Protocol, TypeAlias, assert_never

from dice_cli.core import EvaluationError, Value
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.odds.maths import budget, costs, joint
from dice_cli.core.odds.pools.model import Composition, DieOdds, PoolOdds, compose, kept_size
from dice_cli.core.statistics import (
    EVERYTHING,
    Count,
    End,
    Filtered,
    OfKept,
    Size,
    Statistics,
    Sum,
    pool_function,
)
from dice_cli.core.tree import nodes, traits
from dice_cli.core.tree.queries import conditions_of, constant, has_dice, steps_of

# The dice placed so far, as a linked list: a value, how many show it, and those before.
Placed: TypeAlias = "tuple[Value, int, Placed] | None"
# How many dice of each run are still to be placed, as the digits of one number: it hashes fast.
_Left = int
# A fold that has ended: the statistics' states, the summaries, the ways, and the dice.
_End = tuple[tuple[Any, ...], joint.Summaries, int, Placed]
_Face = tuple[int, joint.Summaries, int]  # its run's index, its summaries and its weight
_Shown = tuple[int, joint.Summaries]  # how many kept dice show a value, and the summaries
_Entries = dict[_Left, list[Any]]  # each the ways so far, and the dice of a witness
_Table = dict[tuple[tuple[Any, ...], joint.Summaries], _Entries]  # by the statistics' states
States = tuple[Any, ...]  # one for each statistic
Transition = Callable[[States, Value, int], States]
_Placings = Callable[[_Left], list[tuple[_Shown, _Left, int]]]


class EarlyExit(Protocol):
    """What the fold asks of a statistic, to stop early."""

    def is_settled(self, state: Any) -> bool: ...

    def lowest_that_counts(self, values: Sequence[Value]) -> Value: ...


class Realization(NamedTuple):
    """The statistics that were asked of a named roll, and one result that has them."""

    statistics: Hashable
    witness: RolledNode
    partner: "tuple[str, Realization] | None" = None  # a named pool that was observed with it


NamedRolls = dict[str, Realization]  # how each named roll so far came out


class Possibility(NamedTuple):
    """One way for the statistics to come out."""

    results: tuple[Any, ...]  # one for each statistic
    summaries: joint.Summaries
    weight: int
    witness: list[Value]


def possibilities(pool: PoolOdds, statistics: Statistics) -> list[Possibility]:
    """Every way that some statistics of a pool can come out, weighted over its denominator."""
    simplified = cache(lambda die: _with_like_values_joined(die, statistics))
    step, ends = partial(stepped, statistics), list[_End]()
    for runs, weight in pool.compositions.items():
        runs = compose([(simplified(die), n) for die, n in runs])
        start = tuple(statistic.start(kept_size(runs)) for statistic in statistics)
        ends += fold(runs, [die.kept for die, _ in runs], weight, [start], step, statistics)
    return collected(statistics, ends)


def collected(statistics: Statistics, ends: Iterable[_End]) -> list[Possibility]:
    """The possibilities that some ended folds give, with those that agree joined into one."""
    found: dict[tuple[Any, joint.Summaries], list[Any]] = {}  # the ways, and the first witness
    for states, summaries, weight, placed in ends:
        key = (
            tuple([statistic.result(states[index]) for index, statistic in enumerate(statistics)]),
            summaries,
        )
        found.setdefault(key, [0, placed])[0] += weight
    return [Possibility(*key, ways, listed(placed)) for key, (ways, placed) in found.items()]


def fold(
    runs: Composition,
    worths: Sequence[int],
    factor: int,
    starts: Iterable[States],
    step: Transition,
    statistics: Sequence[EarlyExit],
) -> Iterator[_End]:
    """Yield each way that the fold over a composition can end, with its ways times `factor`.

    `step` is told how many dice show a value. Each counts as the one of the `worths` for its run.
    States in which all the `statistics` are settled leave the table early.
    """
    showing: dict[Value, list[_Face]] = {}
    for index, (die, _) in enumerate(runs):
        for state, weight in die.states:
            showing.setdefault(state.value, []).append((index, state.summaries, weight))
    lowest = [die.states[0][0].value for die, _ in runs]
    units = [1, *accumulate([count + 1 for _, count in runs], mul)]  # what each digit is worth
    placings_of = cache(lambda *value: cache(partial(_placings, worths, units, *value)))
    bits = sum(die.total.bit_length() * count for die, count in runs)

    table: _Table = {(start, None): {units[-1] - 1: [1, None]} for start in starts}
    values, below = sorted(showing), [die.total for die, _ in runs]  # the weight of lower faces
    can_stop = values and not any(face[1] for faces in showing.values() for face in faces)
    floors = [each.lowest_that_counts(values) for each in statistics] if can_stop else []
    for value in reversed(values):
        ending = tuple([index for index, least in enumerate(lowest) if least == value])
        placings = placings_of(tuple(showing[value]), ending)  # most values are placed alike
        table = _after_value(table, step, value, placings, bits)
        for index, _, weight in showing[value]:
            below[index] -= weight
        still_open = [
            (at, statistics[at].is_settled) for at, floor in enumerate(floors) if floor < value
        ]
        settled = (
            [key for key in table if all(test(key[0][at]) for at, test in still_open)]
            if floors
            else []
        )
        for key in settled:
            for left, (weight, placed) in table.pop(key).items():
                for index, unit in enumerate(units[:-1]):  # the rest may show anything lower
                    if count := left % units[index + 1] // unit:
                        weight *= below[index] ** count
                        placed = lowest[index], count * worths[index], placed
                yield key[0], None, factor * weight, placed
        if not table:
            return
    for (states, summaries), entries in table.items():
        for weight, placed in entries.values():
            yield states, summaries, factor * weight, placed


def _after_value(
    table: _Table, step: Transition, value: Value, placings: _Placings, bits: int
) -> _Table:
    """One step of the fold: the table once every die that shows `value` has been placed."""
    grown: _Table = {}
    held = 0
    for (states, summaries), entries in table.items():
        rows: dict[_Shown, _Entries] = {}  # where each number of dice leads from these states
        cases = 0
        for left, (weight, placed) in entries.items():
            cases += len(options := placings(left))
            for shown, still_left, ways in options:
                if (row := rows.get(shown)) is None:
                    following = step(states, value, shown[0])
                    key = following, joint.merged(summaries, shown[1])
                    row = rows[shown] = grown.setdefault(key, {})
                if entry := row.get(still_left):
                    entry[0] += weight * ways
                else:
                    row[still_left] = [weight * ways, (value, shown[0], placed)]
                    held += 1
        budget.pay_for_cases(
            cases + len(rows) * (len(states) + costs.CASES_FOR_NEW_STATES), held, bits
        )
    return grown


def stepped(
    statistics: Statistics, states: tuple[Any, ...], value: Value, count: int
) -> tuple[Any, ...]:
    """The states of some statistics after `count` more dice, which all show `value`."""
    if len(statistics) == 1:
        return (statistics[0].step(states[0], value, count),)
    return tuple(
        [statistic.step(states[index], value, count) for index, statistic in enumerate(statistics)]
    )


def _placings(
    worths: Sequence[int],
    units: list[int],
    faces: Sequence[_Face],
    ending: Sequence[int],
    left: _Left,
) -> list[tuple[_Shown, _Left, int]]:
    """The ways for some of the dice that are `left` to show one value.

    For the `ending` runs it is the lowest value, so all their dice that are left must show it.
    """
    placings: dict[tuple[_Shown, _Left], int] = {((0, None), left): 1}
    last_face = {face[0]: face for face in faces}
    for face in faces:
        index, more, weight = face
        takes_all = index in ending and face is last_face[index]
        grown: dict[tuple[_Shown, _Left], int] = {}
        for ((shown, summaries), before), ways in placings.items():
            size = before % units[index + 1] // units[index]
            for count, to_show in enumerate(budget.ways_to_show(size, weight)):
                if count == size or not takes_all:
                    rest = before - count * units[index]
                    key = (shown + count * worths[index], summaries), rest
                    grown[key] = grown.get(key, 0) + ways * to_show
                summaries = joint.merged(summaries, more) if more else summaries
        placings = grown
    return [(*key, ways) for key, ways in placings.items()]


def _with_like_values_joined(die: DieOdds, statistics: Statistics) -> DieOdds:
    """The die with one value for all that the statistics cannot tell apart.

    To a count of 6 and up, for instance, a d10 has only two values.
    """
    sums = [statistic for statistic in statistics if isinstance(statistic, Sum)]
    if len(sums) < len(statistics):
        return die
    first: dict[tuple[Value, ...], Value] = {}
    return die.with_values(lambda n: first.setdefault(tuple([each.worth(n) for each in sums]), n))


def listed(placed: Placed) -> list[Value]:
    """The values of some placed dice."""
    values: list[Value] = []
    while placed:
        value, count, placed = placed
        values += [value] * count
    return values


def of_its_pool(node: nodes.OnPool, statistics: Statistics) -> Statistics:
    """The statistics needed of a pool, to know `statistics` of a count or a keep on it."""
    operands = [value for value in map(constant, traits.operands_of(node)) if value is not None]
    if len(operands) < len(traits.operands_of(node)):
        match node:  # a count against the pool's own highest or lowest die
            case nodes.SuccessCount(pool, nodes.Condition(_, nodes.KeepDrop(same, (step,))), None):
                is_one = step.kind in ("kh", "kl") and constant(step.count) == 1
                if is_one and same == pool and not has_dice(pool):
                    return End(step.kind == "kl"), Size()
        return EVERYTHING
    try:
        return _with_known_operands(node, statistics, operands)
    except EvaluationError:  # the engine raises it, if the roll can come this way
        return EVERYTHING


def _with_known_operands(
    node: nodes.OnPool, statistics: Statistics, operands: list[Value]
) -> Statistics:
    match node:
        case nodes.PoolCall(function=function):
            return (pool_function(function, *operands),)
        case nodes.KeepDrop():
            return tuple(
                OfKept(tuple(steps_of(node, operands)), statistic) for statistic in statistics
            )
        case nodes.Filter(kind=kind, condition=condition):
            sums = [statistic for statistic in statistics if isinstance(statistic, Sum)]
            filtered = [
                Filtered(each, condition.comparator, operands[0], kind == "keep") for each in sums
            ]
            return tuple(filtered) if len(sums) == len(statistics) else EVERYTHING
        case nodes.SuccessCount():
            comparators = [condition.comparator for condition in conditions_of(node)]
            return (Count(tuple(zip(comparators, operands, strict=True))),)
        case nodes.Explode() | nodes.Reroll() | nodes.Unique() | nodes.Clamp():
            raise AssertionError("a name's dice cannot change, so the parser refuses this")
        case nodes.Difference() | nodes.Contest():
            raise AssertionError("the other pool is no known number")
        case nodes.Sort() | nodes.Critical():
            return statistics
        case _:
            assert_never(node)
