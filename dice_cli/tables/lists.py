"""Lines of one cell each: whether the numbers that open them are the rows' own, or only text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from dice_cli.tables.ranges import RANGE, Range, die_implied_by, follow_on, read_ranges

_ONE_RANGE = r"(?!\+)" + re.sub(r"\?P<\w+>", "?:", RANGE)  # but not the bonus of `+1 sword`
# A mark is no part of a number, as those of `1.5 kg`, `1:00 am` and `1,000 gp` are.
_MARK = r"[.:,](?![0-9])|\)|\s*[;|=\t]|\s+[-–—:](?=\s)"
_MARKED = re.compile(rf"(?i)((?>{_ONE_RANGE}(?:,\s?{_ONE_RANGE}){{0,100}}))(?:{_MARK})\s*")
_BARE = re.compile(rf"(?i)((?>{_ONE_RANGE})(?:,000)?)\s+(?=\S)")
_DASHED = re.compile(r"([0-9]+)\s+[-–—]\s+(?=\S)")  # `1 - 3 rats`, where that is no range


class _Item(NamedTuple):
    """A line that opens with ranges. Punctuation or a span marks them as no part of its text."""

    cell: str
    ranges: list[Range]
    text: str
    is_marked: bool


def numbers_set_apart(lines: Sequence[str]) -> tuple[list[Sequence[str]], str | None]:
    """The lines as a column of ranges and one of results, or else as they are, with any doubt.

    A line with no range stands in both columns, for the reader to take as a header or to refuse.
    """
    items = _items(lines)
    marked = [item for item in items if item and item.is_marked]
    if len(marked) == len(items) > 1 and len({item.cell for item in marked}) == 1:  # all `1.`
        return [[item.text for item in marked]], None
    if not _are_numbered(items):
        doubt = "its numbers do not rise from line to line, so the lines are equally likely"
        return [lines], doubt if len(marked) > 1 else None
    cells = [item.cell if item else line for item, line in zip(items, lines, strict=True)]
    texts = [item.text if item else line for item, line in zip(items, lines, strict=True)]
    return [cells, texts], None


def _are_numbered(items: Sequence[_Item | None]) -> bool:
    """Whether a list's numbers are the rows' own, and not counts as in `2 wolves`."""
    numbered = [item for item in items if item]
    titles = min(items.index(numbered[0]), 2) if numbered else 0
    if 2 * len(numbered) <= len(items) - titles or len(numbered) == 1 < len(items):
        return False
    ranges = [each for item in numbered for each in item.ranges]
    steps = [(one.ranges[0], other.ranges[0]) for one, other in pairwise(items) if one and other]
    repeats = sum(one.first == other.first for one, other in steps)
    rises = all(one.first <= other.first for one, other in steps)
    if 2 * sum(item.is_marked for item in numbered) >= len(numbered):
        return (rises and 2 * repeats < len(numbered)) or follow_on(sorted(ranges))
    if len(numbered) == len(items) > 1 and not repeats:
        return rises
    is_counted = all(one.high + 1 == other.low or one == other for one, other in steps)
    return is_counted and 2 * repeats <= len(steps) and die_implied_by(ranges) is not None


def _items(lines: Sequence[str]) -> list[_Item | None]:
    """Each line as an item, if it opens with a range."""
    dashed = [_item(line, _DASHED) for line in lines]
    if len(lines) > 1 and all(dashed) and follow_on([item.ranges[0] for item in dashed if item]):
        return dashed
    return [_item(line, _MARKED) or _item(line, _BARE) or _item(line, _DASHED) for line in lines]


def _item(line: str, pattern: re.Pattern[str]) -> _Item | None:
    if not (found := pattern.match(line)) or not (ranges := read_ranges(found[1])):
        return None
    is_marked = pattern is not _BARE or ranges[0].first < ranges[0].last
    is_text = not is_marked and "," in found[1]  # `1,000 gp`
    return None if is_text else _Item(found[1], ranges, line[found.end() :], is_marked)
