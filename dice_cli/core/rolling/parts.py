"""A result's dice and nodes as plain records, and as the JSON's `rolls` and `parts`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from dice_cli.core.numbers import Value, to_json
from dice_cli.core.record import Record
from dice_cli.core.rolling.roles import ListedPool, Role
from dice_cli.core.rolling.tree import RolledDie, RolledNode, Skipped

_Part = TypeVar("_Part")


class Die(Record):
    """One die of a result. `result` is the value that counts; `faces` is what was drawn."""

    sides: int
    result: int
    faces: list[int]
    modifiers: list[str]
    critical: bool
    fumble: bool


class Part(Record):
    """One node of a result: its subtotal, its span, and all its dice as indexes into `rolls`."""

    type: str
    total: Value
    start: int
    end: int
    dice: list[int]
    children: list[Part]


def dice_as_json(pools: Iterable[ListedPool]) -> list[dict[str, Any]]:
    return [_die_as_json(die, role) for dice, role in pools for die in dice]


def _die_as_json(die: RolledDie, role: Role) -> dict[str, Any]:
    kept = die.kept and role.kept
    marks = _marks(role.meta, role.target, die.exploded, die.rerolled, die.clamped, kept, die.score)
    return {
        "sides": die.type.sides,
        "result": die.value,
        "faces": [die.face, *die.more_faces],
        "modifiers": [*marks],
        "critical": die.is_critical,
        "fumble": die.is_fumble,
    }


@cache
def _marks(
    meta: bool, target: bool, exploded: bool, rerolled: bool, clamped: bool, kept: bool, score: int
) -> list[str]:
    applies = {
        "meta": meta,
        "target": target,
        "exploded": exploded,
        "rerolled": rerolled,
        "clamped": clamped,
        "kept": kept,
        "dropped": not kept,
        "success": score > 0,
        "failure": score < 0,
    }
    return [name for name, holds in applies.items() if holds]


def part_as_json(
    kind: str, total: Value, start: int, end: int, dice: list[int], children: list[Any]
) -> dict[str, Any]:
    return {
        "type": kind,
        "total": to_json(total),
        "start": start,
        "end": end,
        "dice": dice,
        "children": children,
    }


def parts_of(root: RolledNode, pools: Iterable[ListedPool], make: Callable[..., _Part]) -> _Part:
    """Mirror the tree with `make`, which takes the fields of a `Part`."""
    for index, die in enumerate(chain(*[dice for dice, _ in pools])):
        die.index = index
    made: list[tuple[_Part, list[int]]] = []  # parts that await their parent, each with its dice
    for rolled in reversed(_parents_first(root)):
        children, dice = [], []
        for child in rolled.children:
            if type(child) is not Skipped:
                part, its_dice = made.pop()
                children.append(part)
                dice += its_dice
        if rolled.dice or rolled.members:
            dice = _with_own_dice(rolled, dice)
        kind, (start, end) = _snake_case(type(rolled.node).__name__), rolled.node._span
        made.append((make(kind, rolled.total, start, end, dice, children), dice))
    return made[0][0]


def _parents_first(root: RolledNode) -> list[RolledNode]:
    listed, pending = [], [root]
    while pending:
        if type(rolled := pending.pop()) is not Skipped:
            listed.append(rolled)
            pending += reversed(rolled.children)
    return listed


def _with_own_dice(rolled: RolledNode, dice: list[int]) -> list[int]:
    if own := [die.index for die in rolled.dice if not die.borrowed]:
        first = min(own)  # a modifier has its pool's dice too; only meta dice stand before them
        dice = [*(index for index in dice if index < first), *own]
    return sorted(dice)


@cache
def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]
