"""`roll` and `evaluate`, as programs call them."""

from __future__ import annotations

from dice_cli.core.limits import Limits
from dice_cli.core.rolling.cache import prepare
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.rolling.rng import Rng, SeededRng
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.variables import Variables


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
    return RollResult(prepare(notation, variables, game), rng, limits)


def evaluate(
    tree: Node, rng: Rng | None = None, *, limits: Limits | None = None, game: str | None = None
) -> RollResult:
    """Roll a tree from `parse`, or raise an `EvaluationError`."""
    return RollResult(PreparedRoll(tree, game), rng, limits)
