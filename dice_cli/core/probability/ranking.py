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

_FEW_VALUES = 30  # with no more than this, stopping at the unlikely ones saves nothing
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
        shuffled = min(pool.order, Order.BY_TERM)
        hands: dict[Hand, int] = {}
        for (hand, ranks), weight in self._trimmed(self._likely(pool), ranks_of).items():
            for top, ways in self._best(hand, ranks.stop, True, pool.order):
                order = pool.order if top is hand else shuffled
                bottoms = self._best(top, len(ranks), False, order) if ranks.start else [(top, 1)]
                for kept, more_ways in bottoms:
                    hands[kept] = hands.get(kept, 0) + weight * ways * more_ways
            self._budget.hold(len(hands), bits + 2000)
        return Pool(hands, pool.scale, pool.draws, shuffled)

    def _likely(self, pool: Pool) -> dict[Hand, int]:
        """A pool that is cut off anyway loses its rarest long hands too. Others lose nothing."""
        self._budget.spend(sum(map(len, pool.hands)) * self._steps / 4)
        masses = {hand: weight * _mass(hand) for hand, weight in pool.hands.items()}
        if sum(masses.values()) == pool.scale:
            self._tail = 0
            return pool.hands
        rarest_first = sorted(masses, key=masses.__getitem__)
        hands, lost, usual_size = dict(pool.hands), 0, _size(rarest_first[-1])
        for hand in rarest_first:
            if _size(hand) > usual_size:
                lost += masses[hand]
                if lost / pool.scale > self._tail:
                    break
                del hands[hand]
        return hands

    def _trimmed(
        self, hands: dict[Hand, int], ranks_of: Callable[[int], range]
    ) -> dict[tuple[Hand, range], int]:
        """Of ten sixes, a keep of three can use only three. Hands that differ in no more merge."""
        trimmed: dict[tuple[Hand, range], int] = {}
        for hand, weight in hands.items():
            size = _size(hand)
            ranks = ranks_of(size)
            if not self._has_clues and ranks and (ranks.start == 0 or ranks.stop == size):
                spare = [(lot, max(count - len(ranks), 0) * (len(lot) == 1)) for lot, count in hand]
                hand = tuple(
                    (lot, n - less) for (lot, n), (_, less) in zip(hand, spare, strict=True)
                )
                weight *= _mass(spare)
                ranks = range(_size(hand))[-len(ranks) :] if ranks.start else ranks
            trimmed[hand, ranks] = trimmed.get((hand, ranks), 0) + weight
        return trimmed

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
        values = sorted({value for lot, _ in live for value in lot.values})
        tail = self._tail if len(values) > _FEW_VALUES else 0
        whole = left = _mass(live) if tail else 1
        for value in values:
            self._budget.spend(120 * len(live))
            cuts = [_cut(batch, value, highest) for batch in live]
            if self._has_clues or self._redrawn:
                self._check_ties(cuts, order)
            for beating, ways in self._ways_to_beat(cuts, wanted):
                for tying, dropped, more_ways in self._ways_to_tie(
                    cuts, beating, wanted - sum(beating)
                ):
                    self._budget.spend(self._steps + 10 * len(live))
                    kept: list[Batch] = []
                    for index, cut in enumerate(cuts):
                        kept += (cut.better, beating[index]), (cut.tied, tying[index])
                    yield (
                        hand_of((kept if highest else kept[::-1]) + dropped + spent),
                        ways * more_ways,
                    )
                    if tail:
                        left -= ways * more_ways * _mass(kept + dropped)
            if tail and left / whole <= tail:
                return

    def _ways_to_beat(self, cuts: list[_Cut], wanted: int) -> list[tuple[list[int], int]]:
        """How many dice of each batch beat the value: fewer than `wanted` in all."""
        choices: list[tuple[list[int], int]] = [([], 1)]
        for better, tied, worse, size in cuts:
            fewest, most = 0 if tied.total or worse.total else size, size if better.total else 0
            self._budget.spend(len(choices) * (1 + min(most, wanted)) * self._steps / 4)
            choices = [
                ([*counts, count], ways * comb(size, count))
                for counts, ways in choices
                for count in range(fewest, min(most, wanted - 1 - sum(counts)) + 1)
            ]
        return choices

    def _ways_to_tie(
        self, cuts: list[_Cut], beating: list[int], wanted: int
    ) -> list[tuple[list[int], list[Batch], int]]:
        """Ties fill the places left, earliest batch first: how many from each, and what drops."""
        _, tied, worse, size = cuts[0]
        size -= beating[0]
        choices = []
        if tied.total and size >= wanted:
            for ways, dropped in self._ways_to_fill(tied, worse, size, wanted):
                choices.append(([wanted], dropped, ways))
        if len(cuts) == 1:
            return choices

        self._budget.spend(self._steps + 5 * len(cuts))
        later = [(cut, cut.size - beat) for cut, beat in zip(cuts[1:], beating[1:], strict=True)]
        if choices:
            rest_ways, rest = self._drop([(cut.tied.joined(cut.worse), n) for cut, n in later])
            choices = [(c + [0] * len(later), d + rest, w * rest_ways) for c, d, w in choices]
        fewest = max(
            wanted - sum([n for cut, n in later if cut.tied.total]), 0 if worse.total else size
        )
        for count in range(fewest, (min(size, wanted - 1) if tied.total else 0) + 1):
            ways, dropped = self._drop([(worse, size - count)])
            for counts, more, more_ways in self._ways_to_tie(cuts[1:], beating[1:], wanted - count):
                self._budget.spend(self._steps / 4)
                choices.append(
                    ([count, *counts], dropped + more, comb(size, count) * ways * more_ways)
                )
        return choices

    def _ways_to_fill(
        self, tied: Lot, worse: Lot, size: int, wanted: int
    ) -> list[tuple[int, list[Batch]]]:
        """At least `wanted` of `size` dice tie. That many are kept, and the others drop."""
        counts = range(wanted if worse.total else size, size + 1)
        if self._has_clues and (self._dropped(tied) or self._dropped(worse)):
            self._budget.spend(len(counts) * self._steps)
            drops = [self._drop([(tied, n - wanted), (worse, size - n)]) for n in counts]
            return [(comb(size, n) * w, d) for n, (w, d) in zip(counts, drops, strict=True)]

        is_complement = len(counts) > wanted  # then there are fewer ways to fall short
        self._budget.spend(min(len(counts), wanted) * (self._steps - 50))
        ways = 0
        for count in range(wanted) if is_complement else counts:
            ways += comb(size, count) * tied.total**count * worse.total ** (size - count)
        if is_complement:
            ways = (tied.total + worse.total) ** size - ways
        return [(ways // tied.total**wanted, [])]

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
        self._budget.spend(200 + 25 * len(lot))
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


def _size(hand: Hand) -> int:
    return sum([count for lot, count in hand if lot.kept])


def _mass(batches: Sequence[Batch]) -> int:
    return prod(lot.total**count for lot, count in batches)
