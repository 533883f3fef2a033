"""Variables, expanded into the tokens of the line before the parser sees them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from dice_cli.core.limits import MAX_DEPTH, MAX_DIGITS, MAX_LENGTH
from dice_cli.core.numbers import TOO_LARGE
from dice_cli.core.syntax.diagnostics.refusal import Refusal, too_deep, too_long
from dice_cli.core.syntax.lexer import BARE_NAME, tokenize
from dice_cli.core.syntax.splitting import split
from dice_cli.core.syntax.tokens import MACRO, NESTING, VARIABLE, Token
from dice_cli.core.text import quote, visible

if TYPE_CHECKING:
    from fractions import Fraction

VariableValue: TypeAlias = "str | int | float | Fraction"
Variables: TypeAlias = Mapping[str, VariableValue]
Expanded: TypeAlias = tuple[list[Token], str | None]  # one roll with no variable left, its comment


def reference(name: str) -> str:
    """How notation refers to a variable."""
    return f"@{name}" if re.fullmatch(BARE_NAME, name) else f"@{{{name}}}"


def as_notation(value: VariableValue) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        from decimal import Decimal

        return format(Decimal(repr(value)), "f")
    if isinstance(value, bool) or not hasattr(value, "denominator"):
        raise TypeError(f"a variable is a number or notation, not {value!r}")
    if max(abs(value.numerator), value.denominator) >= TOO_LARGE:
        return "9" * (MAX_DIGITS + 1)  # refused like the value, which str() may not even write
    return str(value)


class Expander:
    """Expands one line. It recurses at most MAX_DEPTH deep and reads MAX_LENGTH characters."""

    def __init__(self, variables: Variables, is_macro: Callable[[str], bool] | None) -> None:
        self._variables = variables
        self._is_macro = is_macro
        self._length = 0
        self._open: list[str] = []  # the variables being expanded, outermost first
        self._lexed: dict[str, tuple[list[list[Token]], str | None]] = {}

    def rolls(self, line: str) -> list[Expanded]:
        self._length = len(line)
        tokens, comment = tokenize(line, self._is_macro)
        return [each for roll in split(tokens) for each in self._expand(roll, comment)]

    def _expand(self, roll: list[Token], comment: str | None) -> Iterator[Expanded]:
        """A variable that is the whole roll may hold several rolls, a `vs` or a comment."""
        if len(roll) == 2 and roll[0].kind in (VARIABLE, MACRO):
            rolls, own_comment = self._enter(roll[0])
            for inner in rolls:
                yield from self._expand(inner, comment or own_comment)
            self._open.pop()
        else:
            yield self._inline(roll), comment

    def _inline(self, tokens: list[Token]) -> list[Token]:
        inlined = []
        for token in tokens:
            if token.kind == MACRO:
                raise needs_at_sign(token)
            if token.kind != VARIABLE:
                inlined.append(token)
                continue
            rolls, comment = self._enter(token)
            *inside, _ = rolls[0]
            if len(rolls) > 1 or comment or any(each.kind == "vs" for each in inside):
                raise _must_stand_alone(token)
            _check_brackets(inside, token)
            if len(inside) == 1 and inside[0].kind == MACRO:
                inside[0].kind = VARIABLE
            opener, closer = (_moved(Token(kind, kind, 0, 0), token) for kind in "()")
            inlined += [opener, *self._inline(inside), closer]
            self._open.pop()
        return inlined

    def _enter(self, use: Token) -> tuple[list[list[Token]], str | None]:
        """Open a variable: its rolls, moved to where it is used, and its comment."""
        name = use.text
        if name in self._open:
            raise _recursive(use, self._open[self._open.index(name) :])
        if len(self._open) >= MAX_DEPTH:
            raise too_deep(use)
        try:
            text = as_notation(self._variables[name])
        except KeyError:
            raise _undefined(use, self._variables) from None
        # Inner variables pay for their brackets, so that no chain of them is free.
        self._length += len(text) - len(name) + (1 if self._open else -1)
        if self._length > MAX_LENGTH:
            raise too_long((use.start, use.end))
        self._open.append(name)
        if name not in self._lexed:
            self._lexed[name] = self._lex(text, use)
        rolls, comment = self._lexed[name]
        return [[_moved(token, use) for token in roll] for roll in rolls], comment

    def _lex(self, text: str, use: Token) -> tuple[list[list[Token]], str | None]:
        try:
            tokens, comment = tokenize(text, self._is_macro)
            return list(split(tokens)), comment
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message, _moved(use, use), refusal.hint) from None


def _moved(token: Token, use: Token) -> Token:
    return Token(token.kind, token.text, use.start, use.end, token.spaced, use.text)


def _check_brackets(tokens: list[Token], use: Token) -> None:
    """A variable's brackets must not pair up with those around it."""
    where, hint = _moved(use, use), "give each bracket its partner, as in `(1d6+1)*2`"
    depth = 0
    for token in tokens:
        depth += NESTING.get(token.kind, 0)
        if depth < 0:
            raise Refusal("UNEXPECTED_TOKEN", f"'{token.kind}' closes nothing", where, hint)
    if depth:
        raise Refusal("UNEXPECTED_END", "a bracket is never closed", where, hint)


def closest(name: str, variables: Variables) -> str | None:
    """The variable that a name is most likely a slip for."""
    if not variables or len(name) > 80:
        return None
    from difflib import get_close_matches

    by_lower_case = {known.lower(): known for known in variables}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def _undefined(use: Token, variables: Variables) -> Refusal:
    name = use.text
    counted = re.fullmatch(r"(.+?)(d(?:[0-9]+|F))", name)
    if counted and counted[1] in variables:
        hint = f"a count is written in brackets: ({reference(counted[1])}){counted[2]}"
    elif known := closest(name, variables):
        hint = f"did you mean {reference(known)}?"
    else:
        hint = "define it with --set NAME=VALUE, or keep it with --save NAME VALUE"
    return Refusal("UNDEFINED_VARIABLE", f"no variable is named {quote(name)}", use, visible(hint))


def _recursive(use: Token, cycle: list[str]) -> Refusal:
    through = f", through {quote(cycle[1])}" if len(cycle) > 1 else ""
    message = f"the variable {quote(use.text)} uses itself{through}"
    hint = "define it without referring back to it"
    return Refusal("RECURSIVE_VARIABLE", message, (use.start, use.end), hint)


def _must_stand_alone(use: Token) -> Refusal:
    message = f"{quote(use.text)} holds several rolls, a 'vs' or a comment"
    hint = "roll it on its own, or keep the part that you need in a variable of its own"
    return Refusal("UNEXPECTED_TOKEN", message, use, hint)


def needs_at_sign(use: Token) -> Refusal:
    message = f"inside a roll, the variable {quote(use.text)} needs its '@'"
    return Refusal("UNEXPECTED_TOKEN", message, use, f"write {visible(reference(use.text))}")
