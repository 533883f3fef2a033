"""`crit(x)` is x with each of its pools written twice, so nothing after the parser knows of it."""

from __future__ import annotations

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.cursor import depth_of
from dice_cli.core.syntax.length import Length
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import holds_dice, meta_children, names_in_pool
from dice_cli.core.syntax.spelling import spell


def doubled(node: Node, length: Length, start: int, end: int) -> Node:
    """The copies count toward the `length`, where the call from `start` to `end` is to blame."""
    if holds_dice(node) and not names_in_pool(node):
        length.add(len(spell(node)) + len("()+"), start, end)
        twice: Node = nodes.Binary("+", node, node)
    elif node.children:
        children, meta = [], meta_children(node)
        for index, child in enumerate(node.children):
            children.append(child if index in meta else doubled(child, length, start, end))
        twice = nodes.with_children(node, children)
    else:
        return node
    return nodes.placed_like(twice, node, depth_of(twice))
