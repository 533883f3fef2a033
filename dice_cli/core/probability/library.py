"""`odds`, as programs call it: exact where that fits the budget, and else simulated."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from dice_cli.core.limits import DEFAULT_LIMITS, MAX_TRIALS, Limits
from dice_cli.core.probability.exact import exact_odds
from dice_cli.core.probability.maths.budget import TooHard
from dice_cli.core.probability.result import Odds
from dice_cli.core.probability.simulation import simulate
from dice_cli.core.rolling.library import checked_rng, prepare
from dice_cli.core.rolling.prepared import NOTHING_BEFORE, Before, PreparedRoll
from dice_cli.core.rolling.rng import fresh_seed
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
    prepared = prepare(notation, variables, game, games)
    return odds_of(prepared, limits or DEFAULT_LIMITS, trials, None if seed is None else str(seed))


def odds_of(
    prepared: PreparedRoll,
    limits: Limits,
    trials: int | None,
    seed: str | None,
    report: Callable[[float], None] = lambda share: None,
    before: Before = NOTHING_BEFORE,
    previous: Odds | None = None,
) -> Odds:
    """The odds of a roll. `previous` are those of the roll before it in its line, if known."""
    steps_used = 0.0
    if trials is None:
        try:
            return exact_odds(prepared, limits, before, previous)
        except TooHard as attempt:
            steps_used = attempt.steps_used
    seed = fresh_seed() if seed is None else seed
    return simulate(prepared, before, limits, trials, seed, report, steps_used * _SHARE_TO_SAVE)
