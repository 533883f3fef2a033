"""Joining the parts of a table that page breaks or subheadings have split."""

from itertools import chain

from dice_cli.tables.numbering import totals_of
from dice_cli.tables.table import Rows, Table


def rejoined(tables: list[Table]) -> list[Table]:
    """The same tables, but one whose ranges go on from an earlier one's is joined to that."""
    groups: list[list[Table]] = []
    latest: dict[object, list[Table]] = {}  # the last group with each header
    for table in tables:
        # With no die to show that it is unfinished, a table ends at a heading.
        header = tuple(table.headers), table.is_aside, table.named_die or tuple(table.headings)
        if header in latest and _goes_on(latest[header][-1], table):
            latest[header].append(table)
        else:
            groups.append([table])
            latest[header] = groups[-1]
    return [_joined(parts) if parts[1:] else parts[0] for parts in groups]


def _goes_on(one: Table, other: Table) -> bool:
    if any(each.error or each.variants for each in (one, other)):
        return False
    end, start = one.rows[-1].totals.last, other.rows[0].totals.first
    if one.named_die and end < start:
        return not totals_of(one.named_die, end + 1, start - 1)  # a d66 goes from 36 to 41
    return end + 1 == start


def _joined(parts: list[Table]) -> Table:
    first, rows = parts[0], Rows.of([row for part in parts for row in part.rows])
    table = Table(first.path, first.line, rows, first.named_die)
    table.name, table.is_aside = first.name, first.is_aside
    table.headers, table.headings = first.headers, first.headings
    table.names = list(chain(*(part.names for part in parts)))
    table.notes = list(dict.fromkeys(chain(*(part.notes for part in parts))))
    table.stages = {line: stage for part in parts for line, stage in part.stages.items()}
    return table
