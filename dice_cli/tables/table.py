"""A random table, and which of its rows a total takes."""

import copy
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple, Self

from dice_cli.core import RollError, Value, quote, to_decimal
from dice_cli.core.rolling.library import parse
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import constant
from dice_cli.tables.numbering import Range, die_for, reach_of, span_of, totals_of

_MOST_FLAWS = 5  # that one note names


class TableError(RollError):
    def __init__(self, place: str, problem: str, hint: str | None = None) -> None:
        super().__init__("INVALID_TABLE", f"{place}: {problem}", hint)


class Row(NamedTuple):
    totals: Range
    line: int
    cells: Sequence[str]  # its results, one for each column

    @property
    def text(self) -> str:
        return joined(self.cells)


def joined(cells: Sequence[str]) -> str:
    """Several results as one text, in which a blank one keeps its place."""
    count = max((place for place, cell in enumerate(cells, 1) if cell), default=0)
    return " | ".join(cells[:count])


class Table:
    """Rows and their die. One that cannot be read has a `fault`, so that others still roll."""

    def __init__(self, path: str, line: int, rows: Sequence[Row], die: str | None = None) -> None:
        """With no `die` it follows from the rows. An empty one was named, and cannot be told."""
        self.path = path
        self.line = line
        self.place = f"{path}, line {line}"
        self.rows = sorted(rows)
        self.die = die_for(die, [row.totals for row in rows]) if rows else die
        self.name = ""
        self.names: list[str] = []  # that choose it, the most fitting first
        self.headers: Sequence[str] = ()  # of its columns of results
        self.notes: list[str] = []  # on how it was read
        self.variants: list[Table] = []  # other readings, one of which a given die may choose
        self.is_numbered = True  # its rows had their own numbers, or need none
        self.is_aside = False  # it is a list in a note that has tables
        self.fault = None if rows else TableError(self.place, "this table has no rows")
        lasts = [row.totals.last for row in self.rows]
        # For each row, the highest total that one row up to it reaches, and that two do.
        self._reached = list(accumulate(lasts, max))
        self._reached_twice = list(accumulate(map(min, [-math.inf, *self._reached], lasts), max))

    @cached_property
    def own_roll(self) -> PreparedRoll:
        if not self.die:
            raise self._untold_die()
        return PreparedRoll(parse(self.die))

    def _untold_die(self) -> TableError:
        hint = "name it in the header, or give it after the table: --table FILE 2d6"
        if dice := " or ".join(each.die or "" for each in self.variants):
            hint = f"give the die for one of its columns after the table: {dice}"
        return TableError(self.place, "the die of this table cannot be told", hint)

    def for_die(self, given: nodes.Node) -> "Table":
        """The reading of the table that suits a given roll, apart from any number added to it."""
        while isinstance(given, nodes.Binary) and given.operator in "+-" and constant(given.right):
            given = given.left
        for variant in self.variants:
            if reach_of(variant.own_roll.tree) == reach_of(given):
                variant.name = self.name
                return variant
        if self.variants and not self.die:
            raise self._untold_die()
        return self

    def column(self, name: str) -> Self:
        """The table with only one column of results, which is found by its header or its number."""
        headers, wanted = [header.lower() for header in self.headers], name.strip().lower()
        found = [at for at, header in enumerate(headers) if wanted in (header, str(at + 1))]
        found = found or [at for at, header in enumerate(headers) if wanted in header]
        if len(found) != 1:
            problem = f"{'several columns are' if found else 'no column is'} named {quote(name)}"
            known = [quote(each) if each else str(n) for n, each in enumerate(self.headers, 1)]
            raise TableError(self.place, problem, f"choose one of {', '.join(known[:20])}")
        table, only = copy.copy(self), slice(found[0], found[0] + 1)
        table.rows = [row._replace(cells=row.cells[only]) for row in self.rows]
        table.headers = self.headers[only]
        return table

    def row_for(self, total: Value) -> Row:
        """The row for a total. One beyond both the rows and the table's own die takes the end's."""
        lowest, highest = self._span
        total = min(max(total, lowest), highest)
        total = 0 if self._reads_top_as_zero and total == highest else total
        started = bisect_right(self.rows, total, key=lambda row: row.totals.first)
        one, other = bisect_left(self._reached, total), bisect_left(self._reached_twice, total)
        if one < started <= other:
            return self.rows[one]
        problem = f"no row is for {to_decimal(total)}"
        if other < started:
            first, second = sorted([self.rows[one].line, self.rows[other].line])
            problem = f"the rows on lines {first} and {second} are both for {to_decimal(total)}"
        raise TableError(self.place, problem, "mend the table's ranges; no row is guessed")

    def flaws(self) -> str | None:
        """The table's gaps and overlaps in words, if it has any."""
        flaws = list(islice(self._flaws(), _MOST_FLAWS + 1))
        flaws[_MOST_FLAWS:] = ["more"] * (len(flaws) > _MOST_FLAWS)
        return f"{self.place}: this table has {', and '.join(flaws)}" if flaws else None

    def unused_rows(self) -> str | None:
        """A note on the rows that the table's own die cannot reach, if there are any."""
        lowest, highest = reach_of(self.own_roll.tree)
        lowest -= self._reads_top_as_zero
        ends = (self.rows[0], self.rows[-1])
        lines = [row.line for row in ends if row.totals.last < lowest or row.totals.first > highest]
        if not lines:
            return None
        return f"{self.path}, line {lines[0]}: {self.die} never reaches this row without a bonus"

    def _flaws(self) -> Iterator[str]:
        lowest, highest = self._span
        ranges = [*(row.totals for row in self.rows), Range(highest + 1, highest + 1, 0, 0)]
        for (first, last, _, _), reached in zip(ranges, [lowest - 1, *self._reached], strict=True):
            if first > reached + 1:
                gap = max(reached + 1, lowest), first - 1
                if self._can_roll(*gap):
                    yield f"no row for {_span_text(*gap)}"
            elif math.inf > (start := max(first, lowest)) <= (end := min(reached, last, highest)):
                yield f"two rows for {_span_text(start, end)}"

    def _can_roll(self, first: float, last: float) -> bool:
        is_top = self._reads_top_as_zero and first == last == self._span[1]
        if is_top or math.isinf(last - first):
            return False
        die = self.die or ""
        return not die.endswith("10+d6") or bool(totals_of(die, first, last))

    @cached_property
    def _written_span(self) -> tuple[int, int]:
        return span_of([row.totals for row in self.rows])

    @cached_property
    def _span(self) -> tuple[int, int]:
        ends = [*self._written_span, *(reach_of(self.own_roll.tree) if self.die else ())]
        return min(ends), max(ends)

    @cached_property
    def _reads_top_as_zero(self) -> bool:
        """Whether the rows run from 00 to 99, or from 0 to 9, so that the top face is written 0."""
        return (*self._written_span, self._span[1]) in ((0, 9, 10), (0, 99, 100))


def _span_text(first: float, last: float) -> str:
    return str(first) if first == last else f"{first} to {last}"
