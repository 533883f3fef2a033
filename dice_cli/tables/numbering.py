"""The totals that a row or a list's line is for, and a table's die, as books write them."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

from dice_cli.core import EvaluationError
from dice_cli.core.rolling.library import evaluate, parse
from dice_cli.core.syntax import macros, nodes, queries, reader, tokens

_D66, _D666 = "d6*10+d6", "d6*100+d6*10+d6"
_NICKNAMES = {"66": _D66, "666": _D666, "00": "d100"}  # by the sides that books give them
_USUAL_SIDES = (4, 6, 8, 10, 12, 20, 100)
_BELL_CURVES = {(2, 12): "2d6", (3, 18): "3d6"}

_NUMBER = r"[-−+]?[0-9]{1,9}(?:\.0(?![0-9]))?"
_RANGE = (
    rf"(?:(?P<up_to>≤|<=|up\sto)\s*)?(?:(?P<from>≥|>=)\s*)?(?P<low>{_NUMBER})"
    rf"(?:\s*(?:[-–−—‐‑‒~]|to|\.\.)\s*(?P<high>{_NUMBER})"
    r"|(?P<more>\s?\+|\s(?:or|and)\s(?:more|higher|above|greater|over|up))"
    r"|(?P<less>\s(?:or|and)\s(?:less|lower|below|fewer|under)))?"
)
_CELL = re.compile(rf"(?i)'?{_RANGE}\.?")
_THOUSANDS = r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))"
_DIE = rf"(?<!\w)(?:[0-9]+\s?[-+*×x]\s?)?[{{(]*(?:[0-9]*{tokens.DIE_LETTER}[0-9%{{]|[0-9]+[dD][fF])"
_LONGEST_HEADER = 120  # characters that are searched for a die
_LONGEST_RANGES = 1_000  # characters

_ONE_RANGE = r"(?!\+)" + re.sub(r"\?P<\w+>", "?:", _RANGE)  # but not the bonus of `+1 sword`
# A mark is no part of a number, as those of `1.5 kg`, `1:00 am` and `1,000 gp` are.
_MARK = r"[.:,](?![0-9])|\)|\s*[;|=\t]|\s+[-–—:](?=\s)"
_MARKED = rf"(?i)((?>{_ONE_RANGE}(?:,\s?{_ONE_RANGE}){{0,100}}))(?:{_MARK})\s*"
_BARE = rf"(?i)((?>{_ONE_RANGE})(?:,000)?)\s+(?=\S)"
_DASHED = r"([0-9]+)\s+[-–—]\s+(?=\S)"  # `1 - 3 rats`, where that is no range


class Range(NamedTuple):
    """The totals from `first` to `last`. Those are `low` and `high`, or infinite as in `20+`."""

    first: float
    last: float
    low: int
    high: int


def only(total: int) -> Range:
    return Range(total, total, total, total)


def read_ranges(cell: str) -> list[Range]:
    """The ranges of a cell such as `7`, `01–05` or `1, 3-5`, or none if it holds anything else."""
    if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) < len("1000000000"):
        return [only(int(cell))]
    text = " ".join(tokens.fold(cell)[0].split()) if len(cell) < _LONGEST_RANGES else ""
    if "," not in (joined := re.sub(_THOUSANDS, "", text)):  # `1,000`, but not `1,8,100`
        text = joined
    ranges = [_read_range(piece.strip()) for piece in text.split(",")]
    return [] if None in ranges else list(filter(None, ranges))


def _read_range(text: str) -> Range | None:
    if not (found := _CELL.fullmatch(text)):
        return None
    last = (found["high"] or found["low"]).removesuffix(".0")
    low, high = int(found["low"].removesuffix(".0")), int(last)
    if not high and (low > 0 or (len(last) > 1 and not found["high"])):  # `96-00`, `97-0`, `00`
        high = 10 ** max(len(last.lstrip("-")), len(str(low)))
        low = low or high
    is_open_below, is_open_above = found["less"] or found["up_to"], found["more"] or found["from"]
    ends = -math.inf if is_open_below else low, math.inf if is_open_above else high
    return Range(*ends, low, high) if low <= high else None


def span_of(ranges: Sequence[Range]) -> tuple[int, int]:
    """The lowest and the highest number that some ranges are written with."""
    return min([each.low for each in ranges]), max([each.high for each in ranges])


def follow_on(ranges: Sequence[Range]) -> bool:
    """Whether each range starts just where the one before it ends."""
    return all(one.high + 1 == other.low for one, other in pairwise(ranges))


class NamedDie(NamedTuple):
    """A die in a header, and the text that follows it. `notation` is empty for `d20 + level`."""

    notation: str
    before: str
    after: str


@lru_cache(1_000)
def die_named_in(header: str) -> NamedDie | None:
    """The die of a header such as `d%`, `Roll 2d20kl1`, `Find (2W4)` or `dice: 1d100`."""
    text = re.sub(_THOUSANDS, "", tokens.fold(header[:_LONGEST_HEADER])[0].replace("`", " "))
    if not (found := re.search(_DIE, text)):
        return None
    starts = (found.start(), found.start() + found[0].startswith("("))
    ends = [word.end() for word in re.finditer(r"[^\s,;:.)#]+|\)", text) if word.end() > starts[0]]
    spans = [(start, end) for end in reversed(ends) for start in starts[::-1]]
    for start, end in spans:
        if notation := _as_notation(text[start:end]):
            before, after = text[:start].strip(" ("), text[end:].strip(" )")
            is_whole = not re.search(r"[+*]|(?:^|\s)-\s", f"{before} {after}")
            return NamedDie(notation if is_whole else "", before, after)
    return NamedDie("", text, "")


def _as_notation(text: str) -> str | None:
    text = re.sub(r"(?<=[0-9%)])\s*x\s*(?=[0-9])", "*", text.lower())
    if (found := re.fullmatch(rf"1?{tokens.DIE_LETTER}([0-9]+)", text)) and found[1] in _NICKNAMES:
        return _NICKNAMES[found[1]]
    trees = reader.read_line(text, macros.Definitions({})) if "#" not in text else []
    is_one_roll = len(trees) == 1 and not isinstance(trees[0], nodes.Versus)
    if is_one_roll and trees[0].origin.is_bracketed:
        return _as_notation(text[1:-1]) or text
    return re.sub(r"\s*([-+*])\s*", r"\1", text) if is_one_roll else None


def die_implied_by(ranges: Sequence[Range]) -> str | None:
    low, high = span_of(ranges)
    digit_die = {(11, 66): _D66, (111, 666): _D666}.get((low, high))
    if digit_die and all(_has_d6_digits(each.low) and _has_d6_digits(each.high) for each in ranges):
        return digit_die
    if low == 1 and (high in _USUAL_SIDES or all(each.last < math.inf for each in ranges)):
        return f"d{high}"
    return _BELL_CURVES.get((low, high))


def die_for(named: str | None, ranges: Sequence[Range]) -> str | None:
    """The die of some rows: the one that is `named`, but a d66 has 66 sides if they start at 1."""
    implied = die_implied_by(ranges)
    is_plain = named in (_D66, _D666) and implied in ("d66", "d666")
    return implied if named is None or is_plain else named


def totals_of(die: str, first: float = -math.inf, last: float = math.inf) -> Sequence[int]:
    """The totals that a die may give from `first` to `last`, or none if they have no end."""
    lowest, highest = reach_of(parse(die))
    first, last = max(first, lowest), min(last, highest)
    if not 0 <= last - first < 10**9:
        return ()
    totals = range(math.ceil(first), math.floor(last) + 1)
    return [*filter(_has_d6_digits, totals)] if die in (_D66, _D666) else totals


def _has_d6_digits(total: int) -> bool:
    return set(str(total)) <= set("123456")


def reach_of(node: nodes.Node) -> tuple[Any, Any]:
    """The least and the greatest total of a roll. One that is not known is infinite."""
    if (value := queries.constant(node)) is not None:
        return value, value
    if isinstance(node, nodes.Binary) and node.operator in "+-*":
        lefts, rights = reach_of(node.left), reach_of(node.right)
        if all(abs(end) < 10**20 for end in (*lefts, *rights)):
            totals = [queries.function_of(node)(left, right) for left in lefts for right in rights]
            return min(totals), max(totals)
    elif queries.is_pool(node) and not node.free_names:
        return _total_when(min, node, -math.inf), _total_when(max, node, math.inf)
    return -math.inf, math.inf


def _total_when(end: Callable[..., int], pool: nodes.Node, if_endless: float) -> Any:
    """A pool's total if every die shows its lowest face (with `min`), or its highest."""
    try:
        return evaluate(pool, SimpleNamespace(randint=end, choice=end)).total
    except EvaluationError:
        return if_endless


class _Item(NamedTuple):
    """A line that opens with ranges. Punctuation or a span marks them as no part of its text."""

    cell: str
    text: str
    ranges: list[Range]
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
    rows = [item[:2] if item else (line, line) for item, line in zip(items, lines, strict=True)]
    return list(zip(*rows, strict=True)), None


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


def _item(line: str, pattern: str) -> _Item | None:
    if not (found := re.match(pattern, line)) or not (ranges := read_ranges(found[1])):
        return None
    is_marked = pattern is not _BARE or ranges[0].first < ranges[0].last
    is_text = not is_marked and "," in found[1]  # `1,000 gp`
    return None if is_text else _Item(found[1], line[found.end() :], ranges, is_marked)
