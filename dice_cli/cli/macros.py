"""`--save`, `--forget`, `--list` and `--games`."""

from collections.abc import Mapping

from dice_cli.cli.arguments import as_text
from dice_cli.cli.printer import Printer
from dice_cli.core import MAX_LENGTH, ParseError, Value, macros, quote, to_json
from dice_cli.core.errors import OperationalError
from dice_cli.core.resolve import defining
from dice_cli.core.resolve.scope import Environment
from dice_cli.formatter import plain
from dice_cli.scene.help import definition_lines


def perform(printer: Printer, environment: Environment, totals: Mapping[str, Value]) -> None:
    """Do what one of these options asks. `totals` are those of a scene's named results."""
    options = printer.options
    if options.save is not None:
        save(printer, options.save, " ".join(options.notation), environment)
    elif options.forget is not None:
        forget(printer, options.forget)
    elif options.games:
        list_games(printer)
    else:
        list_macros(printer, environment, totals)


def save(printer: Printer, key: str, notation: str, environment: Environment) -> None:
    """Keep notation under a name in the macro file, if both are sound."""
    from dice_cli.storage.writer import set_macro  # which loads tomlkit

    key, notation = macros.bare_name(as_text(key)), notation.strip()
    try:
        defining.check_name(key)
        notes = defining.notes_on_macro(key, notation, environment.definitions)
    except ParseError as error:
        raise OperationalError(error.message, error.hint) from None
    except defining.InvalidMacro as error:
        printer.fail(error.error, error.text)
        return
    if "game" in printer.setup.given and (game := printer.options.game):
        example = printer.settings.games[game].example
        hint = f"save its own roll, as in `roll --save NAME '{example}'`"
        raise OperationalError(
            "--game is not saved with a macro, which would then roll without it",
            hint if example else None,
        )
    for note in notes:
        printer.note(note)
    set_macro(printer.setup.file, key, notation, printer.note)
    _confirm(printer, f"saved {quote(key)} in {printer.setup.file.path}")
    saved = printer.setup.file.macros
    for old in (key, *macros.replaced_keys(saved, key, notation)):
        if old in saved and (old, str(saved[old])) != (key, notation):
            printer.note(f"it replaces {old} = {str(saved[old])[:MAX_LENGTH]}")
    if printer.options.game:
        printer.note("--game is not saved with a macro; the macro file can name a game")


def forget(printer: Printer, name: str) -> None:
    """Remove a macro from the macro file."""
    from dice_cli.storage.writer import set_macro

    bare = macros.bare_name(as_text(name))
    saved = macros.Definitions(printer.setup.file.macros)
    if (key := saved.key_of(name) or saved.key_of(bare)) is None:
        message = f"there is no macro {quote(bare)} in {printer.setup.file.path}"
        raise OperationalError(message, "`roll --list` shows the macros")
    set_macro(printer.setup.file, key, None, printer.note)
    _confirm(printer, f"removed {quote(key)} from {printer.setup.file.path}")


def list_macros(printer: Printer, environment: Environment, totals: Mapping[str, Value]) -> None:
    """List the macros and variables, and at the prompt the named results too."""
    variables = environment.definitions.variables
    if printer.options.json:
        as_json = {name: to_json(total) for name, total in totals.items()}
        printer.out.write(plain.json_line({**variables, **as_json}))
    else:
        printer.out.write(definition_lines(variables, totals))
    if not (variables or totals):
        _confirm(printer, "there are no macros yet; keep one with `roll --save sword d20+5`")


def list_games(printer: Printer) -> None:
    """List the games. A user's game that cannot be read gets a note instead."""
    games = []
    for name in printer.setup.file.games.names:
        try:
            games.append(printer.setup.file.games[name])
        except ParseError as error:
            printer.note(error.message)
    if printer.options.json:
        printer.out.write("".join(plain.json_line(plain.game_as_json(game)) for game in games))
    else:
        printer.out.write(plain.game_lines(games, printer.out.screen))


def _confirm(printer: Printer, message: str) -> None:
    """Tell a person at a terminal that all went well. A script has the exit status."""
    if printer.output.err.is_terminal:
        printer.note(message)
