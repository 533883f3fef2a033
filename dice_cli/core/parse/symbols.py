"""The questions that the parser may ask about a name, as a C parser asks about a typedef."""

from collections.abc import Sequence
from typing import Protocol

from dice_cli.core.macros import Definition
from dice_cli.core.tokens import Token


class EntryNames(Protocol):
    """The entries of a scene's sheets, which a line may name in words, as in `Zird Lore`."""

    def entry_at(
        self, tokens: Sequence[Token], index: int, *, opens_roll: bool, after: str | None
    ) -> tuple[str, int] | None:
        """The variable of the entry whose words start at `tokens[index]`, and where they end.

        A term that comes `after` an entry may leave out the sheet of that entry.
        """

    def game_of(self, variable: str) -> Definition | None:
        """The game's roll that takes this entry as its first argument, if there is one."""


class SymbolTable(Protocol):
    """The names that one text may use."""

    has_macros: bool
    entries: EntryNames | None

    def has(self, name: str) -> bool:
        """Whether a macro has this name."""

    def find(self, name: str) -> Definition | None:
        """The macro or the game of this name."""

    def takes_words(self, name: str) -> bool:
        """Whether arguments may follow this name without brackets, as in `smite 3`."""

    def is_local(self, name: str) -> bool:
        """Whether a name is a parameter of this text, or a result that was named before it."""

    def long_names(self, word: str) -> Sequence[str]:
        """The named results of several words that start with this one, the longest first."""

    def is_symbol(self, name: str) -> bool:
        """Whether a word is on the faces of symbol dice that this text can read."""

    def is_notation(self, name: str) -> bool:
        """Whether a macro's name is itself notation, as `d20` is."""

    def is_pool(self, name: str) -> bool:
        """Whether a modifier could stand on what the name stands for."""

    def has_dice(self, name: str) -> bool:
        """Whether the name is a macro that rolls dice."""
