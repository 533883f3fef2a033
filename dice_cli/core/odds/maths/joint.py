"""The distribution of a total, jointly with the game's summaries of the dice.

    P(total = t and summaries = s) = weights[s][t] / denominator

For independent parts, summaries merge and totals combine, so each pair of tables is one
convolution. With no game that reads dice there is a single table, under the summaries None.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from itertools import product, repeat
from typing import Any, NamedTuple, Protocol

from dice_cli.core import DieType, Value
from dice_cli.core.arithmetic import checked
from dice_cli.core.odds.maths import costs
from dice_cli.core.odds.maths import weights as tables
from dice_cli.core.odds.maths.budget import spend
from dice_cli.core.odds.maths.weights import Tally, Weights, certain


class SummaryPair(NamedTuple):
    """What a game's rules can tell of some dice: one summary if they stay kept, one if dropped."""

    kept: Hashable
    dropped: Hashable
    join: Callable[[Any, Any], Hashable]  # gives the summary of two lots of dice together


Summaries = SummaryPair | None  # None for no dice, or for dice that tell nothing


class Summarize(Protocol):
    """Gives the summaries of one face, which an explosion may have `added`."""

    def __call__(self, die_type: DieType, face: int, *, added: bool) -> Summaries: ...


JointWeights = dict[Summaries, Weights]
JointTally = dict[Summaries, Tally]  # joint weights in the making


class Distribution(NamedTuple):
    """The chances of a total, as weights over `denominator`. What they lack of 1 is the tail."""

    weights: JointWeights
    denominator: int
    draws: int  # the most dice that it takes, the tail aside


def finished(tallies: JointTally) -> JointWeights:
    """The tables of weights that some finished tallies stand for."""
    return {summaries: Weights.of(tally) for summaries, tally in tallies.items()}


def merged(one: Summaries, other: Summaries) -> Summaries:
    """The summaries of two lots of dice together."""
    if one is None or other is None:
        return one or other
    join = one.join
    return SummaryPair(join(one.kept, other.kept), join(one.dropped, other.dropped), join)


def when_dropped(pair: Summaries) -> Summaries:
    """The summaries of dice once they are dropped, which no later keep can undo."""
    return pair._replace(kept=pair.dropped) if pair and pair.dropped else None


def totals_alone(joint: JointWeights) -> Weights:
    """The weights of the totals, whatever the summaries."""
    if len(joint) == 1:
        return next(iter(joint.values()))
    tally: Tally = {}
    for weights in joint.values():
        tables.add_into(tally, weights, certain(0))
    return Weights.of(tally)


def add(one: JointWeights, other: JointWeights) -> JointWeights:
    """The weights of the sum of two independent totals."""
    if len(one) == len(other) == 1:
        return {merged(*one, *other): tables.convolve(*one.values(), *other.values())}
    return finished(add_into({}, one, other))


def add_into(tallies: JointTally, one: JointWeights, other: JointWeights) -> JointTally:
    """Add the weights of the sum of two totals to some tallies, and return those."""
    return _pair_by_pair(tallies, one, other, tables.add_into)


def sum_of_copies(joint: JointWeights, count: int) -> JointWeights:
    """The weights of the sum of `count` independent copies, for a count of 1 or more."""
    if len(joint) == 1 and None in joint:
        return {None: tables.sum_of_copies(joint[None], count)}
    return reduce(add, repeat(joint, count))


def combine(
    function: Callable[..., Value], operands: list[JointWeights], steps: int
) -> JointWeights:
    """The weights of a function of one total, or of two. Each use of it costs `steps`."""
    one, other, *_ = *operands, {None: certain(0)}
    apply = function if operands[1:] else lambda total, _: function(total)
    combine_into = partial(tables.combine_into, apply=apply, steps=steps)
    return finished(_pair_by_pair({}, one, other, combine_into))


def mixed(
    cases: Sequence[tuple[int, Summaries, Distribution]], denominator: int, draws: int
) -> Distribution:
    """The distribution of a choice among several.

    Each case is a weight over `denominator`, the summaries of the dice that chose it, and totals.
    """
    common = math.lcm(*{each.denominator for _, _, each in cases})
    shares: dict[tuple[int, Summaries], list[Any]] = {}  # many cases share one distribution
    for weight, summaries, each in cases:
        shares.setdefault((id(each), summaries), [each, 0])[1] += weight
    tallies: JointTally = {}
    for (_, summaries), (each, weight) in shares.items():
        add_into(
            tallies, each.weights, {summaries: certain(0, weight * common // each.denominator)}
        )
    draws += max(each.draws for each, _ in shares.values())
    return Distribution(finished(tallies), denominator * common, draws)


def within_digits(joint: JointWeights) -> JointWeights:
    """The same weights, unless a total has too many digits, which raises the evaluator's error."""
    for weights in joint.values():
        if not weights.is_whole:
            return combine(checked, [joint], costs.STEPS_FOR_AN_OPERATOR)
        checked(weights.totals[0])
        checked(weights.totals[-1])
    return joint


def _pair_by_pair(
    tallies: JointTally, one: JointWeights, other: JointWeights, into: Callable[..., None]
) -> JointTally:
    """Combine each table of `one` with each of `other`, into the tally for their summaries."""
    spend(costs.STEPS_FOR_A_PAIR_OF_TABLES * len(one) * len(other))
    for (summaries, left), (others, right) in product(one.items(), other.items()):
        into(tallies.setdefault(merged(summaries, others), {}), left, right)
    return tallies
