"""The evaluator. It reads a tree once, into a function that rolls it as often as asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, assert_never

from dice_cli.core import EvaluationError, Value, dice, quote
from dice_cli.core.arithmetic import OPERATORS, TOO_LARGE, checked
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.modifiers import action_for, reading_for
from dice_cli.core.rolling.tree import NameUse, PoolItem, RolledNode, Skipped
from dice_cli.core.syntax import kinds, nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import die_type_of, function_of, is_pool

Roller = Callable[[RollContext], RolledNode]
_Apply = Callable[..., Value]
_Rollers = Sequence[Roller]  # one for each child of a node
_Setup = TypeVar("_Setup")


def roller_for(node: Node, in_pool: bool = False) -> Roller:
    """The function that rolls a node. With `in_pool`, it keeps the dice for a modifier or count."""
    match node:
        case nodes.Number():
            constant = RolledNode(node, node.value)
            return lambda context: constant
        case nodes.Dice() | nodes.FateDice() | nodes.ListedDice():
            return _dice(node, in_pool)
        case nodes.Binary():
            return _operators(node, in_pool)
        case _ if isinstance(node, nodes.OnPool):
            is_idle = isinstance(node, nodes.Explode) and not is_pool(node.target)  # (1+2)! is 3
            return _of_children(partial(_function, _first), node) if is_idle else _on_pool(node)
        case _ if isinstance(node, nodes.Function):
            return _of_children(partial(_function, function_of(node)), node)
        case nodes.Label() | nodes.Versus():
            return _of_children(partial(_function, _first), node)
        case nodes.Group():
            return _of_children(_group, node)
        case nodes.Name():
            return partial(_name, node, in_pool)
        case nodes.Block():
            return _of_children(_block, node)
        case nodes.If():
            return _of_children(_conditional, node)
        case nodes.Logic():
            return _of_children(_logic, node)
        case _:
            assert_never(node)


def _of_children(roll: Callable[[Any, _Rollers, RollContext], RolledNode], node: Node) -> Roller:
    return partial(roll, node, list(map(roller_for, node.children)))


def _first(*totals: Value) -> Value:
    return totals[0]


def _dice(node: nodes.DiceTerm, in_pool: bool) -> Roller:
    def set_up(values: Sequence[Value]) -> tuple[int, dice.DieType, bool]:
        count, die_type = dice.dice_count(values[0]), die_type_of(node, *values[1:])
        return count, die_type, count * max(die_type.highest, -die_type.lowest) >= TOO_LARGE

    roll_operands = _operands(node, set_up)

    def roll(context: RollContext) -> RolledNode:
        try:
            children, (count, die_type, may_overflow) = roll_operands(context)
            rolled = context.throw(node, children, die_type, count, in_pool)
            if may_overflow:
                checked(rolled.total)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return rolled

    return roll


def _operators(node: Node, in_pool: bool) -> Roller:
    """The roller of a chain of operators, which goes from left to right in a loop."""
    steps = []
    while isinstance(node, nodes.Binary):
        steps.append((node, OPERATORS[node.operator], roller_for(node.right, in_pool)))
        node = node.left
    steps.reverse()
    roll_first = roller_for(node, in_pool)

    def roll(context: RollContext) -> RolledNode:
        left = roll_first(context)
        for step, apply, roll_right in steps:
            right = roll_right(context)
            try:
                total = apply(left.total, right.total)
            except EvaluationError as error:
                raise error.at(step.span) from None
            pool = [*left.dice, *right.dice] if in_pool else ()
            left = RolledNode(step, total, (left, right), pool)
        return left

    return roll


def _function(apply: _Apply, node: Node, rollers: _Rollers, context: RollContext) -> RolledNode:
    """Roll a node whose total is a function of its children's totals."""
    children = [roll(context) for roll in rollers]
    try:
        return RolledNode(node, apply(*[child.total for child in children]), children)
    except EvaluationError as error:
        raise error.at(node.span) from None


def _group(node: nodes.Group, rollers: _Rollers, context: RollContext) -> RolledNode:
    group = _function(lambda *totals: checked(sum(totals)), node, rollers, context)
    group.members = [PoolItem(member.total) for member in group.children]
    return group


def _on_pool(node: nodes.OnPool) -> Roller:
    """The roller of a modifier, which acts on a pool, or of a count or function, which reads it."""
    roll_pool, is_reading = roller_for(node.target, True), not isinstance(node, nodes.Modifier)
    set_up: Callable[..., Any] = reading_for if is_reading else action_for
    roll_operands = _operands(node, partial(set_up, node))

    def roll(context: RollContext) -> RolledNode:
        pool = roll_pool(context)
        try:
            children, act = roll_operands(context)
            if is_reading:
                return RolledNode(node, act(pool), (pool, *children), pool.dice, pool.members)
            pool_dice = act(context, pool)
            total: Value = 0
            for item in pool.members or pool_dice:
                if item.kept:
                    total += item.value
            return RolledNode(node, checked(total), (pool, *children), pool_dice, pool.members)
        except EvaluationError as error:
            raise error.at(node.span) from None

    return roll


def _name(node: nodes.Name, in_pool: bool, context: RollContext) -> RolledNode:
    try:
        if (result := context.names.get(node.name)) is None:
            message = f"{quote(node.name)} has no result, since its roll failed"
            raise EvaluationError("UNDEFINED_VARIABLE", message, "mend that roll first")
        return NameUse(node, result, context.borrow_dice(result) if in_pool else ())
    except EvaluationError as error:
        raise error.at(node.span) from None


def _block(node: nodes.Block, rollers: _Rollers, context: RollContext) -> RolledNode:
    outer, children = context.names, []
    context.names = names = dict(outer)
    for binding, roll in zip(node.bindings, rollers, strict=False):
        names[binding.name] = result = roll(context)
        children.append(result)
    last = rollers[-1](context)
    context.names = outer
    return RolledNode(node, last.total, (*children, last))


def _conditional(node: nodes.If, rollers: _Rollers, context: RollContext) -> RolledNode:
    children = [rollers[0](context), *[Skipped(branch, 0) for branch in node.children[1:]]]
    if (chosen := 1 if children[0].total else 2) == len(children):  # there is no `else`
        return RolledNode(node, 0, children)
    children[chosen] = rollers[chosen](context)
    return RolledNode(node, children[chosen].total, children)


def _logic(node: nodes.Logic, rollers: _Rollers, context: RollContext) -> RolledNode:
    left = rollers[0](context)
    is_decided = left.total == (node.operator == "or")
    right = Skipped(node.right, 0) if is_decided else rollers[1](context)
    return RolledNode(node, (left if is_decided else right).total, (left, right))


def _operands(
    node: Node, set_up: Callable[[Sequence[Value]], _Setup]
) -> Callable[[RollContext], tuple[list[RolledNode], _Setup]]:
    """A function that rolls a node's operands, and returns them with `set_up` of their totals.

    If they are all plain numbers, `set_up` is called only once.
    """
    operands = kinds.operands_of(node)
    numbers = [operand.value for operand in operands if type(operand) is nodes.Number]
    if len(numbers) == len(operands):
        with suppress(EvaluationError):  # it may stand in a branch that is never rolled
            known = list(map(RolledNode, operands, numbers)), set_up(numbers)
            return lambda context: known
    rollers = list(map(roller_for, operands))

    def roll(context: RollContext) -> tuple[list[RolledNode], _Setup]:
        children = [roll_operand(context) for roll_operand in rollers]
        return children, set_up([child.total for child in children])

    return roll
