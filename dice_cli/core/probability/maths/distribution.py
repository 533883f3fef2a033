"""The distribution of a total, jointly with the game's summary of the dice.

    P(total = t and summary = s) = weights[s][t] / scale

For independent parts, summaries merge and totals combine, so each pair of tables is one
convolution. With no game that reads dice there is a single table, under the summary None.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from dice_cli.core.arithmetic import Value, checked
from dice_cli.core.dice import DieType
from dice_cli.core.probability.maths import convolution
from dice_cli.core.probability.maths.budget import STEPS_FOR_AN_OPERATOR, spend
from dice_cli.core.probability.maths.weights import Tally, Weights, certain

# What a game's rules ask of some dice. It is None for no dice, or for dice that tell nothing.
Summary: TypeAlias = Hashable
# The summary of some dice if they end up kept, and if they end up dropped. None: both are None.
SummaryPair: TypeAlias = tuple[Summary, Summary] | None
JointWeights: TypeAlias = dict[SummaryPair, Weights]
JointTally: TypeAlias = dict[SummaryPair, Tally]  # joint weights in the making

_STEPS_FOR_A_PAIR_OF_TABLES = 150


class Distribution(NamedTuple):
    """The chances of a total: each is its weight over `scale`. What they lack of 1 is the tail."""

    weights: JointWeights
    scale: int
    draws: int  # the most dice that it takes, the tail aside


def finished(tallies: JointTally) -> JointWeights:
    return {summaries: Weights.of(tally) for summaries, tally in tallies.items()}


def when_dropped(summaries: SummaryPair) -> SummaryPair:
    """The summaries of dice once they are dropped, which no later keep can undo."""
    return None if summaries is None or summaries[1] is None else (summaries[1], summaries[1])


def totals_alone(joint: JointWeights) -> Weights:
    """The weights of the totals, whatever the summary."""
    if len(joint) == 1:
        return next(iter(joint.values()))
    tally: Tally = {}
    for weights in joint.values():
        convolution.add_into(tally, weights, certain(0))
    return Weights.of(tally)


class _Summarizer(Protocol):
    """Gives the summary of one face, and the summary of two lots of dice together."""

    def summarize(self, seen: tuple[DieType, int, bool, bool]) -> Summary: ...

    def merge(self, one: Summary, other: Summary, /) -> Summary: ...


class JointArithmetic:
    """Adds and combines joint weights, and merges their summaries as one game requires."""

    def __init__(self, summarizer: _Summarizer | None) -> None:
        self._summarizer = summarizer
        self.reads_dice = summarizer is not None

    def summarize(self, die_type: DieType, face: int, added: bool) -> SummaryPair:
        if self._summarizer is None:
            return None
        pair = [self._summarizer.summarize((die_type, face, added, kept)) for kept in (True, False)]
        return (pair[0], pair[1]) if any(pair) else None

    def merge(self, one: SummaryPair, other: SummaryPair) -> SummaryPair:
        if one is None or other is None or self._summarizer is None:
            return one or other
        return self._summarizer.merge(one[0], other[0]), self._summarizer.merge(one[1], other[1])

    def add(self, one: JointWeights, other: JointWeights) -> JointWeights:
        if len(one) == len(other) == 1:
            ((summaries, left),), ((other_summaries, right),) = one.items(), other.items()
            return {self.merge(summaries, other_summaries): convolution.convolve(left, right)}
        tallies: JointTally = {}
        self.add_into(tallies, one, other)
        return finished(tallies)

    def add_into(self, tallies: JointTally, one: JointWeights, other: JointWeights) -> None:
        """Add the weights of the sum of two totals to some tallies."""
        for tally, left, right in self._pairs(tallies, one, other):
            convolution.add_into(tally, left, right)

    def sum_of_copies(self, joint: JointWeights, count: int) -> JointWeights:
        """The weights of the sum of `count` independent copies, for a count of 1 or more."""
        if len(joint) == 1 and None in joint:
            return {None: convolution.sum_of_copies(joint[None], count)}
        result = joint
        for _ in range(count - 1):
            result = self.add(result, joint)
        return result

    def combine(
        self,
        one: JointWeights,
        other: JointWeights,
        apply: Callable[[Value, Value], Value],
        steps: int,
    ) -> JointWeights:
        """The weights of an operator applied to two totals. It costs `steps` for each pair."""
        tallies: JointTally = {}
        for tally, left, right in self._pairs(tallies, one, other):
            convolution.combine_into(tally, left, right, apply, steps)
        return finished(tallies)

    def apply(
        self,
        joint: JointWeights,
        function: Callable[[Value], Value],
        steps: int = STEPS_FOR_AN_OPERATOR,
    ) -> JointWeights:
        return self.combine(joint, {None: certain(0)}, lambda total, _: function(total), steps)

    def mixed(
        self, cases: Sequence[tuple[int, SummaryPair, Distribution]], scale: int, draws: int
    ) -> Distribution:
        """The distribution of a choice among several.

        Each case is its weight over `scale`, the summaries of the dice that chose it, and its
        distribution.
        """
        common = math.lcm(*{each.scale for _, _, each in cases})
        shares: dict[tuple[int, SummaryPair], int] = {}  # many cases share one distribution
        for weight, summaries, each in cases:
            shares[id(each), summaries] = shares.get((id(each), summaries), 0) + weight
        by_id = {id(each): each for _, _, each in cases}
        tallies: JointTally = {}
        for (identity, summaries), weight in shares.items():
            each = by_id[identity]
            self.add_into(
                tallies, each.weights, {summaries: certain(0, weight * common // each.scale)}
            )
        most_draws = max(each.draws for each in by_id.values())
        return Distribution(finished(tallies), scale * common, draws + most_draws)

    def checked(self, joint: JointWeights) -> JointWeights:
        """The same weights, or the evaluator's error if a total has too many digits."""
        for weights in joint.values():
            if not weights.is_whole:
                return self.apply(joint, checked)
            checked(weights.totals[0])
            checked(weights.totals[-1])
        return joint

    def _pairs(
        self, tallies: JointTally, one: JointWeights, other: JointWeights
    ) -> list[tuple[Tally, Weights, Weights]]:
        """Every table of `one` with every table of `other`, led by the tally that they add to."""
        spend(_STEPS_FOR_A_PAIR_OF_TABLES * len(one) * len(other))
        return [
            (tallies.setdefault(self.merge(summaries, other_summaries), {}), left, right)
            for summaries, left in one.items()
            for other_summaries, right in other.items()
        ]
