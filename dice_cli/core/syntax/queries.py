"""Questions that the parser, the evaluator and the odds all ask of a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeGuard, get_args

from dice_cli.core.dice import (
    FATE_DICE,
    DieType,
    Test,
    condition_test,
    keep_count,
    listed_die,
    numbered_die,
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

# Where the operands start among the children of each node that has them.
_FIRST_OPERAND = dict.fromkeys(get_args(DiceTerm), 0) | dict.fromkeys(get_args(OnPool), 1)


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


def is_pool(node: Node) -> bool:
    """Is it a dice term, a pool with a modifier, or pools joined by `+`?"""
    while not isinstance(node, DiceTerm):
        if isinstance(node, Modifier):
            node = node.target
        elif isinstance(node, Binary) and node.operator == "+" and is_pool(node.right):
            node = node.left
        else:
            return False
    return True


def holds_dice(node: Node) -> bool:
    """Is it a dice term, or a modifier or a count on a pool, rather than arithmetic?"""
    first = _FIRST_OPERAND.get(type(node))
    return is_pool(node.children[0]) if first else first == 0


def pooled_children(node: Node) -> int:
    """How many of a pool's first children are pools that it is made of."""
    return 2 if isinstance(node, Binary) else _FIRST_OPERAND.get(type(node), 0)


def operands_of(node: Node) -> Sequence[Node]:
    """A node's last children: its count, sides and the like. Their dice are meta dice."""
    first = _FIRST_OPERAND.get(type(node))
    return () if first is None else node.children[first:]


def is_group(node: Node) -> bool:
    """Is it a group, or what a keep/drop leaves of one?"""
    while isinstance(node, KeepDrop):
        node = node.target
    return isinstance(node, Group)


def die_type_of(node: DiceTerm, sides: Value = 0) -> DieType:
    """The type of a term's dice, given what its `sides` came to if it has that operand."""
    if isinstance(node, FateDice):
        return FATE_DICE[node.signs]
    return listed_die(node.faces) if isinstance(node, ListedDice) else numbered_die(sides)


def tests_of(node: OnPool, operands: Sequence[Value]) -> list[Test]:
    """A node's conditions as tests, given what their operands came to."""
    fields = node.conditions if isinstance(node, Reroll) else node._values()
    conditions = [field for field in fields if isinstance(field, Condition)]
    pairs = zip(conditions, operands, strict=False)
    return [condition_test(condition.comparator, operand) for condition, operand in pairs]


def steps_of(node: KeepDrop, operands: Sequence[Value]) -> list[tuple[str, int]]:
    """A chain's steps as their kinds and counts, given what their operands came to."""
    return [(step.kind, keep_count(n)) for step, n in zip(node.steps, operands, strict=True)]
