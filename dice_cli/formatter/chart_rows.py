"""The rows of a chart: wide ranges binned, thin tails folded, and the same rows for every roll."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

_FULLEST_BIN = 0.6  # beyond this, bins of equal width hide the shape


class Series:
    """One roll's totals and their chances, from the odds' JSON."""

    def __init__(self, outcomes: Sequence[dict[str, Any]]) -> None:
        self.totals: list[float] = [outcome["total"] for outcome in outcomes]
        self._running = [0.0, *accumulate(outcome["probability"] for outcome in outcomes)]
        self._chances: list[float] = [outcome["probability"] for outcome in outcomes]

    def chance(self, low: float, below: float) -> float | None:
        """Of a total from `low` up to but not `below`. None: there is no such total."""
        chances = self._chances[bisect_left(self.totals, low) : bisect_left(self.totals, below)]
        return math.fsum(chances) if chances else None

    def at_least(self, low: float) -> float | None:
        index = bisect_left(self.totals, low)
        return max(1 - self._running[index], 0) if index < len(self.totals) else None

    def quantile(self, share: float) -> float:
        index = bisect_left(self._running, share) - 1
        return self.totals[min(max(index, 0), len(self.totals) - 1)]


class Row(NamedTuple):
    low: float
    high: float  # the greatest total that it holds, or could hold
    below: float  # where the next row starts
    fold: int = 0  # -1 and 1 for the folded tails


def rows_for(series: Sequence[Series], most: int, thin: float, thick: float) -> list[Row]:
    """Up to about `most` rows. `thin` tails are folded, and `thick` ones if that saves bins."""
    totals = sorted({total for each in series for total in each.totals})
    first, stop = 0, len(totals)
    if stop > most:
        first, stop = _between_tails(totals, series, thin)
        tighter = _between_tails(totals, series, thick)
        if stop - first > most >= tighter[1] - tighter[0]:
            first, stop = tighter
    core = totals[first:stop]
    end = totals[stop] if stop < len(totals) else math.inf
    starts = core if len(core) <= most else _bin_starts(core, series, most)
    rows = []
    for low, below in pairwise([*starts, end]):
        index = bisect_left(totals, below) - 1
        is_whole = isinstance(low, int) and isinstance(totals[index], int)
        high = low if starts is core else min(below - 1, core[-1]) if is_whole else totals[index]
        rows.append(Row(low, max(low, high), below))
    if first:
        rows.insert(0, Row(totals[0], totals[first - 1], core[0], fold=-1))
    if stop < len(totals):
        rows.append(Row(end, totals[-1], math.inf, fold=1))
    return rows


def _between_tails(totals: list[float], series: Sequence[Series], tail: float) -> tuple[int, int]:
    """The slice of the totals that is left unfolded. A tail of one total is not worth folding."""
    first = bisect_left(totals, min(each.quantile(tail) for each in series))
    stop = bisect_left(totals, max(each.quantile(1 - tail) for each in series)) + 1
    return first if first > 1 else 0, stop if stop < len(totals) - 1 else len(totals)


def _bin_starts(core: Sequence[float], series: Sequence[Series], most: int) -> list[float]:
    """Bins of one round width, or, where one of those would hold nearly all, growing ones."""
    low, high = core[0], core[-1]
    least_width = (high - low) / (most - 1)
    unit = 10 ** math.floor(math.log10(least_width))
    width = next(step * unit for step in (1, 2, 3, 4, 5, 10, 20) if step * unit >= least_width)
    edges = [low + index * width for index in range(most)]
    first_bins = [each.chance(low, low + width) or 0 for each in series]
    if low > 0 and high > 100 * low and min(first_bins) > _FULLEST_BIN:
        decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        steps = (1, 2, 5) if 3 * len(decades) <= most else (1,)
        edges = [
            step * 10**power for power in decades[:: len(decades) // most + 1] for step in steps
        ]
    return [low, *sorted({edge for edge in edges if low < edge <= high})]
