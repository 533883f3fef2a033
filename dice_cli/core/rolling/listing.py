"""Readings of a rolled tree: its dice in order, its parts, its counts and its labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from dice_cli.core.numbers import Value, to_json, whole_if_so
from dice_cli.core.record import Record
from dice_cli.core.rolling.outcome import Outcome
from dice_cli.core.rolling.table import Item, ThrownDie
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import is_pool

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


class Role:
    """What a node's dice are to the roll as a whole."""

    __slots__ = ("kept", "meta", "target")

    def __init__(self, meta: bool = False, target: bool = False, kept: bool = True) -> None:
        self.meta = meta  # rolled for a count, sides or an operand
        self.target = target  # rolled right of `vs`
        self.kept = kept  # not in a dropped member of a group


def _roles(outcome: Outcome, role: Role) -> Iterator[tuple[Outcome, Role]]:
    """A node's children, each with its role."""
    node = outcome.node
    for index, child in enumerate(outcome.children):
        if isinstance(node, nodes.DiceTerm) or (index and isinstance(node, nodes.OnPool)):
            yield child, Role(True, role.target, role.kept)
        elif index and isinstance(node, nodes.Versus):
            yield child, Role(role.meta, True, role.kept)
        elif isinstance(node, nodes.Group) and not outcome.members[index].kept:
            yield child, Role(role.meta, role.target, False)
        else:
            yield child, role


def list_dice(root: Outcome) -> dict[ThrownDie, Role]:
    """The dice in the order of `rolls`: each pool as it was left, after its meta dice."""
    listed: dict[ThrownDie, Role] = {}
    _list_into(listed, root, Role(), pool_is_listed=False)
    return listed


def _list_into(
    listed: dict[ThrownDie, Role], outcome: Outcome, role: Role, pool_is_listed: bool
) -> None:
    is_pool = pool_is_listed or owns_dice(outcome)
    children = list(_roles(outcome, role))
    if outcome.members and isinstance(outcome.node, nodes.OnPool):
        children.append(children.pop(0))  # a group comes after its meta dice too
    for child, child_role in children:
        if child.children:
            _list_into(listed, child, child_role, is_pool and child_role is role)
    if is_pool and not pool_is_listed:
        listed.update(dict.fromkeys(outcome.dice, role))


def owns_dice(outcome: Outcome) -> bool:
    """Is it a pool, or a count of one, rather than arithmetic that may hold pools?"""
    node = outcome.node
    if isinstance(node, nodes.OnPool):
        return bool(outcome.dice) or is_pool(node.target)
    return isinstance(node, nodes.DiceTerm)


def describe(die: ThrownDie, role: Role) -> dict[str, Any]:
    """The fields of a `Die`."""
    applies = {
        "meta": role.meta,
        "target": role.target,
        "exploded": die.exploded,
        "rerolled": die.rerolled,
        "clamped": die.clamped,
        "kept" if die.kept and role.kept else "dropped": True,
        "success" if die.score > 0 else "failure": die.score,
    }
    return {
        "sides": die.shape.sides,
        "result": die.value,
        "faces": [die.face, *die.more_faces],
        "modifiers": [name for name, holds in applies.items() if holds],
        "critical": die.is_critical,
        "fumble": die.is_fumble,
    }


def parts_of(root: Outcome, dice: Iterable[ThrownDie], make: Callable[..., _Part]) -> _Part:
    """Mirror the tree with `make`, which takes the fields of a `Part`."""
    return _part_and_dice(root, {die: index for index, die in enumerate(dice)}, make)[0]


def _part_and_dice(
    outcome: Outcome, index_of: dict[ThrownDie, int], make: Callable[..., _Part]
) -> tuple[_Part, list[int]]:
    children, dice = [], []
    for child in outcome.children:
        part, its_dice = _part_and_dice(child, index_of, make)
        children.append(part)
        dice += its_dice
    if outcome.dice:
        own = list(map(index_of.__getitem__, outcome.dice))
        first = min(own)  # a modifier has its target's dice too; only meta dice stand before them
        dice = [index for index in dice if index < first] + own
    if outcome.dice or outcome.members:
        dice.sort()
    kind, (start, end) = _snake_case(type(outcome.node).__name__), outcome.node.span
    return make(kind, outcome.total, start, end, dice, children), dice


def part_as_json(*fields: Any) -> dict[str, Any]:
    part = dict(zip(Part._fields, fields, strict=True))
    part["total"] = to_json(part["total"])
    return part


@cache
def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]


def counted_items(root: Outcome) -> list[Item] | None:
    """What the outermost counts left of any `vs` looked at, or None where there is no count."""
    counts = []
    pending = [(root, Role())]
    while pending:
        outcome, role = pending.pop()
        if isinstance(outcome.node, nodes.SuccessCount):
            counts.append((outcome.members or outcome.dice) if role.kept else ())
        else:
            pending += [pair for pair in _roles(outcome, role) if not pair[1].target]
    return [item for items in counts for item in items] if counts else None


def label_totals(root: Outcome) -> dict[str, Value]:
    """What the terms of each label add to the total."""
    totals: dict[str, Value] = {}
    pending: list[tuple[Outcome, int, tuple[str, ...]]] = [(root, 1, ())]
    while pending:
        outcome, sign, enclosing = pending.pop()
        node = outcome.node
        if isinstance(node, nodes.Label) and node.text not in enclosing:
            totals[node.text] = whole_if_so(totals.get(node.text, 0) + sign * outcome.total)
            enclosing += (node.text,)
        terms = zip(outcome.children, _factors(outcome), strict=False)
        pending += [(child, sign * factor, enclosing) for child, factor in terms if factor][::-1]
    return totals


def _factors(outcome: Outcome) -> list[int]:
    """How a node's first children enter its total: added (1), subtracted (-1) or neither (0)."""
    match outcome.node:
        case nodes.Binary("+" | "-" as operator):
            return [1, -1 if operator == "-" else 1]
        case nodes.Unary(operator):
            return [-1 if operator == "-" else 1]
        case nodes.Group():
            return [int(member.kept) for member in outcome.members]
        case nodes.Label() | nodes.Versus() | nodes.KeepDrop() | nodes.Explode():
            return [1]
    return []
