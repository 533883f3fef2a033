"""The evaluator. It reads a tree once, into a function that rolls it as often as asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar, assert_never

from dice_cli.core import dice
from dice_cli.core.arithmetic import FUNCTIONS, OPERATORS, SIGNS
from dice_cli.core.errors import EvaluationError
from dice_cli.core.numbers import TOO_LARGE, Value, checked, too_large
from dice_cli.core.rolling.modifiers import action_for
from dice_cli.core.rolling.table import Item, Outcome, Table
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import is_pool, literal, shape_of, tests_of

Roller: TypeAlias = Callable[[Table], Outcome]
Ready = TypeVar("Ready")


def prepare(node: Node, is_target: bool = False) -> Roller:
    """`is_target`: a modifier or count will want the node's dice, so a `+` joins its pools."""
    joins_pools = is_target and isinstance(node, nodes.Binary)
    below = [
        prepare(child, joins_pools or (index == 0 and isinstance(node, nodes.OnPool)))
        for index, child in enumerate(node.children)
    ]
    match node:
        case nodes.Number(value):
            constant = Outcome(node, value, ())
            return lambda table: constant
        case nodes.Binary():
            return _binary(node, below[0], below[1], joins_pools)
        case nodes.Unary(operator):
            return _function(node, below, SIGNS[operator])
        case nodes.Call(function):
            return _function(node, below, FUNCTIONS[function].apply)
        case nodes.Label() | nodes.Versus():
            return _function(node, below, lambda first, *_: first)
        case nodes.Group():
            return _group(node, below)
        case nodes.Dice() | nodes.FateDice() | nodes.ListedDice():
            return _dice(node, below)
        case nodes.SuccessCount():
            return _success_count(node, below[0], below[1:])
        case _ if isinstance(node, nodes.Modifier):
            return _modifier(node, below[0], below[1:])
        case _:
            assert_never(node)


def _binary(node: nodes.Binary, roll_left: Roller, roll_right: Roller, joins_pools: bool) -> Roller:
    apply = OPERATORS[node.operator]

    def binary(table: Table) -> Outcome:
        left, right = roll_left(table), roll_right(table)
        try:
            outcome = Outcome(node, apply(left.total, right.total), (left, right))
        except EvaluationError as error:
            raise error.at(node.span) from None
        if joins_pools:
            outcome.dice = [*left.dice, *right.dice]
        return outcome

    return binary


def _function(node: Node, rollers: Sequence[Roller], apply: Callable[..., Value]) -> Roller:
    def function(table: Table) -> Outcome:
        children = [roll(table) for roll in rollers]
        try:
            return Outcome(node, apply(*[child.total for child in children]), children)
        except EvaluationError as error:
            raise error.at(node.span) from None

    return function


def _group(node: nodes.Group, rollers: Sequence[Roller]) -> Roller:
    def group(table: Table) -> Outcome:
        children = [roll(table) for roll in rollers]
        members = [Item(child.total) for child in children]
        try:
            return Outcome(node, _kept_total(members), children, (), members)
        except EvaluationError as error:
            raise error.at(node.span) from None

    return group


def _dice(node: nodes.DiceTerm, rollers: Sequence[Roller]) -> Roller:
    def ready(operands: Sequence[Value]) -> tuple[int, dice.Shape]:
        return dice.dice_count(operands[0]), shape_of(node, *operands[1:])

    operands = _operands(node.children, rollers, ready)

    def throw(table: Table) -> Outcome:
        try:
            children, (count, shape) = operands(table)
            pool, total = table.throw(shape, count)
            if abs(total) >= TOO_LARGE:
                raise too_large()
        except EvaluationError as error:
            raise error.at(node.span) from None
        return Outcome(node, total, children, pool)

    return throw


def _modifier(node: nodes.Modifier, roll_target: Roller, rollers: Sequence[Roller]) -> Roller:
    operands = _operands(node.children[1:], rollers, lambda values: action_for(node, values))
    is_idle = isinstance(node, nodes.Explode) and not is_pool(node.target)  # as in (1+2)!

    def modify(table: Table) -> Outcome:
        target = roll_target(table)
        try:
            children, act = operands(table)
            pool = act(table, target.dice, target.members)
            total = target.total if is_idle else _kept_total(target.members or pool)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return Outcome(node, total, (target, *children), pool, target.members)

    return modify


def _success_count(
    node: nodes.SuccessCount, roll_target: Roller, rollers: Sequence[Roller]
) -> Roller:
    operands = _operands(node.children[1:], rollers, lambda values: tests_of(node, values))

    def count(table: Table) -> Outcome:
        target = roll_target(table)
        children, tests = operands(table)
        total = 0
        for item in target.members or target.dice:
            if item.kept:
                item.score = dice.score(item.value, *tests)
                total += item.score
        return Outcome(node, total, (target, *children), target.dice, target.members)

    return count


def _operands(
    operands: Sequence[Node],
    rollers: Sequence[Roller],
    ready: Callable[[Sequence[Value]], Ready],
) -> Callable[[Table], tuple[Sequence[Outcome], Ready]]:
    """Roll a node's operands, and make it ready with their totals. Plain numbers do so once."""
    is_constant = all(literal(operand) is not None for operand in operands)
    known = None

    def roll_operands(table: Table) -> tuple[Sequence[Outcome], Ready]:
        nonlocal known
        if known:
            return known
        children = [roll(table) for roll in rollers]
        result = children, ready([child.total for child in children])
        if is_constant:
            known = result
        return result

    return roll_operands


def _kept_total(items: Sequence[Item]) -> Value:
    return checked(sum([item.value for item in items if item.kept]))
