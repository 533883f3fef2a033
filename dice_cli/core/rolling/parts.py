"""What is read off a result: its dice with their roles, its parts, its successes and its labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any, TypeAlias, TypeVar

from dice_cli.core.arithmetic import Value, to_json, whole_if_so
from dice_cli.core.record import Record
from dice_cli.core.rolling.tree import NameUse, RolledDie, RolledNode, Skipped
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.kinds import meta_children, signs_of

_Part = TypeVar("_Part")


class Role(Record):
    """What a node's dice are to the roll as a whole."""

    meta: bool = False  # rolled for a count, sides, an operand or a condition
    target: bool = False  # rolled right of `vs`
    kept: bool = True  # not in a dropped member of a group


MAIN = Role()
ListedPool: TypeAlias = tuple[list[RolledDie], Role]


def children_with_roles(rolled: RolledNode, role: Role) -> list[tuple[RolledNode, Role]]:
    """A node's children, each with its role. Plain numbers are left out."""
    node, children = rolled.node, []
    meta = meta_children(node)
    for index, child in enumerate(rolled.children):
        if isinstance(child.node, nodes.Number):
            continue
        if index in meta:
            children.append((child, Role(True, role.target, role.kept)))
        elif index and isinstance(node, nodes.Versus):
            children.append((child, Role(role.meta, True, role.kept)))
        elif isinstance(node, nodes.Group) and not rolled.members[index].kept:
            children.append((child, Role(role.meta, role.target, False)))
        else:
            children.append((child, role))
    return children


def list_pools(root: RolledNode) -> list[ListedPool]:
    """The pools of a result in the order of the JSON's `rolls`: each after its meta dice."""
    last_first: list[ListedPool] = []
    pending = [(root, MAIN, False)]  # the flag: a node further out lists this one's dice
    while pending:
        rolled, role, in_pool = pending.pop()
        has_dice = bool(rolled.dice)
        if has_dice and not in_pool:
            last_first.append(([die for die in rolled.dice if not die.original], role))
        children = children_with_roles(rolled, role)
        if rolled.members and isinstance(rolled.node, nodes.OnPool):
            children.append(children.pop(0))  # a group comes after its meta dice too
        for child, child_role in children:
            pending.append((child, child_role, has_dice and child_role is role))
    return last_first[::-1]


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


class Listing:
    """The dice and the parts of one result, as records and as JSON, and what they add up to."""

    def __init__(self, root: RolledNode) -> None:
        self._root = root
        self._pools = list_pools(root)

    def dice_as_json(self) -> list[dict[str, Any]]:
        return [_die_as_json(die, role) for dice, role in self._pools for die in dice]

    def dice(self) -> list[Die]:
        return [Die(*fields.values()) for fields in self.dice_as_json()]

    def parts_as_json(self) -> dict[str, Any]:
        return _parts_of(self._root, self._pools, _part_as_json)

    def parts(self) -> Part:
        return _parts_of(self._root, self._pools, Part)

    def label_totals(self) -> dict[str, Value]:
        """What the terms of each label add to the total."""
        return _label_totals(self._root, {})

    def scores(self) -> list[int] | None:
        """The score of each die in the outermost counts left of any `vs`, if there are any."""
        counts = []
        pending = [(self._root, MAIN)]
        while pending:
            rolled, role = pending.pop()
            if isinstance(rolled.node, nodes.SuccessCount):
                counts.append((rolled.members or rolled.dice) if role.kept else ())
            else:
                pending += [
                    pair for pair in children_with_roles(rolled, role) if not pair[1].target
                ]
        return [item.score for items in counts for item in items] if counts else None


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


def _part_as_json(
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


def _parts_of(root: RolledNode, pools: Iterable[ListedPool], make: Callable[..., _Part]) -> _Part:
    """The tree of parts, each built by `make` from the fields of a `Part`."""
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
        kind, (start, end) = _snake_case(type(rolled.node).__name__), rolled.node.origin.span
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
    if own := [die.index for die in rolled.dice if not die.original]:
        first = min(own)  # a modifier has its pool's dice too; only meta dice stand before them
        dice = [*(index for index in dice if index < first), *own]
    return sorted(dice)


@cache
def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]


def _label_totals(rolled: RolledNode, of_names: dict[int, dict[str, Value]]) -> dict[str, Value]:
    """What each label adds to a node's total. `of_names` has that for each named result, by id."""
    if type(rolled) is Skipped:
        return {}
    if isinstance(rolled, NameUse):
        return of_names.get(id(rolled.source), {})
    if isinstance(rolled.node, nodes.Block):
        for named in rolled.children[:-1]:
            of_names[id(named)] = _label_totals(named, of_names)
    own = {}
    if isinstance(rolled.node, nodes.Label):
        own[rolled.node.text] = rolled.total
    totals = dict(own)
    for index, (child, sign) in enumerate(
        zip(rolled.children, signs_of(rolled.node), strict=False)
    ):
        is_dropped = isinstance(rolled.node, nodes.Group) and not rolled.members[index].kept
        for label, total in (
            _label_totals(child, of_names).items() if sign and not is_dropped else ()
        ):
            if label not in own:
                totals[label] = whole_if_so(totals.get(label, 0) + sign * total)
    return totals
