"""The limit on a line's length, which counts the line as if it were fully expanded."""

from dice_cli.core import MAX_LENGTH
from dice_cli.core.diagnostics import messages


class LengthLimit:
    """Counts the characters that a line expands to, and refuses it once they are too many."""

    def __init__(self, line: str) -> None:
        self.characters: float = len(line)

    def add(self, characters: float, span: tuple[int, int]) -> None:
        """Count what the text at `span` adds. Call this before doing the work of expanding it."""
        self.characters += characters
        if self.characters > MAX_LENGTH:
            raise messages.too_long(span)
