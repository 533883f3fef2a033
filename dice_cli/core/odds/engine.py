"""The exact odds of a tree. Each node gives the distribution of its total."""

from collections.abc import Hashable, Iterable, Sequence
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
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.odds.loops import LoopOdds
from dice_cli.core.odds.maths import joint
from dice_cli.core.odds.maths.budget import BudgetExceeded, spend, steps_for
from dice_cli.core.odds.maths.joint import Distribution, JointWeights, Summarize
from dice_cli.core.odds.maths.weights import certain
from dice_cli.core.odds.named import assignments
from dice_cli.core.odds.named.assignments import DeferredPool, Demands, Environment, Observations
from dice_cli.core.odds.pools.fixed import FixedDice
from dice_cli.core.odds.pools.keeping import keep
from dice_cli.core.odds.pools.pool_engine import PoolEngine, as_members, check_draws
from dice_cli.core.odds.pools.summing import total_of
from dice_cli.core.statistics import EVERYTHING, TOTAL, Statistics
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Binding, Node
from dice_cli.core.tree.queries import function_of, has_dice, unwrapped, walk

_STEPS_TO_SETTLE = 100  # one pool's statistics in one case
_DEEPEST_TO_DEFER = 100  # levels, each of which takes more of the stack while a pool waits
_STEPS_FOR_A_NODE = 150  # to work out its distribution, apart from the sums
_STEPS_TO_EVALUATE = 10  # a node, or a die that it reads

_OfDice = nodes.DiceTerm | nodes.OnPool
_Combining = nodes.Function | nodes.Group
_ZERO, _ONE = nodes.Number(0), nodes.Number(1)


class Engine:
    """Works out the distributions of a tree's nodes.

    It raises `BudgetExceeded` where the budget runs out, and the roll's own error where the roll can fail.
    """

    def __init__(
        self,
        trees: list[Node],
        demands: Demands,
        summarize: Summarize | None,
        limits: Limits,
        fixed: RecordedDice,
    ) -> None:
        """`trees` are all the rolls to work out, and `fixed` their dice that are thrown."""
        self._fixed = FixedDice(fixed, summarize, limits) if fixed else None
        self._trees, self._summarize = trees, summarize
        self._demands = demands
        self._reads_dice = summarize is not None
        self._limits = limits
        self._names: Environment = {}  # the assignment that the work is in
        self._known: dict[
            Hashable, Distribution
        ] = {}  # by a node, and the statistics that it reads
        self._observations: dict[Hashable, Observations] = {}  # the same for named rolls
        self._deferred: set[int] = (
            set()
        )  # the ids of the bindings whose statistics an `if` asks in turn
        self._asked: dict[int, dict[str, Statistics]] = {}  # by the id of a node, and by name
        self._rollers: dict[int, tuple[Roller, int] | None] = {}
        self._certain = cache(lambda total: Distribution({None: certain(total)}, 1, 0))
        self._pools = PoolEngine(self, trees, summarize, limits, self._fixed)

    def given(self, names: Environment, node: Node) -> Distribution:
        """The distribution of a node, given how the named rolls before it came out."""
        outer, self._names = self._names, names
        result = self.distribution(node)
        self._names = outer
        return result

    def distribution(self, node: Node) -> Distribution:
        """The distribution of a node's total, given how the named rolls so far came out."""
        if isinstance(node, nodes.Number):
            return self._certain(node.value)
        if self._deferred and DeferredPool in map(type, self._observed_by(node)):
            return self._conditioned(node)
        key = (id(node), *self._observed_by(node)) if self._names else None
        if key and key in self._known:
            return self._known[key]
        spend(_STEPS_FOR_A_NODE)
        try:
            if isinstance(node, _OfDice):  # one frame less, for the deepest notation
                result = self._evaluated(node) or self._pools.total(node)
            else:
                result = self._evaluated(node) or self._distribution(node)
            check_draws(result.draws, self._limits)
        except EvaluationError as error:
            raise error.at(node.span) from None
        if key:  # it may be asked for again, in an assignment that differs elsewhere
            self._known[key] = result
        return result

    def observations(self, binding: Binding, names: Environment) -> Observations:
        """Every way that a named roll can come out, given how those before it did."""
        outer, self._names = self._names, names
        node, statistics = binding.roll, self._demands.of(binding)
        key = id(binding), *self._observed_by(node)
        if key not in self._observations:
            if statistics in ((), TOTAL):
                possible, denominator, draws = assignments.observations_of_total(
                    self.distribution(node)
                )
            else:
                found, denominator, draws = self._pools.possibilities(unwrapped(node), statistics)
                possible = [
                    (assignments.observation_of(each), each.summaries, each.weight)
                    for each in found
                ]
                if (
                    id(binding) in self._deferred
                    and statistics != EVERYTHING
                    and not self._reads_dice
                ):
                    pool = DeferredPool(
                        statistics, [(observation, ways) for observation, _, ways in possible], {}
                    )
                    possible = [(pool.as_observation(), None, pool.denominator)]
            self._observations[key] = Observations(possible, denominator, draws)
        self._names = outer
        return self._observations[key]

    def defer(self, bindings: Sequence[Binding], roll: Node, read_too: Iterable[str]) -> None:
        """Mark the named pools whose statistics are to be settled one condition at a time.

        That is done if `roll` is an `if`, for each pool that neither a later named roll nor
        `read_too` reads.
        """
        read = set(read_too)
        may_defer = isinstance(roll, nodes.If) and roll.depth < _DEEPEST_TO_DEFER
        for binding in reversed(bindings) if may_defer else ():
            self._deferred |= set() if binding.name in read else {id(binding)}
            read |= binding.roll.free_names

    def _conditioned(self, node: Node) -> Distribution:
        """The distribution of a node that reads pools whose statistics are still open.

        It is a mixture over the answers to those statistics. An `if` asks only those of its condition,
        and leaves the rest to its branches.
        """
        first = node.condition if isinstance(node, nodes.If) else node
        pools = {
            name: pool.narrowed(statistics)
            for name, statistics in self._demands_of(node).items()
            if isinstance(pool := self._names[name].statistics, DeferredPool)
        }
        key = (
            id(node),
            *[pools.get(name) or self._names[name].statistics for name in node.free_names],
        )
        if key not in self._known:
            asked = self._demands_of(first)
            splits = [pool.split(asked.get(name, ())) for name, pool in pools.items()]
            spend(_STEPS_TO_SETTLE * len(pools) * prod(map(len, splits)))
            outer, cases = self._names, []
            for parts in product(*splits):
                named = list(zip(pools, parts, strict=True))
                self._names = outer | {name: observation for name, (observation, _) in named}
                if isinstance(node, nodes.If):
                    rest = {name: part.as_observation() for name, (_, part) in named}
                    result = self._choice(first, node.then, node.otherwise or _ZERO, outer | rest)
                else:
                    result = self.distribution(node)
                cases.append((prod(part.denominator for _, part in parts), None, result))
            self._names = outer
            denominator = prod(pool.denominator for pool in pools.values())
            self._known[key] = joint.mixed(cases, denominator, 0)
        return self._known[key]

    def _demands_of(self, node: Node) -> dict[str, Statistics]:
        if id(node) not in self._asked:
            spend(_steps(node))
            self._asked[id(node)] = assignments.demands_of(node)
        return self._asked[id(node)]

    def witness(self, name: str) -> RolledNode:
        """One result of a named roll that has the statistics which now hold for it."""
        return self._names[name].witness

    def _observed_by(self, node: Node) -> list[Hashable]:
        return [self._names[name].statistics for name in node.free_names]

    def _evaluated(self, node: Node) -> Distribution | None:
        """The one total of a node that draws no dice, as the evaluator finds it, or else None."""
        if id(node) not in self._rollers:
            self._rollers[id(node)] = None if has_dice(node) else (roller_for(node), _steps(node))
        roller = self._rollers[id(node)]
        if roller is None and not (self._fixed and self._fixed.are_in(node)):
            return None
        witnesses = {name: self.witness(name) for name in node.free_names}
        if roller is None:
            return self._fixed.replayed(node, witnesses) if self._fixed else None
        context = RollContext(NO_DICE, self._limits, witnesses)
        total = roller[0](context).total
        spend(roller[1] + _STEPS_TO_EVALUATE * context.borrowed)
        return self._certain(total)

    def _distribution(self, node: nodes.Compound | nodes.Name) -> Distribution:
        match node:
            case nodes.Name() | nodes.Again():
                raise AssertionError("the evaluator has a name, and the loop its 'again'")
            case nodes.Loop():
                if self._fixed and self._fixed.are_in_later_rounds(node):
                    raise BudgetExceeded
                loop = LoopOdds(node, self._names, self, self._of_later_rounds)
                return loop.distribution(self._pools.tail, self._limits)
            case nodes.Label(inner) | nodes.Versus(inner) | nodes.GameRoll(roll=inner):
                return self.distribution(inner)
            case _ if isinstance(node, _Combining):
                below = self.each(node.children)
                denominator, draws = (
                    prod(each.denominator for each in below),
                    sum(each.draws for each in below),
                )
                check_draws(draws, self._limits)
                return Distribution(_combined(node, below), denominator, draws)
            case nodes.If(condition, then, otherwise):
                return self._choice(condition, then, otherwise or _ZERO, self._names)
            case nodes.Logic(operator, left, right):
                if_so, if_not = (right, _ZERO) if operator == "and" else (_ONE, right)
                return self._choice(left, if_so, if_not, self._names)
            case nodes.Block(bindings, roll):
                self.defer(bindings, roll, ())
                read = roll.free_names
                cases, denominator, draws = assignments.after(
                    bindings, self._names, read, self.observations
                )
                rolls = [(ways, seen, self.given(names, roll)) for names, seen, ways in cases]
                return joint.mixed(rolls, denominator, draws)
            case _:
                assert_never(node)

    @cached_property
    def _of_later_rounds(self) -> "Engine":
        """The engine for a loop's later rounds, whose dice count as added and never lie already."""
        if (summarize := self._summarize) is None and self._fixed is None:
            return self

        def as_added(die_type: DieType, face: int, *, added: bool) -> joint.Summaries:
            return summarize(die_type, face, added=True) if summarize else None

        return Engine(self._trees, self._demands, as_added if summarize else None, self._limits, {})

    def each(self, siblings: Sequence[Node]) -> list[Distribution]:
        """The distribution of each of some nodes. Copies side by side are worked out once."""
        found: list[Distribution] = []
        for index, node in enumerate(siblings):
            is_copy = index and node == siblings[index - 1] and not self._fixed
            found.append(found[-1] if is_copy else self.distribution(node))
        return found

    def _choice(
        self, condition: Node, if_so: Node, if_not: Node, names: Environment
    ) -> Distribution:
        """The distribution of a choice between two branches, which read these `names`.

        A branch that cannot be reached is left out, and so cannot make the roll fail.
        """
        weights, denominator, draws = self.distribution(condition)
        cases, self._names = [], names
        for holds, weight in joint.totals_alone(weights).items():
            cases.append((weight, None, self.distribution(if_so if holds else if_not)))
        return joint.mixed(cases, denominator, draws) if draws else cases[0][2]


def _combined(node: _Combining, below: list[Distribution]) -> JointWeights:
    """The weights of a node that is a function of its children's totals."""
    operands = [each.weights for each in below]
    match node:
        case nodes.Binary("+" | "-" as sign):
            left, right = operands
            right = right if sign == "+" else joint.combine(SIGNS[sign], [right], steps_for(node))
            return joint.within_digits(joint.add(left, right))
        case nodes.Call("min" | "max" as function):
            step = [("kh" if function == "max" else "kl", 1)]
            # As a group's keep, except that the other arguments' dice are not dropped.
            return total_of(
                keep(as_members(below), step, 0, lambda same: same, rolls_again=False)
            ).weights
        case nodes.Group():
            return total_of(as_members(below)).weights
    return joint.combine(function_of(node), operands, steps_for(node))


def _steps(node: Node) -> int:
    return sum(_STEPS_TO_EVALUATE + steps_for(below) for below in walk(node))
