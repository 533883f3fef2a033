"""What the formatter needs to know about where its text will go."""

from dice_cli.core import Record


class Screen(Record):
    """What one output stream can show."""

    styled: bool = False  # strike, bold and the like
    colored: bool = False
    width: int | None = None  # None: not a terminal, so lines may be of any length
    unicode: bool = True
    height: int | None = None

    def glyph(self, fancy: str, plain: str) -> str:
        """A mark, or its plain stand-in where the screen cannot show it."""
        return fancy if self.unicode else plain

    def for_charts(self) -> "Screen":
        """This screen, but 80 columns wide if it is a pipe that gets styled output."""
        return self._replace(width=80) if self.styled and not self.width else self
