"""Prepared rolls, kept for texts that come again.

A text is kept from its second use, since most that are seen once never return. It is kept for each
set of values of the variables that it uses, so that a bot's characters neither share a roll nor pay
for the rest of their sheets.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.syntax.reader import parse
from dice_cli.core.syntax.variables import Variables, VariableValue

# Bounded in count and in size, so that a long-lived caller's memory is too.
_MOST_ENTRIES = 512
_LONGEST_CACHED = 200  # characters, with those of the variables

_seen: dict[int, None] = {}
_prepared: dict[Hashable, PreparedRoll] = {}
_names_used: dict[str, tuple[str, ...]] = {}  # by each text, when it was last read


def prepare(notation: str, variables: Variables | None, game: str | None) -> PreparedRoll:
    """Read one roll and make it ready, unless that has been done before."""
    try:
        if not variables:
            return _prepared[notation, game]
        return _prepared[notation, game, _typed(_names_used[notation], variables)]
    except (KeyError, TypeError):  # reading names the cause of a TypeError
        pass
    if (fingerprint := hash(str(notation))) not in _seen:
        _forget_if_full(_seen)
        _seen[fingerprint] = None
        return PreparedRoll(parse(notation, variables=variables), game)
    watched = _Watched(variables or {})
    prepared = PreparedRoll(parse(notation, variables=watched), game)
    if len(notation) + watched.length <= _LONGEST_CACHED:
        _forget_if_full(_prepared)
        _forget_if_full(_names_used)
        if variables:
            names = _names_used[notation] = tuple(watched.used)
            _prepared[notation, game, _typed(names, watched.used)] = prepared
        else:
            _prepared[notation, game] = prepared
    return prepared


def _forget_if_full(entries: dict[Any, Any]) -> None:
    if len(entries) >= _MOST_ENTRIES:
        entries.clear()


def _typed(names: tuple[str, ...], variables: Variables) -> Hashable:
    """Those variables, with their types: `True` equals 1, but is no variable's value."""
    values = tuple(map(variables.get, names))
    return names, values, tuple(map(type, values))


class _Watched(Mapping[str, VariableValue]):
    """Variables that note which of them are used."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.used: dict[str, VariableValue] = {}
        self.length = 0  # of all the notation handed out

    def __getitem__(self, name: str) -> VariableValue:
        value = self.used[name] = self._variables[name]
        self.length += len(value) if isinstance(value, str) else 1
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)
