"""Notes on a roll that is valid, but probably not what was meant: its dice, text or game."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from dice_cli.core import EvaluationError, dice, macros, quote, tokens
from dice_cli.core.diagnostics import foreign, messages
from dice_cli.core.diagnostics.messages import is_showable
from dice_cli.core.games.catalog import BUILT_IN
from dice_cli.core.lint.findings import Note
from dice_cli.core.resolve import bounds, reader
from dice_cli.core.resolve.bounds import PoolBounds, partition
from dice_cli.core.resolve.folding import folded
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree import nodes, traits, unparser
from dice_cli.core.tree.nodes import Node, Source
from dice_cli.core.tree.queries import has_dice, is_pool

_MOST_NOTES = 10  # nobody reads more, and each unparses its part of the roll
_LONGEST_ADVICE = 40  # characters
_FOREIGN_THAT_PARSES = [row for row in foreign.FOREIGN_SYNTAX if row.signs and not row.is_refused]


def notes_on(tree: Node, of_its_game: Iterable[str]) -> list[Note]:
    """All the notes on a roll. `of_its_game` are the messages about how it suits its game."""
    notes: list[Note] = []
    _visit(tree, notes, in_pool=False)
    meanings = [*(_other_meanings(tree, tree.source) if tree.source else ()), *of_its_game]
    return list(dict.fromkeys(notes + [Note("OTHER_MEANING", each) for each in meanings]))


def _visit(node: Node, notes: list[Note], *, in_pool: bool) -> PoolBounds | None:
    """Add the notes on a node and all below it, and return its bounds if it is part of a pool."""
    if not node.children or node.game:  # a game knows its own roll
        return None
    pooled = traits.pooled_children(node) if in_pool or isinstance(node, nodes.OnPool) else 0
    below = []
    for index, child in enumerate(node.children):  # a comprehension would double the stack's depth
        below.append(_visit(child, notes, in_pool=index < pooled))
    if len(notes) >= _MOST_NOTES:
        return None
    with suppress(bounds.Unknown, EvaluationError):
        notes += _notes_on_node(node, below[0])
    return bounds.bounds_of(node, below) if in_pool else None


def _notes_on_node(node: Node, pool: PoolBounds | None) -> Iterator[Note]:
    match node:
        case nodes.Dice(sides=nodes.Number(66) as sides) if not sides.origin.is_bracketed:
            message = "this is a die with 66 sides; for a tens die and a units die, write `d66`"
            yield Note("OTHER_MEANING", message)
        case nodes.Dice(count, nodes.Number(1)) if is_pool(count) and has_dice(count):
            message = f"{_cite(node)} rolls one-sided dice and drops nothing; to drop, write "
            drop = nodes.KeepDrop(count, (nodes.Selection("dl", nodes.Number(1)),))
            yield Note("OTHER_MEANING", message + _advice(drop, "4d6dl1"))
        case nodes.Explode(target) if not is_pool(target):
            message = f"{_cite(node)} has no dice to explode; put the '!' on dice, as in `1d6!+2`"
            yield Note("NO_EFFECT", message)
        case nodes.KeepDrop() if pool:
            yield from _notes_on_keep(node, pool)
        case nodes.Filter() if pool and pool.values:
            yield from _notes_on_filter(node, pool)
        case nodes.Explode() if pool and pool.values:
            yield from _notes_on_explode(node, pool)
        case nodes.Reroll(conditions=conditions) if pool and pool.values:
            if not all(bounds.split(pool, each)[0] for each in conditions):
                message = f"a reroll in {_cite(node)} never happens; name a face, as in `2d6r1`"
                yield Note("NO_EFFECT", message)
        case nodes.SuccessCount(success=success) if pool and pool.values:
            can_pass, can_miss = bounds.split(pool, success)
            if not (can_pass and can_miss):
                yield _constant_count(node, "none can pass" if can_miss else "every one passes")


def _notes_on_explode(node: nodes.Explode, pool: PoolBounds) -> Iterator[Note]:
    if any(partition(runs, bounds.trigger(node, die))[0] for die, runs in pool.values.items()):
        return
    advice = "explode on a face that the dice can show, as in `1d6!>=5`"
    if node.threshold and node.threshold.comparator in (">", ">="):
        bare = node._replace(threshold=None)
        count = nodes.SuccessCount(bare, node.threshold)
        advice = "to count the dice that reach it, write " + _advice(count, "(4d6!!)>=7")
    yield Note("NO_EFFECT", f"no die of {_cite(node)} can explode; {advice}")


def _notes_on_filter(node: nodes.Filter, pool: PoolBounds) -> Iterator[Note]:
    met, others = bounds.split(pool, node.condition)
    kept, dropped = (met, others) if node.kind == "keep" else (others, met)
    advice = "name some of the faces, as in `6d6 keep >3`"
    if not kept:
        yield Note("CONSTANT_RESULT", f"{_cite(node)} keeps nothing, so it is always 0; {advice}")
    elif not dropped:
        yield Note("NO_EFFECT", f"{_cite(node)} keeps every die; {advice}")


def _notes_on_keep(node: nodes.KeepDrop, pool: PoolBounds) -> Iterator[Note]:
    steps = bounds.plain_steps(node)
    sizes = sorted(bounds.sizes_to_try(pool, steps))
    kept = [dice.kept_ranks(steps, size) for size in sizes]
    braces = "if a shell expanded braces, quote them: `roll '{1d8!,1d6!}kh1'`"
    if not any(kept):
        message = f"{_cite(node)} keeps nothing, so it is always 0; drop fewer, as in `4d6dl1`"
        yield Note("CONSTANT_RESULT", message)
        return
    for index, (kind, count) in enumerate(steps):
        others = steps[:index] + steps[index + 1 :]
        if kept == [dice.kept_ranks(others, size) for size in sizes]:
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
    fix_it = messages.total_test(node.target, node.success, (0, 0))
    mended = fix_it.replacement or ""
    advice = mended if len(mended) <= _LONGEST_ADVICE and "[" not in mended else fix_it.example
    problem = f"{_cite(node)} counts dice, and {verdict}"
    return Note("CONSTANT_RESULT", f"{problem}; {fix_it.meaning}, write `{advice}`")


def _cite(node: Node) -> str:
    return quote(unparser.unparse(node))


def _advice(mended: Node, example: str) -> str:
    """The mended roll in backticks, or the example if that is long, labelled or refused."""
    notation = unparser.unparse(mended)
    is_sound = len(notation) <= _LONGEST_ADVICE and "[" not in notation and _is_roll(notation)
    return f"`{notation if is_sound else example}`"


def _other_meanings(tree: Node, source: Source) -> Iterator[str]:
    """Yield a message for each sign that a roll's text was meant otherwise than it is read."""
    texts = [source.notation, *source.variable_texts[: foreign.MOST_SEARCHED]]
    if "(" in source.notation or source.variable_texts:  # which may hide a pattern
        texts.append(unparser.unparse(folded(tree)))
    if found := foreign.first_in(texts, _FOREIGN_THAT_PARSES, is_whole_line=source.name is None):
        yield _on_foreign_syntax(*found)
    if name := source.follows_name:
        counted = f"({tokens.shortest_reference(name)}){source.notation}"
        advice = f"`{counted}`" if is_showable(counted) else "it as in `(1d4)d6`"
        problem = f"{quote(name)} and {quote(source.notation)} are two rolls"
        yield f"{problem}; to roll that many dice, write {advice}"
    if source.retested:
        yield _on_retesting(source.retested, source.notation)
    if source.comment and (lost := _roll_in(source.comment)):
        problem = f"the comment runs to the end of the line, so {quote(lost)} is not rolled"
        yield f"{problem}; give each roll a comment, as in `d20+5 # attack, d8+3 # damage`"


def _on_foreign_syntax(row: foreign.ForeignSyntax, text: str) -> str:
    mended = row.rewritten(text)
    is_sound = mended != text and is_showable(mended) and _is_roll(mended)
    advice = f"`{mended}`" if is_sound else f"it as in `{row.ours}`"
    problem = f"{quote(text)} means something else here than in {row.roller}"
    return f"{problem}; write {advice} {row.meaning}"


def _on_retesting(variable: str, notation: str) -> str:
    named = f"({variable}: {tokens.reference(variable)}, {notation.strip()})"
    is_sound = is_showable(named) and variable in notation and _is_roll(named)
    advice = f"`{named}`" if is_sound else "it as in `(hit: d20+5, if hit >= 15 then hit)`"
    problem = f"{quote(variable)} is rolled anew at each use"
    return f"{problem}; to use the roll that was tested, write {advice}"


def _roll_in(comment: str) -> str | None:
    """A roll inside a comment, which stands after a `,` or a `;`, or before another `#`."""
    roll = rf"(?<!\w)[0-9]*{tokens.DIE_START}[^,;#]*"
    parts = re.findall(rf"[,;]\s*({roll})|({roll})#", comment)[: foreign.MOST_SEARCHED]
    texts = [(after_comma or before_mark).strip() for after_comma, before_mark in parts]
    return next((text for text in texts if _is_roll(text)), None)


def _is_roll(text: str) -> bool:
    """Whether a text parses, whatever its variables may hold."""
    return bool(reader.read_line(text, Environment(macros.StandIns({}, BUILT_IN))))
