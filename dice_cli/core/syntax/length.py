"""The limit on characters, which counts a line as if all that it stands for were written out."""

from collections.abc import Iterable

from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.diagnostics.refusal import too_long
from dice_cli.core.syntax.tokens import Token


class Length:
    def __init__(self, line: str) -> None:
        self.characters = len(line)

    def add(self, characters: int, start: int, end: int) -> None:
        """Count what the text from `start` to `end` adds, before it is written out."""
        self.characters += characters
        if self.characters > MAX_LENGTH:
            raise too_long((start, end))

    def add_copies(self, count: int, size: int, start: int, end: int) -> None:
        """Count all but the first of so many copies of `size` characters, with their commas."""
        self.add((count - 1) * (size + len(",")), start, end)


def size_of(tokens: Iterable[Token]) -> int:
    return sum(len(token.text) for token in tokens)
