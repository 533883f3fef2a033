"""The odds of a game's outcomes: its own rules, asked about each case that they can tell apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from dice_cli.core.numbers import Value
from dice_cli.core.probability.blocks import Situation
from dice_cli.core.probability.budget import spend
from dice_cli.core.probability.convolution import combine_into
from dice_cli.core.probability.distribution import Distribution, totals_alone
from dice_cli.core.probability.questions import Questions
from dice_cli.core.probability.summaries import Summarizer
from dice_cli.core.probability.weights import Tally, certain
from dice_cli.core.rolling.judge import Judge
from dice_cli.core.rolling.rules import DICE_VIEWS

_STEPS_FOR_A_PAIR = 2  # of a total and a target
_STEPS_FOR_A_CONTEXT = 100
_STEPS_FOR_A_VERDICT = 40
_STEPS_FOR_A_DIE = 3  # that a rule reads


class Verdicts:
    def __init__(self, judge: Judge, of_the_roll: Questions) -> None:
        """What the rules ask of the names in the game's own roll is added to those questions."""
        self._judge = judge
        rules, questions = [formula.tree for formula in judge.formulas], Questions()
        for rule in rules:
            questions.hear(rule)
        asked = {name: list(facts) for name, facts in questions.of_free_names.items()}
        for name in asked.keys() & judge.keys.keys():
            of_the_roll.of_free_names[judge.keys[name]] = dict.fromkeys(asked.pop(name))
        views = {view: asked[view] for view in (*DICE_VIEWS, "natural") if view in asked}
        self.summarizer = Summarizer(views, rules) if views else None
        self._reads = asked.keys() & {"total", "target", "margin"}

    def count_into(
        self, counts: Counter[str], case: Situation, roll: Distribution, target: Distribution | None
    ) -> None:
        """Add the ways to each outcome in one situation, over the scales of all three."""
        judge, summarizer = self._judge, self.summarizer
        results = {name: answer.witness for name, answer in case.names.items()}
        targets = totals_alone(target.weights) if target else certain(0)
        for summaries, totals in roll.weights.items():
            kept = [each[0] for each in (case.summaries, summaries) if each]
            seen = (
                [face for each in kept for face in summarizer.witness(each)] if summarizer else []
            )
            context = judge.context(results, seen)
            pairs: Tally = {}
            combine_into(
                pairs, totals, targets, self._as_read if target else _as_given, _STEPS_FOR_A_PAIR
            )
            spend(
                _STEPS_FOR_A_CONTEXT
                + _STEPS_FOR_A_DIE * len(seen)
                + _STEPS_FOR_A_VERDICT * len(pairs)
            )
            for (total, against), ways in pairs.items():
                judge.set_totals(context, total, against if target else None)
                if outcome := judge.outcome(context):
                    counts[outcome.name] += case.weight * ways
                spend(_STEPS_FOR_A_DIE * context.borrowed)
                context.borrowed = 0

    def _as_read(self, total: Value, target: Value) -> Hashable:
        """The simplest pair that the rules cannot tell from this one."""
        if self._reads <= {"margin"}:
            return total - target, 0
        return total, 0 if self._reads == {"total"} else target


def _as_given(total: Value, target: Value) -> Hashable:
    return total, target
