"""The command's options, their values, and which of them go together."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from dice_cli.cli.arguments import as_faces, as_setting, as_text
from dice_cli.cli.shells import files, game_names, macro_names
from dice_cli.core import DEFAULT_LIMITS, Record
from dice_cli.core.games.catalog import GAMES
from dice_cli.core.limits import MAX_TRIALS

_ACTIONS = ("notation", "table", "pick", "text", "save", "forget", "list", "games")
_ODDS = ("odds", "trials", "summary", "at_most", "csv", "chart", "plot")
# Options that do not go together. A key excludes all that it lists.
_EXCLUDES = {
    "faces": ("seed", *_ODDS),
    "repeat": _ODDS,
    "sort": (*_ODDS, "table", "pick", "text"),
    "save": ("forget", "list", *_ODDS, "pick", "text", "column", "distinct"),
    "forget": ("list", "notation", "table", "pick", "text"),
    "list": ("notation", "pick", "text"),
    "games": ("list", "save", "forget", "table", "pick", "text"),
    "text": (*_ODDS, "table", "pick"),
    "pick": ("table", "summary", "csv", "plot"),
    "table": ("summary", "csv", "plot"),
    "distinct": (*_ODDS, "list"),
    "csv": ("json",),
    "scene": _ACTIONS,
    "players": (*_ACTIONS, "player"),
}


class Options(Record):
    """The value of each option that is in force."""

    notation: tuple[str, ...]
    verbose: bool
    repeat: int | None
    sort: bool
    scene: bool
    campaign: str | None
    player: str | None
    players: bool
    seed: str | None
    faces: Sequence[int] | None
    game: str | None
    games: bool
    odds: bool
    summary: bool
    at_most: bool
    csv: bool
    chart: bool
    plot: str | None
    trials: int | None
    table: Sequence[str]
    column: str | None
    pick: bool
    distinct: bool
    text: bool
    set: Sequence[tuple[str, str]]
    save: str | None
    forget: str | None
    list: bool
    config: Sequence[str]
    json: bool
    log: str | None
    color: str
    quiet: bool
    max_dice: int
    max_explosions: int
    max_rerolls: int
    completions: str | None
    version: bool
    help: bool


def _flag(names: str, text: str) -> click.Option:
    return click.Option(names.split(), is_flag=True, help=text)


def _valued(usage: str, text: str, **settings: Any) -> click.Option:
    """An option that takes a value. Its `usage` is its names, and then a word for that value."""
    *names, metavar = usage.split()
    return click.Option(names, metavar=metavar, help=text, **settings)


def _limit(name: str, what: str, most: int) -> click.Option:
    text = f"Most {what} (default {most})."
    return _valued(f"{name} N", text, default=most, type=click.IntRange(0))


# The options under each heading of the help.
OPTIONS = {
    "Rolling": [
        _flag("-v --verbose", "Show the dice."),
        _valued("-n --repeat N", "Roll the line N times.", type=click.IntRange(1)),
        _flag("--sort", "Print a line's rolls from the highest down."),
        _valued("--seed TEXT", "Roll the same dice for the same seed.", type=as_text),
        _valued("--faces LIST", "Use faces thrown by hand: 6,6,3.", type=as_faces),
        _valued(
            "--game NAME",
            f"Judge by a game's rules: {', '.join(GAMES)}.",
            shell_complete=game_names,
        ),
        _flag("--games", "List the games, or explain the one that is named."),
    ],
    "Scenes": [
        _valued(
            "--campaign FILE", "Keep sheets, counters and decks in this file.", shell_complete=files
        ),
        _valued(
            "--player NAME", "Type as this player, whose sheet has the variables.", type=as_text
        ),
        _flag("--scene", "Let piped lines share names, changes and undo, as at the prompt."),
        _flag("--players", 'Read each line of the scene as JSON, with "player" and "line".'),
    ],
    "Odds": [
        _flag("--odds", "Tell the chances instead of rolling."),
        _flag("--summary", "One row of figures for each roll, and no chart."),
        _flag("--chart", "Draw the whole chart for the odds of a change too."),
        _valued(
            "--plot FILE", "Draw the odds as a picture: .png, .svg or .pdf.", shell_complete=files
        ),
        _flag("--at-most", "Chart 'at most' in place of 'at least'."),
        _flag("--csv", "Print the odds as CSV."),
        _valued(
            "--trials N", "Simulate the odds with N rolls.", type=click.IntRange(1, MAX_TRIALS)
        ),
    ],
    "Tables and prose": [
        _valued(
            "--table FILE[#NAME]",
            "Roll on a Markdown, CSV or text table. It may be given many times.",
            multiple=True,
            shell_complete=files,
        ),
        _valued("--column NAME", "Print only this column of --table.", type=as_text),
        _flag("--pick", "Pick one of the words, or of the piped lines."),
        _flag("--distinct", "With -n, let no row of --table or --pick come twice."),
        _flag("--text", "Roll the dice in the words, or in piped prose."),
    ],
    "Macros": [
        _valued(
            "--set NAME=VALUE",
            "Define a variable. With --odds, N=1..8 or N=4,6,8 sweeps it.",
            multiple=True,
            type=as_setting,
        ),
        _valued(
            "--save NAME",
            "Keep the notation as a macro, or name the tables of --table.",
            shell_complete=macro_names,
        ),
        _valued("--forget NAME", "Remove a macro or a named table.", shell_complete=macro_names),
        _flag("--list", "List the macros, or the tables of --table."),
        _valued(
            "--config FILE",
            "Use this macro file (or set ROLL_CONFIG). Of several, the later ones win.",
            multiple=True,
            shell_complete=files,
        ),
    ],
    "Output": [
        _flag("--json", "Print one JSON object for each roll."),
        _valued("--log FILE", "Append each result to a file.", shell_complete=files),
        _valued(
            "--color WHEN",
            "Style the output: auto, always or never.",
            default="auto",
            type=click.Choice(["auto", "always", "never"], case_sensitive=False),
        ),
        _flag("-q --quiet", "Print no notes."),
    ],
    "Limits": [
        _limit("--max-dice", "dice in one roll", DEFAULT_LIMITS.max_dice),
        _limit("--max-explosions", "explosions of one die", DEFAULT_LIMITS.max_explosions),
        _limit("--max-rerolls", "rerolls of one die", DEFAULT_LIMITS.max_rerolls),
    ],
    "About": [
        _valued(
            "--completions SHELL",
            "Print the completion script for bash, zsh or fish.",
            type=click.Choice(["bash", "zsh", "fish"]),
        ),
        # Not click's own two, which look for translations, and so slow every start.
        _flag("--version", "Print the version."),
        _flag("-h --help", "Print this help."),
    ],
}


def _spelled(name: str) -> str:
    return name if name == "notation" else f"--{name.replace('_', '-')}"


def _given(options: Mapping[str, Any]) -> set[str]:
    return {key for key, v in options.items() if v not in (None, ()) and v is not False}


def ask_for_action(options: Mapping[str, Any]) -> bool:
    """Whether some options ask for something to be done, and do not only say how."""
    return not _given(options).isdisjoint(_ACTIONS)


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with any that they imply. A clash is a usage error."""
    given = _given(options)
    for name, excluded in _EXCLUDES.items():
        for other in excluded:
            if {name, other} <= given:
                raise click.UsageError(f"--{name} does not go with {_spelled(other)}")
    if "column" in given and "table" not in given:
        raise click.UsageError("--column needs a table, as in --table weather.md --column Winter")
    if "distinct" in given and given.isdisjoint({"table", "pick"}):
        raise click.UsageError(
            "--distinct needs --table or --pick, as in -n 2 --distinct --pick a b c"
        )
    if "plot" in given and "notation" not in given:
        raise click.UsageError("--plot needs a roll, as in `roll --plot odds.png 2d6`")
    if "save" in given and len(given & {"notation", "table"}) != 1:
        raise click.UsageError(
            "--save needs either notation or --table, as in `roll --save sword d20+5`"
        )
    implied = {"odds": not given.isdisjoint(_ODDS), "scene": "players" in given}
    return {**options, **{name: True for name in implied if implied[name]}}
