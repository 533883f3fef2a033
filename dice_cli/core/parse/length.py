"""The limit on a line's length, which counts all that the line stands for."""

from collections.abc import Iterable

from dice_cli.core import MAX_LENGTH
from dice_cli.core.diagnostics import messages
from dice_cli.core.tokens import Token


class LengthLimit:
    """Counts a line's characters against the limit, as if all that it stands for were written."""

    def __init__(self, line: str) -> None:
        self.characters: float = len(line)

    def add(self, characters: float, start: int, end: int) -> None:
        """Count what the text from `start` to `end` adds, before it is written out."""
        self.characters += characters
        if self.characters > MAX_LENGTH:
            raise messages.too_long((start, end))

    def add_copies(self, count: int, size: float, start: int, end: int) -> None:
        """Count all but the first of so many copies of `size` characters, with their commas."""
        self.add((count - 1) * (size + len(",")), start, end)


def size_of(tokens: Iterable[Token]) -> int:
    """The number of characters in some tokens, without the spaces between them."""
    return sum(len(token.text) for token in tokens)
