"""The exact odds of a tree. Each node is read as a distribution, or as a pool where it is one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias, assert_never

from dice_cli.core import dice
from dice_cli.core.arithmetic import FUNCTIONS, OPERATORS, SIGNS, comparison
from dice_cli.core.errors import EvaluationError
from dice_cli.core.facts import pool_function
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.numbers import Value
from dice_cli.core.probability.blocks import Answer, Answers, situations, witness_of
from dice_cli.core.probability.budget import spend, steps_for
from dice_cli.core.probability.counting import power
from dice_cli.core.probability.dealing import deal
from dice_cli.core.probability.die import DieDistribution, DieState
from dice_cli.core.probability.die_by_die import DieByDie
from dice_cli.core.probability.distribution import (
    Distribution,
    JointArithmetic,
    JointTally,
    JointWeights,
    finished,
    totals_alone,
)
from dice_cli.core.probability.extra_draws import NEGLIGIBLE
from dice_cli.core.probability.face_by_face import Possibility, possibilities
from dice_cli.core.probability.keeping import keep
from dice_cli.core.probability.pools import (
    IdenticalDice,
    Mixture,
    Order,
    PoolDistribution,
    compose,
    side_by_side,
)
from dice_cli.core.probability.questions import TOTAL, Facts, Questions
from dice_cli.core.probability.summing import total_of
from dice_cli.core.probability.unique import unique
from dice_cli.core.probability.weights import certain
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.evaluator import Roller, roller_for
from dice_cli.core.rolling.rng import ScriptedRng
from dice_cli.core.rolling.tree import GivenResult, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Binding, Node
from dice_cli.core.syntax.queries import (
    die_type_of,
    free_names,
    has_dice,
    is_pool,
    operands_of,
    steps_of,
    tests_of,
    walk,
)

# How many shares of the tail a node may cut off.
_TAIL_SHARES: dict[type, int] = {nodes.Explode: 1, nodes.KeepDrop: 3}
_ROUNDING_MARGIN = 0.999  # the shares are floats, and must not add up to more than the tail
_STEPS_FOR_A_NODE = 200
_STEPS_TO_EVALUATE = 10  # a node, or a die that it reads

_Combining: TypeAlias = nodes.Arithmetic | nodes.Comparison | nodes.Not
_ZERO, _ONE = nodes.Number(0), nodes.Number(1)
_NO_DICE = ScriptedRng([])


class _LaterUse(NamedTuple):
    """What the modifiers still to come will do with a pool."""

    only_summed: bool = True  # none looks at single dice
    rolls_again: bool = False  # one may explode or reroll a die


class Engine:
    """Raises `TooHard` where the budget runs out, and the roll's own error where it can fail."""

    def __init__(
        self,
        trees: Sequence[Node],
        questions: Questions,
        arithmetic: JointArithmetic,
        limits: Limits,
    ) -> None:
        self._arithmetic = arithmetic
        self._questions = questions
        self._limits = limits
        self._die_by_die = DieByDie(self._arithmetic, limits)
        self._die_types: dict[object, dice.DieType] = {}
        self._names: dict[str, Answer] = {}  # the situation that the work is in
        self._known: dict[Hashable, Any] = {}  # by a node, and the facts that it reads
        self._rollers: dict[int, tuple[Roller, int] | None] = {}
        self._certain = cache(lambda total: Distribution({None: certain(total)}, 1, 0))
        shares = sum(_TAIL_SHARES.get(type(node), 0) for tree in trees for node in walk(tree))
        self._tail = _ROUNDING_MARGIN * NEGLIGIBLE / max(shares, 1)

    def given(self, names: dict[str, Answer], node: Node) -> Distribution:
        """The distribution of a node, in a situation of the named results."""
        outer, self._names = self._names, names
        result = self.distribution(node)
        self._names = outer
        return result

    def distribution(self, node: Node) -> Distribution:
        if isinstance(node, nodes.Number):
            return self._certain(node.value)
        key = self._key(node, node) if self._names else None
        if key and key in self._known:
            known: Distribution = self._known[key]
            return known
        try:
            result = self._evaluated(node) or self._distribution(node)
            self.check_draws(result.draws)
        except EvaluationError as error:
            raise error.at(node.span) from None
        if key:  # it may be asked for again, in a situation that differs elsewhere
            self._known[key] = result
        return result

    def answers(self, binding: Binding, names: dict[str, Answer]) -> Answers:
        """The ways that the facts asked of a named roll can come out, in a situation."""
        outer, self._names = self._names, names
        key, facts, node = (
            self._key(binding, binding.roll),
            self._questions.of(binding),
            binding.roll,
        )
        if key not in self._known:
            if facts in ((), TOTAL):
                weights, scale, draws = self.distribution(node)
                possible = [
                    (Answer(total, GivenResult(total)), summaries, weight)
                    for summaries, totals in weights.items()
                    for total, weight in totals.items()
                ]
            else:
                found, scale, draws = self._possibilities(node, facts)
                possible = [
                    (Answer(each.answers, witness_of(each.witness)), each.summaries, each.weight)
                    for each in found
                ]
            self._known[key] = Answers(possible, scale, draws)
        self._names = outer
        answers: Answers = self._known[key]
        return answers

    def _possibilities(self, node: Node, facts: Facts) -> tuple[list[Possibility], int, int]:
        if isinstance(node, nodes.Unique) and (
            dealt := deal(node, facts, self._arithmetic, self._limits)
        ):
            return dealt
        pool = self._pool(node, _LaterUse(only_summed=False))
        return possibilities(pool, facts, self._arithmetic), pool.scale, pool.draws

    def _key(self, subject: object, node: Node) -> Hashable:
        return id(subject), *[self._names[name].facts for name in free_names(node)]

    def _evaluated(self, node: Node) -> Distribution | None:
        """What draws no dice has one total, and the evaluator finds it from the witnesses."""
        if id(node) not in self._rollers:
            self._rollers[id(node)] = None if has_dice(node) else (roller_for(node), _steps(node))
        if (roller := self._rollers[id(node)]) is None:
            return None
        witnesses = {name: self._names[name].witness for name in free_names(node)}
        context = RollContext(_NO_DICE, self._limits, witnesses)
        total = roller[0](context).total
        spend(roller[1] + _STEPS_TO_EVALUATE * context.borrowed)
        return self._certain(total)

    def check_draws(self, draws: int) -> None:
        if draws > self._limits.max_dice:
            raise too_many_dice(self._limits)

    def _distribution(self, node: Node) -> Distribution:
        if dealt := deal(node, TOTAL, self._arithmetic, self._limits):
            return _of_one_fact(*dealt)
        match node:
            case nodes.Number() | nodes.Name():
                raise AssertionError("the evaluator has it")
            case nodes.Label(inner) | nodes.Versus(inner):
                return self.distribution(inner)
            case _ if isinstance(node, _Combining):
                below = self._each(node.children)
                scale, draws = prod(each.scale for each in below), sum(each.draws for each in below)
                self.check_draws(draws)
                return Distribution(self._combined(node, below), scale, draws)
            case nodes.SuccessCount() | nodes.PoolCall():
                return self._read_pool(node)
            case nodes.If(condition, then, otherwise):
                return self._choice(condition, then, otherwise or _ZERO)
            case nodes.Logic(operator, left, right):
                return self._choice(left, *((right, _ZERO) if operator == "and" else (_ONE, right)))
            case nodes.Block(bindings, roll):
                cases, scale, draws = situations(
                    bindings, self._names, free_names(roll), self.answers, self._arithmetic
                )
                rolls = [
                    (each.weight, each.summaries, self.given(each.names, roll)) for each in cases
                ]
                return self._arithmetic.mixed(rolls, scale, draws)
            case nodes.Explode(target) if not is_pool(target):  # as in (1+2)!
                inner_pool = _as_members([self.distribution(target)])
                return total_of(
                    self._mix(self._operands(node), lambda _: inner_pool), self._arithmetic
                )
            case _ if isinstance(node, nodes.DiceTerm | nodes.Modifier):
                return total_of(self._pool(node, _LaterUse()), self._arithmetic)
            case _:
                assert_never(node)

    def _each(self, siblings: Sequence[Node]) -> list[Distribution]:
        """Their distributions. Copies side by side are worked out once."""
        found: list[Distribution] = []
        for index, node in enumerate(siblings):
            is_copy = index and node == siblings[index - 1]
            found.append(found[-1] if is_copy else self.distribution(node))
        return found

    def _choice(self, condition: Node, if_so: Node, if_not: Node) -> Distribution:
        """A branch that no roll of the condition reaches is not looked at, and so cannot fail."""
        weights, scale, draws = self.distribution(condition)
        cases = []
        for holds, weight in totals_alone(weights).items():
            cases.append((weight, None, self.distribution(if_so if holds else if_not)))
        return self._arithmetic.mixed(cases, scale, draws) if draws else cases[0][2]

    def _combined(self, node: _Combining, below: list[Distribution]) -> JointWeights:
        """The weights of a node that is a function of its children's totals."""
        arithmetic, (first, *others) = self._arithmetic, [each.weights for each in below]
        match node:
            case nodes.Unary(operator):
                return arithmetic.apply(first, SIGNS[operator])
            case nodes.Binary("+" | "-" as sign):
                term = others[0] if sign == "+" else arithmetic.apply(others[0], SIGNS[sign])
                return arithmetic.checked(arithmetic.add(first, term))
            case nodes.Binary(operator):
                return arithmetic.combine(first, others[0], OPERATORS[operator], steps_for(node))
            case nodes.Call("min" | "max" as function):
                step = [("kh" if function == "max" else "kl", 1)]
                # As a group's keep, except that the other arguments' dice are not dropped.
                best = keep(
                    _as_members(below), step, arithmetic, on_drop=lambda summaries: summaries
                )
                return total_of(best, arithmetic).weights
            case nodes.Call(function) if others:
                return arithmetic.combine(
                    first, others[0], FUNCTIONS[function].apply, steps_for(node)
                )
            case nodes.Call(function):
                return arithmetic.apply(first, FUNCTIONS[function].apply, steps_for(node))
            case nodes.Group():
                return total_of(_as_members(below), arithmetic).weights
            case nodes.Comparison(comparator):
                return arithmetic.combine(first, others[0], comparison(comparator), steps_for(node))
            case nodes.Not():
                return arithmetic.apply(first, lambda holds: 1 - holds)
            case _:
                assert_never(node)

    def _read_pool(self, node: nodes.SuccessCount | nodes.PoolCall) -> Distribution:
        pool = self._pool(node.target, _LaterUse(only_summed=False))

        def counted(values: Sequence[Value]) -> Distribution:
            if isinstance(node, nodes.SuccessCount):
                return total_of(pool, self._arithmetic, dice.scoring(*tests_of(node, values)))
            facts = (pool_function(node.function, *values),)
            return _of_one_fact(
                possibilities(pool, facts, self._arithmetic), pool.scale, pool.draws
            )

        operands = self._operands(node)
        if _are_certain(operands):
            return counted(_certain_values(operands))
        mixed = self._mix(operands, lambda values: _as_members([counted(values)]))
        return total_of(mixed, self._arithmetic)

    def _pool(self, node: Node, use: _LaterUse) -> PoolDistribution:
        try:
            if isinstance(node, nodes.DiceTerm):
                pool = self._mix(self._operands(node), lambda values: self._dice(node, *values))
            elif isinstance(node, nodes.Modifier):
                inner = self._pool(node.target, _use_before(node, use))
                pool = self._mix(
                    self._operands(node), lambda v: self._modified(node, inner, v, use)
                )
            elif isinstance(node, nodes.Binary):
                pool = _joined(self._pool(node.left, use), self._pool(node.right, use))
            elif isinstance(node, nodes.Name):
                pool = _as_dice(self._names[node.name].witness)
            else:
                pool = _as_members(self._each(node.children))
            self.check_draws(pool.draws)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return pool

    def _dice(self, node: nodes.DiceTerm, count: Value, *sides: Value) -> PoolDistribution:
        size, die_type = dice.dice_count(count), die_type_of(node, *sides)
        self.check_draws(size)
        if not size:
            return PoolDistribution({(): 1}, 1, 0)
        # Like dice share one type, and so one distribution, so that their runs can join.
        die_type = self._die_types.setdefault((die_type.sides, die_type.listed), die_type)
        die = self._die_by_die.new_die(die_type, False)
        return PoolDistribution({((die, size),): 1}, power(die.total, size), size)

    def _modified(
        self,
        node: nodes.Modifier,
        pool: PoolDistribution,
        operands: Sequence[Value],
        use: _LaterUse,
    ) -> PoolDistribution:
        tests = tests_of(node, operands)
        match node:
            case nodes.Explode():
                threshold = tests[0] if tests else None
                return self._die_by_die.explode(pool, node, threshold, self._tail, use.only_summed)
            case nodes.KeepDrop():
                return keep(
                    pool, steps_of(node, operands), self._arithmetic, self._tail, use.rolls_again
                )
            case nodes.Reroll(once=once):
                return self._die_by_die.reroll(pool, dice.any_of(tests), once)
            case nodes.Unique():
                return unique(pool, self._die_by_die.new_die, self._limits)
            case nodes.Clamp(kind=kind):
                return self._die_by_die.clamp(pool, dice.bound(kind, *operands))
            case nodes.Sort():
                return pool._replace(order=Order.UNKNOWN)
            case nodes.Critical():
                return pool
            case _:
                assert_never(node)

    def _operands(self, node: Node) -> list[Distribution]:
        """Their dice are meta dice, so they have no summaries."""
        below = []
        for operand in operands_of(
            node
        ):  # not a comprehension: its frame would overflow a deep tree
            weights, scale, draws = self.distribution(operand)
            below.append(Distribution({None: totals_alone(weights)}, scale, draws))
        return below

    def _mix(
        self, operands: list[Distribution], make: Callable[[Sequence[Value]], PoolDistribution]
    ) -> PoolDistribution:
        """The mixture of a pool for each way that the operands can come out."""
        if _are_certain(operands):
            return make(_certain_values(operands))
        tables = [dict(each.weights[None].items()) for each in operands]
        for extreme in (min, max):  # a roll that can fail says so, even if it is too hard
            make([extreme(table) for table in tables])
        spend(_STEPS_FOR_A_NODE * prod(map(len, tables)))
        mixture = Mixture()
        draws, order = 0, Order.EXACT
        for values in product(*tables):
            pool = make(values)
            weight = prod(table[value] for table, value in zip(tables, values, strict=True))
            mixture.extend(pool.cases(weight))
            draws, order = max(draws, pool.draws), min(order, pool.order)
        scale = prod(each.scale for each in operands)
        return mixture.pool(scale, draws + sum(each.draws for each in operands), order)


def _steps(node: Node) -> int:
    return sum(_STEPS_TO_EVALUATE + steps_for(below) for below in walk(node))


def _are_certain(operands: list[Distribution]) -> bool:
    return not any(each.draws for each in operands)


def _certain_values(operands: list[Distribution]) -> list[Value]:
    return [each.weights[None].totals[0] for each in operands]


def _use_before(node: nodes.Modifier, use: _LaterUse) -> _LaterUse:
    """What a modifier, and those after it, do with the pool that it stands on."""
    match node:
        case nodes.Sort() | nodes.Critical():
            return use
        case nodes.KeepDrop() | nodes.Clamp():
            return _LaterUse(only_summed=False, rolls_again=use.rolls_again)
        case nodes.Explode() | nodes.Reroll() | nodes.Unique():
            return _LaterUse(only_summed=False, rolls_again=True)
        case _:
            assert_never(node)


def _joined(left: PoolDistribution, right: PoolDistribution) -> PoolDistribution:
    mixture = Mixture(side_by_side(left.cases(), right.cases()))
    return mixture.pool(1, left.draws + right.draws, min(left.order, right.order))


def _of_one_fact(found: list[Possibility], scale: int, draws: int) -> Distribution:
    tallies: JointTally = {}
    for each in found:
        tallies.setdefault(each.summaries, {})[each.answers[0]] = each.weight
    return Distribution(finished(tallies), scale, draws)


def _as_dice(witness: RolledNode) -> PoolDistribution:
    """The dice of a named result, as a pool that can lie in just one way."""
    counts = Counter([die.value for die in witness.dice])
    runs = [
        (DieDistribution(None, [(DieState(value), 1)]), count) for value, count in counts.items()
    ]
    return PoolDistribution({compose(runs): 1}, 1, 0)


def _as_members(totals: Sequence[Distribution]) -> PoolDistribution:
    """Totals as a pool, each a die of its own. Like neighbours are identical dice."""
    runs: list[IdenticalDice] = []
    for index, total in enumerate(totals):
        is_like = index and total.weights == totals[index - 1].weights
        runs.append(runs[-1] if is_like else (DieDistribution.of(total.weights), 1))
    scale, draws = prod(each.scale for each in totals), sum(each.draws for each in totals)
    return PoolDistribution({compose(runs): 1}, scale, draws)
