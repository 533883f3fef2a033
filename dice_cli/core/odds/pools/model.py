"""The distribution of one die, and of a pool as a mixture of compositions.

A *run* is N independent, identically distributed dice. A *composition* is a tuple of independent
runs, and a pool is a weighted choice of one composition:

    P(composition) = weight * product of (die.total ** count) over its runs / denominator

For example, `4d6!` has one composition for each m: a run of 4 dice that show 1 to 5, and a run of m
dice that show 6. Every modifier maps such a mixture to another, so modifiers can be chained in any
order, and one method can sum the result.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import accumulate
from typing import Any, NamedTuple

from dice_cli.core import DieType, dice
from dice_cli.core.odds.maths import budget, costs, joint
from dice_cli.core.odds.maths.weights import certain


class DieState(NamedTuple):
    """One possible result of a die."""

    value: Any
    summaries: joint.Summaries = None
    added: bool = False  # by an explosion


WeightedState = tuple[DieState, int]  # with its weight


class DieOdds:
    """The distribution of one die: its states in ascending order of value, with their weights.

    `total` is the sum of the weights. Dice are compared by identity, so equal slices of one
    distribution are always the same object. A die with no states is falsy.
    """

    def __init__(
        self, die_type: DieType, states: Iterable[WeightedState], *, kept: bool = True
    ) -> None:
        weights: dict[DieState, int] = {}
        for state, weight in states:
            weights[state] = weights.get(state, 0) + weight
        budget.spend(costs.STEPS_FOR_A_DIE + costs.STEPS_FOR_A_SIDE * len(weights))
        self.type = die_type
        self.kept = kept  # a dropped die stays in its pool only for its summary
        self._all = sorted(weights.items(), key=lambda item: item[0].value)
        self._values = [state.value for state, _ in self._all]
        self._running = [0, *accumulate(weight for _, weight in self._all)]
        self._low, self._high = 0, len(self._all)
        self._slices = {(self._low, self._high): self}
        self._splits: dict[Any, tuple[DieOdds, DieOdds, DieOdds]] = {}
        self.total = self._running[-1]

    @classmethod
    def of(cls, total: joint.JointWeights, *, added: bool = False) -> DieOdds:
        """Treat a total as a single die, so that a group's member can be kept or dropped."""
        states = [
            (DieState(value, summaries, added), weight)
            for summaries, weights in total.items()
            for value, weight in weights.items()
        ]
        return cls(dice.ANY_DIE, states)

    def __len__(self) -> int:
        return self._high - self._low

    @property
    def states(self) -> list[WeightedState]:
        """The (state, weight) pairs, in ascending order of value."""
        budget.spend(self._high - self._low)
        return self._all[self._low : self._high]

    def joint_weights(self) -> joint.JointWeights:
        """The weights of the die's values, grouped by summaries."""
        if len(self) == 1:
            ((state, weight),) = self.states
            return {state.summaries: certain(state.value, weight)}
        tallies: joint.JointTally = {}
        for (value, summaries, _), weight in self.states:
            tally = tallies.setdefault(summaries, {})
            tally[value] = tally.get(value, 0) + weight
        return joint.finished(tallies)

    def partition(self, test: Callable[[Any], bool]) -> tuple[DieOdds, DieOdds]:
        """Split the die into the states whose value passes `test` and the rest."""
        sides: tuple[list[WeightedState], ...] = ([], [])
        for item in self.states:
            sides[not test(item[0].value)].append(item)
        return DieOdds(self.type, sides[0]), DieOdds(self.type, sides[1])

    def by_origin(self) -> list[tuple[bool, DieOdds]]:
        """Split the die by whether an explosion added it, as (added, die) pairs."""
        states = self.states
        return [
            (added, DieOdds(self.type, [each for each in states if each[0].added == added]))
            for added in sorted({state.added for state, _ in states})
        ]

    def with_values(self, change: Callable[[Any], Any]) -> DieOdds:
        """The die with `change` applied to each of its values."""
        states = [(DieState(change(each.value), *each[1:]), n) for each, n in self.states]
        return DieOdds(self.type, states, kept=self.kept)

    def split_at(self, value: Any) -> tuple[DieOdds, DieOdds, DieOdds]:
        """Split the die into the states below `value`, equal to it, and above it."""
        budget.spend(costs.STEPS_FOR_A_SPLIT)
        if (parts := self._splits.get(value)) is None:
            low, high = self._low, self._high
            first = bisect_left(self._values, value, low, high)
            stop = bisect_right(self._values, value, first, high)
            parts = self._slice(low, first), self._slice(first, stop), self._slice(stop, high)
            self._splits[value] = parts
        return parts

    def joined(self, neighbour: DieOdds) -> DieOdds:
        """The union of two adjacent slices from the same `split_at`."""
        return self._slice(min(self._low, neighbour._low), max(self._high, neighbour._high))

    def _slice(self, low: int, high: int) -> DieOdds:
        """The states from index `low` to `high`, as a view that shares this one's lists."""
        if (part := self._slices.get((low, high))) is None:
            part = self._slices[low, high] = object.__new__(DieOdds)
            part.type, part.kept, part._slices = self.type, self.kept, self._slices
            part._all, part._values, part._running = self._all, self._values, self._running
            part._low, part._high, part._splits = low, high, {}
            part.total = self._running[high] - self._running[low]
        return part


Run = tuple[DieOdds, int]  # a die, and how many there are of it
Composition = tuple[Run, ...]
# (composition, weight, divisor). Each case has its own divisor until `Mixture` finds a common one.
Case = tuple[Composition, int, int]


class Order(IntEnum):
    """How well a composition preserves the order in which its dice were rolled.

    The order breaks ties. If it matters and has been lost, the roll is simulated.
    """

    UNKNOWN = 0
    BY_TERM = 1  # the terms are in order, but the dice within each term are not
    EXACT = 2


class PoolOdds(NamedTuple):
    """The distribution of a pool, as a mixture of compositions. See the formula above."""

    compositions: dict[Composition, int]  # with their weights
    denominator: int
    draws: int  # the most dice that the pool can use, ignoring the tail
    order: Order = Order.EXACT

    @property
    def most_dice(self) -> int:
        return max(sum(count for _, count in runs) for runs in self.compositions)

    def cases(self, weight: int = 1) -> list[Case]:
        """The compositions as cases of a larger mixture, each multiplied by `weight`."""
        return [(runs, weight * own, self.denominator) for runs, own in self.compositions.items()]

    def joined(self, other: PoolOdds) -> PoolOdds:
        """The distribution of the union of this pool and an independent one."""
        (mixture := Mixture()).extend(side_by_side(self.cases(), other.cases()))
        return mixture.pool(1, self.draws + other.draws, min(self.order, other.order))


def compose(runs: list[Run]) -> Composition:
    """Build a composition, removing empty runs and merging adjacent runs of the same die."""
    budget.spend(costs.STEPS_FOR_A_COMPOSITION + costs.STEPS_FOR_A_RUN * len(runs))
    composition: list[Run] = []
    for die, count in runs:
        if composition and composition[-1][0] is die:
            count += composition.pop()[1]
        if count:
            composition.append((die, count))
    return tuple(composition)


def ways_to_fall(runs: Iterable[Run]) -> int:
    """The total weight of all results of these runs: 6**3 for a run of three d6."""
    return math.prod([budget.power(die.total, count) for die, count in runs])


def kept_size(runs: Iterable[Run]) -> int:
    """The number of kept dice in these runs."""
    return sum([count for die, count in runs if die.kept])


class Mixture:
    """Builds a `PoolOdds` from cases with different divisors, charging the budget as it grows."""

    def __init__(self) -> None:
        self._by_divisor: dict[int, dict[Composition, int]] = {}
        self._entries = 0

    def add(self, runs: Composition, weight: int, divisor: int = 1) -> None:
        """Add a composition with the weight `weight / divisor`."""
        bits = weight.bit_length()
        budget.spend(costs.STEPS_FOR_AN_ENTRY + budget.steps_to_multiply(bits // 2, bits // 2))
        weights = self._by_divisor.setdefault(divisor, {})
        if runs not in weights:
            self._entries += 1
            budget.check_size(self._entries, bits + costs.BITS_IN_A_RUN * len(runs))
        weights[runs] = weights.get(runs, 0) + weight

    def extend(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self.add(*case)

    def pool(self, denominator: int, draws: int, order: Order) -> PoolOdds:
        """The finished pool, with every weight further divided by `denominator`."""
        common = 1
        for divisor in sorted(self._by_divisor, reverse=True):
            bits = common.bit_length(), divisor.bit_length()
            budget.spend(costs.PRODUCTS_FOR_AN_LCM * budget.steps_to_multiply(*bits))
            common = math.lcm(common, divisor)
        scaled = dict(self._by_divisor.get(common, {}))
        for divisor, weights in self._by_divisor.items():
            if divisor != common:
                factor, half_bits = common // divisor, common.bit_length() // 2
                each = costs.STEPS_FOR_AN_ENTRY + budget.steps_to_multiply(half_bits, half_bits)
                budget.spend(len(weights) * each)
                budget.check_size(len(scaled) + len(weights), 2 * half_bits + costs.BITS_IN_A_RUN)
                for runs, weight in weights.items():
                    scaled[runs] = scaled.get(runs, 0) + weight * factor
        return PoolOdds(scaled, denominator * common, draws, order)


def side_by_side(left: list[Case], right: list[Case]) -> list[Case]:
    """The cases of the union of two independent pools: the product of their lists of cases."""
    bits = [max(max(case[1:]) for case in cases).bit_length() for cases in (left, right)]
    pairs, runs_in_each = len(left) * len(right), len(left[-1][0]) + len(right[-1][0])
    budget.check_size(pairs, 2 * sum(bits) + costs.BITS_IN_A_RUN * runs_in_each)
    budget.spend(pairs * 2 * budget.steps_to_multiply(*bits))
    return [
        (compose([*runs, *other]), weight * other_weight, divisor * other_divisor)
        for runs, weight, divisor in left
        for other, other_weight, other_divisor in right
    ]


def one_run(die: DieOdds, count: int, divisor: int = 1) -> list[Case]:
    """A single case of `count` identical dice, whose weights are each divided by `divisor`."""
    return [(((die, count),), 1, budget.power(divisor, count))]
