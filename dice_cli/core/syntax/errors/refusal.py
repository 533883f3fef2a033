"""The exception that the reader raises for text that is not notation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dice_cli.core.errors import Code
from dice_cli.core.record import Record
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.tokens import Token

_LONGEST_REWRITE = 60


class Suggestion(Record):
    """One thing that the author may have meant: the line with `start` to `end` replaced.

    `example` stands in where the rewritten line is long, or would still not parse.
    """

    meaning: str
    example: str
    start: int = 0
    end: int = 0
    replacement: str | None = None

    def applied_to(self, line: str) -> str | None:
        if self.replacement is None:
            return None
        before, after = line[: self.start], line[self.end :]
        if self.replacement != self.replacement.strip():
            before, after = before.rstrip(), after.lstrip()
        return (before + self.replacement + after).strip()


Where = Token | tuple[int, int]  # only a token tells which macro it came out of
Hint = str | Sequence[Suggestion]


def is_showable(text: str) -> bool:
    """Whether a user's line is short and plain enough to be quoted in backticks."""
    return len(text) <= _LONGEST_REWRITE and text.isprintable() and "`" not in text


class Refusal(Exception):
    """Why some text is refused. Most are only caught, so `hints.explain` does all the searching."""

    is_sure = False  # of its hint, so no habit of another roller is looked for
    undefined: tuple[Token, Definitions, Iterable[str]] | None = None  # a name, and those in force

    def __init__(self, code: Code, message: str, where: Where, hint: Hint) -> None:
        self.code = code
        self.message = message
        self.start, self.end = (where.start, where.end) if isinstance(where, Token) else where
        self.variable = where.variable if isinstance(where, Token) else None
        self.hint = hint

    def surely(self, is_sure: bool = True) -> Refusal:
        self.is_sure = is_sure
        return self
