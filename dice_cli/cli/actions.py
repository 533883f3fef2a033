"""What the command does with its options, from the shell or at the prompt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import click

from dice_cli import __version__
from dice_cli.cli import shells
from dice_cli.cli.arguments import breaks_between
from dice_cli.cli.printer import Printer
from dice_cli.cli.setup import Setup
from dice_cli.cli.streams import for_this_shell, piped_lines
from dice_cli.core import MAX_LENGTH, ParseError
from dice_cli.core.resolve.reader import is_blank, is_no_line
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.scene.answers import ErrorAnswer, Event
from dice_cli.scene.settings import Settings
from dice_cli.scene.turns import roll_alone

if TYPE_CHECKING:
    from dice_cli.scene.interpreter import Interpreter

_LONGEST_JSON = 20 * MAX_LENGTH  # a character may take twelve


def about(ctx: click.Context, options: Mapping[str, Any]) -> str | None:
    """The help, the version or a completion script, if the options ask for one of them."""
    if options.get("help"):
        return for_this_shell(ctx.get_help()) + "\n"
    if options.get("version"):
        return f"roll {__version__}\n"
    shell = options.get("completions")
    return shells.completion_script(ctx.command, shell) if shell else None


def scene_for(setup: Setup) -> Interpreter | None:
    """The scene that the options ask for, if they do."""
    if not (setup.options.scene or setup.campaign):
        return None
    from dice_cli.scene.interpreter import Interpreter

    return Interpreter(setup.campaign)


def perform(printer: Printer, scene: Interpreter | None) -> None:
    """Roll, tell the odds, use a table or manage macros, as the options ask."""
    options, settings = printer.options, printer.settings
    words, context = options.notation, None
    if scene or _may_name_an_entry(" ".join(words), settings):
        from dice_cli.scene.interpreter import Interpreter

        context = (scene or Interpreter()).context(settings)
    environment = context.environment if context else settings.environment()
    named = (context.settings if context else settings).tables.get(" ".join(words))
    if named and settings.odds and not (options.table or environment.has(" ".join(words))):
        printer.options = options = options._replace(table=named, notation=())
    if (options.table or options.pick or options.text) and options.save is None:
        from dice_cli.cli.tables import TableCommands

        TableCommands(printer, environment, context.results if context else {}).perform()
    elif words and options.save is None and not options.games:
        _answer_words(printer, words, environment, scene)
    else:
        from dice_cli.cli import macros

        macros.perform(printer, environment, context)


def _answer_words(
    printer: Printer, words: Sequence[str], environment: Environment, scene: Interpreter | None
) -> None:
    """Answer the line that some arguments make, and tell what a shell may have done to them."""
    line, settings = " ".join(words), printer.settings
    breaks = breaks_between(words, environment)
    if scene:
        printer.print(scene.execute(line, settings, breaks))
    else:
        printer.print(_alone(line, settings, environment, breaks, is_whole_run=True))
    if printer.is_at_prompt:
        return
    if scene and not printer.output.has_failed:
        printer.report_unused_faces()
    if printer.has_parse_error and (hint := shells.parse_error_hint(words)):
        printer.output.say("hint", hint)
    if hint := shells.redirection_hint(line, printer.out):
        printer.note(hint)


def _may_name_an_entry(line: str, settings: Settings) -> bool:
    """Whether a line outside a scene may need one, for a sheet in a macro file."""
    names = {path[1].lower() for path in settings.entries}
    return bool(settings.entries) and (
        not line or bool(settings.player) or any(name in line.lower() for name in names)
    )


def _in_a_scene_of_its_own(
    line: str, settings: Settings, breaks: Sequence[int], error: ParseError | None = None
) -> Iterable[Event]:
    """The answers to a line such as `oracle` or `Zird Lore`, or else its notation's `error`."""
    from dice_cli.scene.interpreter import Interpreter

    return Interpreter().execute_alone(line, settings, breaks, error)


def _alone(
    line: str,
    settings: Settings,
    environment: Environment,
    breaks: Sequence[int] = (),
    *,
    is_whole_run: bool = False,
    prepare: Callable[[str], list[PreparedRoll]] | None = None,
) -> Iterable[Event]:
    """The answers to a line outside a scene, which is the fast path of a plain roll."""
    if _may_name_an_entry(line, settings):
        return _in_a_scene_of_its_own(line, settings, breaks)
    if settings.odds:
        from dice_cli.scene.line_odds import odds_of_line

        return odds_of_line(line, breaks, settings, environment, {})
    try:
        rolls = prepare(line) if prepare else settings.prepare(line, environment, breaks)
    except ParseError as error:
        from dice_cli.scene.sheets import may_be_a_command

        if may_be_a_command(line, settings.tables):
            return _in_a_scene_of_its_own(line, settings, breaks, error)
        return [ErrorAnswer(error, line)]
    return roll_alone(line, rolls, settings, uses_all_faces=is_whole_run)


def answer_piped_lines(printer: Printer, scene: Interpreter | None) -> None:
    """Answer each line before the next is awaited."""
    output, settings, has_rolled = printer.output, printer.settings, False
    environment = settings.environment()
    # A script often pipes the same few lines again and again.
    prepare = lru_cache(8)(partial(settings.prepare, environment=environment))
    has_players = printer.options.players
    for number, line in enumerate(piped_lines(_LONGEST_JSON if has_players else MAX_LENGTH), 1):
        if is_no_line(line) if scene else is_blank(line):
            continue
        output.place, has_rolled = f"line {number}: ", True
        if scene and has_players:
            printer.print(_players_line(line, scene, settings))
        elif scene:
            printer.print(scene.execute(line.strip(), settings))
        else:
            printer.print(_alone(line, settings, environment, prepare=prepare))
        printer.note_lost_letters(line)
    output.place = ""
    if not has_rolled:
        hint = "give one as in `roll 4dF+2`, or pipe in one on each line"
        printer.fail(ParseError("UNEXPECTED_END", "the input holds no roll", hint), "")
    elif not output.has_failed:
        printer.report_unused_faces()


def _players_line(text: str, scene: Interpreter, settings: Settings) -> Iterable[Event]:
    """The answers to a line of JSON, which says who has typed what."""
    import json

    try:
        sent = json.loads(text)
    except (ValueError, RecursionError):
        sent = None
    match sent:
        case {"player": str() | int() as player, "line": str(line)} if not is_no_line(line):
            return scene.execute(line.strip(), settings.for_player(str(player)))
    hint = 'send one object on each line, as in {"player": "Ann", "line": "d20+5"}'
    error = ParseError("UNEXPECTED_TOKEN", "this is no player and line", hint, 0, len(text))
    return [ErrorAnswer(error, text[:MAX_LENGTH])]
