"""Keep and drop on a pool. A chain keeps the highest of each composition, then the lowest."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dice_cli.core.dice import kept_ranks
from dice_cli.core.probability.counting import power
from dice_cli.core.probability.distribution import JointArithmetic, SummaryPair, when_dropped
from dice_cli.core.probability.pools import (
    Composition,
    Mixture,
    Order,
    PoolDistribution,
    kept_size,
    ways_to_fall,
)
from dice_cli.core.probability.ranking import Ranking


def keep(
    pool: PoolDistribution,
    steps: Sequence[tuple[str, int]],
    arithmetic: JointArithmetic,
    tail: float = 0,
    rolls_again: bool = False,
    on_drop: Callable[[SummaryPair], SummaryPair] = when_dropped,
) -> PoolDistribution:
    """Apply a chain of keeps and drops.

    A pool that has a tail already may lose a chance of `tail` three times more: among its
    compositions, their highest dice and their lowest. `rolls_again`: a later modifier explodes
    or rerolls the dice that are kept. `on_drop`: what dropping makes of a die's summaries.
    """
    dice = {die for runs in pool.compositions for die, _ in runs}
    has_summaries = any(state.summaries for die in dice for state, _ in die.states)
    ways_of = {runs: weight * ways_to_fall(runs) for runs, weight in pool.compositions.items()}
    if sum(ways_of.values()) == pool.scale:
        tail = 0

    to_rank: dict[tuple[Composition, range], int] = {}
    for runs in _likely(ways_of, pool.scale, tail):
        ranks, weight = kept_ranks(steps, kept_size(runs)), pool.compositions[runs]
        if not has_summaries:
            runs, ranks, ways = _without_surplus(runs, ranks)
            weight *= ways
        to_rank[runs, ranks] = to_rank.get((runs, ranks), 0) + weight

    best = Ranking(arithmetic, tail, rolls_again, on_drop if has_summaries else None).best
    mixture = Mixture()
    for (runs, ranks), weight in to_rank.items():
        for top, ways in best(runs, ranks.stop, True, pool.order):
            # Dice that tie here come from one part of their run, so their order is no less known.
            lowest = best(top, len(ranks), False, pool.order) if ranks.start else [(top, 1)]
            for kept, more in lowest:
                mixture.add(kept, weight * ways * more)
    return mixture.pool(pool.scale, pool.draws, min(pool.order, Order.BY_TERM))


def _likely(ways_of: dict[Composition, int], scale: int, tail: float) -> list[Composition]:
    """All but the rarest long compositions, which together have a chance of at most `tail`."""
    rarest_first = sorted(ways_of, key=ways_of.__getitem__)
    usual_size = kept_size(rarest_first[-1])
    unlikely, lost = set(), 0
    for runs in rarest_first if tail else ():
        if kept_size(runs) > usual_size:
            lost += ways_of[runs]
            if lost / scale > tail:
                break
            unlikely.add(runs)
    return [runs for runs in ways_of if runs not in unlikely]


def _without_surplus(runs: Composition, ranks: range) -> tuple[Composition, range, int]:
    """Of ten sixes, a keep of three can use three. Without the rest, many pools are alike."""
    if not ranks or (ranks.start > 0 and ranks.stop < kept_size(runs)):
        return runs, ranks, 1
    usable_runs, ways = [], 1
    for die, count in runs:
        usable = min(count, len(ranks)) if len(die) == 1 else count
        usable_runs.append((die, usable))
        ways *= power(die.total, count - usable) if usable < count else 1
    runs = tuple(usable_runs)
    return runs, range(kept_size(runs))[-len(ranks) :] if ranks.start else ranks, ways
