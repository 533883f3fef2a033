"""The rows of a chart: wide ranges binned, thin tails and gaps folded, the same for every roll."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from dice_cli.core.arithmetic import Value, whole_if_so
from dice_cli.core.probability.result import Series

_FULLEST_BIN = 0.6  # beyond this, bins of equal width hide the shape
_WIDE_GAP = 5  # among totals that mostly follow one another


class Row(NamedTuple):
    low: Value
    high: Value  # the greatest total that it holds, or could hold
    below: Value | float  # where the next row starts
    fold: int = 0  # -1 and 1 for the folded tails


class Room(NamedTuple):
    """How many rows a chart may have, and which of its tails may be folded into one row.

    With more than `few` totals, tails of at most the chance `thin` are folded. Those of at most
    `thick` are too, if that spares binning.
    """

    few: int
    most: int  # rows, before totals are binned
    thin: float
    thick: float


def chance_in(series: Series, row: Row) -> float | None:
    """The chance of the totals in a row, or None if the roll has none there."""
    totals = series.totals
    chances = series.chances[bisect_left(totals, row.low) : bisect_left(totals, row.below)]
    return math.fsum(chances) if chances else None


def rows_for(series: Sequence[Series], room: Room) -> list[Row]:
    totals = list(dict.fromkeys(sorted(total for each in series for total in each.totals)))
    first, stop = 0, len(totals)
    if stop > room.few:
        first, stop = _between_tails(totals, series, room.thin)
        tighter = _between_tails(totals, series, room.thick)
        if stop - first > room.most >= tighter[1] - tighter[0]:
            first, stop = tighter
    core, end = totals[first:stop], totals[stop] if stop < len(totals) else math.inf
    if len(core) <= room.most:
        rows = [Row(low, low, below) for low, below in zip(core, [*core[1:], end], strict=True)]
    else:
        rows = _bins(core, _bin_starts(core, series, room.most), end)
    if first:
        rows.insert(0, Row(totals[0], totals[first - 1], core[0], fold=-1))
    if stop < len(totals):
        rows.append(Row(totals[stop], totals[-1], math.inf, fold=1))
    return rows


def with_gaps(rows: list[Row]) -> list[Row]:
    """Add one empty row for each long run of impossible totals, where no rows are binned."""
    totals = [row.low for row in rows if not row.fold]
    steps = [high - low for low, high in pairwise(totals)]
    is_dense = 2 * steps.count(1) > len(steps)
    if not is_dense or any(row.low != row.high for row in rows if not row.fold):
        return rows
    spaced = []
    for row in rows:
        spaced.append(row)
        if not row.fold and row.low < totals[-1] and row.below - row.low > _WIDE_GAP:
            spaced.append(Row(row.low + 1, math.ceil(row.below) - 1, row.below))
    return spaced


def _bins(core: Sequence[Value], starts: list[Value], end: Value | float) -> list[Row]:
    """The rows for bins that begin at `starts`. A run of empty bins becomes one row."""
    is_whole = all(isinstance(total, int) for total in core)
    edges = list(zip(starts, [*starts[1:], end], strict=True))
    rows: list[Row] = []
    place_of = partial(bisect_left, core)
    for is_empty, run in groupby(edges, lambda edge: place_of(edge[0]) == place_of(edge[1])):
        bins = list(run)
        if is_empty:  # never the first, which starts at a total
            following = core[place_of(bins[0][0])]
            low = rows[-1].high + 1 if is_whole else bins[0][0]
            rows.append(Row(low, following - 1 if is_whole else bins[-1][0], following))
            continue
        for index, (low, below) in enumerate(bins):
            is_inner = is_whole and index < len(bins) - 1
            high = int(below) - 1 if is_inner else core[place_of(below) - 1]
            rows.append(Row(low if index else core[place_of(low)], high, below))
    return rows


def _between_tails(totals: list[Value], series: Sequence[Series], tail: float) -> tuple[int, int]:
    """The start and stop of the totals that lie between two tails of at most that chance."""
    first = bisect_left(totals, min(_quantile(each, tail) for each in series))
    stop = bisect_left(totals, max(_quantile(each, 1 - tail) for each in series)) + 1
    return first if first > 1 else 0, stop if stop < len(totals) - 1 else len(totals)


def _quantile(series: Series, share: float) -> Value:
    return series.totals[min(bisect_left(series.at_most, share), len(series.totals) - 1)]


def _bin_starts(core: Sequence[Value], series: Sequence[Series], most: int) -> list[Value]:
    """Where each bin starts. Bins have one round width, unless the first would hold nearly all."""
    low, high = core[0], core[-1]
    least_width = Fraction(high - low, most - 1)
    unit = Fraction(10) ** math.floor(math.log10(least_width))
    width = next(step * unit for step in (1, 2, 3, 4, 5, 10, 20) if step * unit >= least_width)
    edges = [low + index * width for index in range(most)]
    first_bins = [chance_in(each, Row(low, low, low + width)) or 0 for each in series]
    if low > 0 and high > 100 * low and min(first_bins) > _FULLEST_BIN:
        decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        steps = (1, 2, 5) if 3 * len(decades) <= most else (1,)
        powers = decades[:: len(decades) // most + 1]
        edges = [step * Fraction(10) ** power for power in powers for step in steps]
    return [low, *sorted({whole_if_so(edge) for edge in edges if low < edge <= high})]
