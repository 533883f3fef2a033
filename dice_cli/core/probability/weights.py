"""Sums of independent totals. A table of weights is a polynomial, and a sum is a product."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, repeat
from operator import countOf, sub
from typing import Any, TypeAlias

from dice_cli.core.probability.budget import Budget, steps_to_add, steps_to_multiply

# A table in the making: each total, an int or a Fraction, and the number of ways to it.
Tally: TypeAlias = dict[Any, int]

STEPS_FOR_A_FRACTION = 40
_SPARSEST_DENSE = 12  # totals in a range for each one that can occur


class Weights:
    """Totals in order, each with its ways. Close whole totals are a range, with 0 in the gaps."""

    __slots__ = ("bits", "is_dense", "is_whole", "totals", "ways")

    def __init__(self, totals: Sequence[Any], ways: list[int]) -> None:
        self.totals = totals
        self.ways = ways
        self.bits = max(ways).bit_length()
        self.is_dense = type(totals) is range
        self.is_whole = self.is_dense or set(map(type, totals)) == {int}

    @classmethod
    def of(cls, tally: Tally) -> Weights:
        if len(tally) == 1:
            return sure(*tally, *tally.values())
        lowest, highest = min(tally), max(tally)
        possible = len(tally) - countOf(tally.values(), 0)
        if highest - lowest < _SPARSEST_DENSE * possible and set(map(type, tally)) == {int}:
            totals = range(lowest, highest + 1)
            return cls(totals, list(map(tally.get, totals, repeat(0))))
        in_order = sorted(sorted(filter(tally.get, tally), key=float))  # Fractions compare slowly
        return cls(in_order, [tally[total] for total in in_order])

    @classmethod
    def starting_at(cls, lowest: int, ways: list[int]) -> Weights:
        return cls(range(lowest, lowest + len(ways)), ways)

    def __len__(self) -> int:
        return len(self.ways)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weights) and (self.totals, self.ways) == (other.totals, other.ways)

    def items(self) -> Iterable[tuple[Any, int]]:
        """The totals that can occur."""
        return compress(self.shifted(0), self.ways)

    def shifted(self, shift: Any) -> Iterable[tuple[Any, int]]:
        if self.is_dense and type(shift) is int:
            return enumerate(self.ways, self.totals[0] + shift)
        return zip(
            [total + shift for total in self.totals] if shift else self.totals,
            self.ways,
            strict=True,
        )

    @property
    def possible(self) -> int:
        return len(self.ways) - self.ways.count(0)

    @property
    def is_flat(self) -> bool:
        """Is it like a plain die: consecutive totals, all equally likely?"""
        return self.is_dense and self.ways.count(self.ways[0]) == len(self.ways)


def sure(total: Any, ways: int = 1) -> Weights:
    return Weights(range(total, total + 1) if type(total) is int else [total], [ways])


def add_into(tally: Tally, one: Weights, other: Weights, budget: Budget) -> None:
    """Count the sum of two tables as one more case of something."""
    if len(one.ways) < len(other.ways):
        one, other = other, one
    if len(other.ways) > 2 and (summed := _convolve_densely(one, other, budget)):
        one, other = summed, sure(0)
    budget.spend(30 + _steps_pair_by_pair(one, other))
    budget.hold(len(one.ways), one.bits + other.bits)
    get = tally.get
    for shift, factor in other.items():
        known = len(tally)
        for total, ways in one.shifted(shift):
            tally[total] = get(total, 0) + ways * factor
        budget.tally(len(tally) - known, one.bits + other.bits)


def convolve(one: Weights, other: Weights, budget: Budget) -> Weights:
    """The weights of a sum."""
    if summed := _convolve_densely(one, other, budget):
        return summed
    tally: Tally = {}
    add_into(tally, one, other, budget)
    return Weights.of(tally)


def power(weights: Weights, count: int, budget: Budget) -> Weights:
    """The weights of the sum of `count` independent copies, for a count of 1 or more."""
    if count == 1:
        return weights
    if weights.is_dense and (weights.is_flat or count >= 8 or len(weights) <= 8):
        length, bits = count * (len(weights) - 1) + 1, count * sum(weights.ways).bit_length()
        budget.hold(length, bits)
        if weights.is_flat:
            budget.spend(length * (3 + 4 * steps_to_add(bits)))
            ways = _plain_dice(weights.ways, count)
        else:
            budget.spend(length * (3 + weights.possible) * steps_to_multiply(bits, weights.bits))
            ways = _miller(weights.ways, count)
        return Weights.starting_at(count * weights.totals[0], ways)
    half = power(weights, count // 2, budget)
    doubled = convolve(half, half, budget)
    return convolve(doubled, weights, budget) if count % 2 else doubled


def _steps_pair_by_pair(one: Weights, other: Weights) -> float:
    each = 1 + steps_to_multiply(one.bits, other.bits)
    if not (one.is_whole and other.is_whole):
        each += STEPS_FOR_A_FRACTION
    return len(one.ways) * other.possible * each


def _convolve_densely(one: Weights, other: Weights, budget: Budget) -> Weights | None:
    """The weights of a sum, where some method beats going pair by pair."""
    if not (one.is_dense and other.is_dense):
        return None
    lowest, length = one.totals[0] + other.totals[0], len(one.ways) + len(other.ways) - 1
    bits = one.bits + other.bits + min(len(one.ways), len(other.ways)).bit_length()
    budget.hold(length, bits)
    for table, die in ((one, other), (other, one)):
        if die.is_flat:
            budget.spend(40 + length * steps_to_multiply(table.bits, die.bits))
            return Weights.starting_at(lowest, _slide(table.ways, die.ways))
    steps = 50 + 3 * length + steps_to_multiply(len(one) * bits, len(other) * bits)
    if steps >= min(_steps_pair_by_pair(one, other), _steps_pair_by_pair(other, one)):
        return None
    budget.spend(steps)
    return Weights.starting_at(lowest, _multiply_packed(one.ways, other.ways, bits))


def _slide(ways: list[int], die: list[int]) -> list[int]:
    """Adding a plain die sums a sliding window, which is a difference of running sums."""
    padding = [0] * (len(die) - 1)
    running = list(accumulate(ways + padding))
    windows = map(sub, running, [0, *padding, *running])
    return list(windows) if die[0] == 1 else [window * die[0] for window in windows]


def _multiply_packed(one: list[int], other: list[int], bits: int) -> list[int]:
    size = (bits + 7) // 8
    first = pack(one, size)
    product = first * (first if other is one else pack(other, size))
    return unpack(product, size, len(one) + len(other) - 1)


def pack(ways: list[int], size: int) -> int:
    """Kronecker substitution: with `size` bytes for each weight, tables multiply as integers do."""
    return int.from_bytes(b"".join(map(int.to_bytes, ways, repeat(size))))


def unpack(packed: int, size: int, length: int) -> list[int]:
    data = packed.to_bytes(length * size)
    return list(map(int.from_bytes, [data[at : at + size] for at in range(0, len(data), size)]))


def _plain_dice(die: list[int], count: int) -> list[int]:
    """The counts of NdS obey a three-term recurrence, and are symmetric."""
    sides = len(die)
    top = count * (sides - 1)
    ways = [0] * sides + [die[0] ** count]  # padded, so that looking back never falls off
    for k in range(top // 2):
        scaled = (
            (k + count) * ways[-1]
            + (k + 1 - sides - count * sides) * ways[-sides]
            + (top + sides - k) * ways[-sides - 1]
        )
        ways.append(scaled // (k + 1))
    half = ways[sides:]
    return half + half[: top + 1 - len(half)][::-1]


def _miller(die: list[int], count: int) -> list[int]:
    """J. C. P. Miller's recurrence for the coefficients of a power of a polynomial."""
    terms = [(i, weight) for i, weight in enumerate(die) if i and weight]
    padding = len(die) - 1
    ways = [0] * padding + [die[0] ** count]
    for k in range(1, count * padding + 1):
        scaled = sum([((count + 1) * i - k) * weight * ways[-i] for i, weight in terms])
        ways.append(scaled // (k * die[0]))
    return ways[padding:]
