"""What a pool can hold, judged from the notation alone.

The bounds may include values that cannot occur, but never miss one that can. So a note that rests
on them may be left out, but is never wrong.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, assert_never

from dice_cli.core import EvaluationError, Record, dice
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Condition, Node
from dice_cli.core.tree.traits import pooled_children

# Runs of whole numbers, each as its lowest and highest. An open end is an infinite float.
Runs = set[tuple[Any, Any]]
_MOST_DIE_TYPES = 20  # a pool of more terms is not worth the time


class PoolBounds(Record):
    """The fewest and the most dice that a pool keeps, and the values of each type of die in it."""

    fewest: int
    most: float
    values: dict[dice.DieType, Runs]


class Unknown(Exception):
    """The bounds cannot be told without rolling, as where an operand is not a plain number."""


def plain_value(node: Node) -> Any:
    """The value of arithmetic on plain numbers. Any other node raises `Unknown`."""
    if (value := queries.constant(node)) is None:
        raise Unknown
    return value


def partition(runs: Runs, conditions: Iterable[Condition]) -> tuple[Runs, Runs]:
    """Split some values into those that meet any of the conditions, and those that meet none."""
    met: Runs = set()
    for condition in conditions:
        operand = plain_value(condition.operand)
        test, pivot = dice.condition_test(condition.comparator, operand), math.floor(operand)
        # A comparison can change its answer only at the operand, so one value speaks for a piece.
        sides = (-math.inf, pivot - 1), (pivot, pivot), (pivot + 1, math.inf)
        pieces: Runs = {(max(low, a), min(high, z)) for low, high in runs for a, z in sides}
        runs = {(low, high) for low, high in pieces if low <= high and not test(low)}
        met |= {(low, high) for low, high in pieces - runs if low <= high}
    return met, runs


def trigger(node: nodes.Explode, die_type: dice.DieType) -> list[Condition]:
    """The conditions on which an explosion sets off a die of this type."""
    return [node.threshold or Condition("=", nodes.Number(die_type.highest))]


def plain_steps(node: nodes.KeepDrop) -> list[tuple[str, int]]:
    """The steps of a keep/drop chain. It raises `Unknown` unless their counts are plain."""
    return queries.steps_of(node, [plain_value(step.count) for step in node.steps])


def bounds_of(pool: Node, known: dict[int, PoolBounds | None]) -> PoolBounds | None:
    """The bounds of a pool or a group, or None if they are unknown.

    `known` memoizes them by each node's `id`, so that a chain of modifiers takes linear time.
    """
    if id(pool) not in known:
        below = []
        for part in pool.children[: pooled_children(pool)]:  # a comprehension deepens the stack
            below.append(bounds_of(part, known))
        known[id(pool)] = _combined(pool, below)
    return known[id(pool)]


def _combined(node: Node, below: Sequence[PoolBounds | None]) -> PoolBounds | None:
    """A node's bounds, given those of the pools that it is made of."""
    with suppress(Unknown, EvaluationError):
        match node, below:
            case nodes.Dice() | nodes.FateDice() | nodes.ListedDice() as term, _:
                return _of_dice(term)
            case nodes.Group(members), _:
                return PoolBounds(len(members), len(members), {})
            case nodes.Binary("+"), [PoolBounds() as left, PoolBounds() as right]:
                return _joined(left, right)
            case _, [PoolBounds() as target, *_] if isinstance(node, nodes.Modifier):
                return _modified(node, target)
    return None


def split(pool: PoolBounds, condition: Condition) -> tuple[Runs, Runs]:
    """The values of a pool's dice that meet a condition, and those that do not."""
    return partition(set().union(*pool.values.values()), [condition])


def _of_dice(node: nodes.DiceTerm) -> PoolBounds:
    die_type = queries.die_type_of(node, *map(plain_value, node.children[1:]))
    if (count := queries.constant(node.count)) is None:
        return PoolBounds(0, math.inf, {die_type: _faces(die_type)})
    size = dice.dice_count(count)
    return PoolBounds(size, size, {die_type: _faces(die_type)} if size else {})


def _joined(left: PoolBounds, right: PoolBounds) -> PoolBounds:
    die_types = left.values.keys() | right.values.keys()
    if len(die_types) > _MOST_DIE_TYPES:
        raise Unknown
    values = {s: left.values.get(s, set()) | right.values.get(s, set()) for s in die_types}
    return PoolBounds(left.fewest + right.fewest, left.most + right.most, values)


def _faces(die_type: dice.DieType, less: int = 0) -> Runs:
    listed = {(face - less, face - less) for face in die_type.listed}
    return listed or {(die_type.lowest - less, die_type.highest - less)}


def _modified(node: nodes.Modifier, pool: PoolBounds) -> PoolBounds:
    fewest, most, values = pool.fewest, pool.most, dict(pool.values)
    match node:
        case nodes.Explode():
            for die_type, runs in pool.values.items():
                exploding, stopping = partition(runs, trigger(node, die_type))
                if exploding and node.compounds:
                    grows = die_type.lowest >= node.penalty
                    least = min(exploding)[0] if grows else -math.inf
                    values[die_type] = stopping | {(least, math.inf)}
                elif exploding:
                    values[die_type] = runs | _faces(die_type, less=node.penalty)
                    most = 2 * pool.most if node.once else math.inf
        case nodes.KeepDrop():
            steps = plain_steps(node)
            counts = [dice.kept_ranks(steps, size) for size in sizes_to_try(pool, steps)]
            kept = [ranks.stop - ranks.start for ranks in counts]
            has_keep = any(kind in ("kh", "kl") for kind, _ in steps)
            fewest, most = min(kept), max(kept) if has_keep or most < math.inf else math.inf
        case nodes.Filter(kind=kind, condition=condition):
            fewest = 0
            for die_type, runs in pool.values.items():
                met, others = partition(runs, [condition])
                values[die_type] = met if kind == "keep" else others
            values = {die_type: runs for die_type, runs in values.items() if runs}
        case nodes.Reroll(conditions=conditions, once=once, cap=cap):
            for die_type, runs in pool.values.items():
                (rerolled, staying), fresh = partition(runs, conditions), _faces(die_type)
                fresh = fresh if once else partition(fresh, conditions)[1]
                staying = runs if cap else staying
                values[die_type] = staying | fresh if rerolled else staying
        case nodes.Unique():
            values = {die_type: runs | _faces(die_type) for die_type, runs in values.items()}
        case nodes.Clamp(kind=kind, bound=bound):
            clamp = dice.bound(kind, plain_value(bound))
            for die_type, runs in pool.values.items():
                values[die_type] = {(clamp(low), clamp(high)) for low, high in runs}
        case nodes.Difference():
            fewest = 0
        case nodes.Sort() | nodes.Critical():
            pass
        case _:
            assert_never(node)
    return PoolBounds(fewest, most, values)


def sizes_to_try(pool: PoolBounds, steps: dice.Steps) -> set[int]:
    """A few sizes of the pool, among which a keep/drop chain does all that it can do to it."""
    if pool.fewest == pool.most:
        return {pool.fewest}
    counts = {0, *(count for _, count in steps)}
    if len(counts) > 6:
        raise Unknown
    most = int(min(pool.most, pool.fewest + 2 * max(counts) + 2))
    turns = {one + other + nudge for one in counts for other in counts for nudge in (-1, 0, 1)}
    return {pool.fewest, most, *(size for size in turns if pool.fewest < size < most)}
