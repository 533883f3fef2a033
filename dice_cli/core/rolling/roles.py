"""The dice of a result in order, each with its role in the roll."""

from __future__ import annotations

from typing import TypeAlias

from dice_cli.core.record import Record
from dice_cli.core.rolling.tree import RolledDie, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import meta_children


class Role(Record):
    """What a node's dice are to the roll as a whole."""

    meta: bool = False  # rolled for a count, sides, an operand or a condition
    target: bool = False  # rolled right of `vs`
    kept: bool = True  # not in a dropped member of a group


MAIN = Role()
ListedPool: TypeAlias = tuple[list[RolledDie], Role]


def children_with_roles(rolled: RolledNode, role: Role) -> list[tuple[RolledNode, Role]]:
    """A node's children, plain numbers aside, each with its role."""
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
    """The dice in the order of `rolls`: each pool as it was left, after its meta dice."""
    last_first: list[ListedPool] = []
    pending = [(root, MAIN, False)]  # the flag: a node further out lists this one's dice
    while pending:
        rolled, role, in_pool = pending.pop()
        has_dice = bool(rolled.dice)
        if has_dice and not in_pool:
            last_first.append(([die for die in rolled.dice if not die.borrowed], role))
        children = children_with_roles(rolled, role)
        if rolled.members and isinstance(rolled.node, nodes.OnPool):
            children.append(children.pop(0))  # a group comes after its meta dice too
        for child, child_role in children:
            pending.append((child, child_role, has_dice and child_role is role))
    return last_first[::-1]
