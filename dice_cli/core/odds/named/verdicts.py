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
from dice_cli.core.evaluate.context import RollContext
from dice_cli.core.evaluate.evaluator import Roller, roller_for
from dice_cli.core.games.formulas import DICE_VIEWS
from dice_cli.core.games.judge import Judge
from dice_cli.core.games.rule_inputs import RuleInputs, SeenFace, dice_views_of
from dice_cli.core.odds.maths import costs
from dice_cli.core.odds.maths.budget import pay_for_cases, spend, steps_for
from dice_cli.core.odds.maths.joint import Distribution, Summaries, SummaryPair, totals_alone
from dice_cli.core.odds.maths.weights import Weights, certain, convolve
from dice_cli.core.odds.named.assignments import (
    Assignment,
    RequiredStatistics,
    statistics_required_by,
)
from dice_cli.core.statistics import Count, Size, Statistic, Sum
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node
from dice_cli.core.tree.queries import constant, literal, walk

_SEVERAL = "several"  # d20s, of which none is "the" d20
_LINEAR_NAMES = ("total", "target", "margin")
_Point = dict[str, Any]  # a "total" and a "target", which may be None
_Test = tuple[Node, Value, Test]  # one side of a comparison, the number on the other, and the test

_FEW_TOTALS = 20  # to judge each of so few is quicker than to find thresholds


class _Component(NamedTuple):
    """One entry of a summary: its dice view, its value for a face, and how two values add."""

    dice_view: str
    of_face: Callable[[int], Any]
    join: Callable[[Any, Any], Any]


class _Summarizer:
    """Cuts faces down to what a game's rules can tell of them, and finds such faces again."""

    def __init__(self, asked: Mapping[str, Sequence[Statistic]], rules: Sequence[Node]) -> None:
        """`rules` are the trees behind the outcomes. `asked` is what they ask of each dice view."""
        self._parts = [
            part
            for dice_view, statistics in asked.items()
            for part in _parts(dice_view, statistics, rules)
        ]
        self._witnesses: dict[Hashable, tuple[SeenFace | None, Hashable, Hashable]] = {}
        self._join = cache(self._merge)

    def summarize(self, die_type: DieType, face: int, *, added: bool) -> Summaries:
        """The summaries of one face, which an explosion may have `added`."""
        kept = self._of_face(SeenFace(die_type, face, added, kept=True))
        dropped = self._of_face(SeenFace(die_type, face, added, kept=False))
        return SummaryPair(kept, dropped, self._join) if kept or dropped else None

    def _of_face(self, seen: SeenFace) -> Hashable:
        dice_views = set(dice_views_of(seen))
        summary = tuple(
            part.of_face(seen.face) if part.dice_view in dice_views else 0 for part in self._parts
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


def _parts(
    dice_view: str, statistics: Sequence[Statistic], rules: Sequence[Node]
) -> Iterator[_Component]:
    tests = _tests_on(dice_view, rules)
    if dice_view == "natural":
        # Faces that every test treats alike are one.
        def class_of(face: int) -> Hashable:
            return (face,) if tests is None else (*[test(face) for _, _, test in tests], dice_view)

        yield _Component(dice_view, class_of, lambda one, other: _SEVERAL)
    elif len(sums := [statistic for statistic in statistics if isinstance(statistic, Sum)]) == len(
        statistics
    ):
        yield from (
            _Component(dice_view, statistic.worth, _addition(statistic, tests))
            for statistic in sums
        )
    else:
        yield _Component(
            dice_view, lambda face: (face,), lambda one, other: tuple(sorted(one + other))
        )


def _tests_on(dice_view: str, rules: Sequence[Node]) -> list[_Test] | None:
    """Each comparison of a dice view with a number, or None if a rule reads it otherwise."""
    below = [node for rule in rules for node in walk(rule)]
    tests: list[_Test] = []
    for node in below:
        if isinstance(node, nodes.Comparison) and (number := constant(node.right)) is not None:
            side = node.left
            read = side.target if isinstance(side, nodes.SuccessCount | nodes.PoolCall) else side
            if read == nodes.Name(dice_view):
                tests.append((side, number, dice.condition_test(node.comparator, number)))
    return tests if len(tests) == below.count(nodes.Name(dice_view)) else None


def _addition(statistic: Statistic, tests: list[_Test] | None) -> Callable[[Value, Value], Value]:
    """The function that adds two values of a statistic.

    A count that the rules only compare with numbers stops growing once no comparison can change.
    """
    only_grows = isinstance(statistic, Size) or (
        isinstance(statistic, Count) and len(statistic.conditions) == 1
    )
    if tests is None or not only_grows:
        return operator.add
    enough = 1
    for side, number, test in tests:
        if any(statistic in statistics for statistics in statistics_required_by(side).values()):
            last = math.floor(number)
            enough = max(enough, last if test(last) == test(last + 1) else last + 1)
    return lambda one, other: min(one + other, enough)


class RuleAnalysis:
    """What some of a game's rules ask of a roll, and their inputs in each case."""

    def __init__(
        self,
        rules: Sequence[Node],
        own_names: Collection[str],
        keys: Mapping[str, str],
        held: RuleInputs,
        of_the_roll: RequiredStatistics,
    ) -> None:
        """Add the rules' questions about the game's named rolls to those `of_the_roll`.

        `keys` are what the odds call those rolls, and `held` is what no die can change any more.
        """
        self._keys, self._held = keys, held
        asked = statistics_required_by(*rules)
        for name in asked.keys() & own_names:
            statistics = asked.pop(name)
            if name in keys:
                of_the_roll.of_free_names[keys[name]] = dict.fromkeys(statistics)
        if held.history.first is not None:
            asked.pop("first", None)
        dice_views = {dice_view: asked[dice_view] for dice_view in DICE_VIEWS if dice_view in asked}
        self._summarizer = _Summarizer(dice_views, rules)
        self.summarize = self._summarizer.summarize if dice_views else None
        self.numbers = asked.keys() & _LINEAR_NAMES  # those of the verdict that are read

    def inputs(self, case: Assignment, summaries: Summaries) -> RuleInputs:
        """The rules' inputs for an assignment, and for the summaries of a last roll's dice."""
        named = {
            name: case.names[key].witness for name, key in self._keys.items() if key in case.names
        }
        pairs = filter(None, (case.summaries, summaries))
        seen = [face for pair in pairs for face in self._summarizer.witness(pair)]
        return RuleInputs(
            {**named, **self._held.named}, [*self._held.seen, *seen], self._held.history
        )


class Verdicts:
    """Counts the ways to each of a game's outcomes."""

    def __init__(
        self,
        judge: Judge,
        of_the_roll: RequiredStatistics,
        keys: Mapping[str, str],
        held: RuleInputs,
    ) -> None:
        """The last three arguments are those of a `RuleAnalysis`."""
        self._judge, rules = judge, judge.trees
        self._analysis = RuleAnalysis(rules, judge.own_names, keys, held, of_the_roll)
        self.summarize, self._reads = self._analysis.summarize, self._analysis.numbers
        self._thresholds = cache(self._find_thresholds)
        extra = [
            steps_for(node) - costs.STEPS_FOR_AN_OPERATOR for rule in rules for node in walk(rule)
        ]
        self._steps_for_a_verdict = costs.STEPS_FOR_A_VERDICT + sum(
            extra
        )  # for divisions and roots

    def count_into(
        self,
        counts: Counter[str],
        case: Assignment,
        roll: Distribution,
        target: Distribution | None,
    ) -> None:
        """Add to `counts` the ways to each outcome in one assignment.

        They are over the product of the denominators of the assignment, the roll and the target.
        """
        judge = self._judge
        targets = totals_alone(target.weights) if target else None
        for summaries, totals in roll.weights.items():
            context = judge.context(inputs := self._analysis.inputs(case, summaries))
            spend(costs.STEPS_FOR_A_CONTEXT + costs.STEPS_FOR_A_RULE_DIE * len(inputs.seen))
            for point, ways in self._cases(context, totals, targets):
                judge.set_totals(context, **point)
                if outcome := judge.outcome(context):
                    counts[outcome.name] += case.weight * ways
                spend(costs.STEPS_FOR_A_RULE_DIE * context.borrowed)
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
        (rising, long), (held, short) = tables
        assert long
        sums = [0, *accumulate(long.ways)]
        for value, held_ways in short.items() if short else [(None, 1)]:
            starts = self._starts(context, {held: value}, rising, long)
            for start, stop in pairwise([*starts, len(long)]):
                if ways := sums[stop] - sums[start]:
                    yield {held: value, rising: long.totals[start]}, ways * held_ways

    def _starts(self, context: RollContext, held: _Point, rising: str, long: Weights) -> list[int]:
        """The indexes into the `long` table at which the outcome may differ from the one before."""
        thresholds = self._thresholds(rising) if len(long) > _FEW_TOTALS else None
        if thresholds is None:
            spend(len(long) * self._steps_for_a_verdict)
            return [place for place, ways in enumerate(long.ways) if ways]
        spend((1 + costs.VERDICTS_FOR_A_THRESHOLD * len(thresholds)) * self._steps_for_a_verdict)
        lines = []
        for number in (0, 1):
            self._judge.set_totals(context, **held | {rising: number})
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
