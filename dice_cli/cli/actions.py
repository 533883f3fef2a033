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
from dice_cli.cli.streams import for_this_shell, piped_lines
from dice_cli.core import ParseError
from dice_cli.core.resolve.reader import is_blank, is_no_line
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.scene.answers import ErrorAnswer, Event
from dice_cli.scene.settings import Settings
from dice_cli.scene.turns import roll_alone

if TYPE_CHECKING:
    from dice_cli.scene.interpreter import Interpreter


def about(ctx: click.Context, options: Mapping[str, Any]) -> str | None:
    """The help, the version or a completion script, if the options ask for one of them."""
    if options.get("help"):
        return for_this_shell(ctx.get_help()) + "\n"
    if options.get("version"):
        return f"roll {__version__}\n"
    shell = options.get("completions")
    return shells.completion_script(ctx.command, shell) if shell else None


def perform(printer: Printer, scene: Interpreter | None = None) -> None:
    """Roll, tell the odds, use a table or manage macros, as the options ask."""
    options = printer.options
    words, settings = options.notation, printer.settings
    environment = scene.environment(settings) if scene else settings.environment()
    if options.table or options.pick or options.text:
        from dice_cli.cli.tables import TableCommands

        TableCommands(printer, environment, scene.results if scene else None).perform()
    elif words and options.save is None:
        _answer_words(printer, words, environment, scene)
    else:
        from dice_cli.cli import macros

        macros.perform(printer, environment, scene.totals if scene else {})


def _answer_words(
    printer: Printer, words: Sequence[str], environment: Environment, scene: Interpreter | None
) -> None:
    """Answer the line that some arguments make, and tell what a shell may have done to them."""
    line, settings = " ".join(words), printer.settings
    breaks = breaks_between(words, environment)
    if scene:
        printer.print(scene.execute(line, settings, breaks))
        return
    printer.print(_alone(line, settings, environment, breaks, is_whole_run=True))
    if printer.has_parse_error and (hint := shells.parse_error_hint(words)):
        printer.output.say("hint", hint)
    if hint := shells.redirection_hint(line, printer.out):
        printer.note(hint)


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
    if settings.odds:
        from dice_cli.scene.line_odds import odds_of_line

        return odds_of_line(line, breaks, settings, environment, {})
    try:
        rolls = prepare(line) if prepare else settings.prepare(line, environment, breaks)
    except ParseError as error:
        return [ErrorAnswer(error, line)]
    return roll_alone(line, rolls, settings, uses_all_faces=is_whole_run)


def answer_piped_lines(printer: Printer, scene: Interpreter | None) -> None:
    """Answer each line before the next is awaited."""
    output, settings, has_rolled = printer.output, printer.settings, False
    environment = settings.environment()
    # A script often pipes the same few lines again and again.
    prepare = lru_cache(8)(partial(settings.prepare, environment=environment))
    for number, line in enumerate(piped_lines(), 1):
        if is_no_line(line) if scene else is_blank(line):
            continue
        output.place, has_rolled = f"line {number}: ", True
        if scene:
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
