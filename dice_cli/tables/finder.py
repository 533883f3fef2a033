"""Finding a table by `FILE#NAME`, from the command or from a link."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from functools import cache, cached_property
from itertools import islice

from dice_cli.core.text import quote
from dice_cli.tables.files import NoTable, read_tables
from dice_cli.tables.table import Table, TableError

_MOST_FOLDERS = 1_000  # that are searched for a file's name
_MOST_NAMED = 20  # tables in one message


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
