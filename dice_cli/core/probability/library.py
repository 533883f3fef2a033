"""`odds`, as programs call it: exact where that fits the budget, and else simulated."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dice_cli.core.errors import EvaluationError
from dice_cli.core.games.game import Game
from dice_cli.core.limits import DEFAULT_LIMITS, MAX_TRIALS, Limits
from dice_cli.core.probability.budget import TooHard, budget, spend, steps_to_add
from dice_cli.core.probability.convolution import combine_into
from dice_cli.core.probability.distribution import Distribution, totals_alone
from dice_cli.core.probability.engine import Engine
from dice_cli.core.probability.result import Odds
from dice_cli.core.probability.simulation import simulate
from dice_cli.core.probability.weights import Tally, Weights, certain
from dice_cli.core.rolling.library import check_arguments
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.rng import fresh_seed
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.definitions import Variables
from dice_cli.core.syntax.reader import parse

_STEPS_TO_LIST_A_TOTAL = 50  # in the JSON or a chart
_SUMS_TO_LIST_A_TOTAL = 8
_FRACTIONS_ARE_SLOWER = 4  # times
_STEPS_TO_JUDGE = 3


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
    check_arguments(None, limits)
    prepared = PreparedRoll(parse(notation, variables=variables), game)
    return odds_of(prepared, limits or DEFAULT_LIMITS, trials, None if seed is None else str(seed))


def odds_of(
    prepared: PreparedRoll,
    limits: Limits,
    trials: int | None,
    seed: str | None,
    report: Callable[[float], None] = lambda share: None,
) -> Odds:
    if trials is None:
        with suppress(TooHard):
            return exact_odds(prepared, limits)
    return simulate(prepared, limits, trials, fresh_seed() if seed is None else seed, report)


def exact_odds(prepared: PreparedRoll, limits: Limits) -> Odds:
    with budget():
        tree, game = prepared.tree, prepared.game if prepared.is_judged else None
        engine = Engine(tree, game, limits)
        roll = engine.distribution(tree)
        totals = totals_alone(roll.weights)
        each = _STEPS_TO_LIST_A_TOTAL * (1 if totals.is_whole else _FRACTIONS_ARE_SLOWER)
        spend(len(totals) * (each + _SUMS_TO_LIST_A_TOTAL * steps_to_add(roll.scale.bit_length())))
        if game is None:
            return Odds(prepared, totals, roll.scale, {}, 1)
        if isinstance(tree, nodes.Versus):
            target = engine.distribution(tree.target)
            try:
                engine.check_draws(roll.draws + target.draws)
            except EvaluationError as error:
                raise error.at(tree.span) from None
        else:
            target = Distribution({None: certain(game.default_target or 0)}, 1, 0)
        verdicts = _verdicts(game, roll, totals_alone(target.weights))
        return Odds(prepared, totals, roll.scale, verdicts, roll.scale * target.scale)


def _verdicts(game: Game, roll: Distribution, targets: Weights) -> Tally:
    """Ask the game about every total, with every summary, against every target."""
    verdicts: Tally = {}
    for summaries, totals in roll.weights.items():
        outcome = partial(game.outcome, summary=summaries[0] if summaries else None)
        combine_into(verdicts, totals, targets, outcome, _STEPS_TO_JUDGE)
    return verdicts
