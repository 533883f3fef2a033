"""The odds of a game's outcomes, found by running its rules on one witness of each distinct case.

Rules can look at the dice through views such as `thrown`, `drawn` and `dropped`, which behave like
named pools that span the whole roll. The statistics they need from those views form a summary,
which is tracked jointly with the total. Each summary has a witness: a list of faces that produces
it.

Most rules use the total and the target only in linear comparisons, such as `total <= target/2`.
Each comparison flips at no more than one threshold, so the rules run once for each interval between
thresholds instead of once for each total.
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
from dice_cli.core.statistics import AnyStatistic, Count, Size, Sum
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node
from dice_cli.core.tree.queries import constant, literal, walk

_SEVERAL = "several"  # the summary of `natural` when more than one d20 qualifies
_LINEAR_NAMES = ("total", "target", "margin")
_Point = dict[str, Any]  # a "total" and a "target", which may be None
_Test = tuple[Node, Value, Test]  # one side of a comparison, the number on the other, and the test

_FEW_TOTALS = 20  # up to this many, judging every total is faster than finding thresholds


class _Component(NamedTuple):
    """One entry of a summary: its dice view, its value for one face, and how values combine."""

    dice_view: str
    of_face: Callable[[int], Any]
    join: Callable[[Any, Any], Any]


class _Summarizer:
    """Reduces faces to the summary that a game's rules need, and keeps a witness of each."""

    def __init__(self, asked: Mapping[str, Sequence[AnyStatistic]], rules: Sequence[Node]) -> None:
        """`asked` maps each dice view to the statistics that the `rules` need from it."""
        self._parts = [
            part
            for dice_view, statistics in asked.items()
            for part in _parts(dice_view, statistics, rules)
        ]
        self._witnesses: dict[Hashable, tuple[SeenFace | None, Hashable, Hashable]] = {}
        self._join = cache(self._merge)

    def summarize(self, die_type: DieType, face: int, *, added: bool) -> Summaries:
        """The summaries of one face. `added` is true for a die that an explosion added."""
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
        """Yield faces whose summary is `pair.kept`, by retracing the merges that built it."""
        pending = [pair.kept]
        while pending:
            if (part := pending.pop()) is not None:
                seen, *halves = self._witnesses[part]
                pending += halves
                yield from [seen] if seen else []


def _parts(
    dice_view: str, statistics: Sequence[AnyStatistic], rules: Sequence[Node]
) -> Iterator[_Component]:
    """Yield the summary components for one dice view.

    Sums need one number each. Any other statistic needs the sorted faces themselves.
    """
    tests = _tests_on(dice_view, rules)
    if dice_view == "natural":
        # Faces that pass the same tests are equivalent.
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
    """Every comparison of a dice view with a constant, or None if it is also used another way."""
    below = [node for rule in rules for node in walk(rule)]
    tests: list[_Test] = []
    for node in below:
        if isinstance(node, nodes.Comparison) and (number := constant(node.right)) is not None:
            side = node.left
            read = side.target if isinstance(side, nodes.SuccessCount | nodes.PoolCall) else side
            if read == nodes.Name(dice_view):
                tests.append((side, number, dice.condition_test(node.comparator, number)))
    return tests if len(tests) == below.count(nodes.Name(dice_view)) else None


def _addition(
    statistic: AnyStatistic, tests: list[_Test] | None
) -> Callable[[Value, Value], Value]:
    """The function that adds two values of a statistic.

    A count that is only compared with constants saturates once no comparison can change. If the
    only test is "at least two ones", for example, all counts from 2 up share one summary.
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
    """Finds what a game's rules need from a roll, and builds their inputs for each case.

    Pass `summarize` to the engine. It is None if no rule looks at the dice.
    """

    def __init__(
        self,
        rules: Sequence[Node],
        own_names: Collection[str],
        keys: Mapping[str, str],
        held: RuleInputs,
        of_the_roll: RequiredStatistics,
    ) -> None:
        """Analyze `rules`, and add the statistics that they need to `of_the_roll`.

        - `own_names`: the names defined inside the game's roll.
        - `keys`: what those names were renamed to by `solver.flattened`.
        - `held`: the inputs that are already known, such as the history of rerolls.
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
        self.numbers = asked.keys() & _LINEAR_NAMES  # which of these the rules use

    def inputs(self, case: Assignment, summaries: Summaries) -> RuleInputs:
        """The rules' inputs for one assignment, given the summaries of the final roll's dice."""
        named = {
            name: case.names[key].witness for name, key in self._keys.items() if key in case.names
        }
        pairs = filter(None, (case.summaries, summaries))
        seen = [face for pair in pairs for face in self._summarizer.witness(pair)]
        return RuleInputs(
            {**named, **self._held.named}, [*self._held.seen, *seen], self._held.history
        )


class Verdicts:
    """Accumulates the weight of each of a game's outcomes."""

    def __init__(
        self,
        judge: Judge,
        of_the_roll: RequiredStatistics,
        keys: Mapping[str, str],
        held: RuleInputs,
    ) -> None:
        """See `RuleAnalysis` for `of_the_roll`, `keys` and `held`."""
        self._judge, rules = judge, judge.trees
        self._analysis = RuleAnalysis(rules, judge.own_names, keys, held, of_the_roll)
        self.summarize, self._reads = self._analysis.summarize, self._analysis.numbers
        self._thresholds = cache(self._find_thresholds)
        extra = [  # for divisions and roots
            steps_for(node) - costs.STEPS_FOR_AN_OPERATOR for rule in rules for node in walk(rule)
        ]
        self._steps_for_a_verdict = costs.STEPS_FOR_A_VERDICT + sum(extra)

    def count_into(
        self,
        counts: Counter[str],
        case: Assignment,
        roll: Distribution,
        target: Distribution | None,
    ) -> None:
        """Add the weight of each outcome to `counts`, for one assignment of the named rolls.

        `roll` and `target` are conditional on that assignment. The denominator of the weights is
        the product of those of the assignment, the roll and the target.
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
        """Yield a (total, target) point for each interval of equal outcomes, with its weight."""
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
        """The indexes in `long` at which the outcome may change.

        `long` is the table of the variable named `rising`, and `held` fixes the other variable.
        Each comparison is linear, so evaluating it at 0 and 1 locates its root.
        """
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
        """An evaluator of `left - right` for each comparison in the rules that depends on `name`.

        The outcome can change only where one of these crosses 0. Returns None if a rule isn't
        linear in `name`, in which case every value must be judged.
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
