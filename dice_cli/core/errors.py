"""The one error type, and its two stages."""

from typing import Literal, Self

Code = Literal[
    # Reading
    "UNEXPECTED_CHARACTER",
    "UNEXPECTED_TOKEN",
    "UNEXPECTED_END",
    "AMBIGUOUS_NOTATION",
    "MISLEADING_NOTATION",
    "INVALID_EXPLODE_TARGET",
    "INVALID_MODIFIER_TARGET",
    "INVALID_ARGUMENT_COUNT",
    "INVALID_ARGUMENT",
    "ARGUMENT_OUT_OF_RANGE",
    "ROLL_DOES_NOT_FIT_GAME",
    "UNDEFINED_VARIABLE",
    "RECURSIVE_VARIABLE",
    "INVALID_GAME",
    # Rolling
    "INVALID_DICE_COUNT",
    "INVALID_DICE_SIDES",
    "INVALID_MODIFIER_VALUE",
    "DIVISION_BY_ZERO",
    "INVALID_ARITHMETIC",
    # Limits
    "DICE_LIMIT_EXCEEDED",
    "EXPLODE_LIMIT_EXCEEDED",
    "REROLL_LIMIT_EXCEEDED",
    "NOTATION_TOO_LONG",
    "NOTATION_TOO_DEEP",
    "NUMBER_TOO_LARGE",
    "TOO_MANY_TOTALS",
    "LINE_LIMIT_EXCEEDED",
    # Scenes
    "CHANGE_REFUSED",
    "TOO_MANY_NAMES",
    "INVALID_ENTRY",
    "FILE_ERROR",
    # Tables and prose
    "INVALID_TABLE",
    # Given faces
    "FACES_EXHAUSTED",
    "INVALID_FACE",
    "FACES_LEFT_OVER",
]


class RollError(Exception):
    """A roll that cannot be made. `start` and `end` span the cause in the text as typed."""

    def __init__(
        self, code: Code, message: str, hint: str | None = None, start: int = 0, end: int = 0
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.hint = hint
        self.start = start
        self.end = end

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, str | int | None]:
        """The error as it stands in the command's JSON."""
        return {key: getattr(self, key) for key in ("code", "message", "hint", "start", "end")}

    def at(self, span: tuple[int, int]) -> Self:
        """Give the error this span unless it has one already, and return the error."""
        if not self.end:
            self.start, self.end = span
        return self


class ParseError(RollError):
    """The text is not notation. No die was rolled."""


class UnfinishedError(ParseError):
    """More text at the end of the line could make it sound."""


class EvaluationError(RollError):
    """The notation was read, but rolling it failed."""


class OperationalError(Exception):
    """Something other than a roll went wrong, such as a file."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
