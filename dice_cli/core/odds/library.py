"""`odds`, as programs call it: exact where that fits the budget, and else simulated."""

from collections.abc import Mapping

from dice_cli.core import DEFAULT_LIMITS, Limits
from dice_cli.core.limits import MAX_TRIALS
from dice_cli.core.odds import simulation
from dice_cli.core.odds.exact import exact_odds
from dice_cli.core.odds.maths.budget import TooHard
from dice_cli.core.odds.result import Odds, Question
from dice_cli.core.odds.simulation import Report
from dice_cli.core.rolling.context import fresh_seed
from dice_cli.core.rolling.library import checked_rng, prepare
from dice_cli.core.syntax.macros import Variables

_SHARE_TO_SAVE = 1 / 8  # of the steps lost on an exact attempt, which its simulation makes up for


def odds(
    notation: str,
    *,
    variables: Variables | None = None,
    limits: Limits | None = None,
    game: str | None = None,
    trials: int | None = None,
    seed: str | int | None = None,
    games: Mapping[str, object] | None = None,
) -> Odds:
    """The chances of one roll. `trials` forces a simulation. A roll that can fail raises."""
    if trials is not None and not 1 <= trials <= MAX_TRIALS:
        raise ValueError(f"trials is from 1 to {MAX_TRIALS:,}")
    checked_rng(None, None, limits)
    question = Question(prepare(notation, variables, game, games), limits or DEFAULT_LIMITS)
    return odds_of(question, trials, fresh_seed() if seed is None else str(seed), lambda _: None)


def odds_of(question: Question, trials: int | None, seed: str, report: Report) -> Odds:
    """The odds of a roll. `report` is told now and then what share of a simulation is done."""
    steps: float = simulation.STEPS
    if trials is None:
        try:
            return exact_odds(question)
        except TooHard as attempt:
            steps -= attempt.steps_used * _SHARE_TO_SAVE
    return simulation.simulate(question, trials, steps, seed, report)
