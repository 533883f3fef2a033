"""What the command does with its options, from the shell or at the prompt."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import click

from dice_cli import __version__
from dice_cli.cli import completion, rolls, shell_hints
from dice_cli.cli.session import Session

# Options that ask for something to be done, and do not only say how.
ACTIONS = ("notation", "table", "pick", "text", "save", "forget", "list", "games")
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


def is_given(value: object) -> bool:
    return value is not None and value is not False and value != () and value != {}


def about(ctx: click.Context, options: Mapping[str, Any]) -> str | None:
    """What the command was asked to say about itself, if anything."""
    if options.get("help"):
        return ctx.get_help() + "\n"
    if options.get("version"):
        return f"roll {__version__}\n"
    if options.get("completions"):
        return completion.script(ctx.command, options["completions"])
    return None


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with what they imply, unless some do not go together."""
    given = {name for name, value in options.items() if is_given(value)}
    for name, excluded in _EXCLUDES.items():
        for other in excluded:
            if {name, other} <= given:
                what = "notation" if other == "notation" else f"--{other.replace('_', '-')}"
                raise click.UsageError(f"--{name} does not go with {what}")
    if "save" in given and "notation" not in given:
        raise click.UsageError("--save needs notation, as in `roll --save sword d20+5`")
    return {**options, "odds": True} if given.intersection(_ODDS) else dict(options)


def perform(session: Session) -> None:
    """Do what the session's options ask for, which is one of the ACTIONS."""
    options = session.options
    words, line = options["notation"], " ".join(options["notation"])
    if options["table"] is not None or options["pick"] or options["text"]:
        from dice_cli.cli import play

        if options["table"] is not None:
            play.roll_table(session, options["table"], words)
        else:
            (play.pick if options["pick"] else play.roll_text)(session, words)
    elif words and options["save"] is None:
        rolls.answer(session, line, words)
        if hint := shell_hints.for_redirection(line, session.out):
            session.note(hint)
    else:
        from dice_cli.cli.macros import commands

        if options["save"] is not None:
            commands.save(session, options["save"], line)
        elif options["forget"] is not None:
            commands.forget(session, options["forget"])
        else:
            (commands.list_games if options["games"] else commands.list_macros)(session)
