"""The `u` modifier. Each die depends on all before it, so hands are spelt out die by die."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TypeAlias

from dice_cli.core.dice import Shape
from dice_cli.core.limits import Limits, too_many_rerolls
from dice_cli.core.probability.budget import Budget, TooHard
from dice_cli.core.probability.draws import most_rerolls
from dice_cli.core.probability.lots import Case, Lot, Order, Pool, State, hand_of, pool_of

_Chances: TypeAlias = dict[frozenset[tuple[Shape, State]], Fraction]  # of each set of dice so far
_Fresh: TypeAlias = Callable[[Shape, bool], Lot]


def unique(pool: Pool, fresh: _Fresh, limits: Limits, budget: Budget) -> Pool:
    if pool.order is not Order.EXACT:
        raise TooHard
    single = cache(lambda shape, state: Lot(shape, [(state, 1)]))
    cases: list[Case] = []
    repeats = 0.0
    for hand, weight in pool.hands.items():
        chances: _Chances = {frozenset(): Fraction(weight)}
        for lot in [lot for lot, count in hand for _ in range(count)]:
            budget.spend(len(chances) * (300 + (len(lot) + lot.die.size) * 60))
            chances, again = _with_one_more(chances, lot, fresh, limits)
            repeats = max(repeats, again)
        for seen, chance in chances.items():
            budget.spend(20 * len(seen))
            dice = [(single(*die), 1) for die in sorted(seen, key=lambda die: die[1][0])]
            cases.append((hand_of(dice), chance.numerator, chance.denominator))
    draws = most_rerolls(pool.most_dice - 1, float(repeats > 0), repeats, limits)
    return pool_of(cases, pool.scale, pool.draws + draws, Order.UNKNOWN, budget)


def _with_one_more(
    chances: _Chances, lot: Lot, fresh: _Fresh, limits: Limits
) -> tuple[_Chances, float]:
    """The chances after one more die, and the greatest chance that its reroll repeats again."""
    grown: _Chances = {}
    again = 0.0
    for seen, chance in chances.items():
        is_taken = {state[0] for _, state in seen}.__contains__
        taken, free = lot.partition(is_taken)
        options = [(free, chance)]
        for added, replaced in taken.by_origin():
            _, accepted = fresh(lot.die, added).partition(is_taken)
            if not accepted:
                raise too_many_rerolls(limits)
            again = max(again, 1 - accepted.total / lot.die.size)
            options.append((accepted, chance * replaced.total / accepted.total))
        for states, each in options:
            for state, weight in states.states:
                key = seen | {(lot.die, state)}
                grown[key] = grown.get(key, 0) + each * weight
    return grown, again
