"""Statistics of several pools at once, by one fold over the faces of them all.

At each value, from the highest down, the fold places dice of every pool. A *selection* turns those
numbers into the number of dice that a term such as `cancel(a, b) kh1` has there, and a *reading*
folds the numbers of one or two selections into an answer. Both keep a small state, so the work
grows with the dice that are left to place, and not with the sets of dice that can fall.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from dice_cli.core import EvaluationError, Record, Value, dice
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.odds.maths import budget, costs, joint
from dice_cli.core.odds.pools import face_by_face
from dice_cli.core.odds.pools.face_by_face import Placed, States, of_its_pool
from dice_cli.core.odds.pools.model import Composition, PoolOdds, kept_size
from dice_cli.core.statistics import (
    EVERYTHING,
    TOTAL,
    OfKept,
    Sets,
    Size,
    Statistic,
    Statistics,
    Width,
)
from dice_cli.core.tree import nodes, queries, traits
from dice_cli.core.tree.nodes import Node

Counts = Sequence[int]  # for each pool
_WRONG = "wrong guess"  # the state of a keep that has assumed another size than its pool has


class WholePool(Record):
    """Some dice of the pools. This one has all of the pool at `index`."""

    index: int

    def size(self, sizes: Counts) -> tuple[int, int]:
        """The fewest and the most dice that it has, given the sizes of the pools."""
        return sizes[self.index], sizes[self.index]

    def starts(self, sizes: Counts) -> list[Any]:
        """Its first state. Where it must guess, it has one for each guess."""
        return [None]

    def step(self, state: Any, value: Value, counts: Counts) -> tuple[Any, int]:
        """Its next state, and how many of its dice show a value."""
        return None, counts[self.index]

    def holds(self, state: Any) -> bool:
        """Whether its guesses were right, once all dice are placed."""
        return True


class _Combined(Record):
    """What a rule leaves of two selections: `cancel`, `without`, or `+` for all of both."""

    rule: str
    one: PoolExpression
    other: PoolExpression

    def size(self, sizes: Counts) -> tuple[int, int]:
        (fewest, most), others = self.one.size(sizes), self.other.size(sizes)
        return (fewest + others[0], most + others[1]) if self.rule == "+" else (0, most)

    def starts(self, sizes: Counts) -> list[Any]:
        return list(product(self.one.starts(sizes), self.other.starts(sizes)))

    def step(self, state: Any, value: Value, counts: Counts) -> tuple[Any, int]:
        first, own = self.one.step(state[0], value, counts)
        second, other = self.other.step(state[1], value, counts)
        count = own + other if self.rule == "+" else dice.DICE_LEFT[self.rule](own, other)
        return (first, second), count

    def holds(self, state: Any) -> bool:
        return self.one.holds(state[0]) and self.other.holds(state[1])


class _Where(Record):
    """The dice of a selection that meet a condition, or those that do not."""

    comparator: str
    number: Value
    keeps_those: bool
    of: PoolExpression

    def size(self, sizes: Counts) -> tuple[int, int]:
        return 0, self.of.size(sizes)[1]

    def starts(self, sizes: Counts) -> list[Any]:
        return self.of.starts(sizes)

    def step(self, state: Any, value: Value, counts: Counts) -> tuple[Any, int]:
        state, count = self.of.step(state, value, counts)
        return state, count * (COMPARATORS[self.comparator](self.number, value) == self.keeps_those)

    def holds(self, state: Any) -> bool:
        return self.of.holds(state)


class _Kept(Record):
    """The dice that a keep/drop chain leaves. Its state has those to skip, to take and to come.

    A step from the low end needs the size of its pool. If that varies, each size is guessed.
    """

    steps: tuple[tuple[str, int], ...]
    of: PoolExpression

    @property
    def needs_size(self) -> bool:
        return any(kind in ("kl", "dl") for kind, _ in self.steps)

    def size(self, sizes: Counts) -> tuple[int, int]:
        fewest, most = self.of.size(sizes)
        kept = [len(dice.kept_ranks(self.steps, size)) for size in range(fewest, most + 1)]
        return min(kept), max(kept)

    def starts(self, sizes: Counts) -> list[Any]:
        fewest, most = self.of.size(sizes)
        guesses = fewest < most and self.needs_size
        starts = []
        for size in range(fewest if guesses else most, most + 1):
            ranks = dice.kept_ranks(self.steps, size)
            to_come = size if guesses else None
            starts += [(ranks.start, len(ranks), to_come, each) for each in self.of.starts(sizes)]
        budget.pay_for_cases(len(starts), 0, 0)
        return starts

    def step(self, state: Any, value: Value, counts: Counts) -> tuple[Any, int]:
        if state is _WRONG:
            return state, 0
        to_skip, to_take, to_come, inner = state
        inner, count = self.of.step(inner, value, counts)
        if to_come is not None and (to_come := to_come - count) < 0:
            return _WRONG, 0
        skipped = min(count, to_skip)
        taken = min(count - skipped, to_take)
        return (to_skip - skipped, to_take - taken, to_come, inner), taken

    def holds(self, state: Any) -> bool:
        return state is not _WRONG and not state[2] and self.of.holds(state[3])


PoolExpression = WholePool | _Combined | _Where | _Kept


class _Wins(Statistic):
    """The pairs that the first pool wins. The state has those, and its lead in dice so far."""

    empty = 0, 0

    def step(
        self, state: tuple[int, int], value: Value, own: int, other: int = 0
    ) -> tuple[int, int]:
        wins, lead = state
        return wins + min(lead, other) if lead > 0 else wins, lead + own - other

    def result(self, state: tuple[int, int]) -> int:
        return state[0]


class _Compare(Statistic):
    """1 or -1 for the pool that first has more dice of a value, and else 0."""

    def step(self, state: int, value: Value, own: int, other: int = 0) -> int:
        return state or (own > other) - (own < other)

    def is_settled(self, state: int) -> bool:
        return state != 0


class _CountAgainst(Statistic):
    """The dice of one pool that compare so with the other's one die, or with 0 if it has none.

    The state has the count, and until that die has come the count against 0.
    """

    comparator: str
    empty = 0, 0

    def step(self, state: tuple[int, int | None], value: Value, own: int, other: int = 0) -> Any:
        (count, against_0), test = state, COMPARATORS[self.comparator]
        if against_0 is None or other:
            return count + own * test(0, 0 if other else -1), None
        return count + own * test(0, 1), against_0 + own * test(0, value)

    def result(self, state: tuple[int, int | None]) -> int:
        return state[0] if state[1] is None else state[1]

    def is_settled(self, state: tuple[int, int | None]) -> bool:
        return state[1] is None and not COMPARATORS[self.comparator](0, -1)


class JointStatistic(Record):
    """A statistic of one selection, or of two."""

    statistic: Statistic
    of: tuple[PoolExpression, ...]

    @property
    def sees_values(self) -> bool:
        """Whether a step depends on its value, and not only on the numbers of dice."""
        only_counts = isinstance(self.statistic, _Wins | _Compare | Size | Sets | Width)
        return not only_counts or _Where in map(type, _parts_of(self.of))

    def starts(self, sizes: Counts) -> Iterator[Any]:
        for states in product(*(each.starts(sizes) for each in self.of)):
            yield self.statistic.empty, *states

    def step(self, state: Any, value: Value, counts: Counts) -> Any:
        first, own = self.of[0].step(state[1], value, counts)
        if len(state) == 2:
            return self.statistic.step(state[0], value, own), first
        second, other = self.of[1].step(state[2], value, counts)
        return self.statistic.step(state[0], value, own, other), first, second  # type: ignore[call-arg]

    def holds(self, state: Any) -> bool:
        return all(each.holds(own) for each, own in zip(self.of, state[1:], strict=True))

    def is_settled(self, state: Any) -> bool:
        """Whether no more dice can change the answer, or prove a guess wrong."""
        if self._may_guess:
            return False
        has_all_its_dice = len(state) == 2 and type(self.of[0]) is _Kept and not state[1][1]
        return has_all_its_dice or self.statistic.is_settled(state[0])

    def lowest_that_counts(self, values: Sequence[Value]) -> Value:
        return values[0] if self._may_guess else self.statistic.lowest_that_counts(values)

    @cached_property
    def _may_guess(self) -> bool:
        keeps = [each for each in _parts_of(self.of) if isinstance(each, _Kept)]
        return any(each.needs_size and type(each.of) is not WholePool for each in keeps)


def _parts_of(expressions: Sequence[PoolExpression]) -> list[PoolExpression]:
    """Some selections, and all that they are made of."""
    parts = list(expressions)
    for part in parts:
        parts += [each for each in part._values() if isinstance(each, PoolExpression)]
    return parts


def applied_to(statistic: Statistic, expression: PoolExpression) -> JointStatistic:
    """A statistic of one pool, as a reading of a selection."""
    while isinstance(statistic, OfKept):
        expression = _Kept(statistic.steps, expression)
        statistic = statistic.statistic
    return JointStatistic(statistic, (expression,))


# From the tree

# The index of the pool that a node is, or None to look inside that node.
PoolAt = Callable[[Node], int | None]


class UnsupportedTerm(Exception):
    """A term changes its dice, or has an operand that is no plain number."""


def joint_statistics_of(
    node: Node, statistics: Statistics, pool_at: PoolAt
) -> tuple[JointStatistic, ...]:
    """The readings that give some statistics of a term, or its total. It may raise `Unreadable`."""
    match node:
        case nodes.Contest(one, function, other):
            pair = expression_of(one, pool_at), expression_of(other, pool_at)
            return (JointStatistic(_Wins() if function == "wins" else _Compare(), pair),)
        case nodes.SuccessCount(one, nodes.Condition(comparator, nodes.KeepDrop() as die), None):
            if not any(kind[0] == "k" and count == 1 for kind, count in _steps(die)):
                raise UnsupportedTerm
            pair = expression_of(one, pool_at), expression_of(die, pool_at)
            return (JointStatistic(_CountAgainst(comparator), pair),)
        case nodes.SuccessCount() | nodes.PoolCall():
            _numbers_of(node)
            statistics = of_its_pool(node, TOTAL)
            node = node.target
            if statistics == EVERYTHING:  # for a number that it cannot take
                raise UnsupportedTerm
    expression = expression_of(node, pool_at)
    return tuple(applied_to(statistic, expression) for statistic in statistics)


def expression_of(node: Node, pool_at: PoolAt) -> PoolExpression:
    """The dice that a pool keeps, as a selection. It may raise `Unreadable`."""
    if (index := pool_at(node)) is not None:
        return WholePool(index)
    match node:
        case nodes.Difference(one, rule, other) | nodes.Binary("+" as rule, one, other):
            return _Combined(rule, expression_of(one, pool_at), expression_of(other, pool_at))
        case nodes.KeepDrop(target):
            return _Kept(_steps(node), expression_of(target, pool_at))
        case nodes.Filter(target, kind, condition):
            (number,) = _numbers_of(node)
            return _Where(
                condition.comparator, number, kind == "keep", expression_of(target, pool_at)
            )
    raise UnsupportedTerm


def _steps(node: nodes.KeepDrop) -> tuple[tuple[str, int], ...]:
    try:
        return tuple(queries.steps_of(node, _numbers_of(node)))
    except EvaluationError:  # the engine raises it, if the roll can come this way
        raise UnsupportedTerm from None


def _numbers_of(node: Node) -> list[Value]:
    operands = traits.operands_of(node)
    numbers = [value for value in map(queries.constant, operands) if value is not None]
    if len(numbers) < len(operands):
        raise UnsupportedTerm
    return numbers


# The fold


class JointPossibility(Record):
    """One way for the readings to come out."""

    results: tuple[Any, ...]  # one for each reading
    summaries: joint.Summaries
    weight: int
    placed: Placed  # the dice of a witness, as the numbers of each pool's in one number
    base: int  # in which those are the digits

    def dice(self, pools: int) -> list[list[Value]]:
        """The witness's dice in each pool."""
        values, placed = [list[Value]() for _ in range(pools)], self.placed
        while placed:
            value, shown, placed = placed
            for own, count in zip(values, _digits(shown, self.base, pools), strict=True):
                own += [value] * count
        return values


def possibilities(
    pools: Sequence[PoolOdds], joint_statistics: Sequence[JointStatistic]
) -> list[JointPossibility]:
    """Every way that some readings can come out, over the product of the pools' denominators."""
    base = 1 + max(pool.most_dice for pool in pools)
    budget.spend(costs.STEPS_FOR_A_FOLD * prod(len(pool.compositions) for pool in pools))
    step, found = _stepper(joint_statistics, base, len(pools)), dict[Any, list[Any]]()
    for chosen in product(*(pool.compositions.items() for pool in pools)):
        runs: Composition = tuple(run for own, _ in chosen for run in own)
        worths = [die.kept * base**at for at, (own, _) in enumerate(chosen) for die, _ in own]
        sizes = [kept_size(own) for own, _ in chosen]
        starts = product(*(each.starts(sizes) for each in joint_statistics))
        ends = face_by_face.fold(
            runs, worths, prod(weight for _, weight in chosen), starts, step, joint_statistics
        )
        for states, summaries, weight, placed in ends:
            if all(map(JointStatistic.holds, joint_statistics, states)):
                results = [
                    each.statistic.result(own[0])
                    for each, own in zip(joint_statistics, states, strict=True)
                ]
                found.setdefault((tuple(results), summaries), [0, placed])[0] += weight
    return [
        JointPossibility(key[0], key[1], ways, placed, base)
        for key, (ways, placed) in found.items()
    ]


def _stepper(
    joint_statistics: Sequence[JointStatistic], base: int, pools: int
) -> face_by_face.Transition:
    """The step of all the readings. It remembers what it has worked out."""
    sees_values = any(each.sees_values for each in joint_statistics)
    known: dict[Any, States] = {}

    def step(states: States, value: Value, shown: int) -> States:
        key = states, shown, value if sees_values else None
        if (following := known.get(key)) is None:
            budget.pay_for_cases(
                costs.CASES_FOR_A_JOINT_STATISTIC * len(joint_statistics), len(known), 0
            )
            counts = _digits(shown, base, pools)
            following = known[key] = tuple(
                [each.step(states[at], value, counts) for at, each in enumerate(joint_statistics)]
            )
        return following

    return step


def _digits(number: int, base: int, length: int) -> list[int]:
    return [number // base**place % base for place in range(length)]


def evaluate(expression: PoolExpression, pools: Sequence[Sequence[Value]]) -> list[Value]:
    """The dice that a selection has of some pools that have fallen."""
    shown = [Counter(pool) for pool in pools]
    for state in expression.starts(list(map(len, pools))):
        values: list[Value] = []
        for value in sorted(set().union(*shown), reverse=True):
            state, count = expression.step(state, value, [each[value] for each in shown])
            values += [value] * count
        if expression.holds(state):
            return values
    raise AssertionError("one guess is right")
