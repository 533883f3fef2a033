"""The one reader of tables. Each format gives it a grid of cells, and it decides what they mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, pairwise, takewhile, zip_longest
from typing import Literal, NamedTuple

from dice_cli.core import plural, quote
from dice_cli.tables import numbering
from dice_cli.tables.numbering import Range, die_named_in, follow_on, only, read_ranges, totals_of
from dice_cli.tables.table import Row, Table, TableError

_MOST_LINES_ABOVE = 10  # the first row
_MOST_PADDING = 20  # cells, for each that was written
_SUMS = ("total", "sum")
_NOTHING = ("", "-", "–", "—")
_ONE_FOR_EACH = "keep one column of ranges for each column of results, or name each one's die"
_A_RANGE = "write it as in 7, 1-5, 96-00 or 20+; a spreadsheet may have made it a date"

# Whether a grid's first line is a header. A spreadsheet does not say, and a list seldom has one.
Header = Literal["marked", "none", "unmarked", "seldom"]


class Grid(NamedTuple):
    """Cells as a file has them, with the number of each line and the names that stand around."""

    path: str
    numbers: Sequence[int]
    lines: Sequence[Sequence[str]]
    names: Sequence[str] = ()
    header: Header = "unmarked"


class _Part(NamedTuple):
    """A header, and the indexes of the lines below it. A grid may stack several."""

    line: int
    header: Sequence[str]
    titles: Sequence[str]
    body: Sequence[int]


def tables_in(grid: Grid) -> list[Table]:
    return list(_Reader(grid).tables()) if any(map(any, grid.lines)) else []


class _Reader:
    """Holds a grid as columns, less its empty lines and columns."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._notes = grid, list[str]()
        self._numbers = [n for n, line in zip(grid.numbers, grid.lines, strict=True) if any(line)]
        lines = list(filter(any, grid.lines))
        widths = list(map(len, lines))
        if max(widths) * len(lines) > _MOST_PADDING * sum(widths):
            raise TableError(grid.path, "its rows differ too much in length to be a table")
        self._take([column for column in zip_longest(*lines, fillvalue="") if any(column)])

    def _take(self, columns: Sequence[Sequence[str]]) -> None:
        self._columns = columns
        self._ranges = cache(lambda at: list(map(read_ranges, columns[at])))

    def _line(self, index: int) -> list[str]:
        return [column[index] for column in self._columns]

    def _place(self, index: int) -> str:
        return f"{self._grid.path}, line {self._numbers[index]}"

    def _note(self, index: int, doubt: str) -> None:
        self._notes.append(f"{self._place(index)}: {doubt}")

    def tables(self) -> Iterator[Table]:
        if len(self._columns) == 1:
            columns, doubt = numbering.numbers_set_apart(self._columns[0])
            self._notes += [f"{self._place(0)}: {doubt}"] if doubt else []
            self._take(columns)
        elif (start := self._start_of_sideways()) is not None:
            self._turn_upright(start)
        if not (keys := self._key_columns()):
            yield self._unnumbered()
            return
        if keys[0]:
            others = [at for at in range(len(self._columns)) if at not in keys]
            self._take([self._columns[at] for at in keys + others])
        for part in self._stacked(len(keys)):
            yield from [self._alternatives(part, len(keys))] if keys[1:] else self._beside(part)

    # Which way it runs, and where its ranges are

    def _start_of_sideways(self) -> int | None:
        """The index of a line of ranges that stands above a line of results, if there is one."""
        for index in range(min(len(self._numbers) - 1, _MOST_LINES_ABOVE)):
            line, below = self._line(index), read_ranges(self._columns[0][index + 1])
            first = read_ranges(line[0])
            across = _all_ranges(line if first else line[1:])
            if first or across or any(line[1:]):  # so this is no title
                if first:
                    is_upright = below and (follow_on(first + below) or not follow_on(across))
                else:
                    is_upright = below or not (die_named_in(line[0]) or _covers_a_die(across))
                return index if across[1:] and across == sorted(across) and not is_upright else None
        return None

    def _turn_upright(self, start: int) -> None:
        lines = [self._line(index) for index in range(start, len(self._numbers))]
        self._grid = self._grid._replace(names=[*self._grid.names, *self._columns[0][:start]])
        self._numbers = [self._numbers[start]] * len(self._columns)
        self._take(lines)

    def _key_columns(self) -> list[int]:
        """The column of ranges, or several that are each for another die."""
        count, everywhere = len(self._numbers), list(range(len(self._columns)))
        if len(self._columns) == 1:
            return []
        for index in range(min(count - 1, _MOST_LINES_ABOVE)):
            header = self._line(index)
            dice = [die.notation if (die := die_named_in(cell)) else None for cell in header]
            for at in everywhere if not read_ranges(header[0]) else ():
                # Further down and right, a die may be a result, such as a weapon's damage.
                below = self._columns[at][index + 1 : None if index and at else index + 2]
                if dice[at] is not None and read_ranges(below[0]) and _all_ranges(below):
                    keys = [at]
                    while (at := at + 1) in everywhere and len(keys) + 1 in everywhere:
                        is_new = dice[at] and dice[keys[0]] and dice[at] not in dice[keys[0] : at]
                        if not (is_new and _all_ranges(self._columns[at][index + 1 :])):
                            break
                        keys.append(at)
                    return keys
        # With no die above them, `+1` and `+2` are bonuses, unless a minus stands among them.
        signs = [{cell[:1] for cell in column} for column in self._columns]
        everywhere = [at for at in everywhere if "+" not in signs[at] or {"-", "−"} & signs[at]]
        ranges = sum(map(bool, self._ranges(0))) if 0 in everywhere else 0
        if ranges and 2 * ranges >= count - 2:
            return [0]
        for at in reversed(everywhere):
            column = self._columns[at]
            start = next((n for n, cell in enumerate(column[:3]) if read_ranges(cell)), 0)
            ranges_below = _all_ranges(column[start:])
            has_spans = any(each.low < each.high for each in ranges_below)
            if _covers_a_die(ranges_below) and (has_spans or at == len(self._columns) - 1):
                return [at]
            if has_spans:
                what = f"the ranges in column {at + 1} cover no die, so they are read as results"
                self._note(start, what)
        return []

    # Rows with no ranges

    def _unnumbered(self) -> Table:
        """A table whose rows count from 1, or else take the totals of the die in its header."""
        if self._columns[1:] and self._numbers[2:] and self._columns[0][-1].lower() in _SUMS:
            self._note(-1, "this line sums the others, and is left out")
            self._numbers.pop()
            self._take([column[:-1] for column in self._columns if any(column[:-1])])
        kind, count, is_list = self._grid.header, len(self._numbers), len(self._columns) == 1
        top = 0
        while kind == "unmarked" and not is_list and not any(self._line(top)[1:]):
            top += 1  # past a title
        cell, die = self._columns[0][top], self._die_above(top)
        has_header = bool(die) or kind == "marked" or (kind == "unmarked" and not is_list)
        has_header &= kind == "marked" or count - top > 1 or bool(die and not is_list)
        table = self._counted(top, die if has_header else None, has_header=has_header)
        if kind == "unmarked" and count > 1 and not die:
            told = f"is rolled as a row; to make it a header, write d{count - 1} before it"
            if has_header:
                told = f"is taken for a header; if it is a row, give the die d{count - top}"
                table.variants = [self._counted(top, None, has_header=False)]
            table.notes.append(f"{self._place(top)}: {quote(cell)} {told}")
        elif kind == "marked" and not die and die_named_in(cell):
            told = f"the die in {quote(cell)} does not fit the {plural(count - 1, 'row')}"
            table.notes.append(f"{self._place(top)}: {told}, which are rolled as equally likely")
        table.is_numbered = bool(die) or kind == "seldom" or (is_list and kind == "unmarked")
        return table

    def _die_above(self, index: int) -> str | None:
        """The die of a cell that is surely a header, and no result such as `1d4 wolves`."""
        column = self._columns[0]
        if not ((die := die_named_in(column[index])) and die.notation):
            return None
        below = [die_named_in(cell) for cell in column[index + 1 : index + _MOST_LINES_ABOVE]]
        is_like_a_row = die.after[:1].islower() or any(each and not each.before for each in below)
        fits = len(totals_of(die.notation)) == len(column) - index - 1
        is_alone = not die.after and die.before.lower() in ("", "roll", "dice:")
        if len(self._columns) > 1 or self._grid.header == "marked":
            is_like_a_row = False
        return die.notation if (fits or is_alone) and not is_like_a_row else None

    def _die_around(self, fits: Callable[[Sequence[int]], bool]) -> str | None:
        """A die in a heading or a caption, such as `2d6 Weather`, whose totals fit the rows."""
        dice = [die.notation for name in self._grid.names if (die := die_named_in(name))]
        uneven = [die for die in dice if die and not re.fullmatch("1?d[0-9%]+", die)]
        return next((die for die in uneven if fits(totals_of(die))), None)

    def _counted(self, top: int, die: str | None, *, has_header: bool) -> Table:
        start = top + has_header
        columns = [column for column in self._columns if any(column[start:])]
        count = len(self._numbers) - start
        die = die or self._die_around(lambda totals: len(totals) == count)
        totals = totals_of(die) if die else ()
        totals = totals if len(totals) == count else range(1, count + 1)
        cells = zip(*[each[start:] for each in columns], strict=True)
        rows = list(map(Row, map(only, totals), self._numbers[start:], cells))
        table = Table(self._grid.path, self._numbers[top], rows, die)
        table.headers = [column[top] if has_header else "" for column in columns]
        above = [*self._line(top)] * has_header + [*self._columns[0][:top]]
        table.names, table.notes = [*self._grid.names, *above], [*self._notes]
        return table

    # Rows with ranges

    def _stacked(self, keys: int) -> Iterator[_Part]:
        """Yield the grid's parts. A header opens a new one where the numbers below start again."""
        column, ranges = self._columns[0], self._ranges(0)
        first = next(index for index, totals in enumerate(ranges) if totals)
        with_die = [index for index in range(first) if die_named_in(column[index])]
        start = with_die[-1] + 1 if with_die else first
        header = self._line(start - 1) if start else [""] * len(self._columns)
        top, titles, body = max(start - 1, 0), column[: max(start - 1, 0)], list[int]()
        lowest = None
        for index in range(start, len(column)):
            if totals := ranges[index]:
                lowest = totals[0].low if lowest is None else lowest
                body.append(index)
                continue
            line, following = self._line(index), ranges[index + 1 : index + 2]
            if line[0] not in _NOTHING and any(following) and lowest is not None:
                is_another = line != header and die_named_in(line[0])
                if following[0][0].low <= lowest or is_another:
                    yield _Part(self._numbers[top], header, titles, body)
                    top, header, titles, body, lowest = index, line, (), [], None
                    continue
            # A subheading, a footnote, or a spreadsheet's last row.
            is_remark = not any(line[keys:]) or line[0].lower() in _SUMS
            if not (is_remark or line == header):
                body.append(index)
            elif line[0][:1].isdigit():
                self._note(index, f"{quote(line[0])} is no range, and is left out")
        yield _Part(self._numbers[top], header, titles, body)

    def _beside(self, part: _Part) -> Iterator[Table]:
        """Yield a part's tables. A later column of ranges goes on with one, or starts another."""
        header, width = part.header, len(self._columns)
        groups: list[list[int]] = [[0]]  # for each table, the columns of its ranges
        last = [each for index in part.body for each in self._ranges(0)[index]] or [only(0)]
        has_rival = False
        for at in range(1, width - 1):
            if not (ranges := _all_ranges([self._columns[at][index] for index in part.body])):
                continue
            has_die = die_named_in(header[at]) is not None
            is_like = has_die or header[at].lower() in ("", header[0].lower())
            starts_again = ranges[0].low <= min(last).low
            if at == groups[-1][-1] + 1:
                is_span = starts_again and ranges[-1].high == last[-1].high and ranges != last
                has_rival |= has_die or is_span
            elif is_like and starts_again:
                groups.append([at])
                last = ranges
            elif is_like:
                groups[-1].append(at)
                last += ranges
        stop_of = dict(pairwise([*(at for group in groups for at in group), width]))
        for group in groups:
            spans = [(at, range(at + 1, stop_of[at])) for at in group]
            table = self._table(part, spans, has_all_rows=True)
            if has_rival:
                problem = "several columns of ranges share one result"
                table.fault = TableError(table.place, problem, _ONE_FOR_EACH)
            yield table

    def _alternatives(self, part: _Part, keys: int) -> Table:
        """A table that has a column of ranges for each of several dice."""
        results = range(keys, len(self._columns))
        variants = [self._table(part, [(at, results)], has_all_rows=False) for at in range(keys)]
        table = self._table(part, [(0, results)], has_all_rows=False)
        table.die, table.variants = "", [each for each in variants if each.die and not each.fault]
        table.fault = next(filter(None, [each.fault for each in variants]), None)
        return table

    def _table(self, part: _Part, spans: list[tuple[int, range]], *, has_all_rows: bool) -> Table:
        """The table of some spans, each of which is a column of ranges and those of its results."""
        rows, fault = list[Row](), None
        for key, results in spans:
            ranges = self._ranges(key)
            cells = list(zip(*[self._columns[at] for at in results], strict=True))
            rows += [Row(each, self._numbers[n], cells[n]) for n in part.body for each in ranges[n]]
            for index in [index for index in part.body if not ranges[index]]:
                cell = self._columns[key][index]
                has_result = has_all_rows and not set(cells[index]) <= set(_NOTHING)
                if not fault and (has_result or cell not in _NOTHING):
                    problem = f"{quote(cell)} is no range" if cell else "this row has no range"
                    fault = TableError(self._place(index), problem, _A_RANGE)
        key, results = spans[0]
        die = die_named_in(part.header[key])
        notation = die.notation if die else self._die_around(partial(_are_the_span, rows))
        table = Table(self._grid.path, part.line, rows, notation)
        table.headers, table.notes = [part.header[at] for at in results], self._notes
        table.names = [*self._grid.names, *table.headers, *part.titles]
        table.fault = fault or table.fault
        return table


def _all_ranges(cells: Sequence[str]) -> list[Range]:
    """The ranges in some cells, or none if one of them holds anything else."""
    filled = [cell for cell in cells if cell not in _NOTHING]
    read = list(takewhile(bool, map(read_ranges, filled)))
    return list(chain(*read)) if len(read) == len(filled) else []


def _are_the_span(rows: Sequence[Row], totals: Sequence[int]) -> bool:
    ranges = [row.totals for row in rows]
    return bool(totals and ranges) and (totals[0], totals[-1]) == numbering.span_of(ranges)


def _covers_a_die(ranges: Sequence[Range]) -> bool:
    """Whether several ranges, in any order, are for each total of a die once."""
    if len(ranges) < 2 or not (die := numbering.die_implied_by(ranges)):
        return False
    gaps = [(one.high + 1, other.low - 1) for one, other in pairwise(sorted(ranges))]
    return not any(
        low > high + 1 or (low <= high and totals_of(die, low, high)) for low, high in gaps
    )
