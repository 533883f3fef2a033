"""`roll`, `roll_line` and `evaluate`, as programs call them."""

from __future__ import annotations

from dice_cli.core.limits import MAX_DEPTH, Limits
from dice_cli.core.rolling.cache import prepare
from dice_cli.core.rolling.lines import roll_each
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.rolling.rng import Rng, SeededRng
from dice_cli.core.syntax import crit, expansion  # noqa: F401 - only the command gains by waiting
from dice_cli.core.syntax.definitions import Variables
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.reader import parse_line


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
    if seed is not None or rng is not None or limits is not None:
        rng = _checked_rng(seed, rng, limits)
    return RollResult(prepare(notation, variables, game), rng, limits)


def roll_line(
    notation: str,
    *,
    seed: str | int | None = None,
    rng: Rng | None = None,
    variables: Variables | None = None,
    limits: Limits | None = None,
    game: str | None = None,
) -> list[RollResult]:
    """Read a line as the command does, and roll each of its rolls, or raise a `RollError`."""
    rng = _checked_rng(seed, rng, limits)
    rolls = [PreparedRoll(tree, game) for tree in parse_line(notation, variables or {})]
    return roll_each(rolls, rng, limits)


def evaluate(
    tree: Node, rng: Rng | None = None, *, limits: Limits | None = None, game: str | None = None
) -> RollResult:
    """Roll a tree from `parse`, or raise an `EvaluationError`."""
    check_arguments(rng, limits)
    if getattr(tree, "source", None) is None:  # it was built by hand
        from dice_cli.core.syntax.validation import check_tree

        check_tree(tree)
    try:
        return RollResult(PreparedRoll(tree, game), rng, limits)
    except RecursionError:
        raise ValueError(f"the tree is more than {MAX_DEPTH} levels deep") from None


def _checked_rng(seed: str | int | None, rng: Rng | None, limits: Limits | None) -> Rng | None:
    if seed is not None and rng is not None:
        raise ValueError("give a seed or an rng, not both")
    check_arguments(rng, limits)
    return rng if seed is None else SeededRng(seed)


def check_arguments(rng: object, limits: object) -> None:
    if rng is not None and not (hasattr(rng, "randint") or hasattr(rng, "choice")):
        raise TypeError(
            f"rng has randint and choice, as SeededRng(42) does, and is no {type(rng).__name__}"
        )
    if limits and not hasattr(limits, "max_dice"):
        raise TypeError(f"limits is as in Limits(max_dice=100), and no {type(limits).__name__}")
