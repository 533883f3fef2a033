"""How the odds picture a pool: as a weighted choice of hands, each a few batches of like dice.

The dice of a batch are independent draws from one lot of values. Every modifier turns such a
pool into another, so modifiers compose in any order, and one method sums them all. `4d6!` is, for
each m, the hand of 4 dice from the lot 1-5 and m dice from the lot 6.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import accumulate
from typing import Any, TypeAlias

from dice_cli.core.dice import Shape
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.distribution import Clues, Layers, Tallies, settled

# What one die can be: its value, its clues, and whether an explosion added it.
State: TypeAlias = tuple[Any, Clues, bool]


class Lot:
    """The weighted states of one die, by value. Equal slices of a lot are the same object."""

    __slots__ = (
        "_all",
        "_cuts",
        "_high",
        "_low",
        "_running",
        "_slices",
        "_values",
        "kept",
        "shape",
        "total",
    )

    def __init__(
        self, shape: Shape | None, states: Iterable[tuple[State, int]], kept: bool = True
    ) -> None:
        weights: dict[State, int] = {}
        for state, weight in states:
            weights[state] = weights.get(state, 0) + weight
        self.shape = shape  # None for a group's member
        self.kept = kept  # dropped dice stay in a hand only for their clues
        self._all = sorted(weights.items(), key=lambda item: item[0][0])
        self._values = [state[0] for state, _ in self._all]
        self._running = [0, *accumulate(weight for _, weight in self._all)]
        self._low, self._high = 0, len(self._all)
        self._slices = {(self._low, self._high): self}
        self._cuts: dict[Any, tuple[Lot, Lot, Lot]] = {}
        self.total = self._running[-1]

    def __len__(self) -> int:
        return self._high - self._low

    @property
    def die(self) -> Shape:
        assert self.shape, "the parser lets only keeps and counts stand on a group"
        return self.shape

    @property
    def states(self) -> list[tuple[State, int]]:
        return self._all[self._low : self._high]

    @property
    def values(self) -> list[Any]:
        return self._values[self._low : self._high]

    def partition(self, test: Callable[[Any], bool]) -> tuple[Lot, Lot]:
        """The states whose value passes, and the rest."""
        sides: tuple[list[tuple[State, int]], ...] = ([], [])
        for item in self.states:
            sides[not test(item[0][0])].append(item)
        return Lot(self.shape, sides[0]), Lot(self.shape, sides[1])

    def by_origin(self) -> list[tuple[bool, Lot]]:
        """The states of dice first thrown (False) and of added dice (True), where there are any."""
        states = self.states
        origins = sorted({state[2] for state, _ in states})
        return [(o, Lot(self.shape, [item for item in states if item[0][2] == o])) for o in origins]

    def with_values(self, change: Callable[[Any], Any]) -> Lot:
        states = [((change(value), clues, added), w) for (value, clues, added), w in self.states]
        return Lot(self.shape, states, self.kept)

    def cut(self, value: Any) -> tuple[Lot, Lot, Lot]:
        """The states below, at and above a value."""
        if value not in self._cuts:
            low, high = self._low, self._high
            first = bisect_left(self._values, value, low, high)
            stop = bisect_right(self._values, value, first, high)
            parts = self._slice(low, first), self._slice(first, stop), self._slice(stop, high)
            self._cuts[value] = parts
        return self._cuts[value]

    def joined(self, neighbour: Lot) -> Lot:
        """Two neighbouring parts of one cut, as one."""
        return self._slice(min(self._low, neighbour._low), max(self._high, neighbour._high))

    def layers(self) -> Layers:
        tallies: Tallies = {}
        for (value, clues, _), weight in self.states:
            tally = tallies.setdefault(clues, {})
            tally[value] = tally.get(value, 0) + weight
        return settled(tallies)

    def _slice(self, low: int, high: int) -> Lot:
        part = self._slices.get((low, high))
        if part is None:
            part = self._slices[low, high] = object.__new__(Lot)
            part.shape, part.kept, part._slices = self.shape, self.kept, self._slices
            part._all, part._values, part._running = self._all, self._values, self._running
            part._low, part._high, part._cuts = low, high, {}
            part.total = self._running[high] - self._running[low]
        return part


def lot_of(shape: Shape | None, layers: Layers, added: bool = False) -> Lot:
    states = [
        ((value, clues, added), weight)
        for clues, weights in layers.items()
        for value, weight in weights.items()
    ]
    return Lot(shape, states)


Batch: TypeAlias = tuple[Lot, int]  # so many dice from that lot
Hand: TypeAlias = tuple[Batch, ...]


def hand_of(batches: Iterable[Batch]) -> Hand:
    """A hand with no empty batch, and with like neighbours joined."""
    hand: list[Batch] = []
    for lot, count in batches:
        if not count:
            continue
        if hand and hand[-1][0] is lot:
            count += hand.pop()[1]
        hand.append((lot, count))
    return tuple(hand)


def mass_of(batches: Iterable[Batch]) -> int:
    """In how many ways these dice can fall."""
    return math.prod([lot.total**count for lot, count in batches])


class Order(IntEnum):
    """How much a hand's order says of its dice's order, which is what breaks ties."""

    UNKNOWN = 0
    BY_TERM = 1  # the batches that came of one dice term are shuffled together
    EXACT = 2


class Pool:
    """A hand's chance is its weight, times each of its dice's lot's total, over `scale`."""

    __slots__ = ("draws", "hands", "order", "scale")

    def __init__(
        self, hands: dict[Hand, int], scale: int, draws: int, order: Order = Order.EXACT
    ) -> None:
        self.hands = hands
        self.scale = scale
        self.draws = draws
        self.order = order

    @property
    def most_dice(self) -> int:
        return max(sum(count for _, count in hand) for hand in self.hands)


Case: TypeAlias = tuple[Hand, int, int]  # a hand, its weight, and a divisor of that weight


def pool_of(cases: list[Case], scale: int, draws: int, order: Order, budget: Budget) -> Pool:
    """Bring cases to one scale."""
    divisors = {divisor for _, _, divisor in cases}
    common = 1
    for divisor in sorted(divisors, reverse=True):
        budget.spend(4 * steps_to_multiply(common.bit_length(), divisor.bit_length()))
        common = math.lcm(common, divisor)
    bits = max(weight for _, weight, _ in cases).bit_length()
    budget.spend(len(cases) * (10 + steps_to_multiply(bits, common.bit_length())))
    budget.hold(len(cases), bits + common.bit_length())
    factors = {divisor: common // divisor for divisor in divisors}
    hands: dict[Hand, int] = {}
    for hand, weight, divisor in cases:
        hands[hand] = hands.get(hand, 0) + weight * factors[divisor]
    return Pool(hands, scale * common, draws, order)


def side_by_side(left: list[Case], right: list[Case], budget: Budget) -> list[Case]:
    """Every case of one with every case of the other."""
    bits = [max(max(case[1:]) for case in cases).bit_length() for cases in (left, right)]
    batches = len(left[-1][0]) + len(right[-1][0])
    budget.spend(len(left) * len(right) * (20 + 3 * batches + 2 * steps_to_multiply(*bits)))
    budget.hold(len(left) * len(right), 2 * sum(bits) + 500 * batches)
    return [
        (hand_of(hand + other), weight * other_weight, divisor * other_divisor)
        for hand, weight, divisor in left
        for other, other_weight, other_divisor in right
    ]


def cases_of(pool: Pool, weight: int = 1) -> list[Case]:
    return [(hand, weight * own, pool.scale) for hand, own in pool.hands.items()]
