"""Tables that take two dice: the first picks a block or a line, and the second a row in it."""

from collections.abc import Sequence
from itertools import pairwise

from dice_cli.tables import ranged
from dice_cli.tables.cells import MOST_LINES_ABOVE, NOTHING, SUMS, Cells, all_ranges
from dice_cli.tables.numbering import (
    RowRange,
    die_named_in,
    halves_of,
    read_ranges,
    span_of,
    two_dice_in,
)
from dice_cli.tables.table import Row, Rows, Table


def square(cells: Cells) -> list[Table] | None:
    """The table whose corner names two dice, above a column of ranges and beside a line of them."""
    for top in range(min(cells.height - 1, MOST_LINES_ABOVE)):
        corner, *across = cells.line(top)
        if not (dice := two_dice_in(corner) or _one_die_for_each_side(cells, top)):
            continue
        columns, below = list(map(read_ranges, across)), range(top + 1, cells.height)
        if len(columns) < 2 or not all(columns) or max(cells.ranges(0).missing) > top:
            return None
        lines = {}
        for index in below:
            number, results = cells.grid.numbers[index], cells.line(index)[1:]
            pairs = zip(columns, results, strict=True)
            lines[index] = [Row(each, number, (text,)) for ranges, text in pairs for each in ranges]
        return [_staged(cells, top, dice, lines)]
    return None


def _one_die_for_each_side(cells: Cells, top: int) -> list[str]:
    """The dice of a corner such as `2d6`, if the lines and the columns both go from 1 to 6."""
    corner, *across = cells.line(top)
    if not (halves := halves_of(corner)):
        return []
    die, sides = halves
    edges = all_ranges(across), all_ranges(cells.columns[0][top + 1 :])
    return [die, die] if all(edge and span_of(edge) == (1, sides) for edge in edges) else []


def blocks(cells: Cells) -> list[Table] | None:
    """The table in whose second column the ranges start again beside each range of the first."""
    if cells.width < 3 or not (spans := _spans_of_blocks(cells)):
        return None
    top, rows = spans[0].start - 1, {span.start: _rows_of(cells, span) for span in spans}
    dice = [die.notation if (die := die_named_in(cell)) else None for cell in cells.line(top)]
    table = _staged(cells, top, dice[:2], rows)
    table.headers = cells.line(top)[2:]
    table.names += table.headers
    for stage in table.stages.values():
        stage.headers = table.headers
    if dice[0] and dice[1] and dice[0] != dice[1]:  # either die may be given after the table
        table.variants = ranged.tables_of(cells, [0, 1])[0].variants
    return [table]


def _spans_of_blocks(cells: Cells) -> list[range] | None:
    """The lines of each block, or None if the first two columns do not make blocks."""
    firsts, seconds = cells.columns[:2]
    start = next((n for n, cell in enumerate(firsts[:MOST_LINES_ABOVE]) if read_ranges(cell)), 0)
    if not (start and (read_ranges(seconds[start]) or seconds[start] in NOTHING)):
        return None
    stop = cells.height
    while _is_a_remark(cells.line(stop - 1)):
        stop -= 1
    later = [n for n in range(start + 1, stop) if firsts[n] not in (*NOTHING, firsts[n - 1])]
    opens = [start, *later]
    spans = [range(*ends) for ends in pairwise([*opens, stop])]
    if len(spans) == stop - start or not all(cells.ranges(0)[n] for n in opens):
        return None
    # A block of one line may need no second die.
    staged = [span for span in spans if len(span) > 1 or seconds[span.start] not in NOTHING]
    return spans if len(staged) >= 2 and _start_again(cells, staged) else None


def _is_a_remark(line: Sequence[str]) -> bool:
    """Whether a line is a footnote, or a spreadsheet's line of sums."""
    is_numbered = read_ranges(line[0]) or line[0][:1].isdigit()
    return line[0].lower() in SUMS or not (is_numbered or any(line[1:]))


def _start_again(cells: Cells, spans: Sequence[range]) -> bool:
    """Whether the second ranges of each block rise from the same lowest total."""
    seconds = cells.ranges(1)
    if not all(seconds[index] for span in spans for index in span):
        return False
    lows: list[list[RowRange]] = [[seconds[index][0] for index in span] for span in spans]
    do_rise = all(one.low < other.low for block in lows for one, other in pairwise(block))
    return do_rise and len({block[0].low for block in lows}) == 1


def _rows_of(cells: Cells, span: range) -> list[Row]:
    return [
        Row(each, cells.grid.numbers[index], tuple(cells.line(index)[2:]))
        for index in span
        for each in cells.ranges(1)[index]
    ]


def _staged(
    cells: Cells, top: int, dice: Sequence[str | None], rows: dict[int, list[Row]]
) -> Table:
    """A table whose line at each index of `rows` leads on to those rows. Its header is at `top`.

    A line that leads on to none is a result itself.
    """
    path, numbers = cells.grid.path, cells.grid.numbers
    firsts = []
    for index, own in rows.items():
        results = tuple(["" if own else cell for cell in cells.line(index)[2:]])
        firsts += [Row(each, numbers[index], results) for each in cells.ranges(0)[index]]
    table = Table(path, numbers[top], Rows.of(firsts), dice[0])
    table.stages = {
        numbers[index]: Table(path, numbers[index], Rows.of(own), dice[1])
        for index, own in rows.items()
        if own
    }
    table.names, table.notes = [*cells.grid.names, *cells.columns[0][:top]], cells.notes
    return table
