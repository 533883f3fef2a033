"""`--save`, `--forget`, `--list` and `--games`."""

from dice_cli.cli.arguments import as_text
from dice_cli.cli.session import Session
from dice_cli.core import MAX_LENGTH, ParseError, macros, quote, to_json
from dice_cli.core.errors import OperationalError
from dice_cli.core.resolve import defining
from dice_cli.formatter import plain


def save(session: Session, key: str, notation: str) -> None:
    """Keep notation under a name in the macro file, if both are sound."""
    from dice_cli.storage.writer import set_macro

    key, notation = macros.bare_name(as_text(key)), notation.strip()
    try:
        defining.check_name(key)
        notes = defining.notes_on_macro(key, notation, session.definitions)
    except ParseError as error:
        raise OperationalError(error.message, error.hint) from None
    except defining.InvalidMacro as error:
        session.fail(error.error, error.text)
        return
    for note in notes:
        session.note(note)
    set_macro(session.macros, key, notation, session.note)
    _confirm(session, f"saved {quote(key)} in {session.macros.path}")
    saved = session.macros.macros
    for old in (key, *macros.replaced_keys(saved, key, notation)):
        if old in saved and (old, str(saved[old])) != (key, notation):
            session.note(f"it replaces {old} = {str(saved[old])[:MAX_LENGTH]}")
    if session.options.game:
        session.note("--game is not saved with a macro; the macro file can name a game")


def forget(session: Session, name: str) -> None:
    """Remove a macro from the macro file."""
    from dice_cli.storage.writer import set_macro

    bare = macros.bare_name(as_text(name))
    saved = macros.Definitions(session.macros.macros)
    if (key := saved.key_of(name) or saved.key_of(bare)) is None:
        message = f"there is no macro {quote(bare)} in {session.macros.path}"
        raise OperationalError(message, "`roll --list` shows the macros")
    set_macro(session.macros, key, None, session.note)
    _confirm(session, f"removed {quote(key)} from {session.macros.path}")


def list_macros(session: Session) -> None:
    """List the macros and variables, and at the prompt the named results too."""
    variables, totals = session.variables, session.interpreter.totals if session.interpreter else {}
    if session.options.json:
        as_json = {name: to_json(total) for name, total in totals.items()}
        session.out.write(plain.json_line({**variables, **as_json}))
    else:
        session.out.write(plain.definition_lines(variables, totals))
    if not (variables or totals):
        _confirm(session, "there are no macros yet; keep one with `roll --save sword d20+5`")


def list_games(session: Session) -> None:
    """List the games. A user's game that cannot be read gets a note instead."""
    games = []
    for name in session.macros.games.names:
        try:
            games.append(session.macros.games[name])
        except ParseError as error:
            session.note(error.message)
    if session.options.json:
        session.out.write("".join(plain.json_line(plain.game_as_json(game)) for game in games))
    else:
        session.out.write(plain.game_lines(games, session.out.screen))


def _confirm(session: Session, message: str) -> None:
    """Tell a person at a terminal that all went well. A script has the exit status."""
    if session.err.is_terminal:
        session.note(message)
