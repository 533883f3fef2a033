"""The texts that a line is made of, its own and its macros', as the tokens of their rolls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import TypeAlias

from dice_cli.core.syntax import diagnostics
from dice_cli.core.syntax.definitions import Definitions, Macro
from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.lexer import Lexer
from dice_cli.core.syntax.splitting import split
from dice_cli.core.syntax.tokens import NAME, NESTING, Token
from dice_cli.core.syntax.words import WordLexer

Lexed: TypeAlias = tuple[list[Token], str | None]  # a roll, with its closing token, and its comment


class TextLexer:
    def __init__(self, is_notation: Callable[[str], bool] | None) -> None:
        """With `is_notation`, words are read too, and a name that is not notation may be bare."""
        self._is_notation = is_notation and cache(is_notation)
        self._lexed: dict[tuple[str, Definitions], list[Lexed]] = {}

    def rolls(self, text: str, definitions: Definitions, breaks: Sequence[int] = ()) -> list[Lexed]:
        """The rolls of a text, each with its comment. A comment by itself is for all before it."""
        if is_notation := self._is_notation:

            def is_macro(name: str) -> bool:
                return definitions.has(name) and not is_notation(name)

            lexer: Lexer = WordLexer(text, is_macro, definitions.parameters_of)
        else:
            lexer = Lexer(text)
        rolls: list[Lexed] = []
        for start, stop in pairwise([0, *breaks, len(text)]):
            tokens, comment = lexer.read(start, stop)
            if rolls and len(tokens) == 1:
                rolls = [(roll, own or comment) for roll, own in rolls]
            else:
                rolls += [(roll, comment) for roll in split(tokens)]
        return rolls

    def rolls_at(self, text: str, macro: Macro, use: Token) -> list[Lexed]:
        """The rolls of a macro's text or default, moved to where it is used."""
        if (text, macro.definitions) not in self._lexed:
            try:
                self._lexed[text, macro.definitions] = self.rolls(text, macro.definitions)
            except Refusal as refusal:
                where = use.moved_to(use)
                raise Refusal(refusal.code, refusal.message, where, refusal.hint) from None
        return [
            ([token.moved_to(use) for token in roll], comment)
            for roll, comment in self._lexed[text, macro.definitions]
        ]


def as_a_term(rolls: list[Lexed], use: Token) -> list[Token]:
    """The tokens of a macro that is used inside a roll."""
    (*tokens, _), comment = rolls[0]
    is_whole_roll = any(token.kind == "vs" for token in tokens) or rolls[0][0][0].kind == NAME
    if len(rolls) > 1 or comment or is_whole_roll:
        raise diagnostics.misuses.must_stand_alone(use)
    return tokens


def check_brackets(tokens: list[Token], use: Token) -> None:
    """A variable's brackets must not pair up with those around it."""
    depth = 0
    for token in tokens:
        depth += NESTING.get(token.kind, 0)
        if depth < 0:
            raise diagnostics.misuses.unpaired(use.moved_to(use), token.kind)
    if depth:
        raise diagnostics.misuses.unpaired(use.moved_to(use), None)
