"""Remake screenshot.svg from the real prompt. Run it as `python -m docs.screenshot`."""

import os
import re
import tempfile
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.command import ROLL, environment
from tests.support.terminal import Terminal

COLUMNS = 88
FACES = "-,0,+,0,+,0,0,+,+,+,0,+,8,5,3,6,6,2,4,1,5"
LINES = [
    "game fate",
    "sheet Zird: Lore Great, Will Fair, fate 3, stress 0/3",
    "sheet Og: Fight 3, Will 3, stress 0/3",
    "Zird Lore vs Og Will",
    "invoke reroll",
    "Og stress += shifts",
    "Red: savage d8+1",
    "4d6!kh3",
]
BEING_TYPED = "Og Fight vs Zird Will"


def style_of(cell):
    colours = [None if each == "default" else f"#{each}" for each in (cell.fg, cell.bg)]
    marks = {"bold": cell.bold, "italic": cell.italics, "underline": cell.underscore}
    return Style(
        color=colours[0],
        bgcolor=colours[1],
        strike=cell.strikethrough,
        reverse=cell.reverse,
        **marks,
    )


with tempfile.TemporaryDirectory() as home:
    prompt = Terminal([ROLL, "--quiet", "--faces", FACES], environment(home), home, COLUMNS)
    for count, line in enumerate([*LINES, BEING_TYPED], 1):
        prompt.wait_for(lambda count=count: prompt.text.count("roll>") == count)
        prompt.type(line + "\r" * (line in LINES))
    prompt.wait_for(lambda: prompt.lines[-1].endswith("%"))
    prompt.close()

with open(os.devnull, "w") as nowhere:
    console = Console(record=True, width=COLUMNS, file=nowhere)
    for row in range(len(prompt.lines)):
        cells = [prompt.screen.buffer[row][column] for column in range(COLUMNS)]
        text = Text()
        for style, run in groupby(cells, style_of):
            text.append("".join(cell.data for cell in run), style)
        console.print(text)

svg = console.export_svg(title="roll", theme=MONOKAI, unique_id="roll")
svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # so that it fetches no font
svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("&#160;", " ")
Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")
