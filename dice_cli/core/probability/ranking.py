"""The k highest or lowest dice of one composition.

Fix the value v of the last die kept, and the number b < k of dice that beat it. For one run of n
dice, with so many faces better than, tied with and worse than v, the weight of that case is

    C(n, b) * better**b * sum over t >= k - b of C(n - b, t) * tied**t * worse**(n - b - t)

The kept dice are then runs again: b from the better faces, and k - b that show v.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from dice_cli.core.probability.budget import TooHard
from dice_cli.core.probability.counting import choose, power, ways_to_hit
from dice_cli.core.probability.die import DieDistribution, DieState
from dice_cli.core.probability.distribution import JointArithmetic, SummaryPair
from dice_cli.core.probability.pools import (
    Composition,
    IdenticalDice,
    Order,
    compose,
    kept_size,
    ways_to_fall,
)

_FEW_VALUES = 30  # with no more than this, stopping at the unlikely ones saves nothing
_MOST_RUNS = 50  # each is a level of recursion


class _SplitRun(NamedTuple):
    """A run of identical dice, with their states split at the value of the last die kept."""

    better: DieDistribution
    tied: DieDistribution
    worse: DieDistribution
    size: int


class Ranking:
    """See `keeping.keep` for the options. With no `on_drop`, the dice have no summaries."""

    def __init__(
        self,
        arithmetic: JointArithmetic,
        tail: float,
        rolls_again: bool,
        on_drop: Callable[[SummaryPair], SummaryPair] | None,
    ) -> None:
        self._merge = arithmetic.merge
        self._tail = tail
        self._rolls_again = rolls_again
        self._on_drop = on_drop
        self._dropped = cache(self._as_dropped)

    def best(
        self, runs: Composition, wanted: int, highest: bool, order: Order
    ) -> Iterator[tuple[Composition, int]]:
        """What is left by keeping the `wanted` highest or lowest dice, with its weights."""
        if wanted >= kept_size(runs):
            yield runs, 1
            return
        kept_runs = [run for run in runs if run[0].kept]
        dropped_before = [run for run in runs if not run[0].kept]
        if not wanted:
            ways, dropped = self._drop(kept_runs)
            yield compose(dropped + dropped_before), ways
            return
        if len(kept_runs) > _MOST_RUNS:
            raise TooHard
        if not highest:
            kept_runs.reverse()  # of equal dice, the later is the lower
        values = sorted({value for die, _ in kept_runs for value in die.values})
        tail = self._tail if len(values) > _FEW_VALUES else 0
        all_ways = ways_left = ways_to_fall(kept_runs) if tail else 1
        for value in values:
            splits = [_split(run, value, highest) for run in kept_runs]
            if self._on_drop or self._rolls_again:
                self._check_ties(splits, order)
            for kept, dropped, ways in self._ways_to_keep(splits, wanted):
                yield compose((kept if highest else kept[::-1]) + dropped + dropped_before), ways
                ways_left -= ways * ways_to_fall(kept + dropped) if tail else 0
            if tail and ways_left / all_ways <= tail:
                return

    def _ways_to_keep(
        self, splits: list[_SplitRun], wanted: int
    ) -> Iterator[tuple[list[IdenticalDice], list[IdenticalDice], int]]:
        """What is kept and what is dropped, given the value of the last die kept."""
        for beating, ways in _ways_to_beat(splits, wanted):
            places = wanted - sum(beating)
            for tying, dropped, more_ways in self._ways_to_tie(splits, beating, places):
                kept: list[IdenticalDice] = []
                for index, split in enumerate(splits):
                    kept += (split.better, beating[index]), (split.tied, tying[index])
                yield kept, dropped, ways * more_ways

    def _ways_to_tie(
        self, splits: list[_SplitRun], beating: list[int], wanted: int
    ) -> list[tuple[list[int], list[IdenticalDice], int]]:
        """Ties fill the places left, earliest run first: how many from each, and what drops."""
        _, tied, worse, size = splits[0]
        size -= beating[0]
        choices = []
        if tied.total and size >= wanted:
            for ways, dropped in self._ways_to_fill(tied, worse, size, wanted):
                choices.append(([wanted], dropped, ways))
        if len(splits) == 1:
            return choices

        _, *later = [(each, each.size - beat) for each, beat in zip(splits, beating, strict=True)]
        if choices:  # the first run fills every place, so the later ones drop whole
            rest_ways, rest = self._drop([(each.tied.joined(each.worse), n) for each, n in later])
            choices = [(c + [0] * len(later), d + rest, w * rest_ways) for c, d, w in choices]
        can_tie_later = sum([count for split, count in later if split.tied.total])
        fewest = max(wanted - can_tie_later, 0 if worse.total else size)
        most = min(size, wanted - 1) if tied.total else 0
        for count in range(fewest, most + 1):
            ways, dropped = self._drop([(worse, size - count)])
            ways *= choose(size, count)
            for counts, more, more_ways in self._ways_to_tie(
                splits[1:], beating[1:], wanted - count
            ):
                choices.append(([count, *counts], dropped + more, ways * more_ways))
        return choices

    def _ways_to_fill(
        self, tied: DieDistribution, worse: DieDistribution, size: int, wanted: int
    ) -> list[tuple[int, list[IdenticalDice]]]:
        """At least `wanted` of `size` dice tie. That many are kept, and the others drop."""
        counts = range(wanted if worse.total else size, size + 1)
        if self._on_drop and (self._dropped(tied) or self._dropped(worse)):
            drops = [self._drop([(tied, n - wanted), (worse, size - n)]) for n in counts]
            return [(choose(size, n) * w, d) for n, (w, d) in zip(counts, drops, strict=True)]

        if len(counts) > wanted:  # there are fewer cases that fall short
            short = ways_to_hit(size, range(wanted), tied.total, worse.total)
            ways = power(tied.total + worse.total, size) - short
        else:
            ways = ways_to_hit(size, counts, tied.total, worse.total)
        return [(ways // tied.total**wanted, [])]

    def _drop(self, runs: list[IdenticalDice]) -> tuple[int, list[IdenticalDice]]:
        """Dropped dice leave only a weight behind, unless they have summaries."""
        ways, dropped_runs = 1, []
        for die, count in runs:
            if count and self._on_drop and (dropped := self._dropped(die)):
                dropped_runs.append((dropped, count))
            else:
                ways *= power(die.total, count)
        return ways, dropped_runs

    def _as_dropped(self, die: DieDistribution) -> DieDistribution | None:
        """A die that is worth nothing and has only its summary, or None if it has none."""
        assert self._on_drop
        states = [(DieState(0, self._on_drop(state.summaries)), ways) for state, ways in die.states]
        has_summary = any(state.summaries for state, _ in states)
        return DieDistribution(None, states, kept=False) if has_summary else None

    def _check_ties(self, splits: list[_SplitRun], order: Order) -> None:
        """Give up where it matters which tied die is the earlier, and that is no longer known."""
        if order is Order.EXACT:
            return
        tied = {(split.tied.type, state) for split in splits for state, _ in split.tied.states}
        told_apart = len({die_type for die_type, _ in tied}) if order is Order.BY_TERM else 1
        if len(tied) > told_apart and (self._rolls_again or self._drops_differ(tied)):
            raise TooHard

    def _drops_differ(self, tied: set[tuple[Any, DieState]]) -> bool:
        """Does the game see which of two tied dice was dropped?"""
        drop, summaries = self._on_drop, {state.summaries for _, state in tied}
        assert drop
        return any(
            self._merge(one, drop(other)) != self._merge(drop(one), other)
            for one, other in combinations(summaries, 2)
        )


def _split(run: IdenticalDice, value: Any, highest: bool) -> _SplitRun:
    die, size = run
    below, tied, above = die.split_at(value)
    return _SplitRun(above, tied, below, size) if highest else _SplitRun(below, tied, above, size)


def _ways_to_beat(splits: list[_SplitRun], wanted: int) -> list[tuple[list[int], int]]:
    """How many dice of each run beat the value: fewer than `wanted` in all."""
    choices: list[tuple[list[int], int]] = [([], 1)]
    for better, tied, worse, size in splits:
        fewest, most = 0 if tied.total or worse.total else size, size if better.total else 0
        choices = [
            ([*counts, count], ways * choose(size, count))
            for counts, ways in choices
            for count in range(fewest, min(most, wanted - 1 - sum(counts)) + 1)
        ]
    return choices
