"""A parse error in the making, with the suggestions that its hint will offer."""

from __future__ import annotations

from collections.abc import Sequence

from dice_cli.core.errors import Code
from dice_cli.core.limits import MAX_DEPTH, MAX_LENGTH
from dice_cli.core.record import Record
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


def is_showable(text: str) -> bool:
    """Is a user's line short and plain enough to stand in backticks?"""
    return len(text) <= _LONGEST_REWRITE and text.isprintable() and "`" not in text


class Refusal(Exception):
    """Raised while reading. `hints.py` turns it into a `ParseError`, given the whole line."""

    def __init__(
        self,
        code: Code,
        message: str,
        where: Token | tuple[int, int],
        hint: str | Sequence[Suggestion] | None = None,
    ) -> None:
        self.code = code
        self.message = message
        self.start, self.end = (where.start, where.end) if isinstance(where, Token) else where
        self.variable = where.variable if isinstance(where, Token) else None
        self.hint = hint
        self.is_unknown_word = False
        self.is_explained = False  # the hint is better than any that a habit would give


def too_long(where: Token | tuple[int, int]) -> Refusal:
    return Refusal(
        "NOTATION_TOO_LONG",
        f"the notation is longer than {MAX_LENGTH:,} characters, with its variables expanded",
        where,
        "split it into shorter rolls",
    )


def too_deep(where: Token) -> Refusal:
    return Refusal(
        "NOTATION_TOO_DEEP",
        f"the notation is more than {MAX_DEPTH} levels deep",
        where,
        "use fewer brackets, terms or modifiers: `3d6` is one term, `1d6+1d6+1d6` three",
    )
