"""What parts of a result add up to: its successes and failures, and its labels."""

from __future__ import annotations

from dice_cli.core.numbers import Value, whole_if_so
from dice_cli.core.rolling.roles import MAIN, children_with_roles
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.syntax import nodes


def scores(root: RolledNode) -> list[int] | None:
    """The score of each item of the outermost counts left of any `vs`. None: there is no count."""
    counts = []
    pending = [(root, MAIN)]
    while pending:
        rolled, role = pending.pop()
        if isinstance(rolled.node, nodes.SuccessCount):
            counts.append((rolled.members or rolled.dice) if role.kept else ())
        else:
            pending += [pair for pair in children_with_roles(rolled, role) if not pair[1].target]
    return [item.score for items in counts for item in items] if counts else None


def label_totals(root: RolledNode) -> dict[str, Value]:
    """What the terms of each label add to the total."""
    totals: dict[str, Value] = {}
    pending: list[tuple[RolledNode, int, tuple[str, ...]]] = [(root, 1, ())]
    while pending:
        rolled, sign, enclosing = pending.pop()
        node = rolled.node
        if isinstance(node, nodes.Label) and node.text not in enclosing:
            totals[node.text] = whole_if_so(totals.get(node.text, 0) + sign * rolled.total)
            enclosing += (node.text,)
        terms = zip(rolled.children, _factors(rolled), strict=False)
        pending += [(child, sign * factor, enclosing) for child, factor in terms if factor][::-1]
    return totals


def _factors(rolled: RolledNode) -> list[int]:
    """How a node's first children enter its total: added (1), subtracted (-1) or neither (0)."""
    match rolled.node:
        case nodes.Binary("+" | "-" as operator):
            return [1, -1 if operator == "-" else 1]
        case nodes.Unary(operator):
            return [-1 if operator == "-" else 1]
        case nodes.Group():
            return [int(member.kept) for member in rolled.members]
        case nodes.Label() | nodes.Versus() | nodes.KeepDrop() | nodes.Explode():
            return [1]
    return []
