"""The lists and the tables of bars in a text file, with the titles that name them."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from dice_cli.tables.cells import Grid

_HEADING = re.compile(r"(?:#{1,6}|(?i:#\+(?:title|name|caption):))\s+(.*)")  # the second is Org's
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_BOX_RULE = r"[|+][-=][-=+|]+"
_BOXED = re.compile(rf"\|.*\||{_BOX_RULE}")
_BULLET = re.compile(r"^[-*+•·–]\s+")

_Lines = dict[int, str]  # by their numbers, without the blank ones


def grids_of_text(path: str, text: str) -> Iterator[Grid]:
    """Yield the tables of bars in a text, or else a list for each of its titles."""
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = {number: line for number, line in stripped if line and not line.startswith("//")}
    if any(
        _BOXED.fullmatch(one) and _BOXED.fullmatch(other) for one, other in pairwise(lines.values())
    ):
        return _tables_of_bars(path, lines)
    return _lists(path, lines)


def _tables_of_bars(path: str, lines: _Lines) -> Iterator[Grid]:
    """Yield each run of lines between bars. The line of text above it is its title."""
    names: list[str] = []
    for is_boxed, run in groupby(lines, lambda number: bool(_BOXED.fullmatch(lines[number]))):
        if is_boxed:
            numbers = list(run)
            yield Grid(path, numbers, [_boxed_cells(lines[number]) for number in numbers], names)
        else:
            texts = [lines[number] for number in run if not _UNDERLINE.fullmatch(lines[number])]
            names = [_title_in(text.lstrip("* ")) for text in reversed(texts[-2:])]


def _boxed_cells(line: str) -> list[str]:
    """The cells of a line such as `| 1-3 | Rain |`. A rule such as `+---+---+` has none."""
    return [] if re.fullmatch(_BOX_RULE, line) else [cell.strip() for cell in line.split("|")]


def _lists(path: str, lines: _Lines) -> Iterator[Grid]:
    """Yield the lines below each title, without their bullets."""
    titles, names = _titles(lines), list[str]()
    for is_title, run in groupby(lines, titles.__contains__):
        if is_title:
            names = list(filter(None, map(titles.get, run)))[::-1]
        else:
            numbers = list(run)
            cells = [(_BULLET.sub("", lines[number]),) for number in numbers]
            yield Grid(path, numbers, cells, names, header="seldom")


def _titles(lines: _Lines) -> _Lines:
    """The title on each line that has one, and an empty one for its underline.

    A title opens with `#`, or else opens a paragraph and is underlined or ends in a colon. A row
    may look like those two, so they count only in a text that begins with a title.
    """
    titles = {number: _title_in(line) for number, line in lines.items() if _HEADING.match(line)}
    first = next(iter(lines), 0)
    for number, line in lines.items():
        if number in titles or (number != first and number - 1 in lines):
            continue
        if _UNDERLINE.fullmatch(lines.get(number + 1, "")):
            titles |= {number: _title_in(line), number + 1: ""}
        elif lines[first].endswith(":") and line.endswith(":") and not line[0].isdigit():
            titles[number] = _title_in(line)
        elif number == first:
            break
    return titles


def _title_in(line: str) -> str:
    return (heading[1] if (heading := _HEADING.match(line)) else line).rstrip("#: ")
