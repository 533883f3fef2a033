"""Reading a file's tables. Markdown, CSV and text each give grids to the one reader."""

import codecs
import csv
import os
import re
from array import array
from collections import Counter
from functools import partial
from itertools import islice
from typing import NamedTuple

from dice_cli.tables.cells import Cells, Grid
from dice_cli.tables.grids import tables_in
from dice_cli.tables.numbering import read_ranges
from dice_cli.tables.table import NoTable, Table, TableError

_LARGEST_FILE = 20_000_000  # bytes
_USUAL_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252"]
_USUAL_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_ENCODINGS = [*_USUAL_ENCODINGS, "cp1250", "cp1251", "cp932", "gb18030", "big5hkscs"]
_TEXTS_CONTROLS = bytes.maketrans(b"\x07\x08\x1a\x1b", b"    ")  # chardet takes them for binary
_NOTES = (".md", ".markdown")
_TITLE = r"\s*+(?P<title>.+?)(?:\n[ \t]*+(?:={3,}+|-{3,}+)[ \t]*+(?=\n)|:[ \t]*+(?=\n\s*\n))"
_BOX_RULE = r"[|+][-=][-=+|]+"
_BOXED = rf"\|.*\||{_BOX_RULE}"
_OTHER_SUFFIX = r"\.(jsonl?|ya?ml|toml|x?html?|xml|xls[xmb]?|f?ods|numbers|docx?|odt|rtf|pdf)"
_OTHER_START = r'(?i)\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{"]|<(\?xml|!doctype|html|table)\b)'
_FORMS = "save it as Markdown, as CSV, or as a text with one result on each line"
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS, _SAMPLE_WIDTH = 50, 2_000


class _Text(NamedTuple):
    """A file's text, and the name of its encoding if that is neither Unicode nor Windows-1252."""

    text: str
    unusual_encoding: str | None


def read_tables(path: str) -> list[Table]:
    """All the tables of a file. Those that cannot be rolled have a `error`."""
    suffix = os.path.splitext(path)[1].lower()
    is_other = re.fullmatch(_OTHER_SUFFIX, suffix) and os.path.exists(path)
    text, encoding = _Text("", None) if is_other else _text_of(path)
    if is_other or (suffix not in _NOTES and re.match(_OTHER_START, text)):
        raise NoTable(path, "tables are not read from this kind of file", _FORMS)
    if suffix in (".csv", ".tsv"):
        tables = tables_in(Cells.of(_schema(path, text)))
    elif suffix in _NOTES or _has_markdown_table(text):
        from dice_cli.tables.markdown import tables_of_note  # its parser is slow to import

        tables = tables_of_note(path, text)
    else:
        tables = tables_in(Cells.of(_list(path, text)))
    if encoding:
        note = f"{path}: it is read as {encoding}; if its letters are wrong, save it as UTF-8"
        for reading in [each for table in tables for each in (table, *table.variants)]:
            reading.notes = [note, *reading.notes]
    if not tables:
        raise NoTable(path, "there is no table in this file", "write one result on each line")
    _name_apart([table for table in tables if not table.is_aside])
    return tables


def read_headings(path: str) -> list[str]:
    """The headings of a Markdown note. Any other file has none."""
    if os.path.splitext(path)[1].lower() not in _NOTES:
        return []
    from dice_cli.tables.markdown import headings_of_note

    return headings_of_note(_text_of(path).text)


def _has_markdown_table(text: str) -> bool:
    rules = re.finditer(r"(?m)^[-:| \t]++$", text)
    return any("|" in rule[0] and "-" in rule[0] and rule.start() for rule in rules)


def _text_of(path: str) -> _Text:
    if not os.path.isfile(path) and os.path.exists(path):
        raise TableError(path, "this is not a plain file", "name a Markdown, CSV or text file")
    try:
        with open(path, "rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except (OSError, ValueError) as error:
        problem = f"it cannot be read: {getattr(error, 'strerror', error)}"
        raise TableError(path, problem, "check the path") from None
    if len(content) > _LARGEST_FILE:
        raise TableError(path, f"it is larger than {_LARGEST_FILE:,} bytes", "split it")
    import chardet  # prose that links to no table starts sooner without it

    sample = content.translate(_TEXTS_CONTROLS)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        encoding = found["encoding"] or ""
        text = re.sub("\r\n?", "\n", content.decode(encoding)).removesuffix("\x1a")
        return _Text(text, None if codecs.lookup(encoding).name in _USUAL_ENCODINGS else encoding)
    except (LookupError, UnicodeError):
        raise NoTable(path, "this is not text", f"{_FORMS}, in UTF-8") from None


def _list(path: str, text: str) -> Grid:
    """A text's lines without their bullets, or their cells if all are boxed in by bars.

    Its title starts with `# `, is underlined, or ends in a colon before a blank line.
    """
    if titled := re.match(_TITLE, text[:_SAMPLE_WIDTH]):
        text = f"# {titled['title']}" + "\n" * titled[0].count("\n") + text[titled.end() :]
    lines = [line.strip() for line in text.split("\n")]
    titles = [line.lstrip("# ") for line in lines if line.startswith("# ")]
    lines = ["" if line.startswith("# ") else line for line in lines]
    numbers = range(1, len(lines) + 1)
    if any(lines) and all(re.fullmatch(_BOXED, line) for line in filter(None, lines)):
        return Grid(path, numbers, list(map(_boxed_cells, lines)), titles[:1])
    cells = [[re.sub(r"^[-*+•·–]\s+", "", line)] for line in lines]
    return Grid(path, numbers, cells, titles[:1], header="seldom")


def _boxed_cells(line: str) -> list[str]:
    """The cells of a line such as `| 1-3 | Rain |`. A rule such as `+---+---+` has none."""
    return [] if re.fullmatch(_BOX_RULE, line) else [cell.strip() for cell in line.split("|")]


def _schema(path: str, text: str) -> Grid:
    """A spreadsheet's cells. Its separator is the one that best sets its ranges apart."""
    lines = re.findall(".*\n|.+", text)
    first_lines = [line[:_SAMPLE_WIDTH] for line in islice(filter(str.strip, lines), _SAMPLE_ROWS)]
    read = partial(csv.reader, skipinitialspace=True)

    def fit(separator: str) -> tuple[int, int]:
        sample = list(filter(any, read(first_lines, delimiter=separator)))
        split = [row for row in sample if len(row) > 1]
        with_ranges = sum(any(map(read_ranges, row)) for row in split)
        is_split = 2 * len(split) > len(sample) or 3 * with_ranges > len(sample) + 1
        return (with_ranges, len(split)) if is_split else (0, 0)

    separator = max(_NO_SEPARATOR + _SEPARATORS, key=fit)
    numbers, cells, start = array("q"), [], 1
    try:
        for row in (reader := read(lines, delimiter=separator)):
            if reader.line_num > start:  # a quote holds a line end, or else it is never closed
                list(read(lines[start - 1 : reader.line_num], delimiter=separator, strict=True))
            numbers.append(start)
            cells.append(tuple(map(" ".join, map(str.split, row))))
            start = reader.line_num + 1
    except csv.Error:
        problem = "a quote is not closed, or a cell is far too long"
        hint = 'close it with another ", and write "" for a quote inside a cell'
        raise TableError(f"{path}, line {start}", problem, hint) from None
    return Grid(path, numbers, cells)


def _name_apart(tables: list[Table]) -> None:
    """Show each table by a name that no other has, or else by its number in the file."""
    uses = Counter(name for table in tables for name in {each.lower() for each in table.names})
    for number, table in enumerate(tables, 1):
        own = [name for name in table.names if name and uses[name.lower()] == 1]
        stem = os.path.splitext(os.path.basename(table.path))[0]
        table.name = own[0] if own else str(number) if len(tables) > 1 else stem
        table.names.append(table.name)
