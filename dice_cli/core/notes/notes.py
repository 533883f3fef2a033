"""Notes on rolls that are valid, but probably not what was meant."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from dice_cli.core.dice import kept_ranks
from dice_cli.core.errors import EvaluationError
from dice_cli.core.notes import bounds
from dice_cli.core.notes.bounds import PoolBounds, partition, plain_test
from dice_cli.core.notes.spellings import other_meanings
from dice_cli.core.record import Record
from dice_cli.core.syntax import errors, nodes
from dice_cli.core.syntax.kinds import pooled_children
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import has_dice, is_pool
from dice_cli.core.syntax.spelling import spell
from dice_cli.core.text import quote

_MOST_NOTES = 10  # nobody reads more, and each spells out its part of the roll


class Note(Record):
    """A doubt about a roll. Its message says what to write instead."""

    code: Literal["NO_EFFECT", "CONSTANT_RESULT", "OTHER_MEANING"]
    message: str

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


def notes_on(tree: Node, game: str | None) -> list[Note]:
    """The notes on a roll, given the game that was named for it, if any."""
    notes: list[Note] = []
    _visit(tree, notes, in_pool=False)
    if tree.origin.source:
        notes += [Note("OTHER_MEANING", message) for message in other_meanings(tree.origin.source)]
    match tree:
        case nodes.Versus(nodes.Dice(nodes.Number(1), nodes.Number(100))) if game is None:
            message = "this d% succeeds from its target up; to roll under, add --game under or coc"
            notes.append(Note("OTHER_MEANING", message))
    return list(dict.fromkeys(notes))


def _visit(node: Node, notes: list[Note], in_pool: bool) -> PoolBounds | None:
    """Add the notes on a node and all below it, and return its bounds if it is part of a pool."""
    if not node.children or node.origin.game:  # a game knows its own roll
        return None
    pooled = pooled_children(node) if in_pool or isinstance(node, nodes.OnPool) else 0
    below = []
    for index, child in enumerate(node.children):  # a comprehension would double the stack's depth
        below.append(_visit(child, notes, index < pooled))
    if len(notes) >= _MOST_NOTES:
        return None
    with suppress(bounds.Unknown, EvaluationError):
        notes += _doubts(node, below[0])
    return bounds.bounds_of(node, below) if in_pool else None


def _doubts(node: Node, pool: PoolBounds | None) -> Iterator[Note]:
    match node:
        case nodes.Dice(sides=nodes.Number(66)):
            message = "d66 is one die with 66 sides; the two-digit table die is `d6*10+d6`"
            yield Note("OTHER_MEANING", message)
        case nodes.Dice(count, nodes.Number(1)) if is_pool(count) and has_dice(count):
            message = f"{_cite(node)} rolls one-sided dice and drops nothing; to drop, write "
            drop = nodes.KeepDrop(count, (nodes.Selection("dl", nodes.Number(1)),))
            yield Note("OTHER_MEANING", message + _advice(drop, "4d6dl1"))
        case nodes.Explode(target) if not is_pool(target):
            message = f"{_cite(node)} has no dice to explode; put the '!' on dice, as in `1d6!+2`"
            yield Note("NO_EFFECT", message)
        case _ if pool is None:
            pass
        case nodes.KeepDrop():
            yield from _keep_doubts(node, pool)
        case _ if not pool.values:
            pass
        case nodes.Explode():
            yield from _explode_doubts(node, pool)
        case nodes.Reroll(conditions=conditions):
            if not all(_split(pool, each)[0] for each in conditions):
                message = f"a reroll in {_cite(node)} never happens; name a face, as in `2d6r1`"
                yield Note("NO_EFFECT", message)
        case nodes.SuccessCount(success=success):
            can_pass, can_miss = _split(pool, success)
            if not (can_pass and can_miss):
                yield _constant_count(node, "none can pass" if can_miss else "every one passes")


def _split(pool: PoolBounds, condition: nodes.Condition) -> tuple[bounds.Runs, bounds.Runs]:
    """The values of a pool's dice that meet a condition, and those that do not."""
    return partition(set().union(*pool.values.values()), [plain_test(condition)])


def _explode_doubts(node: nodes.Explode, pool: PoolBounds) -> Iterator[Note]:
    if any(partition(runs, bounds.trigger(node, die))[0] for die, runs in pool.values.items()):
        return
    advice = "explode on a face that the dice can show, as in `1d6!>=5`"
    if node.threshold and node.threshold.comparator in (">", ">="):
        bare = node._replace(threshold=None)
        count = nodes.SuccessCount(bare, node.threshold)
        advice = "to count the dice that reach it, write " + _advice(count, "(4d6!!)>=7")
    yield Note("NO_EFFECT", f"no die of {_cite(node)} can explode; {advice}")


def _keep_doubts(node: nodes.KeepDrop, pool: PoolBounds) -> Iterator[Note]:
    steps = bounds.plain_steps(node)
    sizes = sorted(bounds.sizes_to_try(pool, steps))
    kept = [kept_ranks(steps, size) for size in sizes]
    braces = "if a shell expanded braces, quote them: `roll '{1d8!,1d6!}kh1'`"
    if not any(kept):
        message = f"{_cite(node)} keeps nothing, so it is always 0; drop fewer, as in `4d6dl1`"
        yield Note("CONSTANT_RESULT", message)
        return
    for index, (kind, count) in enumerate(steps):
        others = steps[:index] + steps[index + 1 :]
        if kept == [kept_ranks(others, size) for size in sizes]:
            advice = "keep fewer than there are, as in `4d6kh3`"
            if others:
                advice = "a chain's steps look at the same pool, so add them up, as in `4d6dl2`"
            elif pool.most == 1:
                advice = braces
            yield Note("NO_EFFECT", f"'{kind}{count}' changes nothing in {_cite(node)}; {advice}")
            return
    match node.target:
        case nodes.Explode(threshold=None, compounds=False) if steps == [("kh", 1)]:
            message = f"no added die can win in {_cite(node)}; compound, as in `2d6!!kh1`, or "
            yield Note("NO_EFFECT", message + braces)


def _constant_count(node: nodes.SuccessCount, verdict: str) -> Note:
    pool = node.target
    meaning, example, test = errors.messages.total_test(pool, node.success)
    advice = f"{meaning}, write " + (_advice(test, example) if test else f"it as in `{example}`")
    if isinstance(test, nodes.Versus) and test.target is pool:  # the total is to stay the dice's
        under = _advice(nodes.Versus(pool, test.roll), "3d6 vs 12").strip("`")
        advice = f"{meaning}, write `roll --game under '{under}'`"
    return Note("CONSTANT_RESULT", f"{_cite(node)} counts dice, and {verdict}; {advice}")


def _cite(node: Node) -> str:
    return quote(spell(node))


def _advice(mended: Node, example: str) -> str:
    """The mended roll in backticks, or the example if that roll is long or has a label."""
    notation = spell(mended)
    return f"`{notation}`" if len(notation) <= 40 and "[" not in notation else f"`{example}`"
