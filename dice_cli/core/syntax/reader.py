"""A line of text to its trees: lex, split into rolls, expand variables, parse.

A line that is plain dice notation is read as that, whatever macros there are. Only one that is not
is read again with words: macros' bare names, phrases and shorthands.
"""

from __future__ import annotations

from collections.abc import Sequence

from dice_cli.core.errors import ParseError
from dice_cli.core.syntax import diagnostics, nodes
from dice_cli.core.syntax.definitions import Definitions, Variables
from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.grammar import parse_roll
from dice_cli.core.syntax.length import Length
from dice_cli.core.syntax.lexer import Lexer
from dice_cli.core.syntax.nodes import Node, Source
from dice_cli.core.syntax.pools import is_drop
from dice_cli.core.syntax.queries import has_dice, is_numbers_alone, is_pool, names_a_pool
from dice_cli.core.syntax.splitting import split
from dice_cli.core.syntax.tokens import END, GAP, NUMBER, UNKNOWN, VARIABLE, Token

_Roll = tuple[list[Token], Node]


def parse(notation: str, *, variables: Variables | None = None) -> Node:
    """Read one roll into a tree, or raise a `ParseError`."""
    rolls = _read_or_explain(notation, definitions_of(variables))
    if len(rolls) > 1:
        tokens, _ = rolls[1]
        message = "a second roll starts here, and one was expected"
        hint = "roll them with roll_line, or join them, as in `1d20+1d4`"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, tokens[0].start, tokens[-2].end)
    return rolls[0][1]


def parse_line(
    line: str, variables: Variables | Definitions, breaks: Sequence[int] = ()
) -> list[Node]:
    """Read every roll of a line. At each of the `breaks`, a roll and its comment end."""
    return [tree for _, tree in _read_or_explain(line, definitions_of(variables), breaks)]


def parse_rule(text: str, definitions: Definitions, is_condition: bool) -> Node:
    """Read a condition or a formula of a game."""
    line = f"if {text} then 1" if is_condition else text
    try:
        (_, tree), *others = _read(line, definitions, with_words=True)
    except Refusal as refusal:
        raise diagnostics.hints.explain(refusal, "", definitions, lambda text: False) from None
    if others or isinstance(tree, nodes.Versus) or (is_condition and len(tree.children) != 2):
        raise ParseError("UNEXPECTED_TOKEN", "it must be one condition or term, with no 'vs'")
    return tree.children[0] if is_condition else tree


def definitions_of(variables: Variables | Definitions | None) -> Definitions:
    if isinstance(variables, Definitions):
        return variables
    if variables and (isinstance(variables, Sequence) or not hasattr(variables, "__getitem__")):
        raise TypeError(f"variables is a mapping of names, not {type(variables).__name__}")
    return Definitions(variables or {})


def is_notation(text: str, variables: Variables | None = None) -> bool:
    """Is it plain dice notation? No macro of such a name can be rolled by that name."""
    try:
        _read(text, definitions_of(variables))
    except Refusal:
        return False
    return True


def is_roll(text: str, definitions: Definitions) -> bool:
    """Can it be read, with words or without?"""
    try:
        _read_either_way(text, definitions)
    except Refusal:
        return False
    return True


def rolls_dice(text: str, definitions: Definitions) -> bool:
    """Is it one whole roll with dice, or several?"""
    try:
        return all(has_dice(tree) for _, tree in _read_either_way(text, definitions))
    except Refusal:
        return False


def is_blank(line: str) -> bool:
    """Is there nothing but space and a comment?"""
    if line[:1].isalnum():
        return False
    try:
        return Lexer(line).read()[0][0].kind == END
    except Refusal:
        return False


def _read_or_explain(
    line: str, definitions: Definitions, breaks: Sequence[int] = ()
) -> list[_Roll]:
    if not isinstance(line, str):
        raise TypeError(f"notation is text, not {type(line).__name__}")
    try:
        return _read_either_way(line, definitions, breaks)
    except Refusal as refusal:
        diagnostics.misuses.suggest_a_name(refusal, line, definitions)
        raise diagnostics.hints.explain(
            refusal, line, definitions, lambda text: is_roll(text, definitions)
        ) from None


def _read_either_way(
    line: str, definitions: Definitions, breaks: Sequence[int] = ()
) -> list[_Roll]:
    """Where a line is sure to need words, that reading comes first. The result is the same."""
    refusals = {}
    for with_words in (True, False) if _needs_words(line) else (False, True):
        try:
            return _read(line, definitions, breaks, with_words)
        except Refusal as refusal:
            refusals[with_words] = refusal
    plain, worded = refusals[False], refusals[True]
    # Of a word that names nothing, such as `d` or `2²`, the plain reading knows more.
    is_same_word = worded.is_unknown_word and worded.start <= plain.start <= worded.end
    raise plain if is_same_word and plain.code != worded.code else worded


def _needs_words(line: str) -> bool:
    """Has it a name or copies before any free text?"""
    before = line.partition("[")[0].partition("#")[0].partition("@")[0]
    return before.isascii() and (":" in before or " of " in before)


def _read(
    line: str, definitions: Definitions, breaks: Sequence[int] = (), with_words: bool = False
) -> list[_Roll]:
    length = Length(line)
    if not (with_words or breaks):
        tokens, comment = Lexer(line).read()
        kinds = [token.kind for token in tokens]
        if UNKNOWN in kinds:  # the reading with words will say more
            word = tokens[kinds.index(UNKNOWN)]
            raise Refusal("UNEXPECTED_TOKEN", "a word is not notation", word)
        first, *others = split(tokens)
        if VARIABLE not in kinds and not others:  # as for most lines, nothing is to be expanded
            tree = parse_roll(first, 0, length, {})
            return [(first, nodes.with_source(tree, Source(line, comment)))]
    from dice_cli.core.syntax.expansion import Expander

    expander = Expander(length, is_notation if with_words else None)
    expanded = expander.rolls(line, definitions, breaks)
    rolls, pools = [], dict(definitions.results)
    for tokens, source in expanded:
        start, end = 0, len(line)
        if len(expanded) > 1 and len(tokens) > 1:
            start, end = tokens[0].start, tokens[-2].end
        tree = parse_roll(tokens, start, length, pools)
        if source.key:
            pools[source.key] = names_a_pool(tree, pools)
        rolls.append((tokens, nodes.with_source(tree, source._replace(notation=line[start:end]))))
    if len(rolls) > 1:
        _check_neighbours(rolls)
    return rolls


def _check_neighbours(rolls: list[_Roll]) -> None:
    """Refuse a line whose rolls were probably meant as one."""
    for index, (tokens, tree) in enumerate(rolls):
        before, before_tree = rolls[max(index - 1, 0)]
        separator = before[-1]
        if is_numbers_alone(tree) and not (tree.source and tree.source.name):
            raise diagnostics.ambiguities.roll_without_dice(tokens, before, rolls[max(index, 1)][0])
        if index and separator.kind == GAP and _may_be_drop(before, before_tree, tokens):
            raise diagnostics.ambiguities.drop_or_roll(separator, tokens[0])


def _may_be_drop(before: list[Token], tree: Node, after: list[Token]) -> bool:
    """Is this `4d6 d1`, which without its space would drop a die?"""
    die, number = after[:2]
    if die.kind != "d" or number.kind != NUMBER or die.variable != before[-1].variable:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus | nodes.If):
        tree = tree.children[-1]
    return is_drop(tree, number) or (number.text == "1" and is_pool(tree))
