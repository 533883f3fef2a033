"""What a pool can hold, judged from the notation alone.

An outlook may include values that cannot occur, but never misses one that can. So a note that
rests on it may be left out, but is never wrong.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, assert_never

from dice_cli.core import dice
from dice_cli.core.dice import Shape
from dice_cli.core.errors import EvaluationError
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Condition, Node
from dice_cli.core.syntax.queries import literal, shape_of, steps_of

# Runs of whole numbers, each as its lowest and highest. An open end is an infinite float.
Runs: TypeAlias = set[tuple[Any, Any]]
_ANY_VALUE = (-math.inf, math.inf)
_MOST_SHAPES = 20  # a pool of more terms is not worth the time


class Outlook:
    """How many dice are kept, and the values that those of each shape can have."""

    __slots__ = ("fewest", "most", "values")

    def __init__(self, fewest: int, most: float, values: dict[Shape, Runs]) -> None:
        self.fewest = fewest
        self.most = most
        self.values = values


class Unknown(Exception):
    """The notation alone does not tell, as where an operand is not a plain number."""


def plain(node: Node) -> Any:
    value = literal(node)
    if value is None:
        raise Unknown
    return value


def partition(runs: Runs, conditions: Sequence[Condition]) -> tuple[Runs, Runs]:
    """The values that meet any of the conditions, and those that meet none."""
    met: Runs = set()
    for condition in conditions:
        operand = plain(condition.operand)
        test, pivot = dice.condition_test(condition.comparator, operand), math.floor(operand)
        # A comparison can change its answer only at the operand, so one value speaks for a piece.
        pieces = {
            piece
            for low, high in runs
            for piece in (
                (low, min(high, pivot - 1)),
                (max(low, pivot), min(high, pivot)),
                (max(low, pivot + 1), high),
            )
            if piece[0] <= piece[1]
        }
        runs = {piece for piece in pieces if not test(piece[0])}
        met |= pieces - runs
    return met, runs


def trigger(node: nodes.Explode, shape: Shape) -> list[Condition]:
    return [node.threshold or Condition("=", nodes.Number(shape.highest))]


def plain_steps(node: nodes.KeepDrop) -> list[tuple[str, int]]:
    return steps_of(node, [plain(step.count) for step in node.steps])


def outlook_of(node: Node, below: Sequence[Outlook | None]) -> Outlook | None:
    """The outlook of a pool or group, given those of its children, where it can be told."""
    try:
        match node, below:
            case nodes.Dice() | nodes.FateDice() | nodes.ListedDice() as term, _:
                return _of_dice(term)
            case nodes.Group(members), _:
                return Outlook(len(members), len(members), {})
            case nodes.Binary("+"), [Outlook() as left, Outlook() as right]:
                return _joined(left, right)
            case _, [Outlook() as target, *_] if isinstance(node, nodes.Modifier):
                return _modified(node, target)
    except (Unknown, EvaluationError):
        pass
    return None


def _of_dice(node: nodes.DiceTerm) -> Outlook:
    shape = shape_of(node, *map(plain, node.children[1:]))
    count = literal(node.count)
    if count is None:
        return Outlook(0, math.inf, {shape: _faces(shape)})
    size = dice.dice_count(count)
    return Outlook(size, size, {shape: _faces(shape)} if size else {})


def _joined(left: Outlook, right: Outlook) -> Outlook:
    shapes = left.values.keys() | right.values.keys()
    if len(shapes) > _MOST_SHAPES:
        raise Unknown
    values = {s: left.values.get(s, set()) | right.values.get(s, set()) for s in shapes}
    return Outlook(left.fewest + right.fewest, left.most + right.most, values)


def _faces(shape: Shape, less: int = 0) -> Runs:
    runs: Iterable[tuple[int, int]] = [(face, face) for face in shape.listed]
    return {(low - less, high - less) for low, high in runs or [(shape.lowest, shape.highest)]}


def _modified(node: nodes.Modifier, pool: Outlook) -> Outlook:
    fewest, most, values = pool.fewest, pool.most, dict(pool.values)
    match node:
        case nodes.Explode():
            for shape, runs in pool.values.items():
                exploding, calm = partition(runs, trigger(node, shape))
                if exploding and node.compounds:
                    grows = shape.lowest >= node.penalty
                    values[shape] = calm | {(min(exploding)[0], math.inf) if grows else _ANY_VALUE}
                elif exploding:
                    values[shape] = runs | _faces(shape, less=node.penalty)
                    most = 2 * pool.most if node.once else math.inf
        case nodes.KeepDrop():
            steps = plain_steps(node)
            counts = [dice.kept_ranks(steps, size) for size in sizes_to_try(pool, steps)]
            kept = [ranks.stop - ranks.start for ranks in counts]
            has_keep = any(kind in ("kh", "kl") for kind, _ in steps)
            fewest, most = min(kept), max(kept) if has_keep or most < math.inf else math.inf
        case nodes.Reroll(conditions=conditions, once=once):
            for shape, runs in pool.values.items():
                rerolled, values[shape] = partition(runs, conditions)
                if rerolled:
                    fresh = _faces(shape)
                    values[shape] |= fresh if once else partition(fresh, conditions)[1]
        case nodes.Unique():
            values = {shape: runs | _faces(shape) for shape, runs in values.items()}
        case nodes.Clamp(kind=kind, bound=bound):
            clamp = dice.bound(kind, plain(bound))
            values = {
                shape: {(clamp(low), clamp(high)) for low, high in runs}
                for shape, runs in values.items()
            }
        case nodes.Sort() | nodes.Critical():
            pass
        case _:
            assert_never(node)
    return Outlook(fewest, most, values)


def sizes_to_try(pool: Outlook, steps: Sequence[tuple[str, int]]) -> set[int]:
    """Pool sizes that show all that a chain can do: it changes course only at its counts' sums."""
    if pool.fewest == pool.most:
        return {pool.fewest}
    counts = {0, *(count for _, count in steps)}
    if len(counts) > 6:
        raise Unknown
    most = int(min(pool.most, pool.fewest + 2 * max(counts) + 2))
    turns = {one + other + nudge for one in counts for other in counts for nudge in (-1, 0, 1)}
    return {pool.fewest, most, *(size for size in turns if pool.fewest < size < most)}
