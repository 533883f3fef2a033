"""The questions that the lexer and the parser may ask about a name, as in C about a typedef."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dice_cli.core.macros import Definition


class Vocabulary(Protocol):
    """What the lexer asks. Each answer is a look-up, and parses nothing."""

    has_macros: bool

    def has(self, name: str) -> bool:
        """Whether a macro has this name."""

    def parameters_of(self, name: str) -> Mapping[str, str | None]:
        """The parameters that may follow the name as words, each with its default."""

    def counts_dice(self, name: str) -> bool:
        """Whether the name is a game's that takes a count of dice."""

    def long_names(self, word: str) -> Sequence[str]:
        """The named results of several words that start with this one, the longest first."""

    def typed_for(self, name: str) -> tuple[str, ...]:
        """The patterns for the first words after a game's name, with a group for each argument."""


class SymbolTable(Vocabulary, Protocol):
    """What the parser asks."""

    def find(self, name: str) -> Definition | None:
        """The macro or the game of this name."""

    def is_local(self, name: str) -> bool:
        """Whether a name is a parameter of this text, or a result that was named before it."""

    def is_symbol(self, name: str) -> bool:
        """Whether a word is on the faces of symbol dice that this text can read."""

    def is_notation(self, name: str) -> bool:
        """Whether a macro's name is itself notation, as `d20` is."""

    def is_pool(self, name: str) -> bool:
        """Whether a modifier could stand on what the name stands for."""

    def has_dice(self, name: str) -> bool:
        """Whether the name is a macro that rolls dice."""
