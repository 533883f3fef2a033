"""One game, read from its TOML table. Its conditions are still text here."""

from __future__ import annotations

from typing import Any

from dice_cli.core.errors import ParseError
from dice_cli.core.record import Record
from dice_cli.core.text import quote

_TEXT, _FLAG, _LIST, _TABLE = (str,), (bool,), (list,), (dict,)
_NOTATION = (str, int, float)
_KEYS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "example", "parameters", "roll", "margin_unit"), _TEXT),
    **dict.fromkeys(("needs_target", "rolls_under", "counts_hits"), _FLAG),
    "target": _NOTATION,
    "outcomes": _LIST,
    "details": _LIST,
    "names": _TABLE,
    "ladder": _TABLE,
}
_OUTCOME_KEYS: dict[str, tuple[type, ...]] = {"name": _TEXT, "when": _TEXT, "good": _FLAG}
_DETAIL_KEYS: dict[str, tuple[type, ...]] = {"text": _TEXT, "when": _TEXT, "rendered": _FLAG}
_IN_WORDS = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}


class Outcome(Record):
    name: str
    when: str | None = None
    good: bool = False


class Detail(Record):
    text: str
    when: str | None = None
    rendered: bool = True


class Game:
    """`docs/games.md` says what each key means. `path` is that of a user's file."""

    def __init__(self, name: str, path: str | None) -> None:
        self.name = name
        self.path = path
        self.title = name
        self.example = ""
        self.parameters = ""
        self.roll: str | None = None
        self.target: str | None = None
        self.needs_target = True
        self.rolls_under = False
        self.counts_hits = False
        self.margin_unit: str | None = None
        self.outcomes: list[Outcome] = []
        self.details: list[Detail] = []
        self.names: dict[str, str] = {}
        self.ladder: dict[str, str] = {}

    def place_of(self, key: str) -> str:
        return f"{self.path + ', ' if self.path else ''}game {quote(self.name)}, {key}"

    def fault(self, key: str, problem: str, hint: str | None = None) -> ParseError:
        hint = hint or "mend it in an editor; the manual shows how a game is written"
        return ParseError("INVALID_GAME", f"{self.place_of(key)}: {problem}", hint)


def read_game(name: str, table: object, path: str | None) -> Game:
    """Check the shape of a table, or raise a `ParseError` that names the key."""
    game = Game(name, path)
    values = _checked(game, "", table, _KEYS, required="outcomes")
    for key, kind, keys in (
        ("outcomes", Outcome, _OUTCOME_KEYS),
        ("details", Detail, _DETAIL_KEYS),
    ):
        values[key] = [
            kind(**_checked(game, f"{key}[{number}].", row, keys, required=next(iter(keys))))
            for number, row in enumerate(values.get(key, ()), 1)
        ]
    for key in ("names", "ladder"):
        for inner, value in values.get(key, {}).items():
            if type(value) is not str:
                raise game.fault(f"{key}.{inner}", "it must be text in quotes")
    if not isinstance(values.get("target", ""), str):
        values["target"] = _as_text(game, values["target"])
    if "parameters" in values and "roll" not in values:
        raise game.fault("roll", "it is missing, and the parameters are for it")
    vars(game).update(values)
    return game


def _checked(
    game: Game, place: str, table: object, keys: dict[str, tuple[type, ...]], required: str
) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise game.fault(place.rstrip(".") or "as a whole", "it must be a table")
    values = {key.lower(): value for key, value in table.items()}
    for key, value in values.items():
        if key not in keys:
            raise game.fault(place + key[:40], f"there is no such key, only {', '.join(keys)}")
        if type(value) not in keys[key]:
            raise game.fault(place + key, f"it must be {_IN_WORDS[keys[key][0]]}")
    if not values.get(required):
        raise game.fault(place + required, "it is missing or empty")
    return values


def _as_text(game: Game, number: float) -> str:
    if not abs(number) < 1e15:
        raise game.fault("target", "it is too large")
    return f"{number:f}" if isinstance(number, float) else str(number)
