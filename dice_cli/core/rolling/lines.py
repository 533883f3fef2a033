"""The rolls of one line, of which each may use the named results before it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dice_cli.core.limits import Limits
from dice_cli.core.record import Record
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.syntax.queries import free_names


class Before(Record):
    """What a roll may use: earlier rolls of its line, and results that are known already."""

    rolls: Sequence[PreparedRoll]
    results: Mapping[str, RolledNode]


NOTHING_BEFORE = Before((), {})


def roll_each(
    rolls: Iterable[PreparedRoll],
    rng: Rng | None,
    limits: Limits | None,
    results: Mapping[str, RolledNode] = NOTHING_BEFORE.results,
) -> list[RollResult]:
    """Roll them in turn. `results` are from before the line."""
    names = dict(results)
    return [RollResult(prepared, rng, limits, names) for prepared in rolls]


def needed_by(last: PreparedRoll, earlier: Sequence[PreparedRoll]) -> list[PreparedRoll]:
    """Those of the earlier rolls whose results it uses, at first hand or not, in order."""
    wanted, needed = set(free_names(last.tree)), []
    for prepared in reversed(earlier) if wanted else ():
        if prepared.source.key in wanted:
            wanted |= free_names(prepared.tree)
            needed.append(prepared)
    return needed[::-1]
