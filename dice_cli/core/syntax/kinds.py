"""What each kind of node is, in one row: how tightly it binds, and what its children are to it."""

from collections.abc import Callable, Sequence
from typing import Any

from dice_cli.core import Record
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node

# How tightly the parts of the notation bind, from the loosest. The words of a condition come first.
VERSUS, OR, AND, NOT, BRANCH, COUNT, SUM, PRODUCT, SIGN, POWER, LABEL, POOL, ATOM = range(1, 14)
LEVEL_OF_OPERATOR = {
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "//", "%"), PRODUCT),
    "**": POWER,
}
LEVEL_OF_CONNECTIVE = {"or": OR, "and": AND}

_NONE, _FIRST, _LATER, _ALL = slice(0), slice(1), slice(1, None), slice(None)


class Kind(Record):
    """One row of `KINDS`. No column has a default, so a new node must answer every question."""

    level: int | Callable[[Any], int]  # how tightly it binds, where it is spelled out
    pools: int  # how many of its first children lend it their dice, if they are pools
    meta: slice  # the children that only steer it: a count, sides, an operand or a condition
    # For each first child, whether its total is added (1), subtracted (-1) or neither (0).
    signs: Sequence[int] | Callable[[Any], Sequence[int]]


def _label_level(node: nodes.Label) -> int:
    return COUNT if isinstance(node.target, nodes.SuccessCount) else LABEL


def _operator_signs(node: nodes.Binary) -> list[int]:
    return {"+": [1, 1], "-": [1, -1]}.get(node.operator, [])


KINDS: dict[type, Kind] = {
    nodes.Number: Kind(ATOM, 0, _NONE, []),
    nodes.Unary: Kind(SIGN, 0, _NONE, lambda node: [-1 if node.operator == "-" else 1]),
    nodes.Binary: Kind(lambda node: LEVEL_OF_OPERATOR[node.operator], 2, _NONE, _operator_signs),
    nodes.Call: Kind(ATOM, 0, _NONE, []),
    nodes.Group: Kind(ATOM, 0, _NONE, lambda node: [1] * len(node.members)),
    nodes.Label: Kind(_label_level, 0, _NONE, [1]),
    nodes.Versus: Kind(VERSUS, 0, _NONE, [1]),
    nodes.Dice: Kind(POOL, 0, _ALL, []),
    nodes.FateDice: Kind(POOL, 0, _ALL, []),
    nodes.ListedDice: Kind(POOL, 0, _ALL, []),
    nodes.Explode: Kind(POOL, 1, _LATER, [1]),
    nodes.KeepDrop: Kind(POOL, 1, _LATER, [1]),
    nodes.Reroll: Kind(POOL, 1, _LATER, []),
    nodes.Unique: Kind(POOL, 1, _LATER, []),
    nodes.Clamp: Kind(POOL, 1, _LATER, []),
    nodes.Sort: Kind(POOL, 1, _LATER, []),
    nodes.Critical: Kind(POOL, 1, _LATER, []),
    nodes.SuccessCount: Kind(COUNT, 1, _LATER, []),
    nodes.PoolCall: Kind(ATOM, 1, _LATER, []),
    nodes.Name: Kind(ATOM, 0, _NONE, []),
    nodes.Block: Kind(ATOM, 0, _NONE, lambda node: [0] * len(node.bindings) + [1]),
    nodes.If: Kind(BRANCH, 0, _FIRST, [0, 1, 1]),
    nodes.Comparison: Kind(COUNT, 0, _NONE, []),
    nodes.Logic: Kind(lambda node: LEVEL_OF_CONNECTIVE[node.operator], 0, _NONE, []),
    nodes.Not: Kind(NOT, 0, _NONE, []),
}


def level_of(node: Node) -> int:
    """How tightly a node binds. In a place that binds tighter, it is spelled in brackets."""
    level = KINDS[type(node)].level
    return level if isinstance(level, int) else level(node)


def pooled_children(node: Node) -> int:
    """How many of a pool's first children are the pools that it is made of."""
    return KINDS[type(node)].pools


def operands_of(node: Node) -> Sequence[Node]:
    """The children that only steer a node, such as its count and sides. They roll meta dice."""
    return node.children[KINDS[type(node)].meta]


def meta_children(node: Node) -> range:
    """The indexes of a node's operands among its children."""
    return range(len(node.children))[KINDS[type(node)].meta]


def signs_of(node: Node) -> Sequence[int]:
    """Whether each of a node's first children is added to its total (1), subtracted (-1) or not."""
    signs = KINDS[type(node)].signs
    return signs(node) if callable(signs) else signs
