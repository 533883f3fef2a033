"""A random table, and which of its rows a total takes."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from dice_cli.core.errors import RollError
from dice_cli.core.numbers import Value, to_decimal
from dice_cli.core.rolling.library import parse
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import constant, function_of
from dice_cli.tables.ranges import D66, Range, die_implied_by

_MOST_FLAWS = 5  # that one note names


class TableError(RollError):
    def __init__(self, place: str, problem: str, hint: str | None = None) -> None:
        super().__init__("INVALID_TABLE", f"{place}: {problem}", hint)


class Row(NamedTuple):
    totals: Range
    text: str
    line: int


class Table:
    """One that cannot be read has a `fault`, so that the file's other tables still roll."""

    def __init__(self, path: str, line: int, names: Sequence[str], rows: Sequence[Row]) -> None:
        self.path = path
        self.line = line
        self.names = [name for name in names if name]  # the most fitting first
        self.name = self.names[0] if self.names else ""
        self.rows = sorted(rows, key=lambda row: row.totals.ends)
        self.die = die_implied_by([row.totals for row in rows]) if rows else None
        self.is_numbered = True  # its rows had their own numbers, or need none
        self.fault: TableError | None = None

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    @cached_property
    def own_roll(self) -> PreparedRoll:
        if not self.die:
            hint = "name it in the header, or give it after the table: --table FILE 2d6"
            raise TableError(self.place, "the die of this table cannot be told", hint)
        return PreparedRoll(parse(self.die))

    def row_for(self, total: Value) -> Row:
        """A total beyond all that the rows and the table's own die reach takes the end's row."""
        total = self._as_written(total)
        index = bisect_right(self._lows, total) - 1
        before, row = self._reaching[max(index, 0)]
        if index < 0 or total > row.totals.ends[1]:
            problem = f"no row is for {to_decimal(total)}"
        elif before and total <= before.totals.ends[1]:
            lines = sorted((before.line, row.line))
            problem = (
                f"the rows on lines {lines[0]} and {lines[1]} are both for {to_decimal(total)}"
            )
        else:
            return row
        raise TableError(self.place, problem, "mend the table's ranges; no row is guessed")

    def flaws(self) -> str | None:
        """Its gaps and overlaps, in words."""
        flaws = list(zip(range(_MOST_FLAWS + 1), self._flaws(), strict=False))
        texts = [text if index < _MOST_FLAWS else "more" for index, text in flaws]
        return f"{self.place}: this table has {', and '.join(texts)}" if texts else None

    def _flaws(self) -> Iterator[str]:
        lowest, highest = self._span
        reach: float = lowest - 1
        for low, high in [*(row.totals.ends for row in self.rows), (highest + 1, highest + 1)]:
            first, last = max(reach + 1, lowest), low - 1
            if first <= last and self._can_roll(int(first), int(last)):
                yield f"no row for {_span_text(first, last)}"
            elif lowest <= reach and max(low, lowest) <= min(reach, high, highest):
                yield f"two rows for {_span_text(max(low, lowest), min(reach, high, highest))}"
            reach = max(reach, high)

    def _can_roll(self, first: int, last: int) -> bool:
        if self.die and self.die.endswith(D66):
            return any(
                set(str(total)) <= set("123456") for total in range(first, min(last, 666) + 1)
            )
        return not (self._reads_top_as_zero and first == last == self._span[1])

    def _as_written(self, total: Value) -> Value:
        lowest, highest = self._span
        total = min(max(total, lowest), highest)
        return 0 if self._reads_top_as_zero and total == highest else total

    @cached_property
    def _reads_top_as_zero(self) -> bool:
        """Percentile rows may run from 00 to 99, where a roll of 100 is 00."""
        top = max(row.totals.high for row in self.rows) + 1
        return self.rows[0].totals.low == 0 and top in (10, 100) and self._span[1] == top

    @cached_property
    def _span(self) -> tuple[int, int]:
        ends = [min(row.totals.low for row in self.rows), max(row.totals.high for row in self.rows)]
        ends += map(int, _extremes(self.own_roll.tree)) if self.die else ()
        return min(ends), max(ends)

    @cached_property
    def _lows(self) -> list[float]:
        return [row.totals.ends[0] for row in self.rows]

    @cached_property
    def _reaching(self) -> list[tuple[Row | None, Row]]:
        """Of the rows up to each one, the two that reach highest, the higher last."""

        def with_row(best: tuple[Row | None, Row], row: Row) -> tuple[Row | None, Row]:
            second, first = best
            if row.totals.ends[1] > first.totals.ends[1]:
                return first, row
            return (
                (row, first) if not second or row.totals.ends[1] > second.totals.ends[1] else best
            )

        start: tuple[Row | None, Row] = None, self.rows[0]
        return list(accumulate(self.rows[1:], with_row, initial=start))


def _extremes(node: nodes.Node) -> list[Value]:
    """The least and the greatest total of a plain roll."""
    if isinstance(node, nodes.Binary):
        totals = [
            function_of(node)(a, b) for a in _extremes(node.left) for b in _extremes(node.right)
        ]
        return [min(totals), max(totals)]
    count, *sides = [constant(child) or 0 for child in node.children] or [constant(node) or 0]
    if isinstance(node, nodes.FateDice):
        return [-count, count]
    return [count, count * math.prod(sides)]


def _span_text(first: float, last: float) -> str:
    return f"{first:.0f}" if first == last else f"{first:.0f} to {last:.0f}"
