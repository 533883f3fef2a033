"""The variables that a line may use, and how a name finds one."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from dice_cli.core.games import BUILT_IN, Catalog
from dice_cli.core.limits import MAX_DIGITS
from dice_cli.core.numbers import TOO_LARGE
from dice_cli.core.record import Record
from dice_cli.core.syntax.characters import fold
from dice_cli.core.syntax.names import BARE_NAME
from dice_cli.core.syntax.signatures import Signature, signature_of
from dice_cli.core.syntax.tokens import VARIABLE, Token
from dice_cli.core.text import quote

if TYPE_CHECKING:
    from fractions import Fraction

    from dice_cli.core.games.game import Game

VariableValue: TypeAlias = "str | int | float | Fraction"
Variables: TypeAlias = Mapping[str, VariableValue]

_LONGEST_GUESSED_NAME = 80


class Macro(Record):
    key: str
    signature: Signature
    text: str
    definitions: Definitions  # that its text may use
    game: Game | None = None  # whose own roll it is


class Definitions:
    """Variables by name. A key may be a signature, or have full-width letters for plain ones."""

    def __init__(self, variables: Variables, games: Catalog | None = BUILT_IN) -> None:
        self.variables = variables
        self.games = games  # a game's own roll is a macro, unless a variable has its name
        self.results: dict[str, bool] = {}  # named before this line, and whether each is a pool

    def key_of(self, name: str) -> str | None:
        """The key of the variable that a name stands for."""
        return name if name in self.variables else self._other_keys.get(name)

    def has(self, name: str) -> bool:
        return self.key_of(name) is not None

    def find(self, name: str) -> Macro | None:
        try:
            key, value = name, self.variables[name]  # a mapping may make up what it lacks
        except KeyError:
            if name not in self._other_keys:
                return self._roll_of_game(name)
            key = self._other_keys[name]
            value = self.variables[key]
        return Macro(key, signature_of(fold(key)[0]), as_notation(value), self)

    def parameters_of(self, name: str) -> Collection[str]:
        """Those that a macro takes as words. By its whole key, it takes none."""
        macro = self.find(name) if self.has(name) else self._roll_of_game(name)
        return macro.signature.parameters if macro and "(" not in name else ()

    def place_of(self, name: str) -> str:
        """How a message says that its cause is in that macro's text."""
        macro = None if self.has(name) else self._roll_of_game(name)
        if macro and macro.game and macro.game.path:
            return macro.game.place_of("roll")
        return f"in the {'game' if macro else 'variable'} {quote(name)}"

    def _roll_of_game(self, name: str) -> Macro | None:
        if not (self.games and name in self.games and (game := self.games[name]).roll):
            return None
        from dice_cli.core.syntax.game_rolls import roll_of

        roll, definitions = roll_of(game), self if game.path else _NO_DEFINITIONS
        return Macro(game.name, roll.signature, roll.text, definitions, game)

    def stand_in_for(self, use: Token, is_whole: bool) -> Macro | None:
        """What to read in the place of a name that is not defined."""
        return None

    def closest(self, name: str, results: Iterable[str] = ()) -> str | None:
        """The variable or result that a name is most likely a slip for."""
        by_lower_case = {known.lower(): known for known in (*self.names, *results)}
        if not by_lower_case or len(name) > _LONGEST_GUESSED_NAME:
            return None
        from difflib import get_close_matches

        matches = get_close_matches(name.lower(), by_lower_case, n=1)
        return by_lower_case[matches[0]] if matches else None

    @property
    def names(self) -> list[str]:
        return [signature_of(key).name for key in self.variables if isinstance(key, str)]

    @cached_property
    def _other_keys(self) -> dict[str, str]:
        keys = [key for key in self.variables if isinstance(key, str)]
        unusual = [key for key in keys if key.endswith(")") or not key.isascii()]
        folded = {fold(key)[0]: key for key in unusual}
        return {signature_of(name).name: key for name, key in folded.items()} | folded


_NO_DEFINITIONS = Definitions({}, games=None)  # so that no macro changes one of our games


class StandIns(Definitions):
    """Definitions in which a die stands in for any variable that is not defined yet."""

    def __init__(self, variables: Variables, games: Catalog = BUILT_IN) -> None:
        super().__init__(variables, games)
        self.undefined: dict[str, None] = {}

    def stand_in_for(self, use: Token, is_whole: bool) -> Macro | None:
        """A bare word that is all of a roll is more likely a slip."""
        if is_whole and use.kind != VARIABLE:
            return None
        self.undefined[use.text] = None
        return Macro(use.text, Signature(use.text, {}), "1d6", self)


def replaced_keys(variables: Variables, key: str, value: VariableValue) -> list[str]:
    """The keys that a macro under a new key takes the place of: those of the same name."""
    name = _name_of(key, value)
    return [
        other
        for other in variables
        if other != key and other.startswith(name) and _name_of(other, variables[other]) == name
    ]


def with_macro(variables: Variables, key: str, value: VariableValue) -> dict[str, VariableValue]:
    replaced = replaced_keys(variables, key, value)
    return {old: text for old, text in variables.items() if old not in replaced} | {key: value}


def _name_of(key: str, value: VariableValue) -> str:
    """`fireball(big)` is all name, unless its text uses `big`."""
    signature = signature_of(key)
    name, parameters = signature.name, signature.parameters
    words = set(re.findall(BARE_NAME, str(value).partition(" #")[0])) if parameters else set()
    return name if words & parameters.keys() or any(parameters.values()) else key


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
