"""`--save`, `--forget` and `--list`, and the checks that the prompt's variables share."""

from __future__ import annotations

from dice_cli.cli.arguments import bare_name
from dice_cli.cli.channels import Failure
from dice_cli.cli.session import Session
from dice_cli.core.errors import ParseError
from dice_cli.core.syntax.definitions import StandIns, reference
from dice_cli.core.syntax.reader import is_notation, parse_line
from dice_cli.core.text import quote
from dice_cli.formatter import plain


def objection_to(name: str) -> tuple[str, str] | None:
    """Why a name cannot be a macro's, and what to do about it."""
    if is_notation(name):
        return f"{quote(name)} is notation, so it cannot be a name", "choose a word, such as sword"
    if not name or not name.isprintable() or name[0] == "-" or set(name) & set("{}@#,;"):
        hint = "use letters, digits, spaces and the like, but none of { } @ # , ; or a leading -"
        return f"{quote(name)} cannot be a name", hint
    return None


def is_sound(session: Session, name: str, notation: str) -> bool:
    """Does the notation parse once it bears that name? If not, say why."""
    variables = StandIns({**session.variables, name: notation})
    try:
        parse_line(notation, variables)
    except ParseError as error:
        session.fail(error, notation)
        return False
    for missing in variables.undefined:
        session.note(f"{reference(missing)} is not defined yet, and {quote(name)} will need it")
    return True


def save(session: Session, name: str, notation: str) -> None:
    from dice_cli.cli.macros.writer import set_macro

    name, notation = bare_name(name), notation.strip()
    if objection := objection_to(name):
        raise Failure(*objection)
    if is_sound(session, name, notation):
        set_macro(session.macros.path, name, notation, session.note)
        _confirm(session, f"saved {quote(name)} in {session.macros.path}")


def forget(session: Session, name: str) -> None:
    from dice_cli.cli.macros.writer import set_macro

    name = name if name in session.macros.macros else bare_name(name)
    if name not in session.macros.macros:
        message = f"there is no macro {quote(name)} in {session.macros.path}"
        raise Failure(message, "`roll --list` shows the macros")
    set_macro(session.macros.path, name, None, session.note)
    _confirm(session, f"removed {quote(name)} from {session.macros.path}")


def list_macros(session: Session) -> None:
    variables = session.variables
    session.out.write(
        plain.json_line(variables) if session.settings.json else plain.macro_lines(variables)
    )
    if not variables:
        _confirm(session, "there are no macros yet; keep one with `roll --save sword d20+5`")


def _confirm(session: Session, message: str) -> None:
    """For a person at a terminal. A script has the exit status."""
    if session.err.is_terminal:
        session.note(message)
