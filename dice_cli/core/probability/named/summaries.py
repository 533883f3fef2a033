"""What a game's rules ask of all the dice, as a summary that the odds carry beside totals.

The rules read `thrown`, `drawn` and `dropped` as they would a named pool, so their questions are
the same facts. Each summary has a witness too: some faces that give it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from dice_cli.core.arithmetic import Value
from dice_cli.core.dice import DieType, Test, condition_test
from dice_cli.core.facts import Count, Fact, Size, Sum
from dice_cli.core.probability.maths.budget import pay_for_cases
from dice_cli.core.probability.maths.joint import Summaries, SummaryPair
from dice_cli.core.probability.named.questions import asked_by
from dice_cli.core.rolling.judge import SeenFace, views_of
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import constant, walk

_SEVERAL = "several"  # d20s, of which none is "the" d20


class _Part(NamedTuple):
    """One entry of a summary: the pool that it is about, its value for a face, and how two add."""

    view: str
    of_face: Callable[[int], Any]
    join: Callable[[Any, Any], Any]


class Summarizer:
    def __init__(self, asked: Mapping[str, Sequence[Fact]], rules: Sequence[Node]) -> None:
        """`asked` has the facts that the `rules` ask of each view."""
        self._parts = [part for view, facts in asked.items() for part in _parts(view, facts, rules)]
        self._witnesses: dict[Hashable, tuple[SeenFace | None, Hashable, Hashable]] = {}
        self._join = cache(self._merge)

    def summarize(self, die_type: DieType, face: int, added: bool) -> Summaries:
        kept, dropped = (self._of_face((die_type, face, added, kept)) for kept in (True, False))
        return SummaryPair(kept, dropped, self._join) if kept or dropped else None

    def _of_face(self, seen: SeenFace) -> Hashable:
        views = set(views_of(seen))
        summary = tuple(part.of_face(seen[1]) if part.view in views else 0 for part in self._parts)
        if not any(summary):
            return None
        self._witnesses.setdefault(summary, (seen, None, None))
        return summary

    def _merge(self, one: Any, other: Any) -> Any:
        if one is None or other is None:
            return one or other
        pay_for_cases(len(self._parts), len(self._witnesses), 0)
        summary = tuple(
            part.join(mine, theirs) if mine and theirs else mine or theirs
            for part, mine, theirs in zip(self._parts, one, other, strict=True)
        )
        self._witnesses.setdefault(summary, (None, one, other))
        return summary

    def witness(self, pair: SummaryPair) -> Iterator[SeenFace]:
        pending = [pair.kept]
        while pending:
            if (part := pending.pop()) is not None:
                seen, *halves = self._witnesses[part]
                pending += halves
                yield from [seen] if seen else []


def _parts(view: str, facts: Sequence[Fact], rules: Sequence[Node]) -> Iterator[_Part]:
    tests = _tests_on(view, rules)
    if view == "natural":
        # Faces that every test treats alike are one.
        def kind_of(face: int) -> Hashable:
            return (face,) if tests is None else (*[test(face) for _, _, test in tests], view)

        yield _Part(view, kind_of, lambda one, other: _SEVERAL)
    elif len(sums := [fact for fact in facts if isinstance(fact, Sum)]) == len(facts):
        yield from (_Part(view, fact.worth, _addition(fact, tests)) for fact in sums)
    else:
        yield _Part(view, lambda face: (face,), lambda one, other: tuple(sorted(one + other)))


_Test: TypeAlias = tuple[Node, Value, Test]  # a side, the number, the test


def _tests_on(view: str, rules: Sequence[Node]) -> list[_Test] | None:
    """The rules' comparisons of a pool with plain numbers, or None if they use it in other ways."""
    below = [node for rule in rules for node in walk(rule)]
    tests: list[_Test] = []
    for node in below:
        if isinstance(node, nodes.Comparison) and (number := constant(node.right)) is not None:
            side = node.left
            read = side.target if isinstance(side, nodes.SuccessCount | nodes.PoolCall) else side
            if read == nodes.Name(view):
                tests.append((side, number, condition_test(node.comparator, number)))
    return tests if len(tests) == below.count(nodes.Name(view)) else None


def _addition(fact: Fact, tests: list[_Test] | None) -> Callable[[Value, Value], Value]:
    """How two values of a fact add. A count stops at the highest that it is compared with."""
    only_grows = isinstance(fact, Size) or (isinstance(fact, Count) and len(fact.conditions) == 1)
    if tests is None or not only_grows:
        return operator.add
    enough = 1
    for side, number, test in tests:
        if any(fact in facts for facts in asked_by(side).values()):
            last = math.floor(number)
            enough = max(enough, last if test(last) == test(last + 1) else last + 1)
    return lambda one, other: min(one + other, enough)
