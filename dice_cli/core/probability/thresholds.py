"""Where a game's outcome can change, as the total or the target rises.

Most rules use these only in linear comparisons, such as `total <= target/2`. Each of those
turns at one point at most, so one verdict serves for all that lies between two such points.
"""

from __future__ import annotations

from collections.abc import Iterable

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import free_names, literal

_LINEAR_NAMES = ("total", "target", "margin")


def thresholds_of(rules: Iterable[Node], rising: set[str]) -> list[Node] | None:
    """Terms that are 0 where a comparison turns, or None if a `rising` name has another use."""
    differences: dict[Node, None] = {}
    pending = list(rules)
    while pending:
        match node := pending.pop():
            case nodes.Comparison(_, left, right) if _is_linear(left) and _is_linear(right):
                if free_names(node) & rising:
                    differences[nodes.Binary("-", left, right)] = None
            case nodes.Name(name) if name in rising:
                return None
            case nodes.Block(bindings) if any(each.name in _LINEAR_NAMES for each in bindings):
                return None
            case _:
                pending += node.children
    return list(differences)


def _is_linear(node: Node) -> bool:
    match node:
        case nodes.Name(name):
            return name in _LINEAR_NAMES
        case nodes.Unary() | nodes.Binary("+" | "-"):
            return all(map(_is_linear, node.children))
        case nodes.Binary("*" | "/", term, factor) if literal(factor):
            return _is_linear(term)
        case nodes.Binary("*", factor, term) if literal(factor):
            return _is_linear(term)
    return isinstance(node, nodes.Number)
