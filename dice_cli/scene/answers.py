"""What a line gives: rolls, odds, rolled text, messages and errors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dice_cli.core import RollError

if TYPE_CHECKING:
    from dice_cli.core.odds.result import Odds
    from dice_cli.core.results.result import RollResult
    from dice_cli.tables.roller import RolledText


class Answer:
    """One thing that a line gives. A line of several rolls gives one for each."""

    def to_dict(self) -> dict[str, Any]:
        """The answer as it stands in the command's JSON."""
        raise NotImplementedError


class RollAnswer(Answer):
    """A roll. If a change or an `undo` brought it back, `after` is that line."""

    def __init__(self, result: RollResult, after: str = "") -> None:
        self.result = result
        self.after = after

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()


class OddsAnswer(Answer):
    """The odds of the roll at some `place` in its line, for one set of a sweep's `variables`."""

    now: RollResult | None = None  # for the odds of a change: the roll as it stands
    change = ""  # and that change, as it was typed

    def __init__(self, odds: Odds, place: int = 0, variables: Mapping[str, int] = {}) -> None:
        self.odds = odds
        self.place = place
        self.variables = variables

    def to_dict(self) -> dict[str, Any]:
        return self.odds.to_dict() | ({"variables": self.variables} if self.variables else {})


class TextAnswer(Answer):
    """A table's row, or a text with its dice rolled. It is printed with this line `end`."""

    def __init__(self, rolled: RolledText, end: str = "\n") -> None:
        self.rolled = rolled
        self.end = end

    def to_dict(self) -> dict[str, Any]:
        return self.rolled.to_dict()


class MessageAnswer(Answer):
    """The answer to a line that has no roll to show, such as `list`."""

    def __init__(self, message: str, *, is_logged: bool = False, is_ours: bool = False) -> None:
        """Unless it `is_ours`, the message holds users' text."""
        self.message = message
        self.is_ours = is_ours
        self.is_logged = is_logged

    def to_dict(self) -> dict[str, Any]:
        return {"message": self.message}


class DefinitionAnswer(MessageAnswer):
    """The confirmation of a line such as `str = 3`."""


class ErrorAnswer(Answer):
    """An error, whose span counts in this `notation`."""

    def __init__(self, error: RollError, notation: str) -> None:
        self.error = error
        self.notation = notation

    def to_dict(self) -> dict[str, Any]:
        return {"error": self.error.to_dict(), "notation": self.notation}


def json_size(answer: Answer) -> int:
    """The length of an answer's JSON."""
    import json

    return len(json.dumps(answer.to_dict(), check_circular=False))


class Remark:
    """A line for stderr that is no answer: a `note`, or an `error` about a whole run."""

    def __init__(self, message: str, kind: str = "note") -> None:
        self.message = message
        self.kind = kind


Event = Answer | Remark
