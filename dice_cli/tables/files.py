"""A file to its tables: Markdown, CSV, or else a list."""

from __future__ import annotations

import csv
import io
import os
from collections import Counter
from itertools import islice

import charset_normalizer

from dice_cli.tables.grids import Line, tables_in
from dice_cli.tables.lists import table_of_list
from dice_cli.tables.ranges import read_range
from dice_cli.tables.table import Table, TableError

LARGEST_FILE = 20_000_000  # bytes
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_LIKELIEST = ("utf_8", "cp1252")
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 50


def read_tables(path: str) -> list[Table]:
    text, suffix = _text_of(path), os.path.splitext(path)[1].lower()
    if suffix in (".md", ".markdown"):
        from dice_cli.tables.markdown import tables_of_note

        tables = tables_of_note(path, text)
    elif suffix in (".csv", ".tsv"):
        tables = _tables_of_sheet(path, text)
    else:
        tables = _tables_of_list(path, list(enumerate(map(str.strip, text.split("\n")), 1)))
    if not tables:
        raise TableError(path, "there is no table in this file", "write one result on each line")
    _name_apart(tables)
    return tables


def _text_of(path: str) -> str:
    try:
        if not os.path.isfile(path) and os.path.exists(path):
            raise TableError(path, "this is not a plain file", "name a Markdown, CSV or text file")
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except (OSError, ValueError) as error:
        raise TableError(
            path, f"it cannot be read: {getattr(error, 'strerror', error)}", "check the path"
        ) from None
    if len(content) > LARGEST_FILE:
        raise TableError(path, f"it is larger than {LARGEST_FILE:,} bytes", "split it")
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1)
    # Its own favourite may be Windows-1252 for text that is good UTF-8.
    texts = [each for each in readings if "\0" not in str(each)]
    best = min(
        texts,
        key=lambda each: [name not in each.could_be_from_charset for name in _LIKELIEST],
        default=None,
    )
    if best is None:
        raise TableError(path, "this is not text", "save it as Markdown, CSV or text, in UTF-8")
    return io.StringIO(str(best).removeprefix("\ufeff"), newline=None).read()


def _tables_of_list(path: str, lines: list[tuple[int, str]]) -> list[Table]:
    titles = [text.lstrip("# ") for _, text in lines if text.startswith("# ")]
    items = [(number, text) for number, text in lines if text and not text.startswith("# ")]
    return [table_of_list(path, items, titles[:1])] if items else []


def _tables_of_sheet(path: str, text: str) -> list[Table]:
    """The separator is the one that puts ranges in a column of their own."""

    def fit(separator: str) -> int:
        rows = islice(csv.reader(io.StringIO(text), delimiter=separator), _SAMPLE_ROWS)
        return sum(len(row) > 1 and any(map(read_range, row)) for row in rows)

    try:
        best = max(_SEPARATORS, key=fit)
        reader = csv.reader(
            io.StringIO(text), delimiter=best if fit(best) else ",", skipinitialspace=True
        )
        lines = [Line(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise TableError(
            path, f"this is not CSV: {error}", "look for a quote that is not closed"
        ) from None
    if all(not any(cells[1:]) for _, cells in lines):
        return _tables_of_list(path, [(number, "".join(cells)) for number, cells in lines])
    return tables_in(path, lines, [])


def _name_apart(tables: list[Table]) -> None:
    """Show each by a name that no other has, or else by its number in the file."""
    uses = Counter(name for table in tables for name in {each.lower() for each in table.names})
    for number, table in enumerate(tables, 1):
        own = [name for name in table.names if uses[name.lower()] == 1]
        stem = os.path.splitext(os.path.basename(table.path))[0]
        table.name = own[0] if own else str(number) if len(tables) > 1 else stem
        table.names.append(table.name)
