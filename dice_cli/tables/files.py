"""Finding a table by `FILE#NAME`. Markdown, CSV and text each give grids to the one reader."""

import csv
import io
import os
import re
from collections import Counter, defaultdict
from functools import cache, cached_property, partial
from itertools import islice

from dice_cli.core import quote
from dice_cli.tables.grids import Grid, tables_in
from dice_cli.tables.numbering import read_ranges
from dice_cli.tables.table import Table, TableError

_LARGEST_FILE = 20_000_000  # bytes
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_OTHER_SUFFIX = r"\.(jsonl?|ya?ml|toml|x?html?|xml|xls[xmb]?|f?ods|numbers|docx?|odt|rtf|pdf)"
_OTHER_START = r'(?i)\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{"]|<(\?xml|!doctype|html|table)\b)'
_FORMS = "save it as Markdown, as CSV, or as a text with one result on each line"
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS, _SAMPLE_WIDTH = 50, 2_000
_MOST_FOLDERS = 1_000  # that are searched for a file's name
_MOST_NAMED = 20  # tables in one message


class NoTable(TableError):
    """There is no such file or no such table, so that a link to it may be an ordinary one."""


def read_tables(path: str) -> list[Table]:
    suffix = os.path.splitext(path)[1].lower()
    is_note, is_sheet = suffix in (".md", ".markdown"), suffix in (".csv", ".tsv")
    text = "" if re.fullmatch(_OTHER_SUFFIX, suffix) and os.path.exists(path) else _text_of(path)
    if re.fullmatch(_OTHER_SUFFIX, suffix) or (not is_note and re.match(_OTHER_START, text)):
        raise NoTable(path, "tables are not read from this kind of file", _FORMS)
    if is_note:
        from dice_cli.tables.markdown import tables_of_note  # its parser is slow to import

        tables = tables_of_note(path, text)
    else:
        tables = tables_in(_sheet(path, text) if is_sheet else _list(path, text))
    if not tables:
        raise NoTable(path, "there is no table in this file", "write one result on each line")
    _name_apart([table for table in tables if not table.is_aside])
    return tables


def _text_of(path: str) -> str:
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

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        return io.StringIO(content.decode(found["encoding"] or ""), newline=None).read()
    except (LookupError, UnicodeError):
        raise NoTable(path, "this is not text", f"{_FORMS}, in UTF-8") from None


def _list(path: str, text: str) -> Grid:
    """A text's lines without their bullets. A line that starts with `# ` is its title."""
    lines = [line.strip() for line in text.split("\n")]
    titles = [line.lstrip("# ") for line in lines if line.startswith("# ")]
    cells = [["" if line.startswith("# ") else re.sub(r"^[-*+•·–]\s+", "", line)] for line in lines]
    return Grid(path, range(1, len(lines) + 1), cells, titles[:1], header="seldom")


def _sheet(path: str, text: str) -> Grid:
    """A spreadsheet's cells. Its separator is the one that best sets its ranges apart."""
    lines = io.StringIO(text).readlines()
    first_lines = [line[:_SAMPLE_WIDTH] for line in islice(filter(str.strip, lines), _SAMPLE_ROWS)]
    read = partial(csv.reader, skipinitialspace=True)

    def fit(separator: str) -> tuple[int, int]:
        sample = list(filter(any, read(first_lines, delimiter=separator)))
        split = [row for row in sample if len(row) > 1]
        with_ranges = sum(any(map(read_ranges, row)) for row in split)
        is_split = 2 * len(split) > len(sample) or 3 * with_ranges > len(sample) + 1
        return (with_ranges, len(split)) if is_split else (0, 0)

    separator = max(_NO_SEPARATOR + _SEPARATORS, key=fit)
    numbers, cells, start = [], [], 1
    try:
        for row in (reader := read(lines, delimiter=separator)):
            if reader.line_num > start:  # a quote holds a line end, or else it is never closed
                list(read(lines[start - 1 : reader.line_num], delimiter=separator, strict=True))
            numbers.append(start)
            cells.append([" ".join(cell.split()) for cell in row])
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


def split_reference(reference: str) -> tuple[str, str]:
    """The path and the name in `FILE#NAME`. A file's name may hold a `#`, or lack its `.md`."""
    reference = os.path.expanduser(reference)
    cuts = [len(reference), *(at for at in reversed(range(len(reference))) if reference[at] == "#")]
    for cut in cuts:
        for path in (reference[:cut], f"{reference[:cut]}.md"):
            if os.path.isfile(path):
                return path, reference[cut + 1 :]
    return reference[: cuts[-1]], reference[cuts[-1] + 1 :]


class TableFinder:
    """The tables in a folder or below it. Each file is read once."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)
        self.tables_of = cache(read_tables)
        self.linked = cache(self._linked)

    def _linked(self, path: str | None, target: str, column: str | None) -> Table | NoTable:
        """The table that `[[target]]` leads to from a file, or else why there is none."""
        file, name = re.split(r"#|(?=\^)|$", target.partition("|")[0], maxsplit=1)
        try:
            path = self._find(path, file.strip()) if file.strip() or not path else path
            table = self.named(path, name)
        except NoTable as error:
            return error
        return table if column is None else table.column(column)

    def named(self, path: str, name: str) -> Table:
        """A file's table of that name, or else the only one with it as part of a name."""
        tables, wanted = self.tables_of(path), " ".join(name.lower().split())
        names = {table: [each.lower() for each in table.names] for table in tables}
        found = [table for table in tables if {wanted, f"^{wanted}"} & {*names[table]}]
        found = found or [table for table in tables if any(wanted in each for each in names[table])]
        found = found if wanted else tables
        found = [table for table in found if not table.is_aside] or found
        found = [table for table in found if table.is_numbered] or found
        if len(found) != 1:
            problem = f"{'several tables are' if found else 'no table is'} named {quote(name)}"
            shown = found or [table for table in tables if not table.is_aside]
            listed = [f"{table.name} ({table.die or 'no die'})" for table in shown]
            more = ["and more, which --list shows"] * (len(listed) > _MOST_NAMED)
            hint = f"choose one as FILE#NAME: {', '.join(listed[:_MOST_NAMED] + more)}"
            kind = TableError if found else NoTable
            raise kind(path, problem if wanted else "it holds several tables", hint)
        if fault := found[0].fault:
            raise fault
        return found[0]

    def _find(self, linking: str | None, file: str) -> str:
        """The file that a link names: one beside the linking file, or else the least deep."""
        beside = os.path.join(os.path.dirname(linking or ""), file)
        paths = [path for path in (beside, f"{beside}.md") if self._is_within(path)][:1]
        endings = tuple(os.path.normpath(f"/{file}{suffix}").lower() for suffix in ("", ".md"))
        for ending in () if paths else endings:
            alike = self._files.get(os.path.basename(ending), ())
            paths += filter(self._is_within, [p for p in alike if p.lower().endswith(ending)])
        depth = min([path.count(os.sep) for path in paths], default=0)
        nearest = [path for path in paths if path.count(os.sep) == depth]
        if len(nearest) == 1:
            return nearest[0]
        place, hint = linking or "this text", "mend the link, or move that file"
        if nearest:
            one, other, *_ = sorted(os.path.relpath(path, self._folder) for path in nearest)
            where = f"{one} and {other}"
            raise TableError(place, f"it links to {quote(file)}, which may be {where}", hint)
        folder = "the first table's folder" if linking else "the current folder"
        raise NoTable(place, f"it links to {quote(file)}, which is not in {folder} or below", hint)

    def _is_within(self, path: str) -> bool:
        inside = os.path.join(self._folder, "")
        return os.path.isfile(path) and os.path.realpath(path).startswith(inside)

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """The paths below the folder, by their last parts in lower case."""
        files = defaultdict(list)
        for folder, folders, names in islice(os.walk(self._folder), _MOST_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in names:
                files[name.lower()].append(os.path.join(folder, name))
        return files
