"""The limit on characters, which counts a line as if all that it stands for were written out."""

from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.diagnostics.refusal import too_long


class Length:
    def __init__(self, line: str) -> None:
        self.characters = len(line)

    def add(self, characters: int, start: int, end: int) -> None:
        """Count what the text from `start` to `end` adds, before it is written out."""
        self.characters += characters
        if self.characters > MAX_LENGTH:
            raise too_long((start, end))
