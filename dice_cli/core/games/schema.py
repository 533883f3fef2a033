"""A game's table as it was written, with its keys and the types of its values checked."""

from collections.abc import Mapping
from typing import Any

from dice_cli.core import ParseError, Record, quote

Keys = Mapping[str, tuple[type, ...]]  # of a table, each with the types that it takes
TEXT, FLAG, LIST, TABLE = (str,), (bool,), (list,), (dict,)
_IN_WORDS = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "a table",
}
LONGEST_KEY = 40  # characters, as a message cites it


class Row(Record):
    """One row of a list in a game's file, and its place there, such as `outcomes[2]`."""

    place: str
    values: Mapping[str, Any]


class Schema:
    """Hands out the values of a game's table. A wrong one raises a `ParseError` naming its key."""

    def __init__(self, name: str, table: object, path: str | None, keys: Keys) -> None:
        self._name = name
        self._path = path
        self.values = self.checked("", table, keys)

    def place_of(self, key: str) -> str:
        """How a message names a key of this game, with the user's file if it is in one."""
        return f"{self._path + ', ' if self._path else ''}game {quote(self._name)}, {key}"

    def error(self, key: str, problem: str, hint: str | None = None) -> ParseError:
        """The error for a problem with one key."""
        hint = hint or "mend it in an editor; the manual shows how a game is written"
        return ParseError("INVALID_GAME", f"{self.place_of(key)}: {problem}", hint)

    def checked(self, place: str, table: object, keys: Keys) -> dict[str, Any]:
        """A table's values by their keys in lower case, if each is known and of the right type."""
        if not isinstance(table, Mapping):
            raise self.error(place.rstrip(".") or "as a whole", "it must be a table")
        values = {key.lower(): value for key, value in table.items()}
        for key, value in values.items():
            if key not in keys:
                known = ", ".join(keys)
                raise self.error(place + key[:LONGEST_KEY], f"there is no such key, only {known}")
            if type(value) not in keys[key]:
                raise self.error(place + key, f"it must be {_IN_WORDS[keys[key][0]]}")
        return values

    def rows(self, key: str, keys: Keys) -> list[Row]:
        """The rows of a list of tables. Each must have the first of the `keys`."""
        return self._checked_rows(key, self.values.get(key, []), keys)

    def short_rows(self, key: str, keys: Keys) -> list[Row]:
        """The rows of a list in which a text stands for a row's first key.

        A single row needs no list around it.
        """
        given, first = self.values.get(key, []), next(iter(keys))
        listed = given if isinstance(given, list) else [given]
        tables = [{first: row} if type(row) is str else row for row in listed]
        return self._checked_rows(key, tables, keys)

    def one_or_more(self, key: str) -> list[str]:
        """A list of texts. A single one needs no list around it."""
        given = self.values.get(key, [])
        listed = given if isinstance(given, list) else [given]
        if not all(type(each) is str for each in listed):
            raise self.error(key, "it must be text in quotes, or a list of such texts")
        return listed

    def texts(self, key: str) -> dict[str, str]:
        """A table whose values are all text."""
        for inner, value in self.values.get(key, {}).items():
            if type(value) is not str:
                raise self.error(f"{key}.{inner[:LONGEST_KEY]}", "it must be text in quotes")
        return dict(self.values.get(key, {}))

    def lists_of_text(self, key: str, what: str) -> dict[str, list[str]]:
        """A table whose values are lists of text. `what` says what each text is for."""
        for inner, value in self.values.get(key, {}).items():
            if not (isinstance(value, list) and all(type(each) is str for each in value)):
                problem = f"it must be a list of texts in quotes, one for each {what}"
                raise self.error(f"{key}.{inner[:LONGEST_KEY]}", problem)
        return dict(self.values.get(key, {}))

    def _checked_rows(self, key: str, tables: list[object], keys: Keys) -> list[Row]:
        rows, required = [], next(iter(keys))
        for number, table in enumerate(tables, 1):
            row = Row(f"{key}[{number}]", self.checked(f"{key}[{number}].", table, keys))
            if not row.values.get(required):
                raise self.error(f"{row.place}.{required}", "it is missing or empty")
            rows.append(row)
        return rows
