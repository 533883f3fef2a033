"""Constant folding, which lets `blades 3` roll a plain `3d6` and not its game's `if`."""

from collections.abc import Sequence

from dice_cli.core.resolve.rewrites import placed_like, summed
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, SignedTerm


def simplified(node: Node) -> Node:
    """Fold one node whose children are folded: `1+2` is 3, `x+0` is `x`, and `x+-1` is `x-1`."""
    match node:
        case _ if node.children and isinstance(value := queries.constant(node), int):
            number = placed_like(nodes.Number(abs(value)), node.children[0])
            return placed_like(number if value >= 0 else nodes.Unary("-", number), node)
        case nodes.Binary("+", left, nodes.Number(0)):
            return placed_like(left, node)
        case nodes.Binary("+", left, nodes.Unary("-", subtracted)):
            return placed_like(nodes.Binary("-", left, subtracted), node)
    return node


def folded(node: Node) -> Node:
    """A resolved tree with its arithmetic folded."""
    if not node.children or node.game:
        return node
    children = []
    for child in node.children:  # a comprehension's frame would overflow a deep tree
        children.append(folded(child))
    return simplified(placed_like(nodes.with_children(node, children), node))


def plus(old: Node, terms: Sequence[SignedTerm]) -> Node:
    """A folded tree with some terms added. A first 0, which most bonuses start as, is left out."""
    for term in terms:
        if old != nodes.Number(0):
            old = simplified(summed(old, [SignedTerm(term.sign, folded(term.roll))]))
        elif term.sign == "+":
            old = folded(term.roll)
        else:
            old = folded(placed_like(nodes.Unary("-", term.roll), term.roll))
    return old


def truth_of(test: Node) -> bool | None:
    """Whether a folded condition holds, or None if dice decide that."""
    if isinstance(test, nodes.Comparison):
        sides = [queries.literal(side) for side in test.children]
        return None if None in sides else bool(queries.function_of(test)(*sides))
    if isinstance(test, nodes.Logic) and (first := truth_of(test.left)) is not None:
        return first if first == (test.operator == "or") else truth_of(test.right)
    if isinstance(test, nodes.Not) and (holds := truth_of(test.operand)) is not None:
        return not holds
    return None
