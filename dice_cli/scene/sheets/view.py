"""The sheets as one player's line sees them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dice_cli.core import Limits
from dice_cli.core.macros import Definitions
from dice_cli.core.resolve import reader
from dice_cli.core.tokens import Token
from dice_cli.scene.sheets.model import Entry, Sheet, Sheets

if TYPE_CHECKING:
    from dice_cli.core.games.game import Game


class SheetView(NamedTuple):
    """All sheets, the player's `own`, and the game that rolls them."""

    sheets: Sheets
    own: Sheet | None
    game: Game | None
    definitions: Definitions
    reserved: Collection[str]  # the words of the scene, in lower case
    limits: Limits
    is_a_side: Callable[[str], bool]  # whether a name is for an entry's roll that may be opposed

    def is_taken(self, name: str) -> bool:
        """Whether a name is notation, a game or a word of the scene."""
        is_a_word = name.lower() in self.reserved or name in (self.definitions.games or ())
        return is_a_word or reader.is_notation(name)

    def sheet_at(self, tokens: Sequence[Token], index: int) -> tuple[Sheet, int] | None:
        """The sheet whose name starts at a token and has a space after it, and the next index."""
        found = self.sheets.sheet_at(tokens, index)
        if not (found and tokens[found[1]].spaced):
            return None
        name = found[0].name  # a player may be called anything
        return None if "}" in name or self.is_taken(name) else found

    def entry_at(
        self, tokens: Sequence[Token], index: int, *, may_be_own: bool
    ) -> tuple[Entry, int] | None:
        """The entry that starts at a token, after its sheet or perhaps alone, and the next index.

        A player's own entry hides no game, word or call.
        """
        sheet = self.sheet_at(tokens, index)
        found = sheet and sheet[0].entry_at(tokens, sheet[1])
        own = self.own.entry_at(tokens, index) if self.own and may_be_own else None
        if own is None or (found and found[1] >= own[1]) or self.is_taken(own[0].name):
            return found
        following = tokens[own[1]]
        return found if following.text in ("(", ".", ":") and not following.spaced else own
