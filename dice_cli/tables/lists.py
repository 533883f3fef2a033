"""A list as a table: one result a line, perhaps after a bullet or a range."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from dice_cli.tables.ranges import RANGE, Range, die_named_in, read_range
from dice_cli.tables.table import Row, Table, TableError

_BULLET = re.compile(r"[-*+•·–]\s+")
_NUMBERED = re.compile(
    rf"(?i)(?P<range>{RANGE.replace('[-—', '[-–−—')})(?:[.:)]\s*|\s+(?:[-–—|:]\s+)?)(?=\S)"
)


def equally_likely(path: str, lines: Sequence[tuple[int, str]], names: Sequence[str] = ()) -> Table:
    rows = [Row(Range(n, n), text, number) for n, (number, text) in enumerate(lines, 1)]
    return Table(path, lines[0][0], names, rows)


def table_of_list(path: str, lines: Sequence[tuple[int, str]], names: Sequence[str] = ()) -> Table:
    """Numbers that open every line and rise are the rows' own. One line above them is a title."""
    items = [
        (number, _BULLET.sub("", text, count=1) if _BULLET.match(text) else text)
        for number, text in lines
    ]
    found = [_numbered(number, text) for number, text in items]
    rows = [row for row in found if row]
    rises = all(one.totals.ends[0] < other.totals.ends[0] for one, other in pairwise(rows))
    starts_at_one = bool(rows) and rows[0].totals.low == 1
    if not rises or not (len(rows) > 1 or (starts_at_one and len(items) == 1)):
        return equally_likely(path, items, names)
    title = None if found[0] else items[0][1]
    table = Table(path, items[0][0], [title or "", *names], rows)
    if title and (named := die_named_in(title)) is not None:
        table.die = named
    if title or not all(found[1:]):
        has_spans = any(row.totals.low < row.totals.high for row in rows)
        is_counted = all(b.totals.low == a.totals.high + 1 for a, b in pairwise(rows))
        if not (table.die and 2 * len(rows) > len(items) and (has_spans or is_counted)):
            return equally_likely(path, items, names)  # such as "2 wolves" among other results
    if not all(found[1:]):
        number = items[found.index(None, 1)][0]
        hint = "give every line its number or range, or none of them"
        table.fault = TableError(
            f"{path}, line {number}", "this line has no range, and others do", hint
        )
    return table


def _numbered(number: int, text: str) -> Row | None:
    found = _NUMBERED.match(text)
    totals = read_range(found["range"]) if found else None
    return Row(totals, text[found.end() :], number) if found and totals else None
