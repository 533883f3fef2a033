"""Notes on a roll that is valid, but probably not what was meant: its dice, text or game."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from dice_cli.core import EvaluationError, Record, dice, macros, quote, tokens, visible
from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.foreign import FOREIGN_SYNTAX, in_lower_case, outline, searchable
from dice_cli.core.diagnostics.messages import is_showable
from dice_cli.core.games.catalog import BUILT_IN
from dice_cli.core.notes import bounds
from dice_cli.core.notes.bounds import PoolBounds, partition
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree import nodes, traits, unparser
from dice_cli.core.tree.nodes import Node, Source
from dice_cli.core.tree.queries import has_dice, is_pool, sides_of, walk

if TYPE_CHECKING:
    from dice_cli.core.games.game import Game

_MOST_NOTES = 10  # nobody reads more, and each unparses its part of the roll
_FOREIGN_THAT_PARSES = [foreign for foreign in FOREIGN_SYNTAX if foreign.signs]
_MOST_SEARCHED = 10  # variables of one roll, and parts of one comment


class Note(Record):
    """A warning about a valid roll. Its message says what to write instead."""

    code: Literal["NO_EFFECT", "CONSTANT_RESULT", "OTHER_MEANING"]
    message: str

    def to_dict(self) -> dict[str, str]:
        return self._asdict()


def notes_on(tree: Node, game: str | None, of_its_game: Iterable[str]) -> list[Note]:
    """All the notes on a roll.

    `game` is the one that was named for it, if any was, and `of_its_game` are the messages of
    `notes_under_game`.
    """
    notes: list[Note] = []
    _visit(tree, notes, in_pool=False)
    meanings = list(_other_meanings(tree.source)) if tree.source else []
    match tree:
        case nodes.Versus(nodes.Dice(nodes.Number(1), nodes.Number(100))) if game is None:
            advice = "to roll under, add --game under or coc"
            meanings.append(f"this d% succeeds from its target up; {advice}")
    meanings += of_its_game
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
        case nodes.KeepDrop() if pool:
            yield from _notes_on_keep(node, pool)
        case nodes.Filter() if pool and pool.values:
            yield from _notes_on_filter(node, pool)
        case nodes.Explode() if pool and pool.values:
            yield from _notes_on_explode(node, pool)
        case nodes.Reroll(conditions=conditions) if pool and pool.values:
            if not all(_split(pool, each)[0] for each in conditions):
                message = f"a reroll in {_cite(node)} never happens; name a face, as in `2d6r1`"
                yield Note("NO_EFFECT", message)
        case nodes.SuccessCount(success=success) if pool and pool.values:
            can_pass, can_miss = _split(pool, success)
            if not (can_pass and can_miss):
                yield _constant_count(node, "none can pass" if can_miss else "every one passes")


def _split(pool: PoolBounds, condition: nodes.Condition) -> tuple[bounds.Runs, bounds.Runs]:
    """The values of a pool's dice that meet a condition, and those that do not."""
    return partition(set().union(*pool.values.values()), [condition])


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
    met, others = _split(pool, node.condition)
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
    pool = node.target
    meaning, example, test = messages.total_test(pool, node.success)
    advice = f"{meaning}, write " + (_advice(test, example) if test else f"it as in `{example}`")
    if isinstance(test, nodes.Versus) and test.target is pool:  # the total is to stay the dice's
        under = _advice(nodes.Versus(pool, test.roll), "3d6 vs 12").strip("`")
        advice = f"{meaning}, write `roll --game under '{under}'`"
    return Note("CONSTANT_RESULT", f"{_cite(node)} counts dice, and {verdict}; {advice}")


def _cite(node: Node) -> str:
    return quote(unparser.unparse(node))


def _advice(mended: Node, example: str) -> str:
    """The mended roll in backticks, or the example if that roll is long or has a label."""
    notation = unparser.unparse(mended)
    return f"`{notation}`" if len(notation) <= 40 and "[" not in notation else f"`{example}`"


def _other_meanings(source: Source) -> Iterator[str]:
    """Yield a message for each sign that a roll's text was meant otherwise than it is read."""
    yield from _foreign_syntax_in(source.notation, is_whole_roll=source.name is None)
    for text in source.variable_texts[:_MOST_SEARCHED]:
        yield from _foreign_syntax_in(text, is_whole_roll=False)
    if name := source.follows_name:
        counted = f"({tokens.shortest_reference(name)}){source.notation}"
        advice = f"`{counted}`" if is_showable(counted) else "it as in `(1d4)d6`"
        problem = f"{quote(name)} and {quote(source.notation)} are two rolls"
        yield f"{problem}; to roll that many dice, write {advice}"
    if source.retested:
        yield _on_retesting(source.retested, source.notation)
    if source.comment and (lost := _roll_in(source.comment)):
        problem = f"the comment runs to the end of the line, so {quote(lost)} is not rolled"
        example = "`roll 'd20+5 # attack' 'd8+3 # damage'`"
        yield f"{problem}; to give each roll a comment, quote them apart: {example}"


def _foreign_syntax_in(typed: str, *, is_whole_roll: bool) -> Iterator[str]:
    text = searchable(typed)
    outlined = outline(text)
    for foreign in _FOREIGN_THAT_PARSES:
        may_be_in = any(map(outlined.__contains__, foreign.signs))
        if may_be_in and (is_whole_roll or foreign.pattern[0] != "^") and foreign.is_in(text):
            text = in_lower_case(text).strip()
            mended = foreign.rewritten(text)
            is_sound = mended != text and is_showable(mended) and _is_roll(mended)
            advice = f"`{mended}`" if is_sound else f"it as in `{foreign.ours}`"
            problem = f"{quote(text)} means something else here than in {foreign.roller}"
            yield f"{problem}; write {advice} {foreign.meaning}"
            return


def _on_retesting(variable: str, notation: str) -> str:
    named = f"({variable}: {tokens.reference(variable)}, {notation.strip()})"
    is_sound = is_showable(named) and variable in notation and _is_roll(named)
    advice = f"`{named}`" if is_sound else "it as in `(hit: d20+5, if hit >= 15 then hit)`"
    problem = f"{quote(variable)} is rolled anew at each use"
    return f"{problem}; to use the roll that was tested, write {advice}"


def _roll_in(comment: str) -> str | None:
    """A roll inside a comment, which stands after a `,` or a `;`, or before another `#`."""
    roll = rf"(?<!\w)[0-9]*{tokens.DIE_START}[^,;#]*"
    parts = re.findall(rf"[,;]\s*({roll})|({roll})#", comment)[:_MOST_SEARCHED]
    texts = [(after_comma or before_mark).strip() for after_comma, before_mark in parts]
    return next((text for text in texts if _is_roll(text)), None)


def _is_roll(text: str) -> bool:
    """Whether a text parses, whatever its variables may hold."""
    return bool(reader.read_line(text, Environment(macros.StandIns({}, BUILT_IN))))


def notes_under_game(
    tree: Node, game: "Game", games: macros.Games, *, can_read: bool
) -> Iterator[str]:
    """Yield a message for each way in which a roll does not suit the game that judges it.

    `can_read` says whether the roll has all the names that the game's outcomes read.
    """
    roll, target = sides_of(tree)
    name, below = quote(game.name), list(walk(roll))
    is_ours = game.path is None and game.roll
    its_own = f"`roll {game.example}`" if is_ours else f"{game.name}({game.parameters})"
    if roll.game == game.name:
        typed = tree.source.notation if tree.source else ""
        mended = game.fix_it(typed) if is_showable(typed) else None
        if mended and _may_parse(mended, games):
            yield f"{name} does not read {quote(typed)} as its players may; write `{mended}`"
        if game.path is None and _has_rolled_count(below):
            yield f"dice were given where {name} takes a number, as in {its_own}"
        default = getattr(game.target and game.target.tree, "name", "")
        if default in game.signature.parameters and target and has_dice(target):
            what = f"in {name} the target stands for the {visible(default)}"
            yield f"{what}, so this is no opposed roll; roll each side by itself"
    elif not can_read:
        yield f"{name} judges only its own roll, so this has no verdict; roll it as in {its_own}"
    elif game.counts_hits and has_dice(roll) and nodes.SuccessCount not in map(type, below):
        advice = its_own if game.roll else "`8d6>=5`"
        yield f"{name} takes the total for hits, and this is a sum; count them, as in {advice}"
    elif game.rolls_under and any(map(_is_advantage, below)):
        advice = its_own if game.roll else "`2d100kl1`"
        yield f"in {name} low is good, so advantage keeps the worse roll; write it as in {advice}"


def _is_advantage(node: Node) -> bool:
    match node:
        case nodes.KeepDrop(nodes.Dice(nodes.Number(2)), (nodes.Selection("kh", nodes.Number(1)),)):
            return True
    return False


def _has_rolled_count(below: list[Node]) -> bool:
    """Whether a count or a number of sides is itself rolled, as in `blades 3d6`."""
    blocks = [node for node in below if isinstance(node, nodes.Block)]
    rolled = {each.name for block in blocks for each in block.bindings if has_dice(each.roll)}
    terms = [node for node in below if isinstance(node, nodes.DiceTerm)]
    return any(has_dice(each) or each.free_names & rolled for die in terms for each in die.children)


def _may_parse(line: str, games: macros.Games) -> bool:
    """Whether a line is notation, if each word in it that is no game is taken for a number."""
    words = [word for word in re.findall(tokens.BARE_NAME, line) if word not in games]
    return bool(
        reader.read_line(line, Environment(macros.Definitions(dict.fromkeys(words, 1), games)))
    )
