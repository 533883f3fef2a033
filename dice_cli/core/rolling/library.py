"""`roll` and `evaluate`, as programs call them."""

from __future__ import annotations

from functools import lru_cache

from dice_cli.core.limits import Limits
from dice_cli.core.rolling.result import Plan, RollResult
from dice_cli.core.rolling.rng import Rng, SeededRng
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.reader import parse
from dice_cli.core.syntax.variables import Variables

# The cache of plans is bounded in count and in size, so that a long-lived caller's memory is too.
_CACHED_PLANS = 256
_LONGEST_CACHED = 200


def roll(
    notation: str,
    *,
    seed: str | int | None = None,
    rng: Rng | None = None,
    variables: Variables | None = None,
    limits: Limits | None = None,
    game: str | None = None,
) -> RollResult:
    """Read one roll and roll it, or raise a `RollError`."""
    if seed is not None:
        if rng is not None:
            raise ValueError("give a seed or an rng, not both")
        rng = SeededRng(seed)
    if variables or len(notation) > _LONGEST_CACHED:
        plan = Plan(parse(notation, variables=variables), game)
    else:
        # lru_cache builds no key for a lone str, and most calls name no game.
        plan = _cached_plan(notation) if game is None else _cached_plan(notation, game)
    return plan.carry_out(rng, limits)


def evaluate(
    tree: Node, rng: Rng | None = None, *, limits: Limits | None = None, game: str | None = None
) -> RollResult:
    """Roll a tree from `parse`, or raise an `EvaluationError`."""
    return Plan(tree, game).carry_out(rng, limits)


@lru_cache(_CACHED_PLANS)
def _cached_plan(notation: str, game: str | None = None) -> Plan:
    return Plan(parse(notation), game)
