"""`odds`, as programs call it: exact where that fits the budget, and else simulated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import DEFAULT_LIMITS, MAX_TRIALS, Limits
from dice_cli.core.probability import weights as tables
from dice_cli.core.probability.budget import TooHard, steps_to_add, steps_to_multiply
from dice_cli.core.probability.distribution import Distribution
from dice_cli.core.probability.engine import Engine
from dice_cli.core.probability.result import Odds
from dice_cli.core.probability.simulation import simulate
from dice_cli.core.rolling.result import Plan
from dice_cli.core.rolling.rng import fresh_seed
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.reader import parse
from dice_cli.core.syntax.variables import Variables

_STEPS_TO_LIST_A_TOTAL = 50


def odds(
    notation: str,
    *,
    variables: Variables | None = None,
    limits: Limits | None = None,
    game: str | None = None,
    trials: int | None = None,
    seed: str | int | None = None,
) -> Odds:
    """The chances of one roll. `trials` forces a simulation. A roll that can fail raises."""
    if trials is not None and not 1 <= trials <= MAX_TRIALS:
        raise ValueError(f"trials is from 1 to {MAX_TRIALS:,}")
    plan = Plan(parse(notation, variables=variables), game)
    return odds_of(plan, limits or DEFAULT_LIMITS, trials, None if seed is None else str(seed))


def odds_of(
    plan: Plan,
    limits: Limits,
    trials: int | None,
    seed: str | None,
    report: Callable[[float], None] = lambda share: None,
) -> Odds:
    if trials is None:
        with suppress(TooHard):
            return exact_odds(plan, limits)
    return simulate(plan, limits, trials, fresh_seed() if seed is None else seed, report)


def exact_odds(plan: Plan, limits: Limits) -> Odds:
    tree = plan.tree
    engine = Engine(tree, plan.game if plan.is_judged else None, limits)
    roll = engine.distribution(tree)
    totals = engine.algebra.without_clues(roll.layers)
    each = _STEPS_TO_LIST_A_TOTAL * (1 if totals.is_whole else 4)
    engine.budget.spend(len(totals) * (each + 8 * steps_to_add(roll.scale.bit_length())))
    if not plan.is_judged:
        return Odds(plan, totals, roll.scale, {}, 1)
    if isinstance(tree, nodes.Versus):
        target = engine.distribution(tree.target)
        try:
            engine.check_draws(roll.draws + target.draws)
        except EvaluationError as error:
            raise error.at(tree.span) from None
    else:
        target = Distribution({None: tables.sure(plan.game.default_target or 0)}, 1, 0)
    verdicts = _verdicts(plan, engine, roll, target)
    return Odds(plan, totals, roll.scale, verdicts, roll.scale * target.scale)


def _verdicts(plan: Plan, engine: Engine, roll: Distribution, target: Distribution) -> Counter[str]:
    """Ask the game about every total, with every clue, against every target."""
    outcome_of = plan.game.outcome
    targets = engine.algebra.without_clues(target.layers)
    bits = roll.scale.bit_length(), target.scale.bit_length()
    verdicts: Counter[str] = Counter()
    for clues, totals in roll.layers.items():
        clue = clues[0] if clues else None
        is_whole = totals.is_whole and targets.is_whole
        each = (3 if is_whole else tables.STEPS_FOR_A_FRACTION) + steps_to_add(bits[0])
        engine.budget.spend(len(targets) * (len(totals) * each + 20 + 4 * steps_to_multiply(*bits)))
        for target_total, target_weight in targets.items():
            against = dict.fromkeys(plan.game.outcomes, 0)
            for total, weight in totals.items():
                against[outcome_of(total, target_total, clue)] += weight
            verdicts.update({name: w * target_weight for name, w in against.items() if w})
    return verdicts
