"""Keeping the highest or lowest dice of a pool.

Fix the value of the last die kept, and how many dice beat it. The kept dice are then again
batches: those that beat it, drawn from the better part of their lots, and those that tie with it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import comb, prod
from typing import Any, NamedTuple

from dice_cli.core.probability.budget import Budget, TooHard, steps_to_multiply
from dice_cli.core.probability.distribution import Clues, when_dropped
from dice_cli.core.probability.lots import Batch, Hand, Lot, Order, Pool, hand_of

_MOST_BATCHES = 50  # each is a level of recursion


class _Cut(NamedTuple):
    """A batch, with its lot cut at the value of the last die kept."""

    better: Lot
    tied: Lot
    worse: Lot
    size: int


class Ranking:
    """`tail` is the chance that may be left out, and `redrawn` that kept dice are rolled on."""

    def __init__(
        self,
        budget: Budget,
        tail: float = 0.0,
        redrawn: bool = False,
        on_drop: Callable[[Clues], Clues] = when_dropped,
    ) -> None:
        self._budget = budget
        self._tail = tail
        self._redrawn = redrawn
        self._on_drop = on_drop
        self._dropped = cache(self._as_dropped)
        self._has_clues = False
        self._steps = 0.0  # what one case costs, given the size of the pool's weights

    def keep(self, pool: Pool, ranks_of: Callable[[int], range]) -> Pool:
        """Keep the ranks that `ranks_of` gives for a hand's size: the top, then its bottom."""
        lots = {lot for hand in pool.hands for lot, _ in hand}
        self._budget.spend(sum(map(len, lots)))
        self._has_clues = any(state[1] for lot in lots for state, _ in lot.states)
        bits = pool.scale.bit_length()
        self._steps = 60 + 3 * steps_to_multiply(bits // 2, bits // 2)
        hands: dict[Hand, int] = {}
        order = pool.order
        for hand, weight in pool.hands.items():
            ranks = ranks_of(sum(count for lot, count in hand if lot.kept))
            for top, ways in self._best(hand, ranks.stop, True, pool.order):
                inner = pool.order if top == hand else min(pool.order, Order.BY_TERM)
                for kept, more_ways in self._best(top, len(ranks), False, inner):
                    hands[kept] = hands.get(kept, 0) + weight * ways * more_ways
                    order = order if kept == hand else min(order, Order.BY_TERM)
                self._budget.hold(len(hands), bits + 2000)
        return Pool(hands, pool.scale, pool.draws, order)

    def _best(
        self, hand: Hand, wanted: int, highest: bool, order: Order
    ) -> Iterator[tuple[Hand, int]]:
        """The hands left by keeping the `wanted` highest or lowest dice, with their weights."""
        live = [batch for batch in hand if batch[0].kept]
        spent = [batch for batch in hand if not batch[0].kept]
        if wanted >= sum(count for _, count in live):
            yield hand, 1
            return
        if not wanted:
            ways, dropped = self._drop(live)
            yield hand_of(dropped + spent), ways
            return
        if len(live) > _MOST_BATCHES:
            raise TooHard
        if not highest:
            live.reverse()  # of equal dice, the later is the lower
        self._budget.spend(3 * sum(len(lot) for lot, _ in live))
        whole = left = _mass(live) if self._tail else 1
        for value in sorted({value for lot, _ in live for value in lot.values}):
            self._budget.spend(40 * len(live))
            cuts = [_cut(batch, value, highest) for batch in live]
            if self._has_clues or self._redrawn:
                self._check_ties(cuts, order)
            for kept, dropped, ways in self._ways_to_keep(cuts, wanted):
                self._budget.spend(self._steps + 10 * len(live))
                yield hand_of((kept if highest else kept[::-1]) + dropped + spent), ways
                if self._tail:
                    left -= ways * _mass(kept + dropped)
            if left / whole <= self._tail:
                return

    def _ways_to_keep(
        self, cuts: list[_Cut], wanted: int
    ) -> Iterator[tuple[list[Batch], list[Batch], int]]:
        for beating, ways in self._ways_to_beat(cuts, wanted):
            rests = [cut._replace(size=cut.size - n) for cut, n in zip(cuts, beating, strict=True)]
            for tying, dropped, more_ways in self._ways_to_tie(rests, wanted - sum(beating)):
                kept: list[Batch] = []
                for cut, beat, tie in zip(cuts, beating, tying, strict=True):
                    kept += (cut.better, beat), (cut.tied, tie)
                yield kept, dropped, ways * more_ways

    def _ways_to_beat(self, cuts: list[_Cut], wanted: int) -> list[tuple[tuple[int, ...], int]]:
        """How many dice of each batch beat the value: fewer than `wanted` in all."""
        choices: list[tuple[tuple[int, ...], int]] = [((), 1)]
        for better, tied, worse, size in cuts:
            fewest, most = 0 if tied or worse else size, size if better else 0
            self._budget.spend(len(choices) * (1 + min(most, wanted)) * self._steps / 4)
            choices = [
                ((*counts, count), ways * comb(size, count))
                for counts, ways in choices
                for count in range(fewest, min(most, wanted - 1 - sum(counts)) + 1)
            ]
        return choices

    def _ways_to_tie(
        self, cuts: Sequence[_Cut], wanted: int
    ) -> Iterator[tuple[list[int], list[Batch], int]]:
        """Ties fill the places left, earliest batch first: how many from each, and what drops."""
        if sum(cut.size for cut in cuts if cut.tied) < wanted:
            return
        (_, tied, worse, size), *later = cuts
        self._budget.spend(self._steps + 5 * len(cuts))
        if tied and size >= wanted:
            rest_ways, rest = self._drop([(cut.tied.joined(cut.worse), cut.size) for cut in later])
            for ways, dropped in self._ways_to_fill(cuts[0], wanted):
                yield [wanted] + [0] * len(later), dropped + rest, ways * rest_ways
        most = min(size, wanted - 1) if tied else 0
        for count in range(0 if worse else size, most + 1) if later else ():
            ways, dropped = self._drop([(worse, size - count)])
            for counts, more, more_ways in self._ways_to_tie(later, wanted - count):
                yield [count, *counts], dropped + more, comb(size, count) * ways * more_ways

    def _ways_to_fill(self, cut: _Cut, wanted: int) -> Iterator[tuple[int, list[Batch]]]:
        """At least `wanted` dice of one batch tie. That many are kept, and the others drop."""
        _, tied, worse, size = cut
        counts = range(wanted if worse else size, size + 1)
        if self._has_clues and (self._dropped(tied) or self._dropped(worse)):
            for count in counts:
                ways, dropped = self._drop([(tied, count - wanted), (worse, size - count)])
                yield comb(size, count) * ways, dropped
            return

        def exactly(counts: range) -> int:
            self._budget.spend(len(counts) * (self._steps - 50))
            return sum([comb(size, n) * tied.total**n * worse.total ** (size - n) for n in counts])

        if len(counts) <= wanted:
            ways = exactly(counts)
        else:
            ways = (tied.total + worse.total) ** size - exactly(range(wanted))
        yield ways // tied.total**wanted, []

    def _drop(self, batches: list[Batch]) -> tuple[int, list[Batch]]:
        """Dropped dice leave only a weight behind, unless they have clues to give."""
        ways, dropped = 1, []
        for lot, count in batches:
            if count and self._has_clues and (spent := self._dropped(lot)):
                dropped.append((spent, count))
            else:
                ways *= lot.total**count
        return ways, dropped

    def _as_dropped(self, lot: Lot) -> Lot | None:
        self._budget.spend(10 * len(lot))
        states = [((0, self._on_drop(clues), False), w) for (_, clues, _), w in lot.states]
        return Lot(None, states, kept=False) if any(state[1] for state, _ in states) else None

    def _check_ties(self, cuts: list[_Cut], order: Order) -> None:
        """Give up where it matters which tied die is the earlier, and that is no longer known."""
        if order is Order.EXACT:
            return
        tied = {(cut.tied.shape, state) for cut in cuts for state, _ in cut.tied.states}
        told_apart = len({shape for shape, _ in tied}) if order is Order.BY_TERM else 1
        matters = self._redrawn or any(self._on_drop(state[1]) != state[1] for _, state in tied)
        if matters and len(tied) > told_apart:
            raise TooHard


def _cut(batch: Batch, value: Any, highest: bool) -> _Cut:
    lot, size = batch
    below, tied, above = lot.cut(value)
    return _Cut(above, tied, below, size) if highest else _Cut(below, tied, above, size)


def _mass(batches: list[Batch]) -> int:
    return prod(lot.total**count for lot, count in batches)
