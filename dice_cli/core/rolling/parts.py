"""What is read off a result: its dice with their roles, its parts, its successes and its labels."""

import re
from collections.abc import Iterable
from itertools import chain, compress
from typing import Any

from dice_cli.core import Record, Value, to_json
from dice_cli.core.arithmetic import whole_if_so
from dice_cli.core.rolling.tree import Items, NameUse, RolledDie, RolledNode, Skipped
from dice_cli.core.syntax import kinds, nodes


class Role(Record):
    """What a node's dice are to the roll as a whole."""

    meta: bool = False  # rolled for a count, sides, an operand or a condition
    target: bool = False  # rolled right of `vs`
    kept: bool = True  # not in a dropped member of a group


MAIN = Role()
_TYPE_NAMES = {kind: re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower() for kind in kinds.KINDS}
ListedPool = tuple[list[RolledDie], Role]


def _with_roles(rolled: RolledNode, role: Role) -> list[tuple[RolledNode, Role]]:
    """A node's children, each with its role. Plain numbers are left out."""
    node, children = rolled.node, []
    meta = kinds.meta_children(node)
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
    while pending:  # no recursion, since a program may build a sum of any length
        rolled, role, in_pool = pending.pop()
        if rolled.dice and not in_pool:
            last_first.append(([die for die in rolled.dice if not die.original], role))
        children = _with_roles(rolled, role)
        if rolled.members and isinstance(rolled.node, nodes.OnPool):
            children.append(children.pop(0))  # a group comes after its meta dice too
        pending += [(child, its, bool(rolled.dice) and its is role) for child, its in children]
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
    children: list["Part"]

    def _as_json(self) -> dict[str, Any]:
        children = list(map(Part._as_json, self.children))
        return vars(self) | {"total": to_json(self.total), "children": children}


def dice_as_json(pools: Iterable[ListedPool]) -> list[dict[str, Any]]:
    """Each die with the fields of a `Die`. Records would be slow to make for a large pool."""
    return [
        {
            "sides": die.type.sides,
            "result": die.value,
            "faces": [die.face, *die.more_faces],
            "modifiers": _marks(die, role),
            "critical": die.is_critical,
            "fumble": die.is_fumble,
        }
        for dice, role in pools
        for die in dice
    ]


def _marks(die: RolledDie, role: Role) -> list[str]:
    holds = role.meta, role.target, die.exploded, die.rerolled, die.clamped
    marks = list(compress(("meta", "target", "exploded", "rerolled", "clamped"), holds))
    marks.append("kept" if die.kept and role.kept else "dropped")
    return [*marks, "success" if die.score > 0 else "failure"] if die.score else marks


def parts_of(root: RolledNode, pools: Iterable[ListedPool]) -> Part:
    for index, die in enumerate(chain(*[dice for dice, _ in pools])):
        die.index = index
    made, parents_first = dict[RolledNode, Part](), [root]
    for rolled in parents_first:
        parents_first += [child for child in rolled.children if type(child) is not Skipped]
    for rolled in reversed(parents_first):
        children = [made[child] for child in rolled.children if type(child) is not Skipped]
        dice = list(chain(*[child.dice for child in children]))
        if own := [die.index for die in rolled.dice if not die.original]:
            first = min(own)  # a modifier has its pool's dice too; only meta dice stand before them
            dice = [*(index for index in dice if index < first), *own]
        dice = sorted(dice) if rolled.dice or rolled.members else dice
        kind = _TYPE_NAMES[type(rolled.node)]
        made[rolled] = Part(kind, rolled.total, *rolled.node.origin.span, dice, children)
    return made[root]


def counted_pools(root: RolledNode) -> list[Items]:
    """The dice or members of each outermost count left of any `vs`, or none if it is dropped."""
    counted, pending = [], [(root, MAIN)]
    for rolled, role in pending:
        if isinstance(rolled.node, nodes.SuccessCount):
            counted.append((rolled.members or rolled.dice) if role.kept else ())
        else:
            pending += [pair for pair in _with_roles(rolled, role) if not pair[1].target]
    return counted


def label_totals(rolled: RolledNode, of_names: dict[int, dict[str, Value]]) -> dict[str, Value]:
    """What each label adds to a node's total. `of_names` has that for each named result, by id."""
    node = rolled.node
    if isinstance(rolled, NameUse | Skipped):
        return of_names.get(id(rolled.source), {}) if isinstance(rolled, NameUse) else {}
    for named in rolled.children[:-1] if isinstance(node, nodes.Block) else ():
        of_names[id(named)] = label_totals(named, of_names)
    own = {node.text: rolled.total} if isinstance(node, nodes.Label) else {}
    totals = dict(own)
    for index, sign in enumerate(kinds.signs_of(node)[: len(rolled.children)]):
        if sign and not (isinstance(node, nodes.Group) and not rolled.members[index].kept):
            for label, total in label_totals(rolled.children[index], of_names).items():
                totals[label] = whole_if_so(totals.get(label, 0) + sign * total)
    return totals | own
