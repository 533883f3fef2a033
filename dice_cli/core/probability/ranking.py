"""The highest or lowest dice of one hand.

Fix the value of the last die kept, and how many dice beat it. The kept dice are then again
batches: those that beat it, drawn from the better part of their lots, and those that tie with it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from math import comb
from typing import Any, NamedTuple

from dice_cli.core.probability.budget import Budget, TooHard, steps_to_multiply
from dice_cli.core.probability.distribution import Clues
from dice_cli.core.probability.lots import Batch, Hand, Lot, Order, hand_of, mass_of

_FEW_VALUES = 30  # with no more than this, stopping at the unlikely ones saves nothing
_MOST_BATCHES = 50  # each is a level of recursion


class _Cut(NamedTuple):
    """A batch, with its lot cut at the value of the last die kept."""

    better: Lot
    tied: Lot
    worse: Lot
    size: int


class Ranking:
    def __init__(
        self,
        budget: Budget,
        bits: int,
        *,
        tail: float,
        redrawn: bool,
        has_clues: bool,
        on_drop: Callable[[Clues], Clues],
    ) -> None:
        """For a pool whose weights have so many `bits`. See `keeping.keep` for the options."""
        self._budget = budget
        self._steps = 60 + 3 * steps_to_multiply(bits // 2, bits // 2)  # for one case
        self._tail = tail
        self._redrawn = redrawn
        self._has_clues = has_clues
        self._on_drop = on_drop
        self._dropped = cache(self._as_dropped)

    def best(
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
        whole = left = mass_of(live) if tail else 1
        for value in values:
            self._budget.spend(120 * len(live))
            cuts = [_cut(batch, value, highest) for batch in live]
            if self._has_clues or self._redrawn:
                self._check_ties(cuts, order)
            for kept, dropped, ways in self._ways_to_keep(cuts, wanted):
                yield hand_of((kept if highest else kept[::-1]) + dropped + spent), ways
                left -= ways * mass_of(kept + dropped) if tail else 0
            if tail and left / whole <= tail:
                return

    def _ways_to_keep(
        self, cuts: list[_Cut], wanted: int
    ) -> Iterator[tuple[list[Batch], list[Batch], int]]:
        """What is kept and what is dropped, given the value of the last die kept."""
        for beating, ways in self._ways_to_beat(cuts, wanted):
            places = wanted - sum(beating)
            for tying, dropped, more_ways in self._ways_to_tie(cuts, beating, places):
                self._budget.spend(self._steps + 10 * len(cuts))
                kept: list[Batch] = []
                for index, cut in enumerate(cuts):
                    kept += (cut.better, beating[index]), (cut.tied, tying[index])
                yield kept, dropped, ways * more_ways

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
        can_tie_later = sum([count for cut, count in later if cut.tied.total])
        fewest = max(wanted - can_tie_later, 0 if worse.total else size)
        most = min(size, wanted - 1) if tied.total else 0
        for count in range(fewest, most + 1):
            ways, dropped = self._drop([(worse, size - count)])
            ways *= comb(size, count)
            for counts, more, more_ways in self._ways_to_tie(cuts[1:], beating[1:], wanted - count):
                self._budget.spend(self._steps / 4)
                choices.append(([count, *counts], dropped + more, ways * more_ways))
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
