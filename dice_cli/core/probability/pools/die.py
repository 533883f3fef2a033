"""The distribution of one die."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from dice_cli.core.dice import DieType
from dice_cli.core.probability.maths.budget import spend
from dice_cli.core.probability.maths.joint import JointTally, JointWeights, Summaries, finished
from dice_cli.core.probability.maths.weights import certain

STEPS_FOR_A_STATE = 20  # to make it, and to sort it into a distribution
_STEPS_FOR_A_DIE = 80
_STEPS_FOR_A_SPLIT = 100


class DieState(NamedTuple):
    """One way that a die can lie."""

    value: Any
    summaries: Summaries = None
    added: bool = False  # by an explosion


class DieDistribution:
    """The states of one die, in order of value, each with its weight.

    The weights add up to `total`. Equal slices of one distribution are the same object.
    """

    def __init__(
        self, die_type: DieType | None, states: Iterable[tuple[DieState, int]], kept: bool = True
    ) -> None:
        weights: dict[DieState, int] = {}
        for state, weight in states:
            weights[state] = weights.get(state, 0) + weight
        spend(_STEPS_FOR_A_DIE + STEPS_FOR_A_STATE * len(weights))
        self.type = die_type  # None for a group's member
        self.kept = kept  # a dropped die stays in its pool only for its summary
        self._all = sorted(weights.items(), key=lambda item: item[0].value)
        self._values = [state.value for state, _ in self._all]
        self._running = [0, *accumulate(weight for _, weight in self._all)]
        self._low, self._high = 0, len(self._all)
        self._slices = {(self._low, self._high): self}
        self._splits: dict[Any, tuple[DieDistribution, DieDistribution, DieDistribution]] = {}
        self.total = self._running[-1]

    @classmethod
    def of(cls, total: JointWeights, added: bool = False) -> DieDistribution:
        """A total's distribution as one die's, so that a group's member can be kept or dropped."""
        states = [
            (DieState(value, summaries, added), weight)
            for summaries, weights in total.items()
            for value, weight in weights.items()
        ]
        return cls(None, states)

    def __len__(self) -> int:
        return self._high - self._low

    @property
    def real_type(self) -> DieType:
        """The type of the die, which a reroll or an explosion needs. A group's member has none."""
        assert self.type, "the parser lets only keeps and counts stand on a group"
        return self.type

    @property
    def states(self) -> list[tuple[DieState, int]]:
        spend(self._high - self._low)
        return self._all[self._low : self._high]

    @property
    def values(self) -> list[Any]:
        spend(len(self))
        return self._values[self._low : self._high]

    def joint_weights(self) -> JointWeights:
        if len(self) == 1:
            ((state, weight),) = self.states
            return {state.summaries: certain(state.value, weight)}
        tallies: JointTally = {}
        for (value, summaries, _), weight in self.states:
            tally = tallies.setdefault(summaries, {})
            tally[value] = tally.get(value, 0) + weight
        return finished(tallies)

    def partition(self, test: Callable[[Any], bool]) -> tuple[DieDistribution, DieDistribution]:
        """The states whose value passes, and the rest."""
        sides: tuple[list[tuple[DieState, int]], ...] = ([], [])
        for item in self.states:
            sides[not test(item[0].value)].append(item)
        return DieDistribution(self.type, sides[0]), DieDistribution(self.type, sides[1])

    def by_origin(self) -> list[tuple[bool, DieDistribution]]:
        """The states split into those of a die first thrown (False) and of an added die (True)."""
        states = self.states
        return [
            (added, DieDistribution(self.type, [each for each in states if each[0].added == added]))
            for added in sorted({state.added for state, _ in states})
        ]

    def with_values(self, change: Callable[[Any], Any]) -> DieDistribution:
        states = [
            (DieState(change(value), seen, added), n) for (value, seen, added), n in self.states
        ]
        return DieDistribution(self.type, states, self.kept)

    def split_at(self, value: Any) -> tuple[DieDistribution, DieDistribution, DieDistribution]:
        """The states below, at and above a value."""
        spend(_STEPS_FOR_A_SPLIT)
        if value not in self._splits:
            low, high = self._low, self._high
            first = bisect_left(self._values, value, low, high)
            stop = bisect_right(self._values, value, first, high)
            parts = self._slice(low, first), self._slice(first, stop), self._slice(stop, high)
            self._splits[value] = parts
        return self._splits[value]

    def joined(self, neighbour: DieDistribution) -> DieDistribution:
        """The slice that covers this one and its neighbour from the same split."""
        return self._slice(min(self._low, neighbour._low), max(self._high, neighbour._high))

    def _slice(self, low: int, high: int) -> DieDistribution:
        """The states from index `low` to `high`, as a view that shares this one's lists."""
        part = self._slices.get((low, high))
        if part is None:
            part = self._slices[low, high] = object.__new__(DieDistribution)
            part.type, part.kept, part._slices = self.type, self.kept, self._slices
            part._all, part._values, part._running = self._all, self._values, self._running
            part._low, part._high, part._splits = low, high, {}
            part.total = self._running[high] - self._running[low]
        return part
