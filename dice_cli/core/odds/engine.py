"""The exact odds of a tree. Each node gives the distribution of its total."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from math import prod
from typing import assert_never

from dice_cli.core import DieType, EvaluationError, Limits
from dice_cli.core.arithmetic import SIGNS
from dice_cli.core.evaluate.context import RollContext
from dice_cli.core.evaluate.evaluator import Roller, roller_for
from dice_cli.core.evaluate.replay import RecordedDice
from dice_cli.core.evaluate.rng import NO_DICE
from dice_cli.core.evaluate.rolled import GivenResult
from dice_cli.core.odds.loops import LoopOdds
from dice_cli.core.odds.maths import costs, joint
from dice_cli.core.odds.maths.budget import BudgetExceeded, spend, steps_for
from dice_cli.core.odds.maths.joint import Distribution, JointWeights, Summarize
from dice_cli.core.odds.maths.weights import certain
from dice_cli.core.odds.named import assignments
from dice_cli.core.odds.named.assignments import (
    DeferredPool,
    Pair,
    Realizations,
    RequiredStatistics,
)
from dice_cli.core.odds.pools.face_by_face import NamedRolls, Realization
from dice_cli.core.odds.pools.fixed import FixedDice
from dice_cli.core.odds.pools.keeping import keep
from dice_cli.core.odds.pools.model import PoolOdds
from dice_cli.core.odds.pools.pool_engine import PoolEngine, as_members, check_draws
from dice_cli.core.odds.pools.summing import total_of
from dice_cli.core.statistics import EVERYTHING, TOTAL, Statistics
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Binding, Node
from dice_cli.core.tree.queries import function_of, has_dice, unwrapped, walk
from dice_cli.core.tree.traits import signs_of

_DEEPEST_TO_DEFER = 100  # levels, each of which takes more of the stack while a pool waits

_OfDice = nodes.DiceTerm | nodes.OnPool
_Combining = nodes.Function | nodes.Group | nodes.GameRoll
_ZERO, _ONE = nodes.Number(0), nodes.Number(1)


class _Waiting:
    """Stands for the statistics of a named pool until the one that it meets is rolled."""

    def __init__(self, pool: PoolOdds) -> None:
        self.pool = pool


class _Memo:
    """All that the engine has worked out about one node, or one named roll."""

    is_deferred = False  # a named pool whose statistics an `if` asks for one condition at a time

    def __init__(self, of: Node | Binding) -> None:
        self._of = of  # held, so that no other object takes its identity
        self._node = of.roll if isinstance(of, Binding) else of
        # Each by what is known of the names that the node reads.
        self.distributions: dict[Hashable, Distribution] = {}
        self.realizations: dict[Hashable, Realizations] = {}

    @cached_property
    def required(self) -> dict[str, Statistics]:
        """The statistics that the node asks of each name."""
        spend(_steps(self._node))
        return assignments.statistics_required_by(self._node)

    @cached_property
    def roller(self) -> tuple[Roller, int] | None:
        """The node's evaluator and its cost in steps, or None if the node draws dice."""
        return None if has_dice(self._node) else (roller_for(self._node), _steps(self._node))


class Engine:
    """Works out the distributions of a tree's nodes, by recursion with memoization.

    Each method takes `names`, which is how the named rolls in scope came out. It raises
    `BudgetExceeded` where the budget runs out, and the roll's own error where the roll can fail.
    """

    def __init__(
        self,
        trees: list[Node],
        required: RequiredStatistics,
        summarize: Summarize | None,
        limits: Limits,
        fixed: RecordedDice,
    ) -> None:
        """`trees` are all the rolls to work out, and `fixed` those of their dice that are known."""
        self._fixed = FixedDice(fixed, summarize, limits) if fixed else None
        self._trees, self._summarize = trees, summarize
        self._required = required
        self._limits = limits
        self._memos: dict[int, _Memo] = {}  # by identity, as equal nodes may have other fixed dice
        self._defers = False
        self._certain = cache(lambda total: Distribution({None: certain(total)}, 1, 0))
        self._pools = PoolEngine(self, trees, summarize, limits, self._fixed)

    def _memo(self, of: Node | Binding) -> _Memo:
        if (memo := self._memos.get(id(of))) is None:
            memo = self._memos[id(of)] = _Memo(of)
        return memo

    def distribution(self, node: Node, names: NamedRolls) -> Distribution:
        """The distribution of a node's total."""
        if isinstance(node, nodes.Number):
            return self._certain(node.value)
        key, memo = _memo_key(node, names), self._memo(node)
        if self._defers and DeferredPool in map(type, key):
            return self._conditioned(node, names)
        if known := memo.distributions.get(key):
            return known
        spend(costs.STEPS_FOR_A_NODE)
        try:
            if isinstance(node, _OfDice):  # one frame less, for the deepest notation
                result = self._evaluated(node, names) or self._pools.total(node, names)
            else:
                result = self._evaluated(node, names) or self._distribution(node, names)
            check_draws(result.draws, self._limits)
        except EvaluationError as error:
            raise error.at(node.span) from None
        if names:  # it may be asked for again, in an assignment that differs elsewhere
            memo.distributions[key] = result
        return result

    def realizations(self, binding: Binding, names: NamedRolls) -> Realizations:
        """Every way that a named roll can come out."""
        memo, key = self._memo(binding), _memo_key(binding.roll, names)
        if pair := self._required.pairs.get(id(binding)):
            return self._of_pair(pair, binding, names, key)
        if key not in memo.realizations:
            memo.realizations[key] = self._new_realizations(binding, names)
        return memo.realizations[key]

    def _of_pair(
        self, pair: Pair, binding: Binding, names: NamedRolls, key: Hashable
    ) -> Realizations:
        """The ways for one of two pools that meet. The first only waits for the second."""
        memo = self._memo(binding)
        if binding is not pair.first:
            key = key, names[pair.first.name].statistics
        if key in memo.realizations:
            return memo.realizations[key]
        own = self._pools.pool(unwrapped(binding.roll), names)
        if binding is pair.first:
            waiting = Realization(_Waiting(own), GivenResult(0))
            found = Realizations([(waiting, None, 1)], 1, 0)
        else:
            first = names[pair.first.name].statistics
            assert isinstance(first, _Waiting)
            found = assignments.realizations_of_pair(
                pair, [own if each is binding else first.pool for each in pair.pools]
            )
        memo.realizations[key] = found
        return found

    def _new_realizations(self, binding: Binding, names: NamedRolls) -> Realizations:
        node, statistics = binding.roll, self._required.of(binding)
        if node._range:
            for total, _ in joint.totals_alone(self.distribution(node, names).weights).items():
                node._range.check(total, node.span)
        if statistics in ((), TOTAL):
            return assignments.realizations_of_total(self.distribution(node, names))
        found, denominator, draws = self._pools.possibilities(unwrapped(node), statistics, names)
        ways = [(assignments.realization_of(each), each.summaries, each.weight) for each in found]
        if self._memo(binding).is_deferred and statistics != EVERYTHING and not self._summarize:
            pool = DeferredPool(statistics, [(seen, weight) for seen, _, weight in ways], {})
            ways = [(pool.as_realization(), None, pool.denominator)]
        return Realizations(ways, denominator, draws)

    def defer(self, bindings: Sequence[Binding], roll: Node, read_too: Iterable[str]) -> None:
        """Mark the named pools whose statistics are to be asked for one condition at a time.

        That is done if `roll` is an `if`, for each pool that neither a later named roll nor
        `read_too` reads.
        """
        read = set(read_too)
        may_defer = isinstance(roll, nodes.If) and roll.depth < _DEEPEST_TO_DEFER
        for binding in reversed(bindings) if may_defer else ():
            if binding.name not in read:
                self._memo(binding).is_deferred = self._defers = True
            read |= binding.roll.free_names

    def _conditioned(self, node: Node, names: NamedRolls) -> Distribution:
        """The distribution of a node that reads deferred pools, as a mixture over their cases."""
        memo = self._memo(node)
        pools = {
            name: pool.narrowed(statistics)
            for name, statistics in memo.required.items()
            if isinstance(pool := names[name].statistics, DeferredPool)
        }
        key = tuple([pools.get(name) or names[name].statistics for name in node.free_names])
        if key not in memo.distributions:
            cases = [
                (weight, None, self._in_case(node, names | decided, names | undecided))
                for weight, decided, undecided in self._cases_of(node, pools)
            ]
            denominator = prod(pool.denominator for pool in pools.values())
            memo.distributions[key] = joint.mixed(cases, denominator, 0)
        return memo.distributions[key]

    def _cases_of(
        self, node: Node, pools: dict[str, DeferredPool]
    ) -> Iterator[tuple[int, NamedRolls, NamedRolls]]:
        """Yield each case of the statistics that a node needs first: an `if`, those of its test.

        A case is its weight, the values of those statistics, and the pools given those values.
        """
        asked = self._memo(node.condition if isinstance(node, nodes.If) else node).required
        splits = [pool.split(asked.get(name, ())) for name, pool in pools.items()]
        spend(costs.STEPS_TO_SETTLE * len(pools) * prod(map(len, splits)))
        for parts in product(*splits):
            decided = {name: seen for name, (seen, _) in zip(pools, parts, strict=True)}
            rest = {
                name: left.as_realization() for name, (_, left) in zip(pools, parts, strict=True)
            }
            yield prod(left.denominator for _, left in parts), decided, rest

    def _in_case(self, node: Node, decided: NamedRolls, undecided: NamedRolls) -> Distribution:
        if not isinstance(node, nodes.If):
            return self.distribution(node, decided)
        test = self.distribution(node.condition, decided)
        return self._choice(test, node.then, node.otherwise or _ZERO, undecided)

    def _evaluated(self, node: Node, names: NamedRolls) -> Distribution | None:
        """The one total of a node that draws no dice, as the evaluator finds it, or else None."""
        roller = self._memo(node).roller
        if roller is None and not (self._fixed and self._fixed.are_in(node)):
            return None
        witnesses = {name: names[name].witness for name in node.free_names}
        if roller is None:
            return self._fixed.replayed(node, witnesses) if self._fixed else None
        context = RollContext(NO_DICE, self._limits, witnesses)
        total = roller[0](context).total
        spend(roller[1] + costs.STEPS_TO_EVALUATE * context.borrowed)
        return self._certain(total)

    def _distribution(self, node: nodes.Compound | nodes.Name, names: NamedRolls) -> Distribution:
        match node:
            case nodes.Name() | nodes.Again():
                raise AssertionError("the evaluator has a name, and the loop its 'again'")
            case nodes.Loop():
                if self._fixed and self._fixed.are_in_later_rounds(node):
                    raise BudgetExceeded
                loop = LoopOdds(node, names, self, self._of_later_rounds)
                return loop.distribution(self._pools.tail, self._limits)
            case nodes.Label(inner) | nodes.Versus(inner) | nodes.GameRoll(roll=inner, added=()):
                return self.distribution(inner, names)
            case _ if isinstance(node, _Combining):
                below = self.each(node.children, names)
                check_draws(draws := sum(each.draws for each in below), self._limits)
                denominator = prod(each.denominator for each in below)
                return Distribution(_combined(node, below), denominator, draws)
            case nodes.If(condition, then, otherwise):
                test = self.distribution(condition, names)
                return self._choice(test, then, otherwise or _ZERO, names)
            case nodes.Logic(operator, left, right):
                if_so, if_not = (right, _ZERO) if operator == "and" else (_ONE, right)
                return self._choice(self.distribution(left, names), if_so, if_not, names)
            case nodes.Block(bindings, roll):
                self.defer(bindings, roll, ())
                found = assignments.after(bindings, names, roll.free_names, self.realizations)
                cases, denominator, draws = found
                rolls = [
                    (ways, seen, self.distribution(roll, inner)) for inner, seen, ways in cases
                ]
                return joint.mixed(rolls, denominator, draws)
            case _:
                assert_never(node)

    @cached_property
    def _of_later_rounds(self) -> "Engine":
        """The engine for a loop's later rounds, whose dice count as added and are never fixed."""
        if (summarize := self._summarize) is None and self._fixed is None:
            return self

        def as_added(die_type: DieType, face: int, *, added: bool) -> joint.Summaries:
            return summarize(die_type, face, added=True) if summarize else None

        return Engine(
            self._trees, self._required, as_added if summarize else None, self._limits, {}
        )

    def each(self, siblings: Sequence[Node], names: NamedRolls) -> list[Distribution]:
        """The distribution of each of some nodes. Copies side by side are worked out once."""
        found: list[Distribution] = []
        for index, node in enumerate(siblings):
            is_copy = index and node == siblings[index - 1] and not self._fixed
            found.append(found[-1] if is_copy else self.distribution(node, names))
        return found

    def _choice(
        self, test: Distribution, if_so: Node, if_not: Node, names: NamedRolls
    ) -> Distribution:
        """The distribution of a choice between two branches, which read these `names`.

        A branch that cannot be reached is left out, and so cannot make the roll fail.
        """
        weights, denominator, draws = test
        cases = []
        for holds, weight in joint.totals_alone(weights).items():
            cases.append((weight, None, self.distribution(if_so if holds else if_not, names)))
        return joint.mixed(cases, denominator, draws) if draws else cases[0][2]


def _combined(node: _Combining, below: list[Distribution]) -> JointWeights:
    """The weights of a node that is a function of its children's totals."""
    operands = [each.weights for each in below]
    match node:
        case nodes.Binary("+" | "-") | nodes.GameRoll():
            total, *terms = operands
            for sign, term in zip(signs_of(node)[1:], terms, strict=True):
                term = term if sign > 0 else joint.combine(SIGNS["-"], [term], steps_for(node))
                total = joint.within_digits(joint.add(total, term))
            return total
        case nodes.Call("min" | "max" as function):
            step = [("kh" if function == "max" else "kl", 1)]
            # As a group's keep, except that the other arguments' dice are not dropped.
            return total_of(
                keep(as_members(below), step, 0, lambda same: same, rolls_again=False)
            ).weights
        case nodes.Group():
            return total_of(as_members(below)).weights
    return joint.combine(function_of(node), operands, steps_for(node))


def _memo_key(node: Node, names: NamedRolls) -> tuple[Hashable, ...]:
    """What is known of each name that a node reads."""
    return tuple([names[name].statistics for name in node.free_names]) if names else ()


def _steps(node: Node) -> int:
    return sum(costs.STEPS_TO_EVALUATE + steps_for(below) for below in walk(node))
