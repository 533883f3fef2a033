"""Named pools whose facts are asked one at a time, as an `if` comes to them.

Conditioning on all the facts of two pools at once takes every pair of their answers. A chain of
`if`s needs less: it settles the facts of one condition, and then forgets those that no branch
reads. Cases that leave a pool with the same chances for its other facts are worked out once.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cache

from dice_cli.core.facts import Facts
from dice_cli.core.probability.maths.budget import pay_for_cases
from dice_cli.core.probability.named.situations import Answer

_Ways = list[tuple[Answer, int]]


class WaitingPool:
    """The ways that a pool can still have come out, each with the answers to some `facts`."""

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
        groups = self._grouped(facts)
        weights = [sum(weight for _, weight in ways) for _, ways in groups]
        common = math.gcd(*weights)
        ways = [
            (answer, weight // common) for (answer, _), weight in zip(groups, weights, strict=True)
        ]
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
