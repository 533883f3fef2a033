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
    numbered = [item for item in items if item]
    ranges = [each for item in numbered for each in item.ranges]
    top = items.index(numbered[0]) if numbered else 0  # the lines above it are titles
    if 2 * len(numbered) <= len(items) - min(top, 2) or (len(numbered) == 1 < len(items)):
        return [lines], None
    steps = [(one.ranges[0], other.ranges[0]) for one, other in pairwise(items) if one and other]
    repeats, falls = (
        sum(a.first == b.first for a, b in steps),
        sum(a.first > b.first for a, b in steps),
    )
    is_marked = 2 * sum(item.is_marked for item in numbered) >= len(numbered)
    if is_marked and repeats == len(items) - 1 > 0:  # `1.` throughout
        return [[item.text for item in numbered]], None
    if is_marked:
        are_own = (not falls and 2 * repeats < len(numbered)) or follow_on(sorted(ranges))
    elif len(numbered) < len(items) or repeats or len(items) == 1:  # as "2 wolves" among others
        is_counted = all(a.high + 1 == b.low or a == b for a, b in steps) and 2 * repeats <= len(
            steps
        )
        are_own = is_counted and die_implied_by(ranges) is not None
    else:
        are_own = not falls
    if not are_own:
        doubt = "the numbers of this list do not rise, so its lines are rolled as equally likely"
        return [lines], doubt if is_marked else None
    pairs = [
        (item.cell, item.text) if item else (line, line)
        for item, line in zip(items, lines, strict=True)
    ]
    return list(zip(*pairs, strict=True)), None


def _items(lines: Sequence[str]) -> list[_Item | None]:
    """Each line as an item, if it opens with a range."""
    dashed = [_item(line, _DASHED) for line in lines]
    if len(lines) > 1 and all(dashed) and follow_on([item.ranges[0] for item in dashed if item]):
        return dashed
    return [
        _item(line, _MARKED) or _item(line, _BARE) or last
        for line, last in zip(lines, dashed, strict=True)
    ]


def _item(line: str, pattern: re.Pattern[str]) -> _Item | None:
    if not (found := pattern.match(line)) or not (ranges := read_ranges(found[1])):
        return None
    is_marked = pattern is not _BARE or ranges[0].first < ranges[0].last
    is_text = not is_marked and "," in found[1]  # `1,000 gp`
    return None if is_text else _Item(found[1], ranges, line[found.end() :], is_marked)
