"""`roll` and `evaluate`, as programs call them."""

from __future__ import annotations

from functools import lru_cache

from dice_cli.core.limits import DEFAULT_LIMITS, Limits
from dice_cli.core.rolling.result import Plan, RollResult
from dice_cli.core.rolling.rng import Rng, SeededRng, unseeded
from dice_cli.core.rolling.table import Table
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.reader import parse
from dice_cli.core.syntax.variables import Variables

# The cache of plans is bounded in count and in size, so that a long-lived caller's memory is too.
CACHED_PLANS = 256
LONGEST_CACHED = 200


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
    if variables or len(notation) > LONGEST_CACHED:
        plan = Plan(parse(notation, variables=variables), game)
    else:
        plan = _cached_plan(notation, game)
    return carry_out(plan, rng, limits)


def evaluate(
    tree: Node, rng: Rng | None = None, *, limits: Limits | None = None, game: str | None = None
) -> RollResult:
    """Roll a tree from `parse`, or raise an `EvaluationError`."""
    return carry_out(Plan(tree, game), rng, limits)


def carry_out(plan: Plan, rng: Rng | None, limits: Limits | None) -> RollResult:
    seed = rng.seed if isinstance(rng, SeededRng) else None
    table = Table(unseeded.rng if rng is None else rng, limits or DEFAULT_LIMITS)
    return RollResult(plan, plan.roll(table), seed)


@lru_cache(CACHED_PLANS)
def _cached_plan(notation: str, game: str | None) -> Plan:
    return Plan(parse(notation), game)
