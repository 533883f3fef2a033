"""Variables, expanded into the tokens of the line before the parser sees them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TypeAlias

from dice_cli.core.limits import MAX_DEPTH
from dice_cli.core.syntax.definitions import Definitions, reference
from dice_cli.core.syntax.diagnostics.refusal import Refusal, too_deep
from dice_cli.core.syntax.length import Length
from dice_cli.core.syntax.lexer import Lexer
from dice_cli.core.syntax.splitting import split
from dice_cli.core.syntax.tokens import MACRO, NESTING, VARIABLE, Token
from dice_cli.core.text import quote, visible

# One roll with no variable left, its comment, and the text of each variable that it used.
Expanded: TypeAlias = tuple[list[Token], str | None, tuple[str, ...]]
_Lexed: TypeAlias = tuple[list[Token], str | None]


class Expander:
    """Expands one line. It recurses at most MAX_DEPTH deep and reads MAX_LENGTH characters."""

    def __init__(
        self, definitions: Definitions, length: Length, is_notation: Callable[[str], bool] | None
    ) -> None:
        """With `is_notation`, words are read too, and a name that is not notation may be bare."""
        self._definitions = definitions
        self._length = length
        self._is_macro = is_notation and cache(
            lambda name: definitions.key_of(name) is not None and not is_notation(name)
        )
        self._open: dict[str, str] = {}  # the variables being expanded, outermost first
        self._texts: dict[str, None] = {}  # of those that the present roll has used
        self._lexed: dict[str, list[_Lexed]] = {}

    def rolls(self, line: str, breaks: Sequence[int]) -> list[Expanded]:
        return [each for roll in self._split(line, breaks) for each in self._expand(*roll)]

    def _split(self, text: str, breaks: Sequence[int] = ()) -> list[_Lexed]:
        """The rolls of a text, each with its comment. A comment by itself is for all before it."""
        if self._is_macro:
            from dice_cli.core.syntax.words import WordLexer

            lexer: Lexer = WordLexer(text, self._is_macro)
        else:
            lexer = Lexer(text)
        rolls: list[_Lexed] = []
        for start, stop in pairwise([0, *breaks, len(text)]):
            tokens, comment = lexer.read(start, stop)
            if rolls and len(tokens) == 1:
                rolls = [(roll, own or comment) for roll, own in rolls]
            else:
                rolls += [(roll, comment) for roll in split(tokens)]
        return rolls

    def _expand(self, roll: list[Token], comment: str | None) -> Iterator[Expanded]:
        """A variable that is the whole roll may hold several rolls, a `vs` or a comment."""
        if len(roll) == 2 and roll[0].kind in (VARIABLE, MACRO):
            for inner, own_comment in self._enter(roll[0]):
                yield from self._expand(inner, comment or own_comment)
            self._open.popitem()
            return
        self._texts = dict.fromkeys(self._open.values())
        yield self._with_advantage(self._inline(roll)), comment, tuple(self._texts)

    def _with_advantage(self, roll: list[Token]) -> list[Token]:
        if not self._is_macro:
            return roll
        from dice_cli.core.syntax.shorthands import with_advantage

        return with_advantage(roll)

    def _inline(self, tokens: list[Token]) -> list[Token]:
        inlined = []
        for token in tokens:
            if token.kind == MACRO:
                raise needs_at_sign(token)
            if token.kind != VARIABLE:
                inlined.append(token)
                continue
            rolls = self._enter(token)
            (*inside, _), comment = rolls[0]
            if len(rolls) > 1 or comment or any(each.kind == "vs" for each in inside):
                raise _must_stand_alone(token)
            _check_brackets(inside, token)
            if len(inside) == 1 and inside[0].kind == MACRO:
                inside[0].kind = VARIABLE
            opener, closer = (_moved(Token(kind, kind, 0, 0), token) for kind in "()")
            inlined += self._with_advantage([opener, *self._inline(inside), closer])
            self._open.popitem()
        return inlined

    def _enter(self, use: Token) -> list[_Lexed]:
        """Open a variable: its rolls, moved to where it is used, with their comments."""
        name = use.text
        if name in self._open:
            raise _recursive(use, [*self._open][[*self._open].index(name) :])
        if len(self._open) >= MAX_DEPTH:
            raise too_deep(use)
        if (text := self._definitions.text_of(name)) is None:
            raise _undefined(use, self._definitions)
        # Inner variables pay for their brackets, so that no chain of them is free.
        self._length.add(len(text) - len(name) + (1 if self._open else -1), use.start, use.end)
        self._open[name], self._texts[text] = text, None
        if name not in self._lexed:
            try:
                self._lexed[name] = self._split(text)
            except Refusal as refusal:
                raise Refusal(
                    refusal.code, refusal.message, _moved(use, use), refusal.hint
                ) from None
        return [([_moved(token, use) for token in roll], own) for roll, own in self._lexed[name]]


def _moved(token: Token, use: Token) -> Token:
    moved = Token(token.kind, token.text, use.start, use.end, token.spaced, use.text)
    moved.word = token.word
    return moved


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


def _undefined(use: Token, definitions: Definitions) -> Refusal:
    name = use.text
    counted = re.fullmatch(r"(.+?)(d(?:[0-9]+|F))", name)
    if counted and definitions.key_of(counted[1]) is not None:
        hint = f"a count is written in brackets: ({reference(counted[1])}){counted[2]}"
    elif known := definitions.closest(name):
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
