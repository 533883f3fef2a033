"""The `u` modifier. Each die depends on all before it, so the sets of dice are listed one by one.

Given the values seen so far, a die ends on a free value v with the chance

    P(v) + P(a value seen) * P(a new die shows v) / P(a new die shows a free value)
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TypeAlias

from dice_cli.core.dice import DieType
from dice_cli.core.limits import Limits, too_many_rerolls
from dice_cli.core.probability.budget import STEPS_FOR_A_FRACTION, TooHard, spend
from dice_cli.core.probability.die import DieDistribution, DieState
from dice_cli.core.probability.extra_draws import most_rerolls
from dice_cli.core.probability.pools import Mixture, Order, PoolDistribution, compose

_Chances: TypeAlias = dict[frozenset[tuple[DieType, DieState]], Fraction]  # of each set of dice
_FRACTIONS_FOR_A_STATE = 3.75  # a product and a sum, and a set of dice that costs nearly as much
_NewDie: TypeAlias = Callable[[DieType, bool], DieDistribution]


def unique(pool: PoolDistribution, new_die: _NewDie, limits: Limits) -> PoolDistribution:
    if pool.order is not Order.EXACT:
        raise TooHard
    showing = cache(lambda die_type, state: DieDistribution(die_type, [(state, 1)]))
    mixture = Mixture()
    repeat_chance = 0.0
    for runs, weight in pool.compositions.items():
        chances: _Chances = {frozenset(): Fraction(weight)}
        for die in [die for die, count in runs for _ in range(count)]:
            spend(len(chances) * len(die) * _FRACTIONS_FOR_A_STATE * STEPS_FOR_A_FRACTION)
            chances, again = _with_one_more(chances, die, new_die, limits)
            repeat_chance = max(repeat_chance, again)
        for seen, chance in chances.items():
            dice = [(showing(*die), 1) for die in sorted(seen, key=lambda die: die[1].value)]
            mixture.add(compose(dice), chance.numerator, chance.denominator)
    draws = most_rerolls(pool.most_dice - 1, float(repeat_chance > 0), repeat_chance, limits)
    return mixture.pool(pool.scale, pool.draws + draws, Order.UNKNOWN)


def _with_one_more(
    chances: _Chances, die: DieDistribution, new_die: _NewDie, limits: Limits
) -> tuple[_Chances, float]:
    """The chances after one more die, and the greatest chance that its reroll repeats again."""
    grown: _Chances = {}
    again = 0.0
    for seen, chance in chances.items():
        is_taken = {state.value for _, state in seen}.__contains__
        taken, free = die.partition(is_taken)
        options = [(free, chance)]
        for added, replaced in taken.by_origin():
            _, accepted = new_die(die.real_type, added).partition(is_taken)
            if not accepted:
                raise too_many_rerolls(limits)
            again = max(again, 1 - accepted.total / die.real_type.size)
            options.append((accepted, chance * replaced.total / accepted.total))
        for option, each in options:
            for state, weight in option.states:
                key = seen | {(die.real_type, state)}
                grown[key] = grown.get(key, 0) + each * weight
    return grown, again
