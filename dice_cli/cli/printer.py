"""The one printer of answers: for the command's words, a pipe and the prompt."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from dice_cli.cli.setup import Setup
from dice_cli.cli.streams import Output
from dice_cli.core import EvaluationError, ParseError, RollError
from dice_cli.core.results.breakdown import escaped
from dice_cli.core.results.result import RollResult
from dice_cli.formatter import messages, plain
from dice_cli.formatter.log_entry import log_entry
from dice_cli.scene.answers import (
    DefinitionAnswer,
    ErrorAnswer,
    Event,
    MessageAnswer,
    OddsAnswer,
    Remark,
    RollAnswer,
    TextAnswer,
)
from dice_cli.scene.turns import check_faces_used
from dice_cli.storage.log import add_to_log

if TYPE_CHECKING:
    from dice_cli.cli.odds import OddsPrinter


class Printer:
    """Prints and logs answers, in the form that the options ask for."""

    def __init__(self, output: Output, setup: Setup, *, is_at_prompt: bool = False) -> None:
        self.output, self.setup = output, setup
        self.out, self.options, self.settings = output.out, setup.options, setup.settings
        self.has_rolled = False  # a line has given a roll or a row, and not by a change
        self.has_parse_error = False
        self._is_at_prompt = is_at_prompt
        self._log = setup.options.log or setup.file.log
        self._told: set[Hashable] = set()  # the errors of this line that stderr has had
        self._odds: OddsPrinter | None = None
        on_a_terminal = self.options.faces is not None or setup.file.is_verbose
        self._shows_dice = (
            self.options.verbose or is_at_prompt or (on_a_terminal and self.out.is_terminal)
        )
        self._text_of = self._formatter()

    def print(self, events: Iterable[Event]) -> None:
        """Print all that one line gives, and then its notes."""
        if self._log and not self.options.odds:
            add_to_log(self._log, None)  # so that no die is rolled for a log that is not writable
        self._told, self._odds, notes = set(), None, []
        for event in events:
            if type(event) is Remark and event.kind == "note":
                notes.append(event.message)
            else:
                self._print(event)
            del event  # odds may be large, and the next are made before this name is bound anew
        if self._odds:
            self._odds.finish()
        self.output.end_line()
        for note in notes:
            self.note(note)
        self.out.flush()

    def _print(self, event: Event) -> None:
        match event:
            case RollAnswer():
                try:
                    self._print_roll(event)
                except EvaluationError as error:  # in the view of a user's game
                    self.fail(error, event.result.notation)
            case TextAnswer():
                self._print_text(event)
            case OddsAnswer():
                from dice_cli.cli.odds import OddsPrinter

                self._odds = self._odds or OddsPrinter(self.output, self.options)
                self._odds.add(event)
            case DefinitionAnswer() if self._is_at_prompt:
                pass
            case MessageAnswer():
                self._print_message(event)
            case ErrorAnswer():
                self.fail(event.error, event.notation)
            case Remark():
                self.output.say(event.kind, event.message)

    def _print_roll(self, answer: RollAnswer) -> None:
        if self.options.json:
            self.output.write_json(answer.to_dict())
        else:
            self.out.write(self._text_of(answer.result))
        self.has_rolled |= not answer.after
        if self._log:
            add_to_log(self._log, log_entry(answer.result, answer.after))

    def _print_text(self, answer: TextAnswer) -> None:
        from dice_cli.formatter import table_view

        rolled, on_screen = answer.rolled, self.out.is_terminal
        if self.options.json:
            self.output.write_json(answer.to_dict())
        else:
            shown = [rolled.roll] if rolled.roll else rolled.rolls if self.options.verbose else []
            dice = "".join(map(self._text_of, shown if self._shows_dice else ()))
            text = table_view.with_headers(rolled) if on_screen else rolled.text
            self.out.write(dice + table_view.passed(text, is_terminal=on_screen) + answer.end)
        self.has_rolled = True
        if self._log and (rolled.roll or rolled.rolls):
            add_to_log(self._log, table_view.log_entry(rolled))

    def _print_message(self, answer: MessageAnswer) -> None:
        if self.options.json:
            self.output.write_json(answer.to_dict())
        else:
            is_markdown = self.options.verbose and isinstance(answer, DefinitionAnswer)
            self.out.write((escaped(answer.message) if is_markdown else answer.message) + "\n")
        if self._log and answer.is_logged:
            add_to_log(self._log, answer.message)

    def fail(self, error: RollError, notation: str) -> None:
        """Report an error in some notation. If the line repeats it, only the JSON has it again."""
        output = self.output
        output.has_failed = True
        self.has_parse_error |= isinstance(error, ParseError)
        if self.options.json:
            output.write_json(ErrorAnswer(error, notation).to_dict())
        cause = (error.code, notation, error.start) if notation else error.message
        if cause not in self._told:
            self._told.add(cause)
            self.out.flush()
            output.err.tell(messages.roll_error(error, notation, output.place, output.err.screen))

    def report_unused_faces(self) -> None:
        """Report given faces that are left over at the end of the piped input."""
        try:
            check_faces_used(self.settings.rng, "")
        except EvaluationError as error:
            self.fail(error, "")

    def note(self, message: str) -> None:
        """Tell a note on stderr, unless notes are turned off."""
        if not self.options.quiet:
            self.output.say("note", message)

    def note_lost_letters(self, text: str) -> None:
        """Tell a note if some piped text had bytes that could not be decoded."""
        if "\ufffd" in text:
            self.note("the input is not UTF-8, so letters are lost; save it as UTF-8")

    def _formatter(self) -> Callable[[RollResult], str]:
        if not self._shows_dice:
            return partial(plain.total_line, with_detail=self.out.is_terminal)
        if not self.out.screen.styled:
            return lambda result: result.rendered + "\n"
        return self._drawn

    def _drawn(self, result: RollResult) -> str:
        from dice_cli.formatter.roll_view import draw_roll  # which loads rich

        return draw_roll(result, self.out.screen)
