"""The exact odds of a tree. Each node gives the distribution of its total."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any, TypeAlias, assert_never

from dice_cli.core.arithmetic import FUNCTIONS, OPERATORS, SIGNS, comparison
from dice_cli.core.errors import EvaluationError
from dice_cli.core.facts import EVERYTHING, TOTAL, Facts
from dice_cli.core.limits import Limits
from dice_cli.core.probability.maths.budget import spend, steps_for
from dice_cli.core.probability.maths.distribution import (
    Distribution,
    JointArithmetic,
    JointWeights,
    totals_alone,
)
from dice_cli.core.probability.maths.weights import certain
from dice_cli.core.probability.named.questions import Questions
from dice_cli.core.probability.named.situations import Answer, Answers, situations, witness_of
from dice_cli.core.probability.named.waiting import WaitingPool
from dice_cli.core.probability.pools.engine import PoolEngine, as_members, check_draws
from dice_cli.core.probability.pools.keeping import keep
from dice_cli.core.probability.pools.summing import total_of
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.evaluator import Roller, roller_for
from dice_cli.core.rolling.rng import NO_DICE
from dice_cli.core.rolling.tree import GivenResult, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Binding, Node
from dice_cli.core.syntax.queries import has_dice, walk

_STEPS_TO_SETTLE = 100  # one pool's facts in one case
_DEEPEST_TO_WAIT = 100  # levels, each of which takes more of the stack while a pool waits
_STEPS_FOR_A_NODE = 150  # to work out its distribution, apart from the sums
_STEPS_TO_EVALUATE = 10  # a node, or a die that it reads

_OfDice: TypeAlias = nodes.DiceTerm | nodes.OnPool
_Combining: TypeAlias = nodes.Arithmetic | nodes.Comparison | nodes.Not
_OfTotals: TypeAlias = (
    _Combining | nodes.Label | nodes.Versus | nodes.Name | nodes.Block | nodes.If | nodes.Logic
)
_ZERO, _ONE = nodes.Number(0), nodes.Number(1)


class Engine:
    """Works out the distributions of a tree's nodes.

    It raises `TooHard` where the budget runs out, and the roll's own error where the roll can fail.
    """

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
        self._names: dict[str, Answer] = {}  # the situation that the work is in
        self._known: dict[Hashable, Any] = {}  # by a node, and the facts that it reads
        self._waiting: set[int] = set()  # the ids of the bindings whose facts an `if` asks in turn
        self._asked: dict[int, dict[str, Facts]] = {}  # by the id of a node, and by name
        self._rollers: dict[int, tuple[Roller, int] | None] = {}
        self._certain = cache(lambda total: Distribution({None: certain(total)}, 1, 0))
        self._pools = PoolEngine(self, trees, arithmetic, limits)

    def given(self, names: dict[str, Answer], node: Node) -> Distribution:
        """The distribution of a node, given how the named rolls before it came out."""
        outer, self._names = self._names, names
        result = self.distribution(node)
        self._names = outer
        return result

    def distribution(self, node: Node) -> Distribution:
        if isinstance(node, nodes.Number):
            return self._certain(node.value)
        if self._waiting and any(self._is_waiting(name) for name in node.free_names):
            return self._with_facts_settled(node)
        key = self._key(node, node) if self._names else None
        if key and key in self._known:
            known: Distribution = self._known[key]
            return known
        spend(_STEPS_FOR_A_NODE)
        try:
            if isinstance(node, _OfDice):
                result = self._evaluated(node) or self._pools.total(node)
            else:
                result = self._evaluated(node) or self._distribution(node)
            check_draws(result.draws, self._limits)
        except EvaluationError as error:
            raise error.at(node.span) from None
        if key:  # it may be asked for again, in a situation that differs elsewhere
            self._known[key] = result
        return result

    def answers(self, binding: Binding, names: dict[str, Answer]) -> Answers:
        """Every way that a named roll can come out, given how those before it did."""
        outer, self._names = self._names, names
        node, facts = binding.roll, self._questions.of(binding)
        key = self._key(binding, node)
        if key not in self._known:
            if facts in ((), TOTAL):
                weights, scale, draws = self.distribution(node)
                possible = [
                    (Answer(total, GivenResult(total)), summaries, weight)
                    for summaries, totals in weights.items()
                    for total, weight in totals.items()
                ]
            else:
                found, scale, draws = self._pools.possibilities(node, facts)
                possible = [
                    (Answer(each.answers, witness_of(each.witness)), each.summaries, each.weight)
                    for each in found
                ]
                if (
                    id(binding) in self._waiting
                    and facts != EVERYTHING
                    and not self._arithmetic.reads_dice
                ):
                    pool = WaitingPool(facts, [(answer, ways) for answer, _, ways in possible], {})
                    possible = [(pool.as_answer(), None, pool.scale)]
            self._known[key] = Answers(possible, scale, draws)
        self._names = outer
        answers: Answers = self._known[key]
        return answers

    def let_wait(self, bindings: Sequence[Binding], roll: Node, read_too: Iterable[str]) -> None:
        """Put off the facts of the named rolls that only `roll` reads, if it is an `if`."""
        read = set(read_too)
        may_wait = isinstance(roll, nodes.If) and roll.origin.depth < _DEEPEST_TO_WAIT
        for binding in reversed(bindings) if may_wait else ():
            self._waiting |= set() if binding.name in read else {id(binding)}
            read |= binding.roll.free_names

    def _is_waiting(self, name: str) -> bool:
        return isinstance(self._names[name].facts, WaitingPool)

    def _with_facts_settled(self, node: Node) -> Distribution:
        """The distribution of a node that reads waiting pools. An `if` settles its condition's."""
        first = node.condition if isinstance(node, nodes.If) else node
        pools = {
            name: pool.narrowed(facts)
            for name, facts in self._asked_by(node).items()
            if isinstance(pool := self._names[name].facts, WaitingPool)
        }
        key = id(node), *[pools.get(name) or self._names[name].facts for name in node.free_names]
        if key not in self._known:
            splits = [
                pool.split(self._asked_by(first).get(name, ())) for name, pool in pools.items()
            ]
            spend(_STEPS_TO_SETTLE * len(pools) * prod(map(len, splits)))
            outer, cases = self._names, []
            for parts in product(*splits):
                self._names = outer | {
                    name: answer for name, (answer, _) in zip(pools, parts, strict=True)
                }
                if isinstance(node, nodes.If):
                    rest = {
                        name: part.as_answer() for name, (_, part) in zip(pools, parts, strict=True)
                    }
                    result = self._choice(first, node.then, node.otherwise or _ZERO, outer | rest)
                else:
                    result = self.distribution(node)
                cases.append((prod(part.scale for _, part in parts), None, result))
            self._names = outer
            scale = prod(pool.scale for pool in pools.values())
            self._known[key] = self._arithmetic.mixed(cases, scale, 0)
        known: Distribution = self._known[key]
        return known

    def _asked_by(self, node: Node) -> dict[str, Facts]:
        if id(node) not in self._asked:
            spend(_steps(node))
            (questions := Questions()).hear(node)
            self._asked[id(node)] = {
                name: tuple(facts) for name, facts in questions.of_free_names.items()
            }
        return self._asked[id(node)]

    def witness(self, name: str) -> RolledNode:
        return self._names[name].witness

    def _key(self, subject: object, node: Node) -> Hashable:
        return id(subject), *[self._names[name].facts for name in node.free_names]

    def _evaluated(self, node: Node) -> Distribution | None:
        """The one total of a node that draws no dice, found by the evaluator, or else None."""
        if id(node) not in self._rollers:
            self._rollers[id(node)] = None if has_dice(node) else (roller_for(node), _steps(node))
        if (roller := self._rollers[id(node)]) is None:
            return None
        witnesses = {name: self.witness(name) for name in node.free_names}
        context = RollContext(NO_DICE, self._limits, witnesses)
        total = roller[0](context).total
        spend(roller[1] + _STEPS_TO_EVALUATE * context.borrowed)
        return self._certain(total)

    def _distribution(self, node: _OfTotals) -> Distribution:
        match node:
            case nodes.Name():
                raise AssertionError("the evaluator has it")
            case nodes.Label(inner) | nodes.Versus(inner):
                return self.distribution(inner)
            case _ if isinstance(node, _Combining):
                below = self.each(node.children)
                scale, draws = prod(each.scale for each in below), sum(each.draws for each in below)
                check_draws(draws, self._limits)
                return Distribution(self._combined(node, below), scale, draws)
            case nodes.If(condition, then, otherwise):
                return self._choice(condition, then, otherwise or _ZERO, self._names)
            case nodes.Logic(operator, left, right):
                if_so, if_not = (right, _ZERO) if operator == "and" else (_ONE, right)
                return self._choice(left, if_so, if_not, self._names)
            case nodes.Block(bindings, roll):
                self.let_wait(bindings, roll, ())
                cases, scale, draws = situations(
                    bindings, self._names, roll.free_names, self.answers, self._arithmetic
                )
                rolls = [
                    (each.weight, each.summaries, self.given(each.names, roll)) for each in cases
                ]
                return self._arithmetic.mixed(rolls, scale, draws)
            case _:
                assert_never(node)

    def each(self, siblings: Sequence[Node]) -> list[Distribution]:
        """The distribution of each of some nodes. Copies side by side are worked out once."""
        found: list[Distribution] = []
        for index, node in enumerate(siblings):
            is_copy = index and node == siblings[index - 1]
            found.append(found[-1] if is_copy else self.distribution(node))
        return found

    def _choice(
        self, condition: Node, if_so: Node, if_not: Node, names: dict[str, Answer]
    ) -> Distribution:
        """The distribution of an `if`, whose branches read these `names`.

        A branch that cannot be reached is left out, failures too.
        """
        weights, scale, draws = self.distribution(condition)
        cases, self._names = [], names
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
                    as_members(below), step, arithmetic, on_drop=lambda summaries: summaries
                )
                return total_of(best, arithmetic).weights
            case nodes.Call(function) if others:
                return arithmetic.combine(
                    first, others[0], FUNCTIONS[function].apply, steps_for(node)
                )
            case nodes.Call(function):
                return arithmetic.apply(first, FUNCTIONS[function].apply, steps_for(node))
            case nodes.Group():
                return total_of(as_members(below), arithmetic).weights
            case nodes.Comparison(comparator):
                return arithmetic.combine(first, others[0], comparison(comparator), steps_for(node))
            case nodes.Not():
                return arithmetic.apply(first, lambda holds: 1 - holds)
            case _:
                assert_never(node)


def _steps(node: Node) -> int:
    return sum(_STEPS_TO_EVALUATE + steps_for(below) for below in walk(node))
