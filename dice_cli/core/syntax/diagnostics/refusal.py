"""A parse error in the making, with the suggestions that its hint will offer."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dice_cli.core.errors import Code, ParseError
from dice_cli.core.limits import MAX_DEPTH, MAX_LENGTH
from dice_cli.core.record import Record
from dice_cli.core.syntax.tokens import Token
from dice_cli.core.text import quote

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
    command: str = "{}"

    def offer(self, line: str | None, parses: Callable[[str], bool]) -> str:
        if line is not None and self.replacement is not None:
            before, after = line[: self.start], line[self.end :]
            if self.replacement != self.replacement.strip():
                before, after = before.rstrip(), after.lstrip()
            text = (before + self.replacement + after).strip()
            is_plain = text.isprintable() and not set(text) & set("`'")
            if len(text) <= _LONGEST_REWRITE and is_plain and parses(text):
                return f"`{self.command.format(text)}` {self.meaning}"
        return f"`{self.example}` {self.meaning}"


def repeated(times: str, start: int, end: int) -> Suggestion:
    """Suggest cutting `start` to `end` out of the line, and rolling the rest `times` times."""
    is_count = times.isascii() and times.isdigit() and len(times) < 10 and int(times) > 0
    command = f"roll -n {times} '{{}}'"
    return Suggestion("to repeat", "roll -n 6 4d6", start, end, "" if is_count else None, command)


class Refusal(Exception):
    """Raised while reading. The reader turns it into a `ParseError`, once it has the whole line."""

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

    def to_error(self, line: str, parses: Callable[[str], bool]) -> ParseError:
        message, hint = self.message, self.hint
        if self.variable is not None:
            message = f"in the variable {quote(self.variable)}: {message}"
        if hint is not None and not isinstance(hint, str):
            typed = line if self.variable is None else None
            *others, last = [each.offer(typed, parses) for each in hint]
            hint = "write " + ", ".join([*others, f"or {last}" if others else last])
        return ParseError(self.code, message, hint, self.start, self.end)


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
