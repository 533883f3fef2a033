"""Finds the entries that a line names in words, for the parser."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dice_cli.core.macros import Definition, Definitions
from dice_cli.core.parse.statements import Statement
from dice_cli.core.parse.unresolved import Copies
from dice_cli.core.tokens import Token
from dice_cli.scene.sheets.model import Entry, Sheet
from dice_cli.scene.sheets.rolls import EntryRolls

if TYPE_CHECKING:
    from dice_cli.scene.sheets.view import SheetView


class EntryFinder:
    """The `Entries` of one line. It remembers each entry that it finds, for the resolver.

    Without `rolls`, as in a bonus, every entry is a plain variable. In an amount, the entries of
    the changed `sheet` need no sheet's name.
    """

    def __init__(self, view: SheetView, *, rolls: bool, sheet: Sheet | None = None) -> None:
        self._view, self._rolls, self._sheet = view, rolls, sheet
        self.found: dict[str, Entry] = {}  # by their variables

    def entry_at(
        self, tokens: Sequence[Token], index: int, *, opens_roll: bool, after: str | None
    ) -> tuple[str, int] | None:
        view = self._view
        found = view.entry_at(tokens, index, may_be_own=opens_roll and self._rolls)
        sheet = self._sheet or (view.sheets.get(self.found[after].sheet) if after else None)
        if found is None and sheet and (found := view.bare_entry_at(sheet, tokens, index)):
            found = None if tokens[found[1]].kind == "=" else found  # a parameter, as in `wild=0`
        if found is None:
            return None
        self.found[found[0].variable] = found[0]
        return found[0].variable, tokens[found[1] - 1].end

    def game_of(self, variable: str) -> Definition | None:
        game = self._view.kinds.game_for(self.found[variable]) if self._rolls else None
        return game.definition(self._view.definitions) if game else None

    def with_defaults(self, definitions: Definitions) -> Definitions:
        untrained = filter(self._view.sheets.lacks, self.found.values())
        return definitions.with_variables({each.variable: each.notation for each in untrained})

    def lowered(
        self, statements: Sequence[Statement], count_of: Callable[[Copies], int]
    ) -> list[Statement]:
        if not (self.found and self._rolls):
            return list(statements)
        rolls = EntryRolls(self._view, self.found, count_of)
        return [each for statement in statements for each in rolls.of(statement)]
