"""`--save`, `--forget`, `--list` and `--games`, and the checks that the prompt shares."""

from itertools import islice, product

from dice_cli.cli.arguments import bare_name
from dice_cli.cli.session import Session
from dice_cli.cli.streams import Failure
from dice_cli.core import MAX_LENGTH, ParseError, quote, to_json
from dice_cli.core.syntax import macros, reader
from dice_cli.core.syntax.tokens import reference
from dice_cli.formatter import plain

_MOST_CHOICES = 256


def check_name(key: str) -> None:
    """Refuse a name or a signature that cannot be a macro's."""
    name, parameters = macros.signature_of(key)
    for word in (key, name, *parameters):
        if reader.is_notation(word):
            hint = "choose a word, such as sword"
            raise Failure(f"{quote(word)} is notation, so it cannot be a name", hint)
    if not name or not key.isprintable() or name[0] == "-" or set(name) & set("{}@#,;"):
        hint = "use letters, digits, spaces and the like, but none of { } @ # , ; or a leading -"
        raise Failure(f"{quote(key)} cannot be a name", hint)


def is_sound(session: Session, key: str, notation: str) -> bool:
    """Whether a macro's notation parses under its new name. If not, the error is printed."""
    name, parameters = macros.signature_of(key)
    variables = macros.with_macro(session.variables, key, notation)
    errors = []
    # Each argument may be meant as a pool or as a number, so it is enough that some choice parses.
    for choice in islice(product(("1d6", "1"), repeat=len(parameters)), _MOST_CHOICES):
        arguments = dict(zip(parameters, choice, strict=True))
        definitions = macros.StandIns(variables | arguments, session.macros.games)
        try:
            for text in (notation, *filter(None, parameters.values())):
                reader.parse_line(text, definitions)
        except ParseError as error:
            errors.append((error, text))
            continue
        for missing in definitions.undefined:
            session.note(f"{reference(missing)} is not defined yet, and {quote(name)} will need it")
        return True
    session.fail(*errors[0])
    return False


def save(session: Session, key: str, notation: str) -> None:
    from dice_cli.cli.config_writer import set_macro

    key, notation = bare_name(key), notation.strip()
    check_name(key)
    if is_sound(session, key, notation):
        set_macro(session.macros.path, key, notation, session.note)
        _confirm(session, f"saved {quote(key)} in {session.macros.path}")
        saved = session.macros.macros
        for old in (key, *macros.replaced_keys(saved, key, notation)):
            if old in saved and (old, str(saved[old])) != (key, notation):
                session.note(f"it replaces {old} = {str(saved[old])[:MAX_LENGTH]}")
        if session.options.game:
            session.note("--game is not saved with a macro; the macro file can name a game")


def forget(session: Session, name: str) -> None:
    from dice_cli.cli.config_writer import set_macro

    saved = macros.Definitions(session.macros.macros)
    if (key := saved.key_of(name) or saved.key_of(bare_name(name))) is None:
        message = f"there is no macro {quote(bare_name(name))} in {session.macros.path}"
        raise Failure(message, "`roll --list` shows the macros")
    set_macro(session.macros.path, key, None, session.note)
    _confirm(session, f"removed {quote(key)} from {session.macros.path}")


def list_macros(session: Session) -> None:
    """List the macros and variables, and at the prompt the named results too."""
    variables, results = session.variables, session.results
    totals = {name: result.total for name, result in results.items() if name != "last"}
    if session.options.json:
        as_json = {name: to_json(total) for name, total in totals.items()}
        session.out.write(plain.json_line({**variables, **as_json}))
    else:
        session.out.write(plain.definition_lines(variables, totals))
    if not (variables or totals):
        _confirm(session, "there are no macros yet; keep one with `roll --save sword d20+5`")


def list_games(session: Session) -> None:
    games = []
    for name in session.macros.games.names:
        try:
            games.append(session.macros.games[name])
        except ParseError as fault:
            session.note(fault.message)
    if session.options.json:
        session.out.write("".join(plain.json_line(plain.game_as_json(game)) for game in games))
    else:
        session.out.write(plain.game_lines(games, session.out.screen))


def _confirm(session: Session, message: str) -> None:
    """Tell a person at a terminal that all went well. A script has the exit status."""
    if session.err.is_terminal:
        session.note(message)
