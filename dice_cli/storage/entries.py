"""The kinds of value that an entry of a sheet may have, and how a file holds each."""

import re

from dice_cli.core import Record
from dice_cli.core.macros import VariableValue, as_notation

_WHOLE = r"\s*([-+]?[0-9]{1,100})\s*"


class WholeEntry(Record):
    """`Lore 4`: a whole number."""

    number: int

    def __str__(self) -> str:
        return str(self.number)


class CounterEntry(Record):
    """`stress 0/3`: a whole number that stays between 0 and its maximum."""

    number: int
    maximum: int

    def __str__(self) -> str:
        return f"{self.number}/{self.maximum}"


class RollEntry(Record):
    """`sword=d8+d6`: any other notation."""

    written: VariableValue

    def __str__(self) -> str:
        return as_notation(self.written)


EntryValue = WholeEntry | CounterEntry | RollEntry


def entry_value(stored: VariableValue) -> EntryValue:
    """The value that a file's number or text stands for."""
    if not (found := re.fullmatch(rf"{_WHOLE}(?:/{_WHOLE})?", as_notation(stored))):
        return RollEntry(stored)
    return CounterEntry(int(found[1]), int(found[2])) if found[2] else WholeEntry(int(found[1]))


def as_stored(value: EntryValue) -> VariableValue:
    """The number or the text that a file holds for a value."""
    return value.written if isinstance(value, RollEntry) else str(value)
