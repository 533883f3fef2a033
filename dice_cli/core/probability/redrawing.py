"""The modifiers that go through a pool die by die: explosions, rerolls and bounds."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TypeAlias, TypeVar

from dice_cli.core.dice import Shape, Test
from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import Limits, too_many_explosions, too_many_rerolls
from dice_cli.core.numbers import Value
from dice_cli.core.probability.budget import TooHard
from dice_cli.core.probability.distribution import Algebra
from dice_cli.core.probability.explosion import Explosion
from dice_cli.core.probability.lots import (
    Case,
    Lot,
    Order,
    Pool,
    State,
    hand_of,
    pool_of,
    side_by_side,
)
from dice_cli.core.syntax import nodes

NEGLIGIBLE = 1e-12  # a limit that is less likely than this to be hit lies in the tail
_STEPS_FOR_A_STATE = 40

# What becomes of one batch: its cases, and the most dice that this draws.
_Change: TypeAlias = tuple[list[Case], int]
_Result = TypeVar("_Result")
_Seen: TypeAlias = frozenset[tuple[Shape, State]]


class Redrawing:
    def __init__(self, algebra: Algebra, limits: Limits) -> None:
        self._algebra = algebra
        self._budget = algebra.budget
        self._limits = limits
        self.fresh = cache(self._fresh)

    def _fresh(self, shape: Shape, added: bool) -> Lot:
        """A die as it is thrown."""
        self._budget.spend(shape.size * _STEPS_FOR_A_STATE)
        clues, added = self._algebra.clues, added and self._algebra.reads_dice
        return Lot(shape, [((face, clues(shape, face, added), added), 1) for face in shape.faces])

    def clamp(self, pool: Pool, bounded: Callable[[Value], Value]) -> Pool:
        changed = self._per_lot(lambda lot: lot.with_values(bounded))
        return self._per_batch(pool, lambda lot, count: (_just(changed(lot), count), 0))

    def reroll(self, pool: Pool, rejects: Test, once: bool) -> Pool:
        @self._per_lot
        def rerolled(lot: Lot) -> tuple[Lot, int, float, float]:
            rejected, staying = lot.partition(rejects)
            if not rejected:
                return lot, 1, 0, 0
            states: list[tuple[State, int]] = []
            for added, replaced in rejected.by_origin():
                fresh = self.fresh(_shape(lot), added)
                accepted = fresh if once else fresh.partition(rejects)[1]
                states += [(state, replaced.total * ways) for state, ways in accepted.states]
            states += [(state, weight * accepted.total) for state, weight in staying.states]
            again = 1 - accepted.total / fresh.total
            return Lot(lot.shape, states), accepted.total, rejected.total / lot.total, again

        def change(lot: Lot, count: int) -> _Change:
            new, divisor, first, again = rerolled(lot)
            draws = self._rerolls(count, first, again)
            return _just(new, count, divisor), draws

        return self._per_batch(pool, change)

    def _rerolls(self, count: int, first: float, again: float) -> int:
        limit, error = self._limits.max_rerolls, too_many_rerolls(self._limits)
        return _further_draws(count, first, again, limit, error)

    def explode(
        self, pool: Pool, node: nodes.Explode, threshold: Test | None, tail: float, summed: bool
    ) -> Pool:
        """`summed`: nothing later looks at single dice, so it is no matter which one holds what."""
        tail /= max(1, *map(len, pool.hands))
        most_dice = pool.most_dice

        @self._per_lot
        def explosion(lot: Lot) -> Explosion:
            explodes = threshold or _shape(lot).is_highest
            return Explosion(lot, self.fresh(_shape(lot), True), explodes, node, summed)

        @self._per_lot
        def compounded(lot: Lot) -> tuple[Lot, int]:
            return explosion(lot).compound(tail / most_dice, self._algebra)

        def change(lot: Lot, count: int) -> _Change:
            parts = explosion(lot)
            if not parts.hot:
                return _just(lot, count), 0
            limit, error = self._limits.max_explosions, too_many_explosions(self._limits)
            draws = _further_draws(count, parts.first, parts.again, limit, error)
            if node.compounds and not summed:
                new, divisor = compounded(lot)
                return _just(new, count, divisor), draws
            return parts.cases(count, tail, self._budget), draws

        result = self._per_batch(pool, change)
        if not node.compounds:
            result.order = min(result.order, Order.BY_TERM)
        return result

    def unique(self, pool: Pool) -> Pool:
        """Each die depends on all before it, so here the hands are spelt out die by die."""
        if pool.order is not Order.EXACT:
            raise TooHard
        single = cache(lambda shape, state: Lot(shape, [(state, 1)]))
        cases: list[Case] = []
        draws = 0
        for hand, weight in pool.hands.items():
            chances: dict[_Seen, Fraction] = {frozenset(): Fraction(weight)}
            repeats = 0.0
            for lot in [lot for lot, count in hand if lot.kept for _ in range(count)]:
                chances, again = self._add_unique(chances, lot)
                repeats = max(repeats, again)
            draws = max(draws, self._rerolls(pool.most_dice - 1, float(repeats > 0), repeats))
            spent = [batch for batch in hand if not batch[0].kept]
            for seen, chance in chances.items():
                self._budget.spend(20 * len(seen))
                dice = [(single(*die), 1) for die in sorted(seen, key=lambda die: die[1][0])]
                cases.append((hand_of(dice + spent), chance.numerator, chance.denominator))
        return pool_of(cases, pool.scale, pool.draws + draws, Order.UNKNOWN, self._budget)

    def _add_unique(
        self, chances: dict[_Seen, Fraction], lot: Lot
    ) -> tuple[dict[_Seen, Fraction], float]:
        shape = _shape(lot)
        self._budget.spend(len(chances) * (300 + (len(lot) + shape.size) * 60))
        grown: dict[_Seen, Fraction] = {}
        again = 0.0
        for seen, chance in chances.items():
            is_taken = {state[0] for _, state in seen}.__contains__
            taken, free = lot.partition(is_taken)
            options = [(free, chance)]
            for added, replaced in taken.by_origin():
                accepted = self.fresh(shape, added).partition(is_taken)[1]
                if not accepted:
                    raise too_many_rerolls(self._limits)
                again = max(again, 1 - accepted.total / shape.size)
                options.append((accepted, chance * replaced.total / accepted.total))
            for states, each in options:
                for state, weight in states.states:
                    key = seen | {(shape, state)}
                    grown[key] = grown.get(key, 0) + each * weight
        return grown, again

    def _per_lot(self, function: Callable[[Lot], _Result]) -> Callable[[Lot], _Result]:
        @cache
        def once(lot: Lot) -> _Result:
            self._budget.spend(200 + (len(lot) + _shape(lot).size) * _STEPS_FOR_A_STATE)
            return function(lot)

        return once

    def _per_batch(self, pool: Pool, change: Callable[[Lot, int], _Change]) -> Pool:
        change = cache(change)
        cases: list[Case] = []
        most_draws = 0
        for hand, weight in pool.hands.items():
            so_far: list[Case] = [((), weight, 1)]
            draws = 0
            for lot, count in hand:
                self._budget.spend(100)
                becomes, more = change(lot, count) if lot.kept else (_just(lot, count), 0)
                so_far = side_by_side(so_far, becomes, self._budget)
                draws += more
            cases += so_far
            most_draws = max(most_draws, draws)
        return pool_of(cases, pool.scale, pool.draws + most_draws, pool.order, self._budget)


def _just(lot: Lot, count: int, divisor: int = 1) -> list[Case]:
    """The one case of a batch that stays a batch, with each die's weights over `divisor`."""
    return [(((lot, count),), 1, divisor**count)]


def _shape(lot: Lot) -> Shape:
    assert lot.shape, "the parser lets these modifiers stand on dice alone"
    return lot.shape


def _further_draws(
    count: int, first: float, again: float, limit: int, error: EvaluationError
) -> int:
    """The most draws that `count` dice add, the tail aside. Raise where one can pass its limit.

    A die draws a first time with chance `first`, and after each draw another with chance `again`.
    """
    if not (count > 0 and first):
        return 0
    if again == 1 or count * first * again ** min(limit, 10**18) > NEGLIGIBLE:
        raise error
    # Chernoff's bound, at the best of a few points of the generating function.
    reach = min(1 / again, 50) - 1 if again else 50
    points = [1 + reach * part for part in (0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9)]
    bound = min(
        (
            count * math.log(1 - first + first * z * (1 - again) / (1 - again * z))
            - math.log(NEGLIGIBLE)
        )
        / math.log(z)
        for z in points
    )
    return min(int(bound), count * limit if again else count)
