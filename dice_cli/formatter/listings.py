"""The lists of macros and of games."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from dice_cli.core.arithmetic import Value, to_decimal
from dice_cli.core.games.game import Game
from dice_cli.core.syntax.macros import Variables, as_notation
from dice_cli.core.text import visible
from dice_cli.formatter.screen import Screen

_WIDEST = 36  # characters in a column


def macro_lines(macros: Variables) -> str:
    names = [visible(name) for name in macros]
    width = min(max(map(len, names), default=0), 24)
    values = [visible(as_notation(value)) for value in macros.values()]
    return "".join(f"{name:{width}} = {value}\n" for name, value in zip(names, values, strict=True))


def result_lines(totals: Mapping[str, Value]) -> str:
    return "".join(f"{visible(name)}: {to_decimal(total)}\n" for name, total in totals.items())


def game_as_json(game: Game) -> dict[str, str | None]:
    if game.example:
        example = game.example
    elif game.roll:
        required = [each for each in game.parameters.split(",") if each.strip() and "=" not in each]
        example = game.name + " 2" * len(required)
    else:
        example = f"--game {game.name} 2d6" + " vs 7" * (game.needs_target and not game.has_target)
    return {
        "name": game.name,
        "title": game.title,
        "parameters": game.parameters if game.roll else None,
        "example": f"roll {example.strip()}",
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
