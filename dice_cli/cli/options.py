"""The command's options, each declared once, and which of them go together."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from dice_cli.cli.arguments import as_faces, as_setting, as_text
from dice_cli.cli.shells import files, game_names, macro_names
from dice_cli.core import DEFAULT_LIMITS, Record
from dice_cli.core.games.catalog import GAMES
from dice_cli.core.limits import MAX_TRIALS

# The option with which each part of the help starts.
_HEADINGS = {"verbose": "Rolling", "odds": "Odds", "table": "Tables and prose", "set": "Macros"}
_HEADINGS |= {"json": "Output", "max_dice": "Limits", "completions": "About"}
_SHORT_NAMES = {"verbose": ["-v"], "repeat": ["-n"], "quiet": ["-q"], "help": ["-h"]}
_ACTIONS = ("notation", "table", "pick", "text", "save", "forget", "list", "games")
_ODDS = ("odds", "trials", "summary", "at_most", "csv")
# Options that do not go together. A key excludes all that it lists.
_EXCLUDES = {
    "faces": ("seed", *_ODDS),
    "repeat": _ODDS,
    "sort": (*_ODDS, "table", "pick", "text"),
    "save": ("forget", "list", *_ODDS, "table", "pick", "text"),
    "forget": ("list", "notation", "table", "pick", "text"),
    "list": ("notation", "pick", "text"),
    "games": ("notation", "list", "save", "forget", "table", "pick", "text"),
    "text": (*_ODDS, "table", "pick"),
    "pick": ("table", "summary", "csv"),
    "table": ("summary", "csv"),
    "csv": ("json",),
}


def _option(text: str, metavar: str = "", default: object = None, **settings: Any) -> Any:
    """What click is told of an option. One whose value has no `metavar` is a flag."""
    value = {"metavar": metavar, "default": default} if metavar else {"is_flag": True}
    return {"help": text, **value, **settings}


def _limit(what: str, most: int) -> Any:
    return _option(f"Most {what} (default {most}).", "N", most, type=click.IntRange(0))


# fmt: off
class Options(Record):
    """The options in force. Each field's default is its declaration, which click's value hides."""

    notation: tuple[str, ...]
    verbose: bool = _option("Show the dice.")
    repeat: int | None = _option("Roll the line N times.", "N", type=click.IntRange(1))
    sort: bool = _option("Print a line's rolls from the highest down.")
    seed: str | None = _option("Roll the same dice for the same seed.", "TEXT", type=as_text)
    faces: Sequence[int] | None = _option("Use faces thrown by hand: 6,6,3.", "LIST", type=as_faces)
    game: str | None = _option(f"Judge by a game's rules: {', '.join(GAMES)}.",
        "NAME", shell_complete=game_names)
    games: bool = _option("List the games, each with an example.")

    odds: bool = _option("Tell the chances instead of rolling.")
    summary: bool = _option("One row of figures for each roll, and no chart.")
    at_most: bool = _option("Chart 'at most' in place of 'at least'.")
    csv: bool = _option("Print the odds as CSV.")
    trials: int | None = _option("Simulate the odds with N rolls.",
        "N", type=click.IntRange(1, MAX_TRIALS))

    table: Sequence[str] = _option(
        "Roll on a Markdown, CSV or text table. It may be given many times.",
        "FILE[#NAME]", multiple=True, shell_complete=files)
    column: str | None = _option("Print only this column of --table.", "NAME", type=as_text)
    pick: bool = _option("Pick one of the words, or of the piped lines.")
    text: bool = _option("Roll the dice in the words, or in piped prose.")

    set: Sequence[tuple[str, str]] = _option("Define a variable. With --odds, N=1..8 sweeps it.",
        "NAME=VALUE", multiple=True, type=as_setting)
    save: str | None = _option("Keep the notation as a macro.", "NAME", shell_complete=macro_names)
    forget: str | None = _option("Remove a macro.", "NAME", shell_complete=macro_names)
    list: bool = _option("List the macros, or the tables of --table.")
    config: str | None = _option("Use this macro file (or set ROLL_CONFIG).",
        "FILE", envvar="ROLL_CONFIG", shell_complete=files)

    json: bool = _option("Print one JSON object for each roll.")
    log: str | None = _option("Append each result to a file.", "FILE", shell_complete=files)
    color: str = _option("Style the output: auto, always or never.",
        "WHEN", "auto", type=click.Choice(["auto", "always", "never"], case_sensitive=False))
    quiet: bool = _option("Print no notes.")

    max_dice: int = _limit("dice in one roll", DEFAULT_LIMITS.max_dice)
    max_explosions: int = _limit("explosions of one die", DEFAULT_LIMITS.max_explosions)
    max_rerolls: int = _limit("rerolls of one die", DEFAULT_LIMITS.max_rerolls)

    completions: str | None = _option("Print the completion script for bash, zsh or fish.",
        "SHELL", type=click.Choice(["bash", "zsh", "fish"]))
    # Not click's own two, which look for translations, and so slow every start.
    version: bool = _option("Print the version.")
    help: bool = _option("Print this help.")
# fmt: on


def options_by_heading() -> dict[str, list[click.Option]]:
    groups: dict[str, list[click.Option]] = {}
    for name in Options._fields[1:]:
        if name in _HEADINGS:
            group = groups[_HEADINGS[name]] = []
        spellings = [*_SHORT_NAMES.get(name, ()), _spelled(name)]
        group.append(click.Option(spellings, **getattr(Options, name)))
    return groups


def _spelled(name: str) -> str:
    return name if name == "notation" else f"--{name.replace('_', '-')}"


def _given(options: Mapping[str, Any]) -> set[str]:
    return {key for key, v in options.items() if v not in (None, ()) and v is not False}


def ask_for_action(options: Mapping[str, Any]) -> bool:
    """Whether some options ask for something to be done, and do not only say how."""
    return not _given(options).isdisjoint(_ACTIONS)


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with `--odds` added where another implies it. A clash is a usage error."""
    given = _given(options)
    for name, excluded in _EXCLUDES.items():
        for other in excluded:
            if {name, other} <= given:
                raise click.UsageError(f"--{name} does not go with {_spelled(other)}")
    if "column" in given and "table" not in given:
        raise click.UsageError("--column needs a table, as in --table weather.md --column Winter")
    if "save" in given and "notation" not in given:
        raise click.UsageError("--save needs notation, as in `roll --save sword d20+5`")
    return {**options, "odds": True} if given.intersection(_ODDS) else dict(options)
