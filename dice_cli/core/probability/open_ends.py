"""In which directions an endless explosion can carry a total."""

from __future__ import annotations

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import walk

_UP, _DOWN = 1, -1


def directions(node: Node) -> set[int]:
    """1 for upwards and -1 for downwards. It may name one that the roll closes off after all."""
    below = list(map(directions, node.children))
    either = set().union(*below)
    match node:
        case nodes.Explode(once=False):
            return either | (
                {_UP, _DOWN} if node.threshold and _may_be_negative(node.target) else {_UP}
            )
        case nodes.Unary("-"):
            return {-each for each in either}
        case nodes.Binary("-"):
            return below[0] | {-each for each in below[1]}
        case nodes.Binary("*" | "/" | "//") if either and _may_be_negative(node):
            return {_UP, _DOWN}
        case nodes.SuccessCount(failure=nodes.Condition()) if either:
            return {_UP, _DOWN}
        case nodes.Versus():
            return below[0]
    return either


def _may_be_negative(node: Node) -> bool:
    return any(
        isinstance(each, nodes.FateDice)
        or getattr(each, "operator", None) == "-"
        or min(getattr(each, "faces", [0])) < 0
        for each in walk(node)
    )
