"""The traits of each type of node: how tightly it binds, and what its children are to it."""

from collections.abc import Callable, Sequence
from typing import Any

from dice_cli.core import Record
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node

# How tightly the parts of the notation bind, from the loosest. The words of a condition come first.
VERSUS, OR, AND, NOT, BRANCH, COUNT, SUM, PRODUCT, SIGN, POWER, LABEL, POOL, ATOM = range(1, 14)
OPERATOR_PRECEDENCE = {
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "//", "%"), PRODUCT),
    "**": POWER,
}
CONNECTIVE_PRECEDENCE = {"or": OR, "and": AND}

_NONE, _FIRST, _LATER, _ALL = slice(0), slice(1), slice(1, None), slice(None)


class Traits(Record):
    """One row of `TRAITS`. No column has a default, so a new node must answer every question."""

    precedence: int | Callable[[Any], int]  # how tightly it binds, for the unparser
    pools: int  # how many of its first children lend it their dice, if they are pools
    meta: slice  # its operands: a count, sides, a modifier's number or a condition
    # For each first child, whether its total is added (1), subtracted (-1) or neither (0).
    signs: Sequence[int] | Callable[[Any], Sequence[int]]


def _label_precedence(node: nodes.Label) -> int:
    return COUNT if isinstance(node.target, nodes.SuccessCount) else LABEL


def _game_precedence(node: nodes.GameRoll) -> int:
    return COUNT if node.advantage else SUM if node.added else ATOM


def _game_signs(node: nodes.GameRoll) -> list[int]:
    return [1, *(1 if term.sign == "+" else -1 for term in node.added)]


def _operator_signs(node: nodes.Binary) -> list[int]:
    return {"+": [1, 1], "-": [1, -1]}.get(node.operator, [])


TRAITS: dict[type, Traits] = {
    nodes.Number: Traits(ATOM, 0, _NONE, []),
    nodes.Unary: Traits(SIGN, 0, _NONE, lambda node: [-1 if node.operator == "-" else 1]),
    nodes.Binary: Traits(
        lambda node: OPERATOR_PRECEDENCE[node.operator], 2, _NONE, _operator_signs
    ),
    nodes.Call: Traits(ATOM, 0, _NONE, []),
    nodes.Group: Traits(ATOM, 0, _NONE, lambda node: [1] * len(node.members)),
    nodes.Label: Traits(_label_precedence, 0, _NONE, [1]),
    nodes.Versus: Traits(VERSUS, 0, _NONE, [1]),
    nodes.Dice: Traits(POOL, 0, _ALL, []),
    nodes.FateDice: Traits(POOL, 0, _ALL, []),
    nodes.ListedDice: Traits(POOL, 0, _ALL, []),
    nodes.Explode: Traits(POOL, 1, _LATER, [1]),
    nodes.KeepDrop: Traits(POOL, 1, _LATER, [1]),
    nodes.Filter: Traits(POOL, 1, _LATER, [1]),
    nodes.Reroll: Traits(POOL, 1, _LATER, []),
    nodes.Unique: Traits(POOL, 1, _LATER, []),
    nodes.Clamp: Traits(POOL, 1, _LATER, []),
    nodes.Sort: Traits(POOL, 1, _LATER, []),
    nodes.Critical: Traits(POOL, 1, _LATER, []),
    nodes.SuccessCount: Traits(COUNT, 1, _LATER, []),
    nodes.PoolCall: Traits(ATOM, 1, _LATER, []),
    nodes.Difference: Traits(ATOM, 1, _LATER, [1]),
    nodes.Contest: Traits(ATOM, 1, _LATER, []),
    nodes.Name: Traits(ATOM, 0, _NONE, []),
    nodes.Block: Traits(ATOM, 0, _NONE, lambda node: [0] * len(node.bindings) + [1]),
    nodes.Loop: Traits(ATOM, 0, _NONE, [1]),
    nodes.Again: Traits(ATOM, 0, _ALL, []),
    nodes.If: Traits(BRANCH, 0, _FIRST, [0, 1, 1]),
    nodes.Comparison: Traits(COUNT, 0, _NONE, []),
    nodes.Logic: Traits(lambda node: CONNECTIVE_PRECEDENCE[node.operator], 0, _NONE, []),
    nodes.Not: Traits(NOT, 0, _NONE, []),
    nodes.GameRoll: Traits(_game_precedence, 0, _NONE, _game_signs),
}


def precedence_of(node: Node) -> int:
    """How tightly a node binds. In a place that binds tighter, it is unparsed in brackets."""
    precedence = TRAITS[type(node)].precedence
    return precedence if isinstance(precedence, int) else precedence(node)


def pooled_children(node: Node) -> int:
    """How many of a pool's first children are the pools that it is made of."""
    return TRAITS[type(node)].pools


def operands_of(node: Node) -> Sequence[Node]:
    """A node's operands, such as its count and sides. Their dice are meta dice."""
    return node.children[TRAITS[type(node)].meta]


def meta_children(node: Node) -> range:
    """The indexes of a node's operands among its children."""
    return range(len(node.children))[TRAITS[type(node)].meta]


def signs_of(node: Node) -> Sequence[int]:
    """Whether each of a node's first children is added to its total (1), subtracted (-1) or not."""
    signs = TRAITS[type(node)].signs
    return signs(node) if callable(signs) else signs
