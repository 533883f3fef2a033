"""The exception that the reader raises, and the reason that it gives if it is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import ParamSpec

from dice_cli.core.errors import Code
from dice_cli.core.record import Record
from dice_cli.core.syntax.tokens import Token

_LONGEST_REWRITE = 60
_Arguments = ParamSpec("_Arguments")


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
    """Whether a user's line is short and plain enough to be quoted in backticks."""
    return len(text) <= _LONGEST_REWRITE and text.isprintable() and "`" not in text


class Reason:
    """Why some text is refused. `hints.explain` turns it into a `ParseError`."""

    def __init__(
        self,
        code: Code,
        message: str,
        where: Token | tuple[int, int],
        hint: str | Sequence[Suggestion] | None = None,
        is_sure: bool = False,
    ) -> None:
        self.code = code
        self.message = message
        self.start, self.end = (where.start, where.end) if isinstance(where, Token) else where
        self.variable = where.variable if isinstance(where, Token) else None
        self.hint = hint
        self.is_sure = is_sure  # of its hint, so no habit of another roller is looked for
        self.is_unknown_word = False


class Refusal(Exception):
    """Text that is not notation. Most refusals are only caught, so its reason is built late."""

    def __init__(self, reason: Callable[[], Reason]) -> None:
        self.reason = reason


def refusal(reason: Callable[_Arguments, Reason]) -> Callable[_Arguments, Refusal]:
    """Turn a function that builds a reason into one that gives a `Refusal`, and builds nothing."""
    return lambda *arguments, **named: Refusal(partial(reason, *arguments, **named))
