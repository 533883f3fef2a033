"""Keep and drop, on a whole pool."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dice_cli.core.dice import kept_ranks
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.distribution import Clues, when_dropped
from dice_cli.core.probability.lots import Hand, Order, Pool, mass_of
from dice_cli.core.probability.ranking import Ranking


def keep(
    pool: Pool,
    steps: Sequence[tuple[str, int]],
    budget: Budget,
    tail: float = 0,
    redrawn: bool = False,
    on_drop: Callable[[Clues], Clues] = when_dropped,
) -> Pool:
    """Apply a chain: keep the top of each hand, and then the bottom of that.

    A pool that is cut off anyway may lose a chance of `tail` three times more: among its hands,
    their tops and their bottoms. `redrawn`: a later modifier rolls on the dice that are kept.
    """
    lots = {lot for hand in pool.hands for lot, _ in hand}
    bits = pool.scale.bit_length()
    each_batch = 15 + steps_to_multiply(bits // 2, bits // 2)
    budget.spend(sum(map(len, lots)) + each_batch * sum(map(len, pool.hands)))
    has_clues = any(clues for lot in lots for (_, clues, _), _ in lot.states)
    masses = {hand: weight * mass_of(hand) for hand, weight in pool.hands.items()}
    if sum(masses.values()) == pool.scale:
        tail = 0

    tasks: dict[tuple[Hand, range], int] = {}
    for hand in _likely(masses, pool.scale, tail):
        ranks, weight = kept_ranks(steps, _size(hand)), pool.hands[hand]
        if not has_clues:
            hand, ranks, ways = _trimmed(hand, ranks)
            weight *= ways
        tasks[hand, ranks] = tasks.get((hand, ranks), 0) + weight

    best = Ranking(
        budget, bits, tail=tail, redrawn=redrawn, has_clues=has_clues, on_drop=on_drop
    ).best
    shuffled = min(pool.order, Order.BY_TERM)
    hands: dict[Hand, int] = {}
    for (hand, ranks), weight in tasks.items():
        for top, ways in best(hand, ranks.stop, True, pool.order):
            order = pool.order if top is hand else shuffled
            for kept, more in best(top, len(ranks), False, order) if ranks.start else [(top, 1)]:
                hands[kept] = hands.get(kept, 0) + weight * ways * more
        budget.hold(len(hands), bits + 2000)
    return Pool(hands, pool.scale, pool.draws, shuffled)


def _likely(masses: dict[Hand, int], scale: int, tail: float) -> list[Hand]:
    """All but the rarest long hands, which together have a chance of at most `tail`."""
    rarest_first = sorted(masses, key=masses.__getitem__)
    usual_size = _size(rarest_first[-1])
    unlikely, lost = set(), 0
    for hand in rarest_first if tail else ():
        if _size(hand) > usual_size:
            lost += masses[hand]
            if lost / scale > tail:
                break
            unlikely.add(hand)
    return [hand for hand in masses if hand not in unlikely]


def _trimmed(hand: Hand, ranks: range) -> tuple[Hand, range, int]:
    """Of ten sixes, a keep of three can use three. Shedding the rest makes many hands alike."""
    if not ranks or (ranks.start > 0 and ranks.stop < _size(hand)):
        return hand, ranks, 1
    batches, ways = [], 1
    for lot, count in hand:
        usable = min(count, len(ranks)) if len(lot) == 1 else count
        batches.append((lot, usable))
        ways *= lot.total ** (count - usable)
    hand = tuple(batches)
    return hand, range(_size(hand))[-len(ranks) :] if ranks.start else ranks, ways


def _size(hand: Hand) -> int:
    return sum([count for lot, count in hand if lot.kept])
