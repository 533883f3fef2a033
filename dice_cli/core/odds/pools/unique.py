"""The `u` modifier, which rerolls a die until it differs from those before it.

In general the sets of dice are listed one by one. Given the values seen so far, a die ends on a
free value v with the chance

    P(v) + P(a value seen) * P(a new die shows v) / P(a new die shows a free value)

Plain dice, as in `5d52u`, are dealt like cards: every set of n of the S faces has the chance
1 / C(S, n). So `deal` goes through the faces from the highest down, and takes or leaves each.
"""

from fractions import Fraction
from functools import cache
from typing import Any

from dice_cli.core import DieType, EvaluationError
from dice_cli.core.limits import too_many_rerolls
from dice_cli.core.odds.maths import budget, costs, joint
from dice_cli.core.odds.pools import face_by_face, model
from dice_cli.core.odds.pools.die_by_die import DieByDie
from dice_cli.core.odds.pools.model import DieOdds, DieState, Order, PoolOdds
from dice_cli.core.statistics import Histogram, Statistics
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node

_Chances = dict[frozenset[tuple[DieType, DieState]], Fraction]  # of each set of dice


def unique(pool: PoolOdds, rules: DieByDie) -> PoolOdds:
    """The pool after `u`, found by listing every set of dice."""
    if pool.order is not Order.EXACT and (
        rules.summarize or any(map(_are_unlike, pool.compositions))
    ):
        raise budget.BudgetExceeded
    showing = cache(lambda die_type, state: DieOdds(die_type, [(state, 1)]))
    mixture = model.Mixture()
    repeat_chance = 0.0
    for runs, weight in pool.compositions.items():
        chances: _Chances = {frozenset(): Fraction(weight)}
        for die in [die for die, count in runs for _ in range(count)]:
            budget.spend(len(chances) * len(die) * costs.STEPS_FOR_A_SET_OF_DICE)
            chances, again = _with_one_more(chances, die, rules)
            repeat_chance = max(repeat_chance, again)
        for seen, chance in chances.items():
            dice = [(showing(*die), 1) for die in sorted(seen, key=lambda die: die[1].value)]
            mixture.add(model.compose(dice), chance.numerator, chance.denominator)
    draws = rules.most_rerolls(pool.most_dice - 1, float(repeat_chance > 0), repeat_chance)
    return mixture.pool(pool.denominator, pool.draws + draws, Order.UNKNOWN)


def _are_unlike(runs: model.Composition) -> bool:
    """Whether the order of some dice matters.

    Like dice end on each value that they showed, and on new ones for the rest, in any order.
    """
    return len({(die.type, state.added) for die, _ in runs for state, _ in die.states}) > 1


def _with_one_more(chances: _Chances, die: DieOdds, rules: DieByDie) -> tuple[_Chances, float]:
    """The chance of each set of dice after one more die.

    The second value is the greatest chance that a reroll of that die must be rerolled again.
    """
    grown: _Chances = {}
    again = 0.0
    for seen, chance in chances.items():
        is_taken = {state.value for _, state in seen}.__contains__
        taken, free = die.partition(is_taken)
        options = [(free, chance)]
        for added, replaced in taken.by_origin():
            _, accepted = rules.new_die(die.type, added=added).partition(is_taken)
            if not accepted:
                raise too_many_rerolls(rules.limits)
            again = max(again, 1 - accepted.total / die.type.size)
            options.append((accepted, chance * replaced.total / accepted.total))
        for option, each in options:
            for state, weight in option.states:
                key = seen | {(die.type, state)}
                grown[key] = grown.get(key, 0) + each * weight
    return grown, again


# The possibilities, whose witnesses are the dice before any keep, their denominator and draws.
_Deal = tuple[list[face_by_face.Possibility], int, int]


def deal(node: Node, statistics: Statistics, rules: DieByDie) -> _Deal | None:
    """The ways for some statistics of a node to come out, or None unless it deals plain dice."""
    if (found := _plain_dice_under(node, statistics, rules)) is None:
        return None
    term, statistics = found
    size, sides = map(queries.constant, term.children)
    if not (isinstance(size, int) and isinstance(sides, int) and 2 <= size <= sides):
        return None
    try:
        draws = size + rules.most_rerolls(size - 1, 1, (size - 1) / sides)
    except EvaluationError:  # only an upper bound is past the limit, so the general method decides
        return None
    budget.pay_for_cases(sides * size, 0, 0)
    hands = _hands(queries.die_type_of(term, sides), size, statistics, rules.summarize)
    return hands, budget.choose(sides, size), draws


def _plain_dice_under(
    node: Node, statistics: Statistics, rules: DieByDie
) -> tuple[nodes.Dice, Statistics] | None:
    """The dice under a `u` that is only counted, kept or sorted, and the statistics needed."""
    wrappers = []
    while isinstance(node, nodes.KeepDrop | nodes.SuccessCount | nodes.PoolCall | nodes.Sort):
        wrappers += [] if isinstance(node, nodes.Sort) else [node]
        node = node.target
    if not (isinstance(node, nodes.Unique) and isinstance(node.target, nodes.Dice)):
        return None
    for wrapper in wrappers:
        statistics = face_by_face.of_its_pool(wrapper, statistics)
        if Histogram() in statistics or (rules.summarize and isinstance(wrapper, nodes.KeepDrop)):
            return None
    return node.target, statistics


def _hands(
    die_type: DieType, size: int, statistics: Statistics, summarize: joint.Summarize | None
) -> list[face_by_face.Possibility]:
    """The ways for some statistics to come out, over all the sets of `size` different faces."""
    # By the dice still to deal, the statistics' states and the summaries: the ways, and a witness.
    start = size, tuple(statistic.start(size) for statistic in statistics), None
    table: dict[Any, list[Any]] = {start: [1, None]}
    for face in reversed(die_type.faces):
        grown: dict[Any, list[Any]] = {}
        more = summarize(die_type, face, added=False) if summarize else None
        budget.pay_for_cases(2 * len(table) * (1 + len(statistics)), 0, die_type.size)
        for (left, states, summaries), (ways, dealt) in table.items():
            must_take, may_take = left >= face, left > 0
            for count in range(must_take, may_take + 1):
                merged = joint.merged(summaries, more) if count else summaries
                key = left - count, face_by_face.stepped(statistics, states, face, count), merged
                grown.setdefault(key, [0, (face, 1, dealt) if count else dealt])[0] += ways
        table = grown
    ends = [(states, summaries, *entry) for (_, states, summaries), entry in table.items()]
    return face_by_face.collected(statistics, ends)
