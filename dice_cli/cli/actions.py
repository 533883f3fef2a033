"""What the command does with its options, from the shell or at the prompt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from dice_cli import __version__
from dice_cli.cli import rolls, shells
from dice_cli.cli.output import for_this_shell
from dice_cli.cli.session import Session
from dice_cli.core.errors import ParseError
from dice_cli.core.syntax.reader import is_blank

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
    return value is not None and value is not False and value != ()


def about(ctx: click.Context, options: Mapping[str, Any]) -> str | None:
    """The help, the version or a completion script, if the options ask for one of them."""
    if options.get("help"):
        return for_this_shell(ctx.get_help()) + "\n"
    if options.get("version"):
        return f"roll {__version__}\n"
    shell = options.get("completions")
    return shells.completion_script(ctx.command, shell) if shell else None


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with `--odds` added where another implies it. A clash is a usage error."""
    given = {name for name, value in options.items() if is_given(value)}
    for name, excluded in _EXCLUDES.items():
        for other in excluded:
            if {name, other} <= given:
                what = "notation" if other == "notation" else f"--{other.replace('_', '-')}"
                raise click.UsageError(f"--{name} does not go with {what}")
    if "column" in given and "table" not in given:
        raise click.UsageError("--column needs a table, as in --table weather.md --column Winter")
    if "save" in given and "notation" not in given:
        raise click.UsageError("--save needs notation, as in `roll --save sword d20+5`")
    return {**options, "odds": True} if given.intersection(_ODDS) else dict(options)


def perform(session: Session) -> None:
    """Roll, tell the odds, use a table or manage macros, as the session's options ask."""
    options = session.options
    words, line = options.notation, " ".join(options.notation)
    if options.table or options.pick or options.text:
        from dice_cli.cli import tables

        if options.table:
            tables.roll_tables(session, options.table, words)
        else:
            (tables.pick if options.pick else tables.roll_text)(session, words)
    elif words and options.save is None:
        answer(session, line, words)
        if hint := shells.redirection_hint(line, session.out):
            session.note(hint)
    else:
        from dice_cli.cli import macros

        if options.save is not None:
            macros.save(session, options.save, line)
        elif options.forget is not None:
            macros.forget(session, options.forget)
        else:
            (macros.list_games if options.games else macros.list_macros)(session)


def answer(session: Session, line: str, words: Sequence[str] = ()) -> None:
    """Roll a line or tell its odds. `words` are the arguments that it came as, if it did."""
    try:
        if session.options.odds:
            from dice_cli.cli.odds import tell_odds

            notes = tell_odds(session, line, words)
        else:
            notes = rolls.roll_line(session, line, words)
    except ParseError as error:
        session.fail(error, line)
        session.out.release_json()
        if words and not session.memory and (hint := shells.parse_error_hint(words)):
            session.err.say("hint", hint)
        return
    session.out.release_json()
    for message in dict.fromkeys(note.message for note in notes):
        session.note(message)
    session.out.flush()


def answer_piped_lines(session: Session) -> None:
    """Answer each line before the next is awaited."""
    from dice_cli.cli.stdin import piped_lines

    has_rolled = False
    for number, line in enumerate(piped_lines(), 1):
        if is_blank(line):
            continue
        session.place, has_rolled = f"line {number}: ", True
        answer(session, line)
        session.note_lost_letters(line)
    session.place = ""
    if not has_rolled:
        hint = "give one as in `roll 4dF+2`, or pipe in one on each line"
        session.fail(ParseError("UNEXPECTED_END", "the input holds no roll", hint), "")
    elif not session.has_failed:
        session.report_unused_faces()
