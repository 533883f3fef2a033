"""From a pool to the distribution of its sum, or of its count of successes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from dice_cli.core.numbers import Value
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.distribution import Algebra, Distribution, Layers, Tallies, settled
from dice_cli.core.probability.lots import Hand, Lot, Pool
from dice_cli.core.probability.weights import Weights, pack, unpack

_FEW_HANDS, _FEW_BYTES = 200, 2_000


def total_of(
    pool: Pool, algebra: Algebra, worth: Callable[[Value], Value] | None = None
) -> Distribution:
    """Sum the kept dice, each at its `worth`, or else at its value."""
    dice: dict[Lot, Layers] = {}
    for lot in dict.fromkeys([lot for hand in pool.hands for lot, _ in hand]):
        algebra.budget.spend(50 + len(lot) * (30 if worth else 5))
        dice[lot] = (lot.with_values(worth) if worth and lot.kept else lot).layers()
    layers = _in_one_integer(pool, dice, algebra.budget) or _batch_by_batch(pool, dice, algebra)
    return Distribution(algebra.verified(layers), pool.scale, pool.draws)


def _in_one_integer(pool: Pool, dice: dict[Lot, Layers], budget: Budget) -> Layers | None:
    """A small pool's whole sum is quickest worked out packed, and unpacked once at the end."""
    size = (pool.scale.bit_length() + 7) // 8
    plain = {lot: die[None] for lot, die in dice.items() if list(die) == [None]}
    is_dense = len(plain) == len(dice) and all(die.is_dense for die in plain.values())
    if not is_dense or len(pool.hands) > _FEW_HANDS:
        return None
    lows = [sum([count * plain[lot].totals[0] for lot, count in hand]) for hand in pool.hands]
    highs = [sum([count * plain[lot].totals[-1] for lot, count in hand]) for hand in pool.hands]
    lowest, highest = min(lows), max(highs)
    if (highest - lowest + 1) * size > _FEW_BYTES:
        return None
    budget.spend(sum(map(len, pool.hands)) * 100 + 100)
    packed = {lot: pack(die.ways, size) for lot, die in plain.items()}
    total = 0
    for (hand, weight), high in zip(pool.hands.items(), highs, strict=True):
        for lot, count in hand:
            weight *= packed[lot] ** count
        total += weight << 8 * size * (highest - high)
    return {None: Weights.starting_at(lowest, unpack(total, size, highest - lowest + 1))}


def _batch_by_batch(pool: Pool, dice: dict[Lot, Layers], algebra: Algebra) -> Layers:
    """Hands that begin alike share the work.

    Each round folds the last batch of the longest hands into what is known of their rest, and so
    joins those that differed only there.
    """
    by_length = _fold_sure_dice(pool, dice, algebra.budget)
    for length in range(max(by_length), 0, -1):
        by_last: dict[Lot, dict[int, list[tuple[Hand, Tallies]]]] = defaultdict(dict)
        for hand, rest in by_length.pop(length, {}).items():
            lot, count = hand[-1]
            by_last[lot].setdefault(count, []).append((hand[:-1], rest))
        shorter = by_length[length - 1]
        for lot, by_count in by_last.items():
            die = batch = dice[lot]
            for count in sorted(by_count):
                batch = (
                    algebra.add(batch, die) if count - 1 in by_count else algebra.repeat(die, count)
                )
                for hand, rest in by_count[count]:
                    algebra.add_into(shorter.setdefault(hand, {}), batch, settled(rest))
    return settled(by_length[0][()])


def _fold_sure_dice(
    pool: Pool, dice: dict[Lot, Layers], budget: Budget
) -> dict[int, dict[Hand, Tallies]]:
    """Dice that can be worth only one thing just shift the sum. Group what is left by length."""
    sure = {
        lot: die[None].totals[0]
        for lot, die in dice.items()
        if None in die and die[None].ways == [lot.total]
    }
    by_length: dict[int, dict[Hand, Tallies]] = defaultdict(dict)
    each_batch = 15 + steps_to_multiply(pool.scale.bit_length(), pool.scale.bit_length() // 8)
    budget.spend(each_batch * sum(map(len, pool.hands)))
    for hand, weight in pool.hands.items():
        unsure = []
        shift: Value = 0
        for lot, count in hand:
            if lot in sure:
                shift += count * sure[lot]
                weight *= lot.total**count
            else:
                unsure.append((lot, count))
        tally = by_length[len(unsure)].setdefault(tuple(unsure), {None: {}})[None]
        tally[shift] = tally.get(shift, 0) + weight
    return by_length
