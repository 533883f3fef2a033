"""Questions that the parser, the evaluator and the odds all ask of a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeGuard

from dice_cli.core.dice import (
    FATE_SHAPES,
    Shape,
    Test,
    condition_test,
    keep_count,
    listed_shape,
    numbered_shape,
)
from dice_cli.core.numbers import Value
from dice_cli.core.syntax.nodes import (
    Binary,
    Condition,
    DiceTerm,
    FateDice,
    Group,
    KeepDrop,
    ListedDice,
    Modifier,
    Node,
    Number,
    OnPool,
    Reroll,
    Unary,
)


def walk(tree: Node) -> Iterator[Node]:
    """Every node of a tree, parents first."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def literal(node: Node) -> Value | None:
    """The value of a plain number, signed or not."""
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Unary) and isinstance(node.operand, Number):
        return -node.operand.value if node.operator == "-" else node.operand.value
    return None


def is_single_die(node: Node) -> TypeGuard[DiceTerm]:
    return isinstance(node, DiceTerm) and literal(node.count) == 1


def has_dice(node: Node) -> bool:
    return any(isinstance(below, DiceTerm) for below in walk(node))


def unmodified(node: Node) -> Node:
    """What a run of modifiers is written on."""
    while isinstance(node, Modifier):
        node = node.target
    return node


def is_pool(node: Node) -> bool:
    """Is it a dice term, a pool with a modifier, or pools joined by `+`?"""
    pending = [node]
    while pending:
        base = unmodified(pending.pop())
        if isinstance(base, Binary) and base.operator == "+":
            pending += base.left, base.right
        elif not isinstance(base, DiceTerm):
            return False
    return True


def pooled(node: Node, is_target: bool) -> list[tuple[Node, bool]]:
    """Each child, and whether it is a target, or part of one, given whether the node is."""
    if isinstance(node, Binary):
        return [(node.left, is_target), (node.right, is_target)]
    has_target = isinstance(node, OnPool)
    return [(child, has_target and index == 0) for index, child in enumerate(node.children)]


def is_group(node: Node) -> bool:
    """Is it a group, or what a keep/drop leaves of one?"""
    while isinstance(node, KeepDrop):
        node = node.target
    return isinstance(node, Group)


def shape_of(node: DiceTerm, sides: Value = 0) -> Shape:
    """The shape of a term's dice, given what its `sides` came to where it has such an operand."""
    if isinstance(node, FateDice):
        return FATE_SHAPES[node.signs]
    return listed_shape(node.faces) if isinstance(node, ListedDice) else numbered_shape(sides)


def tests_of(node: OnPool, operands: Sequence[Value]) -> list[Test]:
    """A node's conditions as tests, given what their operands came to."""
    fields = node.conditions if isinstance(node, Reroll) else node._values()
    conditions = [field for field in fields if isinstance(field, Condition)]
    pairs = zip(conditions, operands, strict=False)
    return [condition_test(condition.comparator, operand) for condition, operand in pairs]


def steps_of(node: KeepDrop, operands: Sequence[Value]) -> list[tuple[str, int]]:
    """A chain's steps as their kinds and counts, given what their operands came to."""
    return [(step.kind, keep_count(n)) for step, n in zip(node.steps, operands, strict=True)]
