"""The exact odds of a tree. Each node is read as a distribution, or as a pool where it is one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, assert_never

from dice_cli.core import dice
from dice_cli.core.arithmetic import FUNCTIONS, OPERATORS, SIGNS
from dice_cli.core.errors import EvaluationError
from dice_cli.core.games.game import Game
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.numbers import Value
from dice_cli.core.probability import lots
from dice_cli.core.probability.budget import Budget, steps_for
from dice_cli.core.probability.distribution import Algebra, Distribution, Layers
from dice_cli.core.probability.draws import NEGLIGIBLE
from dice_cli.core.probability.keeping import keep
from dice_cli.core.probability.lots import Case, Order, Pool, hand_of, lot_of
from dice_cli.core.probability.redrawing import Redrawing
from dice_cli.core.probability.summing import total_of
from dice_cli.core.probability.unique import unique
from dice_cli.core.probability.weights import sure
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import is_pool, shape_of, steps_of, tests_of, walk

# How often a node may cut off a share of the tail.
_CUTS: dict[type, int] = {nodes.Explode: 1, nodes.KeepDrop: 3}


class _Use(NamedTuple):
    """What the modifiers still to come will do with a pool."""

    summed: bool = True  # none looks at single dice
    redrawn: bool = False  # one may roll a die on


class Engine:
    """Raises `TooHard` where the budget runs out, and the roll's own error where it can fail."""

    def __init__(self, tree: Node, game: Game | None, limits: Limits) -> None:
        self.budget = Budget()
        self.algebra = Algebra(game, self.budget)
        self._limits = limits
        self._redrawing = Redrawing(self.algebra, limits)
        self._shapes: dict[object, dice.Shape] = {}
        cuts = sum(_CUTS.get(type(node), 0) for node in walk(tree))
        self._tail = 0.999 * NEGLIGIBLE / max(cuts, 1)

    def distribution(self, node: Node) -> Distribution:
        try:
            result = self._distribution(node)
            self.check_draws(result.draws)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return result

    def check_draws(self, draws: int) -> None:
        if draws > self._limits.max_dice:
            raise too_many_dice(self._limits)

    def _distribution(self, node: Node) -> Distribution:
        match node:
            case nodes.Number(value):
                return Distribution({None: sure(value)}, 1, 0)
            case nodes.Label(inner) | nodes.Versus(inner):
                return self.distribution(inner)
            case nodes.Unary() | nodes.Binary() | nodes.Call() | nodes.Group():
                below = [self.distribution(child) for child in node.children]
                scale, draws = prod(each.scale for each in below), sum(each.draws for each in below)
                self.check_draws(draws)
                return Distribution(self._arithmetic(node, below), scale, draws)
            case nodes.SuccessCount():
                return self._success_count(node)
            case nodes.Explode(target) if not is_pool(target):  # as in (1+2)!
                inner_pool = _members([self.distribution(target)])
                pool = self._for_operands(self._operands(node.children[1:]), lambda _: inner_pool)
                return total_of(pool, self.algebra)
            case _ if isinstance(node, nodes.DiceTerm | nodes.Modifier):
                return total_of(self._pool(node, _Use()), self.algebra)
            case _:
                assert_never(node)

    def _arithmetic(
        self, node: nodes.Unary | nodes.Binary | nodes.Call | nodes.Group, below: list[Distribution]
    ) -> Layers:
        algebra, (first, *others) = self.algebra, [each.layers for each in below]
        match node:
            case nodes.Unary(operator):
                return algebra.apply(first, SIGNS[operator])
            case nodes.Binary("+" | "-" as sign):
                return algebra.verified(algebra.add(first, algebra.apply(others[0], SIGNS[sign])))
            case nodes.Binary(operator):
                return algebra.combine(first, others[0], OPERATORS[operator], steps_for(node))
            case nodes.Call("min" | "max" as function):
                step = [("kh" if function == "max" else "kl", 1)]
                # As a group's keep, except that the other arguments' dice are not dropped.
                best = keep(_members(below), step, self.budget, on_drop=lambda clues: clues)
                return total_of(best, algebra).layers
            case nodes.Call(function) if others:
                return algebra.combine(first, others[0], FUNCTIONS[function].apply, steps_for(node))
            case nodes.Call(function):
                return algebra.apply(first, FUNCTIONS[function].apply, steps_for(node))
            case nodes.Group():
                return total_of(_members(below), algebra).layers
            case _:
                assert_never(node)

    def _success_count(self, node: nodes.SuccessCount) -> Distribution:
        target = self._pool(node.target, _Use(summed=False))

        def counted(values: Sequence[Value]) -> Distribution:
            tests = tests_of(node, values)
            return total_of(target, self.algebra, lambda value: dice.score(value, *tests))

        operands = self._operands(node.children[1:])
        if _is_sure(operands):
            return counted(_sure_values(operands))
        pool = self._for_operands(operands, lambda values: _members([counted(values)]))
        return total_of(pool, self.algebra)

    def _pool(self, node: Node, use: _Use) -> Pool:
        try:
            if isinstance(node, nodes.DiceTerm):
                operands = self._operands(node.children)
                pool = self._for_operands(operands, lambda values: self._dice(node, *values))
            elif isinstance(node, nodes.Modifier):
                target = self._pool(node.target, _use_before(node, use))
                operands = self._operands(node.children[1:])
                pool = self._for_operands(operands, lambda v: self._modified(node, target, v, use))
            elif isinstance(node, nodes.Binary):
                pool = self._joined(self._pool(node.left, use), self._pool(node.right, use))
            else:
                pool = _members([self.distribution(member) for member in node.children])
            self.check_draws(pool.draws)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return pool

    def _dice(self, node: nodes.DiceTerm, count: Value, *sides: Value) -> Pool:
        size, shape = dice.dice_count(count), shape_of(node, *sides)
        self.check_draws(size)
        if not size:
            return Pool({(): 1}, 1, 0)
        # Like dice share one shape, and so one lot, so that their batches can join.
        shape = self._shapes.setdefault((shape.sides, shape.listed), shape)
        self.budget.hold(size, shape.size.bit_length())
        lot = self._redrawing.fresh(shape, False)
        return Pool({((lot, size),): 1}, lot.total**size, size)

    def _joined(self, left: Pool, right: Pool) -> Pool:
        cases = lots.side_by_side(lots.cases_of(left), lots.cases_of(right), self.budget)
        draws, order = left.draws + right.draws, min(left.order, right.order)
        return lots.pool_of(cases, 1, draws, order, self.budget)

    def _modified(
        self, node: nodes.Modifier, pool: Pool, operands: Sequence[Value], use: _Use
    ) -> Pool:
        tests = tests_of(node, operands)
        match node:
            case nodes.Explode():
                threshold = tests[0] if tests else None
                return self._redrawing.explode(pool, node, threshold, self._tail, use.summed)
            case nodes.KeepDrop():
                return keep(pool, steps_of(node, operands), self.budget, self._tail, use.redrawn)
            case nodes.Reroll(once=once):
                return self._redrawing.reroll(pool, dice.any_of(tests), once)
            case nodes.Unique():
                return unique(pool, self._redrawing.fresh, self._limits, self.budget)
            case nodes.Clamp(kind=kind):
                return self._redrawing.clamp(pool, dice.bound(kind, *operands))
            case nodes.Sort():
                return Pool(pool.hands, pool.scale, pool.draws, Order.UNKNOWN)
            case nodes.Critical():
                return pool
            case _:
                assert_never(node)

    def _operands(self, operands: Sequence[Node]) -> list[Distribution]:
        """Their dice are meta dice, which tell a game nothing."""
        below = []
        for operand in operands:  # not a comprehension: its frame would overflow a deep tree
            each = self.distribution(operand)
            each.layers = {None: self.algebra.without_clues(each.layers)}
            below.append(each)
        return below

    def _for_operands(
        self, operands: list[Distribution], make: Callable[[Sequence[Value]], Pool]
    ) -> Pool:
        """The mixture of a pool for each way that the operands can come out."""
        if _is_sure(operands):
            return make(_sure_values(operands))
        tables = [dict(each.layers[None].items()) for each in operands]
        for extreme in (min, max):  # a roll that can fail says so, even if it is too hard
            make([extreme(table) for table in tables])
        self.budget.spend(200 * prod(map(len, tables)))
        cases: list[Case] = []
        draws, order = 0, Order.EXACT
        for values in product(*tables):
            pool = make(values)
            weight = prod(table[value] for table, value in zip(tables, values, strict=True))
            cases += lots.cases_of(pool, weight)
            self.budget.spend(10 * len(pool.hands))
            self.budget.hold(len(cases), pool.scale.bit_length())
            draws, order = max(draws, pool.draws), min(order, pool.order)
        scale = prod(each.scale for each in operands)
        draws += sum(each.draws for each in operands)
        return lots.pool_of(cases, scale, draws, order, self.budget)


def _is_sure(operands: list[Distribution]) -> bool:
    return not any(each.draws for each in operands)


def _sure_values(operands: list[Distribution]) -> list[Value]:
    return [each.layers[None].totals[0] for each in operands]


def _use_before(node: nodes.Modifier, use: _Use) -> _Use:
    if isinstance(node, nodes.Sort | nodes.Critical):
        return use
    return _Use(False, use.redrawn or isinstance(node, nodes.Explode | nodes.Reroll | nodes.Unique))


def _members(members: Sequence[Distribution]) -> Pool:
    """Totals as a pool, each a die of its own. Like neighbours share a lot."""
    batches: list[lots.Batch] = []
    for index, member in enumerate(members):
        is_like = index and member.layers == members[index - 1].layers
        batches.append(batches[-1] if is_like else (lot_of(None, member.layers), 1))
    scale, draws = prod(each.scale for each in members), sum(each.draws for each in members)
    return Pool({hand_of(batches): 1}, scale, draws)
