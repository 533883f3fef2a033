"""The distribution of a pool: a weighted choice of compositions, each a few runs of identical dice.

    P(composition) = weight * product of (die.total ** count) over its runs / scale

The dice of a run are independent. Every modifier turns such a distribution into another, so
modifiers compose in any order, and one method sums them all. `4d6!` has, for each m, the
composition of 4 dice that show 1 to 5 and m dice that show 6.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from dice_cli.core.probability.maths.budget import check_size, power, spend, steps_to_multiply
from dice_cli.core.probability.pools.die import DieDistribution

IdenticalDice: TypeAlias = tuple[DieDistribution, int]  # a die, and how many there are of it
Composition: TypeAlias = tuple[IdenticalDice, ...]

_STEPS_FOR_A_COMPOSITION = 20
_STEPS_FOR_A_RUN = 3
_STEPS_FOR_AN_ENTRY = 10
_BITS_IN_A_RUN = 500  # its tuple, and its slot in the composition
_PRODUCTS_FOR_AN_LCM = 4


class Order(IntEnum):
    """How much is known of the order of a composition's dice, which decides ties."""

    UNKNOWN = 0
    BY_TERM = 1  # the runs that came of one dice term are shuffled together
    EXACT = 2


class PoolDistribution(NamedTuple):
    compositions: dict[Composition, int]  # with their weights
    scale: int
    draws: int  # the most dice that it takes, the tail aside
    order: Order = Order.EXACT

    @property
    def most_dice(self) -> int:
        return max(sum(count for _, count in runs) for runs in self.compositions)

    def cases(self, weight: int = 1) -> list[Case]:
        """The compositions as cases of a mixture, in which this pool has that weight."""
        return [(runs, weight * own, self.scale) for runs, own in self.compositions.items()]


# A composition, its weight, and a divisor of that weight: cases need not share a scale.
Case: TypeAlias = tuple[Composition, int, int]


def compose(runs: list[IdenticalDice]) -> Composition:
    """A composition with no empty run, and with neighbours of one die joined."""
    spend(_STEPS_FOR_A_COMPOSITION + _STEPS_FOR_A_RUN * len(runs))
    composition: list[IdenticalDice] = []
    for die, count in runs:
        if not count:
            continue
        if composition and composition[-1][0] is die:
            count += composition.pop()[1]
        composition.append((die, count))
    return tuple(composition)


def ways_to_fall(runs: Iterable[IdenticalDice]) -> int:
    return math.prod([power(die.total, count) for die, count in runs])


def kept_size(runs: Iterable[IdenticalDice]) -> int:
    return sum([count for die, count in runs if die.kept])


class Mixture:
    """Collects weighted compositions, within the budget, and brings them to one scale."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._by_divisor: dict[int, dict[Composition, int]] = {}
        self._entries = 0
        self.extend(cases)

    def add(self, runs: Composition, weight: int, divisor: int = 1) -> None:
        bits = weight.bit_length()
        spend(_STEPS_FOR_AN_ENTRY + steps_to_multiply(bits // 2, bits // 2))
        weights = self._by_divisor.setdefault(divisor, {})
        if runs in weights:
            weights[runs] += weight
        else:
            weights[runs] = weight
            self._entries += 1
            check_size(self._entries, bits + _BITS_IN_A_RUN * len(runs))

    def extend(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self.add(*case)

    def pool(self, scale: int, draws: int, order: Order) -> PoolDistribution:
        """The distribution of the cases collected, with their chances divided by `scale`."""
        common = 1
        for divisor in sorted(self._by_divisor, reverse=True):
            bits = common.bit_length(), divisor.bit_length()
            spend(_PRODUCTS_FOR_AN_LCM * steps_to_multiply(*bits))
            common = math.lcm(common, divisor)
        if len(self._by_divisor) > 1:
            scaled = Mixture()
            for divisor, weights in self._by_divisor.items():
                factor = common // divisor
                for runs, weight in weights.items():
                    scaled.add(runs, weight * factor)
            return scaled.pool(scale * common, draws, order)
        return PoolDistribution(self._by_divisor[common], scale * common, draws, order)


def side_by_side(left: list[Case], right: list[Case]) -> list[Case]:
    """The cases of two independent pools together: each of one joined with each of the other."""
    bits = [max(max(case[1:]) for case in cases).bit_length() for cases in (left, right)]
    pairs, runs_in_each = len(left) * len(right), len(left[-1][0]) + len(right[-1][0])
    check_size(pairs, 2 * sum(bits) + _BITS_IN_A_RUN * runs_in_each)  # a weight and a divisor
    spend(pairs * 2 * steps_to_multiply(*bits))
    return [
        (compose([*runs, *other]), weight * other_weight, divisor * other_divisor)
        for runs, weight, divisor in left
        for other, other_weight, other_divisor in right
    ]


def one_run(die: DieDistribution, count: int, divisor: int = 1) -> list[Case]:
    """The single case of `count` identical dice, each with its weights divided by `divisor`."""
    return [(((die, count),), 1, power(divisor, count))]
