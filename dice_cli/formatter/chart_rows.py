"""The rows of a chart: wide ranges binned, thin tails folded, and the same rows for every roll."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from dice_cli.core.numbers import Value, whole_if_so

_FULLEST_BIN = 0.6  # beyond this, bins of equal width hide the shape


class Series:
    """One roll's totals, in order, and their chances. Floats could not tell all totals apart."""

    def __init__(self, totals: Sequence[Value], chances: Sequence[float]) -> None:
        self.totals = totals
        self._chances = chances
        self._running = [0.0, *accumulate(chances)]

    def chance(self, low: Value, below: Value | float) -> float | None:
        """Of a total from `low` up to but not `below`. None: there is no such total."""
        chances = self._chances[bisect_left(self.totals, low) : bisect_left(self.totals, below)]
        return math.fsum(chances) if chances else None

    def at_least(self, low: Value) -> float | None:
        index = bisect_left(self.totals, low)
        return max(1 - self._running[index], 0) if index < len(self.totals) else None

    def quantile(self, share: float) -> Value:
        index = bisect_left(self._running, share) - 1
        return self.totals[min(max(index, 0), len(self.totals) - 1)]


class Row(NamedTuple):
    low: Value
    high: Value  # the greatest total that it holds, or could hold
    below: Value | float  # where the next row starts
    fold: int = 0  # -1 and 1 for the folded tails


def rows_for(series: Sequence[Series], most: int, thin: float, thick: float) -> list[Row]:
    """Up to about `most` rows. `thin` tails are folded, and `thick` ones if that saves bins."""
    totals = list(dict.fromkeys(sorted(total for each in series for total in each.totals)))
    first, stop = 0, len(totals)
    if stop > most:
        first, stop = _between_tails(totals, series, thin)
        tighter = _between_tails(totals, series, thick)
        if stop - first > most >= tighter[1] - tighter[0]:
            first, stop = tighter
    core = totals[first:stop]
    starts = core if len(core) <= most else _bin_starts(core, series, most)
    ends: list[Value | float] = [*starts[1:], totals[stop] if stop < len(totals) else math.inf]
    is_binned_whole = starts is not core and all(isinstance(total, int) for total in core)
    rows = []
    for low, below in zip(starts, ends, strict=True):
        high = totals[bisect_left(totals, below) - 1]
        if is_binned_whole and below is not ends[-1]:
            high = int(below) - 1
        rows.append(Row(low, max(low, high), below))
    if first:
        rows.insert(0, Row(totals[0], totals[first - 1], core[0], fold=-1))
    if stop < len(totals):
        rows.append(Row(totals[stop], totals[-1], math.inf, fold=1))
    return rows


def _between_tails(totals: list[Value], series: Sequence[Series], tail: float) -> tuple[int, int]:
    """The slice of the totals that is left unfolded. A tail of one total is not worth folding."""
    first = bisect_left(totals, min(each.quantile(tail) for each in series))
    stop = bisect_left(totals, max(each.quantile(1 - tail) for each in series)) + 1
    return first if first > 1 else 0, stop if stop < len(totals) - 1 else len(totals)


def _bin_starts(core: Sequence[Value], series: Sequence[Series], most: int) -> list[Value]:
    """Bins of one round width, or, where one of those would hold nearly all, growing ones."""
    low, high = core[0], core[-1]
    least_width = Fraction(high - low, most - 1)
    unit = Fraction(10) ** math.floor(math.log10(least_width))
    width = next(step * unit for step in (1, 2, 3, 4, 5, 10, 20) if step * unit >= least_width)
    edges = [low + index * width for index in range(most)]
    first_bins = [each.chance(low, low + width) or 0 for each in series]
    if low > 0 and high > 100 * low and min(first_bins) > _FULLEST_BIN:
        decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        steps = (1, 2, 5) if 3 * len(decades) <= most else (1,)
        edges = [
            step * Fraction(10) ** power
            for power in decades[:: len(decades) // most + 1]
            for step in steps
        ]
    return [low, *sorted({whole_if_so(edge) for edge in edges if low < edge <= high})]
