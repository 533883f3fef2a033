"""A table of totals, each with its weight: the number of ways that lead to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from operator import countOf
from typing import Any, TypeAlias

# A table in the making: each total, an int or a Fraction, and the number of ways to it.
Tally: TypeAlias = dict[Any, int]

_SPARSEST_DENSE = 12  # totals in a range for each one that can occur


class Weights:
    """Totals in order, each with its number of ways. Close whole totals are held as a range."""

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
            return certain(*tally, *tally.values())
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
        """The totals that can occur, with their weights."""
        return compress(self.shifted(0), self.ways)

    def shifted(self, shift: Any) -> Iterable[tuple[Any, int]]:
        """Each total plus `shift`, with its weight."""
        if self.is_dense and type(shift) is int:
            return enumerate(self.ways, self.totals[0] + shift)
        return zip(
            [total + shift for total in self.totals] if shift else self.totals,
            self.ways,
            strict=True,
        )

    @property
    def possible(self) -> int:
        """How many totals can occur."""
        return len(self.ways) - self.ways.count(0)

    @property
    def is_flat(self) -> bool:
        """Whether the totals are consecutive and equally likely, as a plain die's are."""
        return self.is_dense and self.ways.count(self.ways[0]) == len(self.ways)


def certain(total: Any, ways: int = 1) -> Weights:
    """The table of a total that always comes, in so many ways."""
    return Weights(range(total, total + 1) if type(total) is int else [total], [ways])
