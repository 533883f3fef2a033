"""The variables that a line may use, and how a name finds one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from dice_cli.core.limits import MAX_DIGITS
from dice_cli.core.numbers import TOO_LARGE
from dice_cli.core.syntax.characters import fold
from dice_cli.core.syntax.vocabulary import BARE_NAME

if TYPE_CHECKING:
    from fractions import Fraction

VariableValue: TypeAlias = "str | int | float | Fraction"
Variables: TypeAlias = Mapping[str, VariableValue]

_LONGEST_GUESSED_NAME = 80


class Definitions:
    """Variables by name. One whose key has full-width letters answers to the plain ones too."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables

    def key_of(self, name: str) -> str | None:
        """The key of the variable that a name stands for."""
        return name if name in self.variables else self._other_keys.get(name)

    def text_of(self, name: str) -> str | None:
        try:
            return as_notation(self.variables[name])
        except KeyError:
            key = self._other_keys.get(name)
            return None if key is None else as_notation(self.variables[key])

    def closest(self, name: str) -> str | None:
        """The variable that a name is most likely a slip for."""
        if not self.variables or len(name) > _LONGEST_GUESSED_NAME:
            return None
        from difflib import get_close_matches

        by_lower_case = {known.lower(): known for known in self._keys}
        matches = get_close_matches(name.lower(), by_lower_case, n=1)
        return by_lower_case[matches[0]] if matches else None

    @cached_property
    def _keys(self) -> list[str]:
        return [key for key in self.variables if isinstance(key, str)]

    @cached_property
    def _other_keys(self) -> dict[str, str]:
        return {fold(key)[0]: key for key in self._keys if not key.isascii()}


class StandIns(Definitions):
    """Definitions in which a die stands in for any variable that is not defined yet."""

    def __init__(self, variables: Variables) -> None:
        super().__init__(variables)
        self.undefined: dict[str, None] = {}

    def text_of(self, name: str) -> str:
        if (text := super().text_of(name)) is None:
            self.undefined[name], text = None, "1d6"
        return text


def reference(name: str) -> str:
    """How notation refers to a variable."""
    return f"@{name}" if re.fullmatch(BARE_NAME, name) else f"@{{{name}}}"


def as_notation(value: VariableValue) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        from decimal import Decimal

        return format(Decimal(repr(value)), "f")
    if isinstance(value, bool) or not hasattr(value, "denominator"):
        raise TypeError(f"a variable is a number or notation, not {value!r}")
    if max(abs(value.numerator), value.denominator) >= TOO_LARGE:
        return "9" * (MAX_DIGITS + 1)  # refused like the value, which str() may not even write
    return str(value)
