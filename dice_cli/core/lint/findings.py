"""What the linter finds in a roll that parses."""

from typing import Literal

from dice_cli.core import Record


class Note(Record):
    """A warning about a valid roll. Its message says what to write instead."""

    code: Literal["NO_EFFECT", "CONSTANT_RESULT", "OTHER_MEANING"]
    message: str

    def to_dict(self) -> dict[str, str]:
        return self._asdict()
