"""What parts of a result add up to: its successes and failures, and its labels."""

from __future__ import annotations

from dice_cli.core.numbers import Value, whole_if_so
from dice_cli.core.rolling.roles import MAIN, children_with_roles
from dice_cli.core.rolling.tree import NameUse, RolledNode, Skipped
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
    return _label_totals(root, {})


def _label_totals(rolled: RolledNode, of_names: dict[int, dict[str, Value]]) -> dict[str, Value]:
    """`of_names` has those of each named result so far, by its id."""
    if isinstance(rolled, NameUse):
        return of_names.get(id(rolled.source), {})
    if isinstance(rolled.node, nodes.Block):
        for named in rolled.children[:-1]:
            of_names[id(named)] = _label_totals(named, of_names)
    own = {}
    if isinstance(rolled.node, nodes.Label) and type(rolled) is not Skipped:
        own[rolled.node.text] = rolled.total
    totals = dict(own)
    for child, factor in zip(rolled.children, _factors(rolled), strict=False):
        for label, total in _label_totals(child, of_names).items() if factor else ():
            if label not in own:
                totals[label] = whole_if_so(totals.get(label, 0) + factor * total)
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
        case nodes.Block(bindings):
            return [0] * len(bindings) + [1]
        case nodes.If():
            return [0, 1, 1]
    return []
