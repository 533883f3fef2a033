"""The odds of named rolls: condition on the facts that are asked of each, one after another.

    P(total = t) = sum over the answers a of P(answers = a) * P(total = t | a)

Answers that no later text reads are summed out as soon as that is so.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from dice_cli.core.arithmetic import Value
from dice_cli.core.dice import numbered_die
from dice_cli.core.probability.maths.budget import pay_for_cases
from dice_cli.core.probability.maths.distribution import JointArithmetic, SummaryPair
from dice_cli.core.rolling.tree import GivenResult, RolledDie, RolledNode
from dice_cli.core.syntax.nodes import Binding

_CASES_FOR_A_SITUATION = 10  # it has a dict of names, where a case of a fold has a number
_CASES_FOR_A_WITNESS = 35  # with its answers, apart from its dice
_ANY_DIE = numbered_die(1)


@lru_cache(1_000)
def _die_showing(value: Value) -> RolledDie:
    """A die with this value. Witnesses share their dice, since whoever reads them copies them."""
    return RolledDie(_ANY_DIE, value)


def witness_of(values: Sequence[Value]) -> GivenResult:
    pay_for_cases(_CASES_FOR_A_WITNESS + len(values), 0, 0)
    return GivenResult(sum(values), list(map(_die_showing, values)))


class Answer(NamedTuple):
    """The facts that were asked of a named roll, and one result that has them."""

    facts: Hashable
    witness: RolledNode


class Answers(NamedTuple):
    """Every way that a named roll can come out, each with its summaries and its weight."""

    possible: list[tuple[Answer, SummaryPair, int]]
    scale: int
    draws: int


class Situation(NamedTuple):
    """One way for the named rolls so far to come out."""

    names: dict[str, Answer]
    summaries: SummaryPair
    weight: int


def situations(
    bindings: Sequence[Binding],
    outer_names: dict[str, Answer],
    read_afterwards: Collection[str],
    answers_of: Callable[[Binding, dict[str, Answer]], Answers],
    arithmetic: JointArithmetic,
) -> tuple[list[Situation], int, int]:
    """Every way that some named rolls can come out, with their scale and their most draws."""
    last_use = {name: index for index, each in enumerate(bindings) for name in each.roll.free_names}
    last_use |= dict.fromkeys(read_afterwards, len(bindings))
    current, scale, draws = [Situation(outer_names, None, 1)], 1, 0
    for index, binding in enumerate(bindings):
        all_answers = [answers_of(binding, situation.names) for situation in current]
        common = math.lcm(*{answers.scale for answers in all_answers})
        grown: dict[Hashable, Situation] = {}
        for (names, summaries, weight), answers in zip(current, all_answers, strict=True):
            still_read = {name: names[name] for name in names if last_use.get(name, -1) > index}
            still_read.pop(binding.name, None)  # an older result of that name
            facts = tuple(answer.facts for answer in still_read.values())
            is_read = last_use.get(binding.name, -1) > index
            weight *= common // answers.scale
            cases = _CASES_FOR_A_SITUATION + len(names)
            pay_for_cases(cases * len(answers.possible), cases * len(grown), weight.bit_length())
            for answer, more, ways in answers.possible:
                merged = arithmetic.merge(summaries, more)
                key = facts, is_read and answer.facts, merged
                known, _, so_far = grown.get(key) or (still_read | {binding.name: answer}, None, 0)
                grown[key] = Situation(known, merged, so_far + weight * ways)
        current, scale = list(grown.values()), scale * common
        draws += max(answers.draws for answers in all_answers)
    return current, scale, draws
