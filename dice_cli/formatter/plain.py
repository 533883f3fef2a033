"""The output that has no styles: totals, JSON, figures, bars, and the lists of macros and games."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.results.result import RollResult
from dice_cli.formatter.screen import Screen

if TYPE_CHECKING:
    from dice_cli.core.games.game import Game

_WIDEST = 36  # characters in a column
FLOAT_DIGITS = 15
_EIGHTHS = " ▏▎▍▌▋▊▉"


def total_line(result: RollResult, *, with_detail: bool = False) -> str:
    """A result as its name, its total and its outcome."""
    total, verdict = to_decimal(result.total), result.verdict
    detail = f" ({verdict.detail})" if with_detail and verdict and verdict.detail else ""
    line = visible(f"{total} {verdict.outcome}{detail}") + "\n" if verdict else f"{total}\n"
    return f"{visible(result.name)}: {line}" if result.name else line


def margin_in_units(margin: Value, unit: str | None) -> str:
    """A margin with its sign, as in `+2 shifts`, or `margin +2` if the game has no word."""
    signed = "+" * (margin > 0) + to_decimal(margin)
    return f"{signed} {unit}" + "s" * (abs(margin) != 1) if unit else f"margin {signed}"


def json_line(data: Mapping[str, object]) -> str:
    """One line of JSON. It is ASCII, which keeps control characters out and suits every locale."""
    import json

    return json.dumps(data, check_circular=False) + "\n"


def game_as_json(game: Game) -> dict[str, str | None]:
    """What `--games` tells of one game."""
    return {
        "name": game.name,
        "title": game.title,
        "parameters": game.parameters if game.roll else None,
        "example": f"roll {game.sample}",
    }


def game_lines(games: Iterable[Game], screen: Screen) -> str:
    """The list of games: each one's name, title and example, and under them its parameters."""
    rows = [{key: visible(v or "") for key, v in game_as_json(game).items()} for game in games]
    name, title = (min(max(len(row[key]) for row in rows), _WIDEST) for key in ("name", "title"))
    lines = []
    for row in rows:
        lines.append(f"{row['name']:{name}}  {row['title']:{title}}  {row['example']}")
        takes = [f"takes {row['parameters']}"] if row["parameters"] else []
        if len(lines[-1]) > (screen.width or len(lines[-1])):
            lines[-1], takes = f"{row['name']:{name}}  {row['title']}", [*takes, row["example"]]
        lines += [f"{'':{name}}    {line}" for line in takes]
    return "".join(line + "\n" for line in lines)


def figure(value: Value | float, digits: int = 4) -> str:
    """A number for a chart, with about `digits` digits."""
    number = float(value)
    if digits > FLOAT_DIGITS and not isinstance(value, float):
        return to_decimal(value) if abs(number) >= 1e9 else str(value)
    if abs(number) >= 1e9 or 0 < abs(number) < 1:
        return f"{number:.{digits}g}"
    return f"{number:.{digits - 1}f}".rstrip("0").rstrip(".")


def draw_bar(share: float, room: int, screen: Screen) -> str:
    """A bar that fills that share of `room` columns."""
    if not screen.unicode:
        return "#" * round(share * room)
    whole, eighths = divmod(round(share * room * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()
