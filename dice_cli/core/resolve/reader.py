"""A line of text to its trees: lex, split into rolls, write out macros, and parse.

The functions named `parse` raise a `ParseError` with its hint. The others build no hint.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from dice_cli.core import ParseError
from dice_cli.core.diagnostics.messages import NotationError, too_deep
from dice_cli.core.macros import Definitions, StandIns
from dice_cli.core.parse import lines
from dice_cli.core.parse.grammar import RollParser
from dice_cli.core.parse.length import LengthLimit
from dice_cli.core.parse.lexer import Lexer, is_newer_than_macros
from dice_cli.core.parse.lines import LexedRoll
from dice_cli.core.tokens import END, NAME, NUMBER, Token, depths_from, reference
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node, ResultType, Source
from dice_cli.core.tree.queries import (
    has_dice,
    has_fate_dice,
    is_group,
    is_pool,
    type_of,
    unwrapped,
)

_Rolls = list[tuple[list[Token], Node]]  # each as its tokens, with macros written out, and its tree
# What a text is read as. A sum starts with a sign, as `+2` does, and its tree starts with a 0.
Goal = Literal["roll", "condition", "sum"]


def parse_line(
    line: str, definitions: Definitions, breaks: Sequence[int] = (), goal: Goal = "roll"
) -> list[Node]:
    """The tree of each roll of a line. At each of the `breaks`, a roll and its comment end."""
    return [tree for _, tree in _parse(line, definitions, breaks, goal)]


def parse_one(notation: str, definitions: Definitions) -> Node:
    """The tree of a text that must be a single roll."""
    (_, tree), *others = _parse(notation, definitions, (), "roll")
    if others:
        tokens, _ = others[0]
        message = "a second roll starts here, and one was expected"
        hint = "roll them with roll_line, or join them, as in `1d20+1d4`"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, tokens[0].start, tokens[-2].end)
    return tree


def parse_rule(text: str, results: Mapping[str, ResultType], goal: Goal) -> Node:
    """The tree of a game's condition or term. It may read the named `results`."""
    definitions = Definitions({}, results=results)
    try:
        (_, tree), *others = _read(text, _Macros(definitions), goal)
    except NotationError as error:
        raise explained(error, "", definitions) from None
    if others or isinstance(tree, nodes.Versus):
        raise ParseError("UNEXPECTED_TOKEN", "it must be one condition or term, with no 'vs'")
    return tree


def read_line(line: str, definitions: Definitions, goal: Goal = "roll") -> list[Node]:
    """The tree of each roll of a line, or none at all if it is refused."""
    try:
        return [tree for _, tree in _read(line, _Macros(definitions), goal)]
    except NotationError:
        return []


@lru_cache(256)
def is_notation(text: str) -> bool:
    """Whether a text is dice notation with no words, as `d20` is. No macro can take its place."""
    return not is_newer_than_macros(text) and _error_without_words(text) is None


def is_blank(line: str) -> bool:
    """Whether a line holds nothing but space and a comment."""
    try:
        return not line[:1].isalnum() and Lexer(line).read()[0][0].kind == END
    except NotationError:
        return False


def names_of_block(text: str) -> tuple[str, ...]:
    """The names that a text defines, if it is one block, or an `if` whose branches are blocks.

    The text is only lexed, since it may use macros that are not known here.
    """
    try:
        tokens, _ = Lexer(text, _Macros(Definitions({}), looks_inside=False)).read()
    except NotationError:  # reading the roll will say why
        return ()
    inside = list(depths_from(tokens[:-2]))
    names = [tokens[at].text for at, depth in inside if tokens[at].kind == NAME and depth == 1]
    is_outermost = tokens[0].kind == "if" or all(depth for _, depth in inside)
    return tuple(dict.fromkeys(names)) if is_outermost else ()


def explained(error: NotationError, line: str, definitions: Definitions) -> ParseError:
    """The error to show for a refused line. Finding its hint may take many more readings."""
    from dice_cli.core.diagnostics.hints import explain, guess_name

    if error.undefined:
        guess_name(error, *error.undefined)
        is_unknown_word = error.code == "UNEXPECTED_TOKEN" and not error.is_sure
        other = _error_without_words(line) if is_unknown_word else None
        # A word such as `d` or `d²` is notation gone wrong, and has a more exact cause.
        if other and error.start <= other.start <= error.end and other.code != error.code:
            error = other
    return explain(error, line, definitions, lambda text: bool(read_line(text, definitions)))


def _parse(line: str, definitions: Definitions, breaks: Sequence[int], goal: Goal) -> _Rolls:
    if not isinstance(line, str):
        raise TypeError(f"notation is text, not {type(line).__name__}")
    try:
        return _read(line, _Macros(definitions), goal, breaks)
    except NotationError as error:
        raise explained(error, line, definitions) from None


def _read(line: str, macros: "_Macros", goal: Goal, breaks: Sequence[int] = ()) -> _Rolls:
    """Each roll's tokens and tree. This is the one reading that every line gets."""
    lexed = macros.lex(line, goal, breaks)
    if len(lexed) == 1 and lines.is_plain(lexed[0][0]):
        (tokens, comment), *_ = lexed
        tree = _tree(tokens, goal, LengthLimit(line), {}, 0)
        return [(tokens, with_source(tree, Source(line, comment)))]
    try:
        return _read_with_names(line, lexed, macros, goal)
    except RecursionError:  # games that use games, each of which is as deep as a roll may be
        raise too_deep((0, len(line))) from None


def _read_with_names(line: str, lexed: list[LexedRoll], macros: "_Macros", goal: Goal) -> _Rolls:
    """Read a line that has macros, names or copies to write out, or several rolls."""
    from dice_cli.core.resolve.expansion import Expander  # most lines start sooner without it

    def lex(text: str, definitions: Definitions) -> list[LexedRoll]:
        return _Macros(definitions, looks_inside=macros.looks_inside).lex(text, goal)

    length, definitions = LengthLimit(line), macros.definitions
    expanded = Expander(length, lex, definitions).rolls(lexed)
    rolls, results, names = [], dict(definitions.results), lines.names_before_dice(lexed)
    for tokens, source, unless_fate, _ in expanded:
        start, end = 0, len(line)
        if len(expanded) > 1 and len(tokens) > 1:
            start, end = tokens[0].start, tokens[-2].end
        tree = _tree(tokens, goal, length, results, start)
        if unless_fate and not (has_fate_dice(tree, results) or isinstance(definitions, StandIns)):
            raise unless_fate
        reads = {name: results[name] for name in tree.free_names} if results else {}
        source = source._replace(
            notation=line[start:end], reads=reads, follows_name=names.get(start)
        )
        if source.key:
            results[source.key] = type_of(tree, results)
        rolls.append((tokens, with_source(tree, source)))
    lines.check_neighbours(rolls)
    return rolls


def _tree(
    tokens: list[Token],
    goal: Goal,
    length: LengthLimit,
    results: Mapping[str, ResultType],
    offset: int,
) -> Node:
    if goal == "sum" and tokens[0].kind in ("+", "-"):  # what follows a comma may have no sign
        tokens = [Token(NUMBER, "0", tokens[0].start, tokens[0].start), *tokens]
    parser = RollParser(tokens, length, results, offset)
    return parser.whole_condition() if goal == "condition" else parser.whole_roll()


def with_source(tree: Node, source: Source) -> Node:
    """A tree as the root of a whole roll, which knows the text that it was read from."""
    return tree._with_origin(nodes.Origin._make((*tree.origin[:-1], source)))


def _error_without_words(text: str) -> NotationError | None:
    """Why a text is not dice notation, where no word or name counts as such."""
    try:
        rolls = lines.split(Lexer(text).read()[0])
        lines.check_neighbours(
            [(each, _tree(each, "roll", LengthLimit(text), {}, 0)) for each in rolls]
        )
    except NotationError as error:
        return error
    return None


class _Macros:
    """Lexes texts, and answers what the lexer and the splitter ask about the macros.

    To tell what a macro holds, it is read by itself. That reading looks inside no further macro,
    so that it cannot go round in a circle.
    """

    def __init__(self, definitions: Definitions, *, looks_inside: bool = True) -> None:
        self.definitions = definitions
        self.looks_inside = looks_inside
        self._trees: dict[str, list[Node]] = {}
        self.has_any = bool(definitions.variables)
        self.parameters_of = definitions.parameters_of
        self.typed_for = definitions.typed_for

    def lex(self, text: str, goal: Goal, breaks: Sequence[int] = ()) -> list[LexedRoll]:
        """The rolls of a text, each with its comment. A comment by itself is for all before it."""
        lexer = Lexer(text, self, is_condition=goal == "condition")
        rolls: list[LexedRoll] = []
        for start, stop in pairwise((0, *breaks, len(text))):
            tokens, comment = lexer.read(start, stop)
            if rolls and len(tokens) == 1:
                rolls = [(roll, own or comment) for roll, own in rolls]
            else:
                tokens = lines.with_thousands(tokens, self.has_dice) if lexer.has_comma else tokens
                rolls += [(roll, comment) for roll in lines.split(tokens)]
        return rolls

    def has(self, name: str) -> bool:
        return self.definitions.has(name) and not is_notation(name)

    def has_dice(self, name: str) -> bool:
        return any(map(has_dice, self._trees_of(name)))

    def is_pool(self, name: str) -> bool:
        """Whether a macro is one pool or group. Any other name is taken for one."""
        trees = list(map(unwrapped, self._trees_of(name)))
        return len(trees) < 2 and all(is_pool(tree) or is_group(tree) for tree in trees)

    def _trees_of(self, name: str) -> list[Node]:
        if name not in self._trees and self.looks_inside:
            self._trees[name] = []
            with suppress(NotationError):
                rolls = _read(
                    reference(name), _Macros(self.definitions, looks_inside=False), "roll"
                )
                self._trees[name] = [tree for _, tree in rolls]
        return self._trees.get(name, [])
