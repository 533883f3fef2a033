"""Finding a table by `FILE#NAME`, from the command or from another table's row."""

from __future__ import annotations

import os
from functools import cache
from itertools import islice

from dice_cli.core.text import quote
from dice_cli.tables.files import read_tables
from dice_cli.tables.table import Table, TableError

_MOST_FOLDERS = 1_000  # that are searched for a file's name
_MOST_NAMED = 20  # tables in one message


class TableFinder:
    """The file of a first table, and those in its folder or below. Each is read once."""

    def __init__(self, reference: str) -> None:
        reference = os.path.expanduser(reference)
        marks = [at for at, character in enumerate(reference) if character == "#"]
        # A file's name may hold a '#' too, so the longest that exists is the file.
        cuts = [at for at in (len(reference), *marks[::-1]) if os.path.exists(reference[:at])]
        cut = (cuts or marks or [len(reference)])[0]
        self.path, self.name = reference[:cut], reference[cut + 1 :]
        self._folder = os.path.realpath(os.path.dirname(self.path))
        self.tables_of = cache(read_tables)
        self.linked = cache(self._linked)

    def first(self) -> Table:
        return self._chosen(self.path, self.name)

    def _linked(self, path: str, link: str) -> Table:
        """The table that `[[link]]` in that file leads to."""
        file, _, name = link.partition("|")[0].partition("#")
        return self._chosen(self._find(path, file.strip()) if file.strip() else path, name)

    def _find(self, linking: str, file: str) -> str:
        folders = (folder for folder, _, _ in islice(os.walk(self._folder), _MOST_FOLDERS))
        for places in ([os.path.dirname(linking)], folders):
            for folder in places:
                for path in (os.path.join(folder, file), os.path.join(folder, f"{file}.md")):
                    if os.path.isfile(path) and os.path.realpath(path).startswith(
                        os.path.join(self._folder, "")
                    ):
                        return path
        problem = f"it links to {quote(file)}, which is not in the first table's folder or below"
        raise TableError(linking, problem, "mend the link, or move that file")

    def _chosen(self, path: str, name: str) -> Table:
        """By a whole name, or else by a part that only one has."""
        tables, wanted = self.tables_of(path), " ".join(name.lower().split())
        if wanted:
            found = [t for t in tables if any(n.lower() in (wanted, f"^{wanted}") for n in t.names)]
            found = found or [t for t in tables if any(wanted in n.lower() for n in t.names)]
        else:
            found = tables
        found = [table for table in found if table.is_numbered] or found
        if len(found) != 1:
            problem = f"{'several tables are' if found else 'no table is'} named {quote(name)}"
            listed = [f"{table.name} ({table.die or 'no die'})" for table in found or tables]
            more = ["and more, which --list shows"] * (len(listed) > _MOST_NAMED)
            hint = f"choose one as FILE#NAME: {', '.join(listed[:_MOST_NAMED] + more)}"
            raise TableError(path, problem if wanted else "it holds several tables", hint)
        if fault := found[0].fault:
            raise fault
        return found[0]
