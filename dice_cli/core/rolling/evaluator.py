"""The evaluator. It reads a tree once, into a function that rolls it as often as asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, TypeAlias, TypeVar, assert_never

from dice_cli.core import dice
from dice_cli.core.arithmetic import FUNCTIONS, OPERATORS, SIGNS
from dice_cli.core.errors import EvaluationError
from dice_cli.core.numbers import TOO_LARGE, Value, checked
from dice_cli.core.rolling.modifiers import action_for
from dice_cli.core.rolling.outcome import Trace
from dice_cli.core.rolling.table import Member, Table, dice_showing
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import is_pool, literal, pooled, shape_of, tests_of

Roller: TypeAlias = "Callable[[Table], Trace]"
Ready = TypeVar("Ready")


def prepare(node: Node, is_target: bool = False) -> Roller:
    """`is_target`: a modifier or a count will want this node's dice."""
    if isinstance(node, nodes.Number):
        constant: Trace = node.value, node, (), (), ()
        return lambda table: constant
    below = [prepare(child, is_pooled) for child, is_pooled in pooled(node, is_target)]
    match node:
        case nodes.Dice() | nodes.FateDice() | nodes.ListedDice():
            return _dice(node, below, is_target)
        case nodes.Binary():
            return _binary(node, below[0], below[1], joins_pools=is_target)
        case nodes.Unary(operator):
            return _function(node, below, SIGNS[operator])
        case nodes.Call(function):
            return _function(node, below, FUNCTIONS[function].apply)
        case nodes.Label() | nodes.Versus():
            return _function(node, below, lambda first, *_: first)
        case nodes.Explode(target) if not is_pool(target):  # (1+2)! is 3
            return _function(node, below, lambda first, *_: first)
        case nodes.Group():
            return _group(node, below)
        case nodes.SuccessCount():
            return _success_count(node, below[0], below[1:])
        case _ if isinstance(node, nodes.Modifier):
            return _modifier(node, below[0], below[1:])
        case _:
            assert_never(node)


def _dice(node: nodes.DiceTerm, rollers: Sequence[Roller], is_target: bool) -> Roller:
    def ready(values: Sequence[Value]) -> tuple[int, dice.Shape, bool]:
        count, shape = dice.dice_count(values[0]), shape_of(node, *values[1:])
        return count, shape, count * max(shape.highest, -shape.lowest) >= TOO_LARGE

    operands = _Operands(node.children, rollers, ready)

    def throw(table: Table) -> Trace:
        try:
            children, (count, shape, may_overflow) = operands.known or operands.roll(table)
            faces = table.draw(shape, count)
            total = checked(sum(faces)) if may_overflow else sum(faces)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return (
            total,
            node,
            children,
            dice_showing(shape, faces) if is_target else (shape, faces),
            (),
        )

    return throw


def _binary(node: nodes.Binary, roll_left: Roller, roll_right: Roller, joins_pools: bool) -> Roller:
    apply = OPERATORS[node.operator]

    def binary(table: Table) -> Trace:
        children = left, right = roll_left(table), roll_right(table)
        try:
            total = apply(left[0], right[0])
        except EvaluationError as error:
            raise error.at(node.span) from None
        return total, node, children, [*left[3], *right[3]] if joins_pools else (), ()

    return binary


def _function(node: Node, rollers: Sequence[Roller], apply: Callable[..., Value]) -> Roller:
    def function(table: Table) -> Trace:
        children = [roll(table) for roll in rollers]
        try:
            return apply(*[total for total, *_ in children]), node, children, (), ()
        except EvaluationError as error:
            raise error.at(node.span) from None

    return function


def _group(node: nodes.Group, rollers: Sequence[Roller]) -> Roller:
    roll_sum = _function(node, rollers, lambda *totals: checked(sum(totals)))

    def group(table: Table) -> Trace:
        total, _, children, _, _ = roll_sum(table)
        return total, node, children, (), [Member(member) for member, *_ in children]

    return group


def _modifier(node: nodes.Modifier, roll_target: Roller, rollers: Sequence[Roller]) -> Roller:
    operands = _Operands(node.children[1:], rollers, lambda values: action_for(node, values))

    def modify(table: Table) -> Trace:
        target = _, _, _, pool, members = roll_target(table)
        try:
            children, act = operands.known or operands.roll(table)
            pool = act(table, pool, members)
            total: Value = 0
            for item in members or pool:
                if item.kept:
                    total += item.value
            return checked(total), node, (target, *children), pool, members
        except EvaluationError as error:
            raise error.at(node.span) from None

    return modify


def _success_count(
    node: nodes.SuccessCount, roll_target: Roller, rollers: Sequence[Roller]
) -> Roller:
    def ready(values: Sequence[Value]) -> tuple[dice.Test, dice.Test | None]:
        success, *failure = tests_of(node, values)
        return success, failure[0] if failure else None

    operands = _Operands(node.children[1:], rollers, ready)

    def count(table: Table) -> Trace:
        target = _, _, _, pool, members = roll_target(table)
        children, (success, failure) = operands.known or operands.roll(table)
        total = 0
        for item in members or pool:
            if item.kept:
                item.score = dice.score(item.value, success, failure)
                total += item.score
        return total, node, (target, *children), pool, members

    return count


class _Operands(Generic[Ready]):
    """Rolls a node's operands and makes it ready with their totals. Plain numbers do so once."""

    def __init__(
        self,
        operands: Sequence[Node],
        rollers: Sequence[Roller],
        ready: Callable[[Sequence[Value]], Ready],
    ) -> None:
        self.known: tuple[list[Trace], Ready] | None = None
        self._is_constant = all(literal(operand) is not None for operand in operands)
        self._rollers = rollers
        self._ready = ready

    def roll(self, table: Table) -> tuple[list[Trace], Ready]:
        children = [roll(table) for roll in self._rollers]
        result = children, self._ready([total for total, *_ in children])
        if self._is_constant:
            self.known = result
        return result
