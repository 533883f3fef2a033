"""The modifiers that go through a pool die by die: explosions, rerolls and bounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TypeAlias, TypeVar

from dice_cli.core.dice import Shape, Test
from dice_cli.core.limits import Limits
from dice_cli.core.numbers import Value
from dice_cli.core.probability.distribution import Algebra
from dice_cli.core.probability.draws import most_explosions, most_rerolls
from dice_cli.core.probability.explosion import Explosion
from dice_cli.core.probability.lots import (
    Case,
    Lot,
    Order,
    Pool,
    State,
    pool_of,
    side_by_side,
)
from dice_cli.core.syntax import nodes

_STEPS_FOR_A_STATE = 40

# What becomes of one batch: its cases, and the most dice that this draws.
_Change: TypeAlias = tuple[list[Case], int]
_Result = TypeVar("_Result")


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
                fresh = self.fresh(lot.die, added)
                accepted = fresh if once else fresh.partition(rejects)[1]
                states += [(state, replaced.total * ways) for state, ways in accepted.states]
            states += [(state, weight * accepted.total) for state, weight in staying.states]
            again = 1 - accepted.total / fresh.total
            return Lot(lot.shape, states), accepted.total, rejected.total / lot.total, again

        def change(lot: Lot, count: int) -> _Change:
            new, divisor, first, again = rerolled(lot)
            draws = most_rerolls(count, first, again, self._limits)
            return _just(new, count, divisor), draws

        return self._per_batch(pool, change)

    def explode(
        self, pool: Pool, node: nodes.Explode, threshold: Test | None, tail: float, summed: bool
    ) -> Pool:
        """`summed`: nothing later looks at single dice, so it is no matter which one holds what."""
        tail /= max(1, *map(len, pool.hands))
        most_dice = pool.most_dice

        @self._per_lot
        def explosion(lot: Lot) -> Explosion:
            explodes = threshold or lot.die.is_highest
            return Explosion(lot, self.fresh(lot.die, True), explodes, node, summed)

        @self._per_lot
        def compounded(lot: Lot) -> tuple[Lot, int]:
            return explosion(lot).compound(tail / most_dice, self._algebra)

        def change(lot: Lot, count: int) -> _Change:
            parts = explosion(lot)
            if not parts.hot:
                return _just(lot, count), 0
            draws = most_explosions(count, parts.first, parts.again, self._limits)
            if node.compounds and not summed:
                new, divisor = compounded(lot)
                return _just(new, count, divisor), draws
            return parts.cases(count, tail, self._budget), draws

        result = self._per_batch(pool, change)
        if not node.compounds:
            result.order = min(result.order, Order.BY_TERM)
        return result

    def _per_lot(self, function: Callable[[Lot], _Result]) -> Callable[[Lot], _Result]:
        @cache
        def once(lot: Lot) -> _Result:
            self._budget.spend(200 + (len(lot) + lot.die.size) * _STEPS_FOR_A_STATE)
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
