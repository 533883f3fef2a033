"""The odds of named rolls: condition on the facts that are asked of each, one after another.

    P(total = t) = sum over the answers a of P(answers = a) * P(total = t | a)

Answers that no later text reads are summed out as soon as that is so.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from dice_cli.core.dice import ANY_DIE
from dice_cli.core.facts import Facts
from dice_cli.core.odds.maths import joint
from dice_cli.core.odds.maths.budget import pay_for_cases
from dice_cli.core.odds.pools.face_by_face import Possibility
from dice_cli.core.rolling.tree import GivenResult, RolledDie, RolledNode
from dice_cli.core.syntax.nodes import Binding

_CASES_FOR_A_SITUATION = 10  # it has a dict of names, where a case of a fold has a number
_CASES_FOR_A_WITNESS = 35  # with its answers, apart from its dice


class Answer(NamedTuple):
    """The facts that were asked of a named roll, and one result that has them."""

    facts: Hashable
    witness: RolledNode


Known = dict[str, Answer]  # how each named roll so far came out
_Ways = list[tuple[Answer, int]]
# Witnesses share their dice, since whoever reads them copies them.
_die_showing = lru_cache(1_000)(partial(RolledDie, ANY_DIE))


def answer_of(found: Possibility) -> Answer:
    pay_for_cases(_CASES_FOR_A_WITNESS + len(found.witness), 0, 0)
    dice = list(map(_die_showing, found.witness))
    return Answer(found.answers, GivenResult(sum(found.witness), dice))


class Answers(NamedTuple):
    """Every way that a named roll can come out, each with its summaries and its weight."""

    possible: list[tuple[Answer, joint.Summaries, int]]
    scale: int
    draws: int


_AnswersOf = Callable[[Binding, Known], Answers]


def answers_to_total(roll: joint.Distribution) -> Answers:
    """The ways that a named roll can come out, if no more than its total is asked."""
    ways = [(*pair, seen) for seen, totals in roll.weights.items() for pair in totals.items()]
    possible = [(Answer(total, GivenResult(total)), seen, weight) for total, weight, seen in ways]
    return Answers(possible, roll.scale, roll.draws)


class Situation(NamedTuple):
    """One way for the named rolls so far to come out."""

    names: Known
    summaries: joint.Summaries
    weight: int


def after(
    bindings: Sequence[Binding], outer: Known, read_later: Collection[str], answers_of: _AnswersOf
) -> tuple[list[Situation], int, int]:
    """Every way that some named rolls can come out, with their scale and their most draws."""
    last_use = {name: index for index, each in enumerate(bindings) for name in each.roll.free_names}
    last_use |= dict.fromkeys(read_later, len(bindings))
    current, scale, draws = [Situation(outer, None, 1)], 1, 0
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
                key = facts, is_read and answer.facts, (merged := joint.merged(summaries, more))
                known, _, so_far = grown.get(key) or (still_read | {binding.name: answer}, None, 0)
                grown[key] = Situation(known, merged, so_far + weight * ways)
        current, scale = list(grown.values()), scale * common
        draws += max(answers.draws for answers in all_answers)
    return current, scale, draws


class WaitingPool:
    """The ways that a pool can still have come out, each with the answers to some `facts`.

    A chain of `if`s asks those one condition at a time, and forgets those that no branch reads.
    Cases that leave a pool with the same chances for its other facts are then worked out once.
    """

    def __init__(self, facts: Facts, ways: _Ways, known: dict[Hashable, WaitingPool]) -> None:
        """`known` has the pools that were made from the same roll, so that equal ones are one."""
        self._facts, self._ways, self._known = facts, ways, known
        self.scale = sum(weight for _, weight in ways)
        self.narrowed = cache(self._narrowed)
        self.split = cache(self._split)

    def as_answer(self) -> Answer:
        return Answer(self, self._ways[0][0].witness)

    def _narrowed(self, facts: Facts) -> WaitingPool:
        """The pool as far as those facts can tell it."""
        ways = [(answer, sum(n for _, n in part)) for answer, part in self._grouped(facts)]
        common = math.gcd(*[weight for _, weight in ways])
        ways = [(answer, weight // common) for answer, weight in ways]
        key = facts, frozenset((answer.facts, weight) for answer, weight in ways)
        return self._known.setdefault(key, WaitingPool(facts, ways, self._known))

    def _split(self, facts: Facts) -> list[tuple[Answer, WaitingPool]]:
        """Each answer to those facts, with the part of the pool that gives it."""
        groups = self._grouped(facts)
        return [(answer, WaitingPool(self._facts, ways, self._known)) for answer, ways in groups]

    def _grouped(self, facts: Facts) -> Iterable[tuple[Answer, _Ways]]:
        pay_for_cases(len(self._ways) * (1 + len(facts)), 0, self.scale.bit_length())
        places = [self._facts.index(fact) for fact in facts]
        groups: dict[Hashable, tuple[Answer, _Ways]] = {}
        for answer, weight in self._ways:
            assert isinstance(answer.facts, tuple)
            key = tuple([answer.facts[place] for place in places])
            groups.setdefault(key, (Answer(key, answer.witness), []))[1].append((answer, weight))
        return groups.values()
