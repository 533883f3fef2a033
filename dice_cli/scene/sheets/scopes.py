"""The names in force for each sheet: its player and its entries may leave the sheet's name out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping

from dice_cli.core import macros
from dice_cli.core.macros import Definition, Definitions, Variables
from dice_cli.scene.sheets.model import Entry, Sheet, Sheets, name_key
from dice_cli.storage.entries import TextEntry

_MOST_SCOPES = 20  # that are cached, since each holds every variable


class SheetScopes:
    """The definitions in force. A sheet's player and its entries may leave its name out."""

    def __init__(
        self, base: Definitions, sheets: Sheets, given: Variables, reserved: Collection[str]
    ) -> None:
        """The `given` variables hide all others. No entry hides a game or a `reserved` word."""
        self._sheets, self._games, self._given, self._reserved = sheets, base.games, given, reserved
        entries = {f"{each.sheet}.{each.key.name}": each for each in sheets.entries}
        for sheet in sheets.by_name.values():
            entries |= {f"{sheet.name}.{name}": each for name, each in sheet.synonyms.items()}
        shared = {**base.variables, **{key: each.notation for key, each in entries.items()}}
        self._variables, self._entries = macros.overlaid(shared, given), entries
        self._scopes: dict[str | None, Definitions] = {}
        self._base = None if entries else base.with_variables(given)

    def __reduce__(self) -> tuple[type[SheetScopes], tuple[object, ...]]:
        return SheetScopes, (
            Definitions(self._variables, self._games),
            self._sheets,
            self._given,
            self._reserved,
        )

    def of(self, name: str | None) -> Definitions:
        """The definitions for the sheet or the player of that name."""
        sheet = self._sheets.get(name)
        if (key := sheet.name if sheet else None) not in self._scopes:
            if len(self._scopes) > _MOST_SCOPES:
                self._scopes.clear()
            self._scopes[key] = self._base or self._scope_for(sheet)
        return self._scopes[key]

    def _scope_for(self, sheet: Sheet | None) -> Definitions:
        taken = {*self._reserved, *(self._games.names if self._games else ())}
        own = {
            name: entry
            for name, entry in _bare_names(sheet)
            if name_key(name) not in taken
            and name not in self._given
            and not (isinstance(entry.value, TextEntry) and name in self._variables)  # anyone's
        }
        variables = macros.overlaid(self._variables, {key: e.notation for key, e in own.items()})
        return _Scope(variables, self._games, self._entries | own, self.of)


def _bare_names(sheet: Sheet | None) -> Iterator[tuple[str, Entry]]:
    """Yield the names that need no sheet's name. An aspect such as "Good" would hide too much."""
    if sheet:
        yield from sheet.synonyms.items()
        yield from ((each.key.name, each) for each in sheet.entries.values() if not each.is_aspect)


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
