"""From a pool to the distribution of its sum, or of its count of successes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from dice_cli.core.numbers import Value
from dice_cli.core.probability.budget import steps_to_multiply
from dice_cli.core.probability.distribution import Algebra, Distribution, Layers, Tallies, settled
from dice_cli.core.probability.lots import Hand, Lot, Pool


def total_of(
    pool: Pool, algebra: Algebra, worth: Callable[[Value], Value] | None = None
) -> Distribution:
    """Sum the kept dice, each at its `worth`, or else at its value.

    Hands that begin alike share the work: each round folds the last batch of the longest hands
    into what is known of their rest, and so joins those that differed only there.
    """

    @cache
    def one_die(lot: Lot) -> Layers:
        algebra.budget.spend(50 + len(lot) * (30 if worth else 5))
        return (lot.with_values(worth) if worth and lot.kept else lot).layers()

    by_length = _fold_sure_dice(pool, one_die, algebra)
    for length in range(max(by_length), 0, -1):
        by_last: dict[Lot, dict[int, list[tuple[Hand, Tallies]]]] = defaultdict(dict)
        for hand, rest in by_length.pop(length, {}).items():
            lot, count = hand[-1]
            by_last[lot].setdefault(count, []).append((hand[:-1], rest))
        shorter = by_length[length - 1]
        for lot, by_count in by_last.items():
            die = batch = one_die(lot)
            for count in sorted(by_count):
                batch = (
                    algebra.add(batch, die) if count - 1 in by_count else algebra.repeat(die, count)
                )
                for hand, rest in by_count[count]:
                    algebra.add_into(shorter.setdefault(hand, {}), batch, settled(rest))
    return Distribution(algebra.verified(settled(by_length[0][()])), pool.scale, pool.draws)


def _fold_sure_dice(
    pool: Pool, one_die: Callable[[Lot], Layers], algebra: Algebra
) -> dict[int, dict[Hand, Tallies]]:
    """Dice that can be worth only one thing just shift the sum. Group what is left by length."""

    @cache
    def only_value(lot: Lot) -> Value | None:
        weights = one_die(lot).get(None)
        return weights.totals[0] if weights and weights.ways == [lot.total] else None

    by_length: dict[int, dict[Hand, Tallies]] = defaultdict(dict)
    each_batch = 15 + steps_to_multiply(pool.scale.bit_length(), pool.scale.bit_length() // 8)
    algebra.budget.spend(each_batch * sum(map(len, pool.hands)))
    for hand, weight in pool.hands.items():
        unsure = []
        shift: Value = 0
        for lot, count in hand:
            value = only_value(lot)
            if value is None:
                unsure.append((lot, count))
            else:
                shift += count * value
                weight *= lot.total**count
        tally = by_length[len(unsure)].setdefault(tuple(unsure), {None: {}})[None]
        tally[shift] = tally.get(shift, 0) + weight
    return by_length
