"""The styles, and the one place where rich is set up to draw with them."""

import io
import os
import re
from collections.abc import Sequence
from functools import cache
from typing import IO

from rich.console import Console, Group, RenderableType, detect_legacy_windows
from rich.text import Text
from rich.theme import Theme

from dice_cli.formatter.screen import Screen

# Mid tones, which read on light and dark backgrounds alike.
_GREEN, _RED, _MAGENTA, _BLUE, _ORANGE = (f"color({code})" for code in (28, 160, 164, 32, 166))
SERIES = (_BLUE, _ORANGE, _MAGENTA, _GREEN)  # for rolls that are charted side by side
# From the lowest figures to the highest. With both colours set, they read on any background.
HEAT = tuple(f"color(16) on color({code})" for code in (174, 216, 223, 230, 194, 151, 114))
# Each is reversed, so that it is still a tile without colour. On sixteen colours a green is bright,
# so its digits are black.
_DARK_TILE, _LIGHT_TILE = "bold reverse on color(231)", "reverse on color(16)"

_STYLES = {
    "aside": "dim",
    "strong": "bold",
    "label": f"italic {_BLUE}",
    **dict.fromkeys(("name", "hint"), f"bold {_BLUE}"),
    "set": "bold reverse",
    "total": f"{_DARK_TILE} color(25)",
    "good verdict": f"{_DARK_TILE} {_GREEN}",
    "even verdict": f"bold {_LIGHT_TILE} color(214)",
    "bad verdict": f"{_DARK_TILE} {_RED}",
    **dict.fromkeys(("comment", "clamped", "aspect"), "italic"),
    "dropped": "strike dim",
    "exploded": f"bold underline {_MAGENTA}",
    "plus": f"{_LIGHT_TILE} color(40)",
    "minus": f"{_DARK_TILE} {_RED}",
    "blank": "color(16) on color(250)",
    "even": f"bold {_ORANGE}",
    "good symbol": _GREEN,
    "bad symbol": f"italic {_RED}",
    "good": f"bold {_GREEN}",
    **dict.fromkeys(("bad", "error", "red card"), f"bold {_RED}"),
    "note": f"bold {_ORANGE}",
}
_THEME = Theme(_STYLES)
UNLIMITED = 100_000
_NOWHERE = io.StringIO()


class _Console(Console):
    def show_cursor(self, show: bool = True) -> bool:  # noqa: FBT001, FBT002 - as rich calls it
        """Leave the cursor showing, since a process that is killed could not bring it back."""
        return False


def print_on_console(painted: str, file: IO[str]) -> None:
    """Write styled text to a Windows console. The classic one needs rich to act on the escapes."""
    if not detect_legacy_windows():
        file.write(painted)
        return
    # It cannot strike text through, so such text gets tildes.
    text = Text.from_ansi(re.sub(r"(\x1b\[2;9m)([^\x1b]*\w[^\x1b]*)", r"\1~\2~", painted))
    Console(file=file, force_terminal=True, theme=_THEME).print(text, end="", soft_wrap=True)
    file.write("\n" * (painted.endswith("\n") and not text.plain.endswith("\n")))


@cache
def console_for(screen: Screen, file: IO[str]) -> Console:
    """A console that reads no markup, emoji or highlights into anybody's text."""
    # Every xterm has 256 colours, and its first sixteen are too pale for a light background.
    has_256 = re.search("256|^xterm", os.environ.get("TERM", "")) or "COLORTERM" in os.environ
    return _Console(
        file=file,
        theme=_THEME,
        color_system=None if not screen.styled else "256" if has_256 else "standard",
        force_terminal=True,
        legacy_windows=None if file.isatty() else False,  # on a terminal, rich finds out
        no_color=not screen.colored,
        width=screen.width or UNLIMITED,
        height=25,
        markup=False,
        emoji=False,
        highlight=False,
    )


def paint_lines(parts: Sequence[RenderableType], screen: Screen) -> str:
    """Draw texts and tables to fit the screen, with no spaces at the ends of their lines."""
    lines = paint(Group(*parts), screen, wrap=True).splitlines()
    return "".join(line.rstrip() + "\n" for line in lines)


def paint(renderable: RenderableType, screen: Screen, *, wrap: bool = False) -> str:
    """Draw something of rich's as a string, with the escapes that the screen can show."""
    console = console_for(screen, _NOWHERE)
    with console.capture() as capture:
        console.print(renderable, soft_wrap=not wrap)
    return capture.get()
