"""Prepared rolls, kept for texts that come again.

A text is kept from its second use, since most that are seen once never return. It is kept for each
set of values of the variables that it uses, so that a bot's characters neither share a roll nor pay
for the rest of their sheets.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.syntax.definitions import Variables, VariableValue
from dice_cli.core.syntax.reader import parse

# Bounded in count and in size, so that a long-lived caller's memory is too.
_MOST_ENTRIES = 512
_LONGEST_CACHED = 200  # characters, with those of the variables
_NAMES_FOR_A_CHARACTER = 10  # a name in a key takes that much less memory than a character read

_seen: dict[int, None] = {}
_prepared: dict[Hashable, PreparedRoll] = {}
# When each text was last read: the names that it used, and whether it looked through them all.
_use_of: dict[str, tuple[tuple[str, ...], bool]] = {}


def prepare(notation: str, variables: Variables | None, game: str | None) -> PreparedRoll:
    """Read one roll and make it ready, unless that has been done before."""
    try:
        if not variables:
            return _prepared[notation, game]
        return _prepared[notation, game, _typed(*_use_of[notation], variables)]
    except (KeyError, TypeError, AttributeError):  # reading names the cause of a bad argument
        pass
    fingerprint = hash(str(notation))
    if fingerprint in _seen and isinstance(variables or {}, Mapping):
        return _prepare_and_keep(notation, variables or {}, game)
    _forget_if_full(_seen)
    _seen[fingerprint] = None
    return PreparedRoll(parse(notation, variables=variables), game)


def _prepare_and_keep(notation: str, variables: Variables, game: str | None) -> PreparedRoll:
    watched = _Watched(variables)
    prepared = PreparedRoll(parse(notation, variables=watched), game)
    if len(notation) + watched.length > _LONGEST_CACHED:
        return prepared
    _forget_if_full(_prepared)
    _forget_if_full(_use_of)
    if not variables:
        _prepared[notation, game] = prepared
    elif all(variables.get(name) == value for name, value in watched.used.items()):  # none made up
        use = _use_of[notation] = tuple(watched.used), watched.is_listed
        _prepared[notation, game, _typed(*use, variables)] = prepared
    return prepared


def _forget_if_full(entries: dict[Any, Any]) -> None:
    if len(entries) >= _MOST_ENTRIES:
        entries.clear()


def _typed(names: tuple[str, ...], is_listed: bool, variables: Variables) -> tuple[Hashable, ...]:
    """Those variables, with their types: `True` equals 1, but is no variable's value."""
    values = tuple(map(variables.get, names))
    return names, values, tuple(map(type, values)), is_listed and tuple(variables)


class _Watched(Mapping[str, VariableValue]):
    """Variables that note which of them are used."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.used: dict[str, VariableValue] = {}
        self.is_listed = False
        self.length = 0  # of all the notation handed out

    def __getitem__(self, name: str) -> VariableValue:
        value = self.used[name] = self._variables[name]
        self.length += len(value) if isinstance(value, str) else 1
        return value

    def __iter__(self) -> Iterator[str]:
        self.is_listed = True
        self.length += len(self._variables) // _NAMES_FOR_A_CHARACTER
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)
