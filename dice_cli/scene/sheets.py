"""Sheets, which are groups of variables, and how their names are found in a line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from dice_cli.core import macros
from dice_cli.core.macros import Definition, Definitions, Variables, VariableValue
from dice_cli.core.tokens import CHANGE_WORDS, fold
from dice_cli.storage.macro_file import KeyPath

DATA_WORDS = ("sheet", "forget", "game", "draw", "shuffle", "deal")
COMMAND_WORDS = (*CHANGE_WORDS, "undo", "odds", "help", "list", *DATA_WORDS)
CARDS = "cards"  # a table of ours
LONGEST_NAME = 100  # characters, of a sheet or an entry
_WHOLE = r"\s*([-+]?[0-9]{1,100})\s*"
_Named = TypeVar("_Named")


class Entry(NamedTuple):
    """One line of a sheet. A counter such as `0/3` has a `number` and a `maximum`."""

    sheet: str
    key: str  # with any parameters, as in `smite(level=1)`
    text: str
    number: int | None  # if it holds a whole number
    maximum: int | None

    @classmethod
    def of(cls, sheet: str, key: str, value: VariableValue) -> Entry:
        text = macros.as_notation(value)
        found = re.fullmatch(rf"{_WHOLE}(?:/{_WHOLE})?", text)
        number, maximum = (n and int(n) for n in found.groups()) if found else (None, None)
        return cls(sheet, key, text, number, maximum)  # type: ignore[arg-type]

    def __str__(self) -> str:
        """The entry as a `sheet` line gives it."""
        return f"{self.key}{'=' if ' ' in self.text.strip() else ' '}{self.text}"

    @property
    def name(self) -> str:
        return macros.signature_of(self.key).name

    @property
    def variable(self) -> str:
        """The name by which notation reads it."""
        return f"{self.sheet}.{self.name}"

    @property
    def path(self) -> KeyPath:
        return "sheets", self.sheet, self.key

    @property
    def notation(self) -> str:
        """What it stands for as a variable."""
        return self.text if self.maximum is None else str(self.number)


class Sheet(NamedTuple):
    """A character, or any other group of entries."""

    name: str
    entries: dict[str, Entry]  # by the `plain_name` of each

    def get(self, name: str) -> Entry | None:
        return self.entries.get(plain_name(name))

    def entry_at(self, text: str, start: int) -> tuple[Entry, int] | None:
        """The longest entry whose name starts at a place in a text, and where it ends."""
        return _longest(self.entries, text, start)


class Sheets:
    """All the sheets of a scene. Their names and their entries' are found in any letter case."""

    def __init__(self, values: Iterable[tuple[KeyPath, VariableValue]]) -> None:
        """Of two values for one entry, the later wins."""
        self.by_name: dict[str, Sheet] = {}
        for (_, name, key), value in values:
            sheet = self.by_name.get(plain := plain_name(name)) or Sheet(name, {})
            entry = Entry.of(name, key, value)
            sheet.entries[plain_name(entry.name)] = entry
            self.by_name[plain] = sheet

    def get(self, name: str | None) -> Sheet | None:
        return self.by_name.get(plain_name(name)) if name else None

    @property
    def entries(self) -> list[Entry]:
        return [entry for sheet in self.by_name.values() for entry in sheet.entries.values()]

    def sheet_at(self, text: str, start: int) -> tuple[Sheet, int] | None:
        """The longest sheet whose name starts at a place in a text, and where it ends."""
        return _longest(self.by_name, text, start)


def may_be_a_command(line: str, tables: Iterable[str]) -> bool:
    """Whether a line that is no notation may be for sheets, counters, `tables` or help."""
    text = plain_name(line.partition(" #")[0])
    is_table = text in map(plain_name, [CARDS, *tables])
    return (
        is_table or text.partition(" ")[0] in (*DATA_WORDS, "help") or "+=" in text or "-=" in text
    )


def plain_name(name: str) -> str:
    """A name as it is compared."""
    return " ".join(fold(name)[0].lower().split())


def _longest(named: Mapping[str, _Named], text: str, start: int) -> tuple[_Named, int] | None:
    part = text[start : start + LONGEST_NAME + 1]
    ends = [found.end() for found in re.finditer(r"\S(?!\w)", part)] if named else []
    for end in reversed(ends):
        if (found := named.get(plain_name(part[:end]))) is not None:
            return found, start + end
    return None


class SheetScopes:
    """The definitions in force. A sheet's player and its entries may leave its name out."""

    def __init__(self, base: Definitions, sheets: Sheets, given: Variables) -> None:
        """The `given` variables hide all others."""
        self._sheets, self._games, self._given = sheets, base.games, given
        entries = {f"{each.sheet}.{each.key}": each for each in sheets.entries}
        shared = {**base.variables, **{key: each.notation for key, each in entries.items()}}
        self._variables, self._entries = macros.overlaid(shared, given), entries
        self._scopes: dict[str | None, Definitions] = {}
        self._base = None if entries else base.with_variables(given)

    def __reduce__(self) -> tuple[type[SheetScopes], tuple[object, ...]]:
        return SheetScopes, (Definitions(self._variables, self._games), self._sheets, self._given)

    def of(self, name: str | None) -> Definitions:
        """The definitions for the sheet or the player of that name."""
        sheet = self._sheets.get(name)
        if (key := sheet.name if sheet else None) not in self._scopes:
            if len(self._scopes) > _MOST_SCOPES:
                self._scopes.clear()
            self._scopes[key] = self._base or self._scope_for(sheet)
        return self._scopes[key]

    def _scope_for(self, sheet: Sheet | None) -> Definitions:
        taken = {*COMMAND_WORDS, *(self._games.names if self._games else ())}
        own = {
            entry.key: entry
            for name, entry in (sheet.entries.items() if sheet else ())
            if name not in taken and entry.key not in self._given
        }
        variables = macros.overlaid(self._variables, {key: e.notation for key, e in own.items()})
        return _Scope(variables, self._games, self._entries | own, self.of)


_MOST_SCOPES = 20  # that are cached, since each holds every variable


class _Scope(Definitions):
    """Definitions in which an entry's text is read in the scope of its own sheet."""

    def __init__(
        self,
        variables: Variables,
        games: macros.Games | None,
        entries: Mapping[str, Entry],
        scope_of: Callable[[str], Definitions],
    ) -> None:
        super().__init__(variables, games)
        self._entries, self._scope_of = entries, scope_of

    def with_variables(self, variables: Variables) -> Definitions:
        if not variables:
            return self
        entries = {key: entry for key, entry in self._entries.items() if key not in variables}
        return _Scope(
            macros.overlaid(self.variables, variables), self.games, entries, self._scope_of
        )

    def find(self, name: str) -> Definition | None:
        found = super().find(name)
        if found is None or found.game or (entry := self._entries.get(found.key)) is None:
            return found
        return found._replace(key=entry.variable, definitions=self._scope_of(entry.sheet))
