"""The exact odds of the nodes that are pools, or that count or read one."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple, Protocol, assert_never

from dice_cli.core import dice
from dice_cli.core.arithmetic import Value
from dice_cli.core.errors import EvaluationError
from dice_cli.core.facts import TOTAL, Facts, pool_function
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.odds.maths import budget, joint
from dice_cli.core.odds.pools import composition, keeping, summing
from dice_cli.core.odds.pools.composition import DieOdds, DieState, Mixture, Order, PoolOdds
from dice_cli.core.odds.pools.die_by_die import NEGLIGIBLE, DieByDie
from dice_cli.core.odds.pools.face_by_face import Possibility, possibilities
from dice_cli.core.odds.pools.unique import deal, unique
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.kinds import operands_of
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import die_type_of, is_pool, steps_of, tests_of, walk

# How many shares of the tail a node may cut off.
_TAIL_SHARES: dict[type, int] = {nodes.Explode: 1, nodes.KeepDrop: 3}
_ROUNDING_MARGIN = 0.999  # the shares are floats, and must not add up to more than the tail
_STEPS_FOR_A_NODE = 200


class _LaterUse(NamedTuple):
    """What the modifiers still to come will do with a pool."""

    only_summed: bool = True  # none looks at single dice
    rolls_again: bool = False  # one may explode or reroll a die


class _Totals(Protocol):
    """What a pool needs of the rest of its tree: operands, members and named results."""

    def distribution(self, node: Node) -> joint.Distribution: ...

    def each(self, siblings: Sequence[Node]) -> list[joint.Distribution]: ...

    def witness(self, name: str) -> RolledNode: ...


def check_draws(draws: int, limits: Limits) -> None:
    if draws > limits.max_dice:
        raise too_many_dice(limits)


class PoolEngine:
    def __init__(
        self, totals: _Totals, trees: list[Node], summarize: joint.Summarize | None, limits: Limits
    ) -> None:
        """`trees` are all the rolls being worked out, among whose nodes the tail is shared."""
        self._totals = totals
        self._summarize = summarize
        self._limits = limits
        self._die_by_die = DieByDie(summarize, limits)
        self._die_types: dict[object, dice.DieType] = {}
        shares = sum(_TAIL_SHARES.get(type(node), 0) for tree in trees for node in walk(tree))
        self._tail = _ROUNDING_MARGIN * NEGLIGIBLE / max(shares, 1)

    def total(self, node: nodes.DiceTerm | nodes.OnPool) -> joint.Distribution:
        if dealt := deal(node, TOTAL, self._summarize, self._limits):
            return _of_one_fact(*dealt)
        if isinstance(node, nodes.SuccessCount | nodes.PoolCall):
            return self._read_pool(node)
        if isinstance(node, nodes.Explode) and not is_pool(node.target):  # as in (1+2)!
            inner = as_members([self._totals.distribution(node.target)])
            return summing.total_of(self._mix(self._operands(node), lambda _: inner))
        return summing.total_of(self._pool(node, _LaterUse()))

    def possibilities(self, node: Node, facts: Facts) -> tuple[list[Possibility], int, int]:
        is_unique = isinstance(node, nodes.Unique)
        if is_unique and (dealt := deal(node, facts, self._summarize, self._limits)):
            return dealt
        pool = self._pool(node, _LaterUse(only_summed=False))
        return possibilities(pool, facts), pool.scale, pool.draws

    def _read_pool(self, node: nodes.SuccessCount | nodes.PoolCall) -> joint.Distribution:
        pool = self._pool(node.target, _LaterUse(only_summed=False))

        def counted(values: Sequence[Value]) -> joint.Distribution:
            if isinstance(node, nodes.SuccessCount):
                return summing.total_of(pool, dice.scoring(*tests_of(node, values)))
            facts = (pool_function(node.function, *values),)
            return _of_one_fact(possibilities(pool, facts), pool.scale, pool.draws)

        operands = self._operands(node)
        if (values := _certain_values(operands)) is not None:
            return counted(values)
        mixed = self._mix(operands, lambda values: as_members([counted(values)]))
        return summing.total_of(mixed)

    def _pool(self, node: Node, use: _LaterUse) -> PoolOdds:
        try:
            if isinstance(node, nodes.DiceTerm):
                pool = self._mix(self._operands(node), lambda values: self._dice(node, *values))
            elif isinstance(node, nodes.Modifier):
                inner = self._pool(node.target, _use_before(node, use))
                pool = self._mix(self._operands(node), partial(self._modified, node, inner, use))
            elif isinstance(node, nodes.Binary):
                pool = _joined(self._pool(node.left, use), self._pool(node.right, use))
            elif isinstance(node, nodes.Name):
                pool = _as_dice(self._totals.witness(node.name))
            else:
                pool = as_members(self._totals.each(node.children))
            check_draws(pool.draws, self._limits)
        except EvaluationError as error:
            raise error.at(node.span) from None
        return pool

    def _dice(self, node: nodes.DiceTerm, count: Value, *sides: Value) -> PoolOdds:
        size, die_type = dice.dice_count(count), die_type_of(node, *sides)
        check_draws(size, self._limits)
        if not size:
            return PoolOdds({(): 1}, 1, 0)
        # Like dice share one type, and so one distribution, so that their runs can join.
        die_type = self._die_types.setdefault((die_type.sides, die_type.listed), die_type)
        die = self._die_by_die.new_die(die_type, False)
        return PoolOdds({((die, size),): 1}, budget.power(die.total, size), size)

    def _modified(
        self, node: nodes.Modifier, pool: PoolOdds, use: _LaterUse, operands: list[Value]
    ) -> PoolOdds:
        match node:
            case nodes.Explode():
                return self._die_by_die.explode(pool, node, operands, self._tail, use.only_summed)
            case nodes.KeepDrop():
                return keeping.keep(pool, steps_of(node, operands), self._tail, use.rolls_again)
            case nodes.Reroll(once=once):
                return self._die_by_die.reroll(pool, dice.any_of(tests_of(node, operands)), once)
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

    def _operands(self, node: Node) -> list[joint.Distribution]:
        """The distributions of a node's operands, with no summaries: games see no meta dice."""
        below = []
        for operand in operands_of(node):  # a comprehension's frame would overflow a deep tree
            weights, scale, draws = self._totals.distribution(operand)
            below.append(joint.Distribution({None: joint.totals_alone(weights)}, scale, draws))
        return below

    def _mix(
        self, operands: list[joint.Distribution], make: Callable[[list[Value]], PoolOdds]
    ) -> PoolOdds:
        """The mixture of the pools that `make` gives, over all the values of the operands."""
        if (certain := _certain_values(operands)) is not None:
            return make(certain)
        tables = [dict(each.weights[None].items()) for each in operands]
        for extreme in (min, max):  # a roll that can fail says so, even if it is too hard
            make([extreme(table) for table in tables])
        budget.spend(_STEPS_FOR_A_NODE * prod(map(len, tables)))
        mixture = Mixture()
        draws, order = 0, Order.EXACT
        for values in product(*tables):
            pool = make(list(values))
            weight = prod(table[value] for table, value in zip(tables, values, strict=True))
            mixture.extend(pool.cases(weight))
            draws, order = max(draws, pool.draws), min(order, pool.order)
        scale = prod(each.scale for each in operands)
        return mixture.pool(scale, draws + sum(each.draws for each in operands), order)


def _certain_values(operands: list[joint.Distribution]) -> list[Value] | None:
    """The value of each operand, or None if any of them draws dice."""
    are_rolled = any(each.draws for each in operands)
    return None if are_rolled else [each.weights[None].totals[0] for each in operands]


def _use_before(node: nodes.Modifier, use: _LaterUse) -> _LaterUse:
    """What a modifier, together with those after it, will do with the pool that it stands on."""
    match node:
        case nodes.Sort() | nodes.Critical():
            return use
        case nodes.KeepDrop() | nodes.Clamp():
            return _LaterUse(only_summed=False, rolls_again=use.rolls_again)
        case nodes.Explode() | nodes.Reroll() | nodes.Unique():
            return _LaterUse(only_summed=False, rolls_again=True)
        case _:
            assert_never(node)


def _joined(left: PoolOdds, right: PoolOdds) -> PoolOdds:
    mixture = Mixture(composition.side_by_side(left.cases(), right.cases()))
    return mixture.pool(1, left.draws + right.draws, min(left.order, right.order))


def _of_one_fact(found: list[Possibility], scale: int, draws: int) -> joint.Distribution:
    tallies: joint.JointTally = {}
    for each in found:
        tallies.setdefault(each.summaries, {})[each.answers[0]] = each.weight
    return joint.Distribution(joint.finished(tallies), scale, draws)


def _as_dice(witness: RolledNode) -> PoolOdds:
    """The dice of a named result, as a pool that can lie in just one way."""
    counts = Counter([die.value for die in witness.dice])
    runs = [(DieOdds(None, [(DieState(value), 1)]), n) for value, n in counts.items()]
    return PoolOdds({composition.compose(runs): 1}, 1, 0)


def as_members(totals: Sequence[joint.Distribution]) -> PoolOdds:
    """A pool in which each of some totals is one die. Equal neighbours form a run."""
    runs: list[composition.Run] = []
    for index, total in enumerate(totals):
        is_like = index and total.weights == totals[index - 1].weights
        runs.append(runs[-1] if is_like else (DieOdds.of(total.weights), 1))
    scale, draws = prod(each.scale for each in totals), sum(each.draws for each in totals)
    return PoolOdds({composition.compose(runs): 1}, scale, draws)
