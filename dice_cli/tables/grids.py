"""What the cells of a Markdown table or a spreadsheet mean: its headers, its ranges and results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dice_cli.core.text import quote
from dice_cli.tables.ranges import Range, die_named_in, read_range, read_ranges
from dice_cli.tables.table import Row, Table, TableError

_MOST_LINES_ABOVE = 10  # the first row
_MOST_PADDING = 20  # cells, for each that was written
_NOTHING = ("", "-", "–", "—")


class Line(NamedTuple):
    number: int
    cells: list[str]


class _Part(NamedTuple):
    """A header and the lines below it. A grid may stack several."""

    header: Line
    titles: list[str]
    lines: list[Line]


def tables_in(path: str, lines: Sequence[Line], names: Sequence[str]) -> list[Table]:
    """`names` are those that stand around the grid, such as its heading."""
    lines = [line for line in lines if any(line.cells)]
    used = sorted({column for _, cells in lines for column, cell in enumerate(cells) if cell})
    if len(used) * len(lines) > _MOST_PADDING * sum(len(cells) for _, cells in lines):
        raise TableError(path, "its rows differ too much in length to be a table")
    lines = [Line(n, [cells[at] if at < len(cells) else "" for at in used]) for n, cells in lines]
    if not lines:
        return []
    if (key := _key_column(lines)) is None:
        return [_unnumbered(path, lines, names)]
    lines = [Line(number, [cells[key], *cells[:key], *cells[key + 1 :]]) for number, cells in lines]
    return [table for part in _stacked(lines) for table in _side_by_side(path, part, names)]


def _key_column(lines: Sequence[Line]) -> int | None:
    """The column of ranges: the first one under a die, or else the first of all."""
    for (_, above), (_, cells) in pairwise(lines[:_MOST_LINES_ABOVE]):
        for column, cell in enumerate(cells):
            if (
                read_range(cell)
                and not read_range(above[0])
                and die_named_in(above[column]) is not None
            ):
                return column
    ranges = sum(bool(read_ranges(cells[0])) for _, cells in lines)
    return 0 if len(lines[0].cells) > 1 and ranges and 2 * ranges >= len(lines) - 2 else None


def _unnumbered(path: str, lines: Sequence[Line], names: Sequence[str]) -> Table:
    """Rows with no ranges count from 1, below their header."""
    header, *rest = lines
    rows = [Row(Range(n, n), _joined(cells), number) for n, (number, cells) in enumerate(rest, 1)]
    table = Table(path, header.number, [*names, *header.cells], rows)
    named = die_named_in(header.cells[0])
    table.die = named if named and named.removeprefix("1") == f"d{len(rows)}" else None
    table.is_numbered = table.die is not None
    if not rows:
        table.fault = TableError(table.place, "this table has no rows")
    return table


def _stacked(lines: Sequence[Line]) -> Iterator[_Part]:
    """A header opens a new table where the numbers below it start again."""
    ranges = [min(read_ranges(cells[0]), default=None) for _, cells in lines]
    first = next(index for index, totals in enumerate(ranges) if totals)
    with_die = [index for index in range(first) if die_named_in(lines[index].cells[0]) is not None]
    start = with_die[-1] + 1 if with_die else first
    header = lines[start - 1] if start else Line(lines[0].number, [""] * len(lines[0].cells))
    part = _Part(header, [line.cells[0] for line in lines[: max(start - 1, 0)]], [])
    lowest = None
    for index in range(start, len(lines)):
        line, totals = lines[index], ranges[index]
        following = ranges[index + 1] if index + 1 < len(lines) else None
        if totals:
            lowest = totals.low if lowest is None else lowest
        elif line.cells[0] and following and lowest is not None:
            is_another = line.cells != part.header.cells and die_named_in(line.cells[0]) is not None
            if following.low <= lowest or is_another:
                yield part
                part, lowest = _Part(line, [], []), None
                continue
        # A subheading, a footnote, or a spreadsheet's last row.
        is_remark = not totals and (
            not any(line.cells[1:]) or line.cells[0].lower() in ("total", "sum")
        )
        if not (is_remark or line.cells == part.header.cells):
            part.lines.append(line)
    yield part


def _side_by_side(path: str, part: _Part, names: Sequence[str]) -> Iterator[Table]:
    """Later columns of ranges go on with the table, or start one of their own."""
    header = part.header.cells
    columns = [[cells[at] for _, cells in part.lines] for at in range(len(header))]
    groups: list[list[int]] = [[0]]  # for each table, the columns of its ranges
    last = _ranges_in(columns[0]) or [Range(0, 0)]
    rival = None
    for at in range(1, len(header) - 1):
        if not (ranges := _ranges_in(columns[at])):
            continue
        has_die = die_named_in(header[at]) is not None
        is_like = header[at].lower() in ("", header[0].lower())
        starts_again = ranges[0].low <= min(each.low for each in last)
        if at == groups[-1][-1] + 1:
            is_span = starts_again and ranges[-1].high == last[-1].high and ranges != last
            rival = at if has_die or is_span else rival
        elif not starts_again and (is_like or has_die):
            groups[-1].append(at)
            last = last + ranges
        elif starts_again and (is_like or has_die):
            groups.append([at])
            last = ranges
    starts = [*(at for group in groups for at in group), len(header)]
    stop_of = dict(pairwise(starts))
    for group in groups:
        table = _table(path, part, [(at, stop_of[at]) for at in group], names)
        if rival:
            hint = "keep one column of ranges for each column of results"
            table.fault = TableError(
                table.place, "several columns of ranges share one result", hint
            )
        yield table


def _ranges_in(cells: Sequence[str]) -> list[Range] | None:
    ranges = []
    for cell in cells:
        if cell not in _NOTHING:
            if not (totals := read_range(cell)):
                return None
            ranges.append(totals)
    return ranges


def _table(path: str, part: _Part, spans: list[tuple[int, int]], names: Sequence[str]) -> Table:
    """Each span of columns is one of ranges and its results."""
    rows, fault = [], None
    for start, stop in spans:
        for number, cells in part.lines:
            text = _joined(cells[start + 1 : stop])
            each = read_ranges(cells[start])
            rows += [Row(totals, text, number) for totals in each]
            is_unused = cells[start] in _NOTHING and text in _NOTHING
            if not (each or is_unused or fault):
                hint = "write it as in 7, 1-5, 96-00 or 20+; a spreadsheet may have made it a date"
                problem = (
                    f"{quote(cells[start])} is no range"
                    if cells[start]
                    else "this row has no range"
                )
                fault = TableError(f"{path}, line {number}", problem, hint)
    start, stop = spans[0]
    header = part.header.cells
    table = Table(path, part.header.number, [*names, *header[start + 1 : stop], *part.titles], rows)
    if (named := die_named_in(header[start])) is not None:
        table.die = named
    table.fault = fault or (None if rows else TableError(table.place, "this table has no rows"))
    return table


def _joined(cells: Sequence[str]) -> str:
    return " | ".join(filter(None, cells))
