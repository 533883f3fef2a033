"""A line of text to its trees: lex, split into rolls, expand variables, parse."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from dice_cli.core.errors import ParseError
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.diagnostics import ambiguities
from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.grammar import parse_roll
from dice_cli.core.syntax.lexer import tokenize
from dice_cli.core.syntax.nodes import Node, Source
from dice_cli.core.syntax.pools import is_drop
from dice_cli.core.syntax.queries import has_dice, is_pool
from dice_cli.core.syntax.tokens import END, GAP, MACRO, NUMBER, Token
from dice_cli.core.syntax.variables import Expander, Variables, closest, needs_at_sign, reference
from dice_cli.core.text import visible


def parse(notation: str, *, variables: Variables | None = None) -> Node:
    """Read one roll into a tree, or raise a `ParseError`."""
    if not isinstance(notation, str):
        raise TypeError(f"notation is text, not {type(notation).__name__}")
    variables = variables or {}
    try:
        rolls = _read(notation, variables)
    except Refusal as refusal:
        raise _explain(refusal, notation, variables) from None
    if len(rolls) > 1:
        tokens, _ = rolls[1]
        message = "a second roll starts here, and one was expected"
        hint = "roll each on its own, or join them, as in `1d20+1d4`"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, tokens[0].start, tokens[-2].end)
    return rolls[0][1]


def parse_line(line: str, variables: Variables) -> list[Node]:
    """Read every roll of a line. One that is not notation may be a variable's bare name."""

    @cache
    def is_macro(name: str) -> bool:
        return name in variables and not is_notation(name)

    try:
        try:
            rolls = _read(line, variables)
        except Refusal:
            if not variables:
                raise
            rolls = _read(line, variables, is_macro)
    except Refusal as refusal:
        raise _explain(refusal, line, variables) from None
    return [tree for _, tree in rolls]


def is_notation(text: str, variables: Variables | None = None) -> bool:
    try:
        _read(text, variables or {})
    except Refusal:
        return False
    return True


def is_blank(line: str) -> bool:
    """Is there nothing but space and a comment?"""
    if line[:1].isalnum():
        return False
    try:
        return tokenize(line)[0][0].kind == END
    except Refusal:
        return False


def _read(
    line: str, variables: Variables, is_macro: Callable[[str], bool] | None = None
) -> list[tuple[list[Token], Node]]:
    expanded = Expander(variables, is_macro).rolls(line)
    rolls = []
    for tokens, comment in expanded:
        start, end = 0, len(line)
        if len(expanded) > 1 and len(tokens) > 1:
            start, end = tokens[0].start, tokens[-2].end
        tree = parse_roll(tokens, origin=start)
        rolls.append((tokens, nodes.with_source(tree, Source(line[start:end], comment))))
    if len(rolls) > 1:
        _check_neighbours(rolls)
    return rolls


def _check_neighbours(rolls: list[tuple[list[Token], Node]]) -> None:
    """Refuse a line whose rolls were probably meant as one."""
    for index, (tokens, tree) in enumerate(rolls):
        before, before_tree = rolls[max(index - 1, 0)]
        separator = before[-1]
        if not has_dice(tree):
            first, last = tokens[0], tokens[-2]
            roll = Token(first.kind, first.text, first.start, last.end)
            raise ambiguities.roll_without_dice(roll, separator)
        if index and separator.kind == GAP and _may_be_drop(before, before_tree, tokens):
            raise ambiguities.drop_or_roll(separator, tokens[0])


def _may_be_drop(before: list[Token], tree: Node, after: list[Token]) -> bool:
    """Is this `4d6 d1`, which without its space would drop a die?"""
    die, number = after[:2]
    if die.kind != "d" or number.kind != NUMBER or die.variable != before[-1].variable:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus):
        tree = tree.children[-1]
    return is_drop(tree, number) or (number.text == "1" and is_pool(tree))


def _explain(refusal: Refusal, line: str, variables: Variables) -> ParseError:
    """A word that is not notation may be meant as a variable."""
    word = line[refusal.start : refusal.end]
    if refusal.code == "UNEXPECTED_TOKEN" and refusal.variable is None and word.isalpha():
        if word in variables:
            refusal = needs_at_sign(Token(MACRO, word, refusal.start, refusal.end))
        elif len(word) > 2 and (known := closest(word, variables)):
            refusal.hint = f"did you mean {visible(reference(known))}?"
    return refusal.to_error(line, lambda text: is_notation(text, variables))
