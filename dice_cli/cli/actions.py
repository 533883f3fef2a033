"""What the command does with its options, from the shell or at the prompt."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from dice_cli import __version__
from dice_cli.cli import rolls, shells
from dice_cli.cli.session import Session
from dice_cli.cli.streams import for_this_shell, piped_lines
from dice_cli.core import ParseError
from dice_cli.core.resolve.reader import is_blank


def about(ctx: click.Context, options: Mapping[str, Any]) -> str | None:
    """The help, the version or a completion script, if the options ask for one of them."""
    if options.get("help"):
        return for_this_shell(ctx.get_help()) + "\n"
    if options.get("version"):
        return f"roll {__version__}\n"
    shell = options.get("completions")
    return shells.completion_script(ctx.command, shell) if shell else None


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
        if words and not session.interpreter and (hint := shells.parse_error_hint(words)):
            session.err.say("hint", hint)
        return
    session.out.release_json()
    for message in dict.fromkeys(note.message for note in notes):
        session.note(message)
    session.out.flush()


def answer_piped_lines(session: Session, answer_line: Callable[[Session, str], None]) -> None:
    """Answer each line before the next is awaited."""
    has_rolled = False
    for number, line in enumerate(piped_lines(), 1):
        if is_blank(line):
            continue
        session.place, has_rolled = f"line {number}: ", True
        answer_line(session, line)
        session.note_lost_letters(line)
    session.place = ""
    if not has_rolled:
        hint = "give one as in `roll 4dF+2`, or pipe in one on each line"
        session.fail(ParseError("UNEXPECTED_END", "the input holds no roll", hint), "")
    elif not session.has_failed:
        session.report_unused_faces()
