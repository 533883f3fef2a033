"""Estimating the odds by rolling, with the real evaluator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from fractions import Fraction

from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import Limits
from dice_cli.core.numbers import Value
from dice_cli.core.probability.maths.budget import steps_for
from dice_cli.core.probability.maths.weights import Weights
from dice_cli.core.probability.result import Odds
from dice_cli.core.rolling.prepared import Before, PreparedRoll
from dice_cli.core.rolling.result import dice_handled, roll_each
from dice_cli.core.rolling.rng import SeededRng
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import walk

STEPS = 20_000_000  # less than the exact methods get, which may have used up theirs first
_ENOUGH_TRIALS = 100_000
_MOST_TOTALS = 1_000_000  # different ones, which bounds the memory
_STEPS_BETWEEN_REPORTS = 500_000
_STEPS_FOR_A_NODE = 15
_STEPS_FOR_A_VERDICT = 100
_STEPS_TO_DRAW_A_DIE = 3
_STEPS_TO_MODIFY_A_DIE = 4
_STEPS_TO_JUDGE_A_DIE = 15


def simulate(
    prepared: PreparedRoll,
    before: Before,
    limits: Limits,
    trials: int | None,
    seed: str,
    report: Callable[[float], None],
) -> Odds:
    """Estimate the odds from `trials` rolls, or from as many as the budget allows.

    `report` is called now and then with the share of the work that is done.
    """
    rolls = [*before.rolls, prepared]
    tree = [node for each in rolls for node in walk(each.tree)]
    passes = sum(len(node.children) for node in tree if isinstance(node, nodes.OnPool))
    per_roll = sum(_STEPS_FOR_A_NODE + steps_for(node) for node in tree)
    per_die = _STEPS_TO_DRAW_A_DIE + _STEPS_TO_MODIFY_A_DIE * passes
    if prepared.judge:
        per_roll += _STEPS_FOR_A_VERDICT
        per_die += _STEPS_TO_JUDGE_A_DIE
    rng = SeededRng(seed)
    totals: Counter[Value] = Counter()
    outcomes: Counter[str] = Counter()
    done = steps = next_report = 0
    while done < (trials or _ENOUGH_TRIALS) and (trials or steps < STEPS or done < 2):
        *_, result = results = roll_each(rolls, rng, limits, before.results)
        totals[result.total] += 1
        if verdict := result.verdict:
            outcomes[verdict.outcome] += 1
        done += 1
        steps += per_roll + per_die * sum(map(dice_handled, results))
        if steps >= next_report:
            next_report = steps + _STEPS_BETWEEN_REPORTS
            report(done / trials if trials else max(done / _ENOUGH_TRIALS, steps / STEPS))
            if len(totals) > _MOST_TOTALS:
                message = f"the simulation met more than {_MOST_TOTALS:,} different totals"
                raise EvaluationError("TOO_MANY_TOTALS", message, "ask for fewer --trials")
    verdicts = {name: Fraction(count, done) for name, count in outcomes.items()}
    return Odds(prepared, Weights.of(totals), done, verdicts, seed)
