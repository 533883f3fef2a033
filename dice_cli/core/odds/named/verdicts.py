"""The odds of a game's outcomes: its own rules, asked about each case that they can tell apart.

The rules read `thrown`, `drawn` and `dropped` as they would a named pool. What they ask of those
travels beside each total as a summary, which has a witness too: some faces that give it.

Most rules use the total and the target only in linear comparisons, such as `total <= target/2`.
Each of those turns at one point at most, so one verdict serves for all between two such points.
"""

import math
import operator
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from dice_cli.core import DieType, Test, Value, dice
from dice_cli.core.facts import Count, Fact, Size, Sum
from dice_cli.core.games.formulas import TRAYS
from dice_cli.core.odds.maths.budget import STEPS_FOR_AN_OPERATOR, pay_for_cases, spend, steps_for
from dice_cli.core.odds.maths.joint import Distribution, Summaries, SummaryPair, totals_alone
from dice_cli.core.odds.maths.weights import Weights, certain, convolve
from dice_cli.core.odds.named.situations import Questions, Situation, asked_by
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.evaluator import Roller, roller_for
from dice_cli.core.rolling.evidence import Evidence, SeenFace, trays_of
from dice_cli.core.rolling.judge import Judge
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import constant, literal, walk

_SEVERAL = "several"  # d20s, of which none is "the" d20
_LINEAR_NAMES = ("total", "target", "margin")
_Point = dict[str, Any]  # a "total" and a "target", which may be None
_Test = tuple[Node, Value, Test]  # one side of a comparison, the number on the other, and the test

_FEW_TOTALS = 20  # to judge each of so few is quicker than to find thresholds
_VERDICTS_FOR_A_THRESHOLD = 2
_STEPS_FOR_A_CONTEXT = 100
_STEPS_FOR_A_VERDICT = 40
_STEPS_FOR_A_DIE = 3  # that a rule reads


class _Part(NamedTuple):
    """One entry of a summary: its tray, the value that a face gives it, and how two values add."""

    tray: str
    of_face: Callable[[int], Any]
    join: Callable[[Any, Any], Any]


class _Summarizer:
    """Cuts faces down to what a game's rules can tell of them, and finds such faces again."""

    def __init__(self, asked: Mapping[str, Sequence[Fact]], rules: Sequence[Node]) -> None:
        """`rules` are the trees behind the outcomes. `asked` is what they ask of each tray."""
        self._parts = [part for tray, facts in asked.items() for part in _parts(tray, facts, rules)]
        self._witnesses: dict[Hashable, tuple[SeenFace | None, Hashable, Hashable]] = {}
        self._join = cache(self._merge)

    def summarize(self, die_type: DieType, face: int, *, added: bool) -> Summaries:
        """The summaries of one face, which an explosion may have `added`."""
        kept = self._of_face(SeenFace(die_type, face, added, kept=True))
        dropped = self._of_face(SeenFace(die_type, face, added, kept=False))
        return SummaryPair(kept, dropped, self._join) if kept or dropped else None

    def _of_face(self, seen: SeenFace) -> Hashable:
        trays = set(trays_of(seen))
        summary = tuple(
            part.of_face(seen.face) if part.tray in trays else 0 for part in self._parts
        )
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


def _parts(tray: str, facts: Sequence[Fact], rules: Sequence[Node]) -> Iterator[_Part]:
    tests = _tests_on(tray, rules)
    if tray == "natural":
        # Faces that every test treats alike are one.
        def class_of(face: int) -> Hashable:
            return (face,) if tests is None else (*[test(face) for _, _, test in tests], tray)

        yield _Part(tray, class_of, lambda one, other: _SEVERAL)
    elif len(sums := [fact for fact in facts if isinstance(fact, Sum)]) == len(facts):
        yield from (_Part(tray, fact.worth, _addition(fact, tests)) for fact in sums)
    else:
        yield _Part(tray, lambda face: (face,), lambda one, other: tuple(sorted(one + other)))


def _tests_on(tray: str, rules: Sequence[Node]) -> list[_Test] | None:
    """Each comparison of a tray with a plain number, or None if the rules read it otherwise too."""
    below = [node for rule in rules for node in walk(rule)]
    tests: list[_Test] = []
    for node in below:
        if isinstance(node, nodes.Comparison) and (number := constant(node.right)) is not None:
            side = node.left
            read = side.target if isinstance(side, nodes.SuccessCount | nodes.PoolCall) else side
            if read == nodes.Name(tray):
                tests.append((side, number, dice.condition_test(node.comparator, number)))
    return tests if len(tests) == below.count(nodes.Name(tray)) else None


def _addition(fact: Fact, tests: list[_Test] | None) -> Callable[[Value, Value], Value]:
    """The function that adds two values of a fact.

    A count that the rules only compare with numbers stops growing once no comparison can change.
    """
    only_grows = isinstance(fact, Size) or (isinstance(fact, Count) and len(fact.conditions) == 1)
    if tests is None or not only_grows:
        return operator.add
    enough = 1
    for side, number, test in tests:
        if any(fact in facts for facts in asked_by(side).values()):
            last = math.floor(number)
            enough = max(enough, last if test(last) == test(last + 1) else last + 1)
    return lambda one, other: min(one + other, enough)


class Inquiry:
    """What some of a game's rules ask of a roll, and the evidence for each answer."""

    def __init__(
        self,
        rules: Sequence[Node],
        own_names: Collection[str],
        keys: Mapping[str, str],
        fixed: Evidence,
        of_the_roll: Questions,
    ) -> None:
        """Add the rules' questions about the game's named rolls to those `of_the_roll`.

        `keys` are what the odds call those rolls, and `fixed` is what no die can change any more.
        """
        self._keys, self._fixed = keys, fixed
        asked = asked_by(*rules)
        for name in asked.keys() & own_names:
            facts = asked.pop(name)
            if name in keys:
                of_the_roll.of_free_names[keys[name]] = dict.fromkeys(facts)
        if fixed.history.first is not None:
            asked.pop("first", None)
        trays = {tray: asked[tray] for tray in TRAYS if tray in asked}
        self._summarizer = _Summarizer(trays, rules)
        self.summarize = self._summarizer.summarize if trays else None
        self.numbers = asked.keys() & _LINEAR_NAMES  # those of the verdict that are read

    def evidence(self, case: Situation, summaries: Summaries) -> Evidence:
        """Evidence that gives the rules the answers of a situation, and of a last roll's dice."""
        named = {
            name: case.names[key].witness for name, key in self._keys.items() if key in case.names
        }
        pairs = filter(None, (case.summaries, summaries))
        seen = [face for pair in pairs for face in self._summarizer.witness(pair)]
        return Evidence(
            {**named, **self._fixed.named}, [*self._fixed.seen, *seen], self._fixed.history
        )


class Verdicts:
    """Counts the ways to each of a game's outcomes."""

    def __init__(
        self, judge: Judge, of_the_roll: Questions, keys: Mapping[str, str], fixed: Evidence
    ) -> None:
        """The last three arguments are those of an `Inquiry`."""
        self._judge, rules = judge, judge.trees
        self._inquiry = Inquiry(rules, judge.own_names, keys, fixed, of_the_roll)
        self.summarize, self._reads = self._inquiry.summarize, self._inquiry.numbers
        self._thresholds = cache(self._find_thresholds)
        extra = [steps_for(node) - STEPS_FOR_AN_OPERATOR for rule in rules for node in walk(rule)]
        self._steps_for_a_verdict = _STEPS_FOR_A_VERDICT + sum(extra)  # for divisions and roots

    def count_into(
        self, counts: Counter[str], case: Situation, roll: Distribution, target: Distribution | None
    ) -> None:
        """Add to `counts` the ways to each outcome in one situation.

        They are over the product of the scales of the situation, the roll and the target.
        """
        judge = self._judge
        targets = totals_alone(target.weights) if target else None
        for summaries, totals in roll.weights.items():
            context = judge.context(evidence := self._inquiry.evidence(case, summaries))
            spend(_STEPS_FOR_A_CONTEXT + _STEPS_FOR_A_DIE * len(evidence.seen))
            for point, ways in self._cases(context, totals, targets):
                judge.set_totals(context, **point)
                if outcome := judge.outcome(context):
                    counts[outcome.name] += case.weight * ways
                spend(_STEPS_FOR_A_DIE * context.borrowed)
                context.borrowed = 0

    def _cases(
        self, context: RollContext, totals: Weights, targets: Weights | None
    ) -> Iterator[tuple[_Point, int]]:
        """Yield each total and target to judge, with the ways of all that they stand for."""
        if targets and self._reads <= {"margin"}:  # then smaller tables give the same verdicts
            totals = convolve(totals, Weights.of({-n: ways for n, ways in targets.items()}))
            targets = certain(0)
        elif targets and self._reads == {"total"}:
            targets = certain(0, sum(targets.ways))
        tables = [("total", totals), ("target", targets)]
        if targets and len(targets) > len(totals):
            tables.reverse()
        (rising, long), (fixed, short) = tables
        assert long
        sums = [0, *accumulate(long.ways)]
        for value, fixed_ways in short.items() if short else [(None, 1)]:
            starts = self._starts(context, {fixed: value}, rising, long)
            for start, stop in pairwise([*starts, len(long)]):
                if ways := sums[stop] - sums[start]:
                    yield {fixed: value, rising: long.totals[start]}, ways * fixed_ways

    def _starts(self, context: RollContext, fixed: _Point, rising: str, long: Weights) -> list[int]:
        """The indexes into the `long` table at which the outcome may differ from the one before."""
        thresholds = self._thresholds(rising) if len(long) > _FEW_TOTALS else None
        if thresholds is None:
            spend(len(long) * self._steps_for_a_verdict)
            return [place for place, ways in enumerate(long.ways) if ways]
        spend((1 + _VERDICTS_FOR_A_THRESHOLD * len(thresholds)) * self._steps_for_a_verdict)
        lines = []
        for number in (0, 1):
            self._judge.set_totals(context, **fixed | {rising: number})
            lines.append([roller(context).total for roller in thresholds])
        starts = {0}
        for at_zero, at_one in zip(*lines, strict=True):
            if at_zero != at_one:
                turn = Fraction(at_zero) / (at_zero - at_one)
                starts |= {bisect_left(long.totals, turn), bisect_right(long.totals, turn)}
        return sorted(starts - {len(long)})

    def _find_thresholds(self, name: str) -> list[Roller] | None:
        """Rollers for the terms that pass through 0 where a rule turns as `name` rises.

        It is None if a rule is not linear in that name, so that each value must be judged.
        """
        rising, default = {name, "margin"}, self._judge.default_target
        if default and self._judge.rules.tree_of(default).free_names & rising:
            return None
        differences: dict[Node, None] = {}
        pending = list(self._judge.trees)
        while pending:
            match node := pending.pop():
                case nodes.Comparison(_, left, right) if _is_linear(left) and _is_linear(right):
                    if node.free_names & rising:
                        differences[nodes.Binary("-", left, right)] = None
                case nodes.Name(name) if name in rising:
                    return None
                case nodes.Block(bindings) if any(each.name in _LINEAR_NAMES for each in bindings):
                    return None
                case _:
                    pending += node.children
        return list(map(roller_for, differences))


def _is_linear(node: Node) -> bool:
    match node:
        case nodes.Name(name):
            return name in _LINEAR_NAMES
        case nodes.Unary() | nodes.Binary("+" | "-"):
            return all(map(_is_linear, node.children))
        case nodes.Binary("*" | "/", term, factor) if literal(factor):
            return _is_linear(term)
        case nodes.Binary("*", factor, term) if literal(factor):
            return _is_linear(term)
    return isinstance(node, nodes.Number)
