"""The totals that a row is for, as books write them, and the die that a table's rows imply."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from dice_cli.core.syntax.tokens import fold
from dice_cli.tables.prose import PLAIN_ROLL, as_notation

D66 = "d6*10+d6"
_NUMBER = r"-?[0-9]{1,9}(?:\.0(?![0-9]))?"
RANGE = (
    rf"(?:(?P<up_to>≤|<=|up\sto)\s*)?(?:(?P<from>≥|>=)\s*)?(?P<low>{_NUMBER})"
    rf"(?:\s*(?:[-—‐‑‒~]|to|\.\.)\s*(?P<high>{_NUMBER})"
    r"|(?P<more>\s?\+|\s(?:or|and)\s(?:more|higher|above|greater|over|up))"
    r"|(?P<less>\s(?:or|and)\s(?:less|lower|below|fewer|under)))?"
)
_RANGE = re.compile(rf"(?i)'?{RANGE}\.?")
_USUAL_SIDES = (4, 6, 8, 10, 12, 20, 100)
_BELL_CURVES = {(2, 12): "2d6", (3, 18): "3d6"}


class Range(NamedTuple):
    low: int
    high: int
    is_open_below: bool = False  # `2 or less`
    is_open_above: bool = False  # `20+`

    @property
    def ends(self) -> tuple[float, float]:
        return (
            -math.inf if self.is_open_below else self.low,
            math.inf if self.is_open_above else self.high,
        )


def plain(cell: str) -> str:
    return " ".join(fold(cell)[0].split())


def read_range(cell: str) -> Range | None:
    if not (found := _RANGE.fullmatch(plain(cell))):
        return None
    first, last = (
        text.removesuffix(".0") for text in (found["low"], found["high"] or found["low"])
    )
    low, high = int(first), int(last)
    if not high and (low > 0 or (len(last) > 1 and not found["high"])):  # `96-00`, `9-0`, `00`
        high = 10 ** len(last.lstrip("-"))
        low = low or high
    is_open = bool(found["less"] or found["up_to"]), bool(found["more"] or found["from"])
    return Range(low, high, *is_open) if low <= high else None


def read_ranges(cell: str) -> list[Range]:
    """Those of a cell such as `1, 3-5`, or none unless all of it is ranges."""
    ranges = [read_range(piece) for piece in cell.split(", ")]
    return [each for each in ranges if each] if all(ranges) else []


def die_named_in(header: str) -> str | None:
    """The die of `d%`, `Roll 2d6` or `dice: 1d100`. It is "" for one such as `d20 + level`."""
    if not (found := re.search(rf"(?<!\w)(?:{PLAIN_ROLL})(?!\w)", plain(header))):
        return None
    if re.search(r"\+|×|\s-\s", found.string[: found.start()] + found.string[found.end() :]):
        return ""
    die = as_notation(found[0]).lower()
    return {"d66": D66, "d666": f"d6*100+{D66}"}.get(die.removeprefix("1"), die)


def die_implied_by(ranges: Sequence[Range]) -> str | None:
    low, high = min(each.low for each in ranges), max(each.high for each in ranges)
    digits = (
        "".join(f"{each.low}{each.high}" for each in ranges) if (low, high) == (11, 66) else "0"
    )
    if set(digits) <= set("123456"):
        return D66
    is_open = any(each.is_open_above for each in ranges)
    if low == 1 and (not is_open or high in _USUAL_SIDES):
        return f"d{high}"
    return _BELL_CURVES.get((low, high))
