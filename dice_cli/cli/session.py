"""What one run of the command keeps: its options, its variables and its one stream of dice."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import TYPE_CHECKING, Any, Protocol

import click

from dice_cli.cli.arguments import breaks_between
from dice_cli.cli.config import load_all
from dice_cli.cli.options import Options
from dice_cli.cli.streams import Channel
from dice_cli.core import EvaluationError, Limits, RollError, macros, plural, quote
from dice_cli.core.evaluate.rng import ScriptedRng, SeededRng, fresh_seed
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.resolve import reader
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.formatter import messages, plain
from dice_cli.formatter.messages import Report

if TYPE_CHECKING:
    from dice_cli.scene.interpreter import Interpreter

Values = Mapping[str, int]  # of the variables that are swept
_HOPELESS = 1_000  # repeats in a row that all fail, after which the rest are not tried


class Turn(Protocol):
    """Rolls a line once, and says whether anything came of it."""

    def __call__(self, *, is_last: bool) -> bool: ...


class Session:
    """The options, macros and dice of one run, and the way to its two output streams."""

    def __init__(self, options: Mapping[str, Any], out: Channel, err: Channel) -> None:
        self.out, self.err = out, err
        self.options = Options(**options)
        self.interpreter: Interpreter | None = None  # of the scene, if lines share one
        self.is_at_prompt = False
        self.has_failed = False
        self.has_csv_header = False
        self.place = ""  # "line 3: ", to open each message about a piped line
        self.given: dict[str, str] = {}  # variables that are not from the macro file
        self.take(options)

    def take(self, given: Mapping[str, Any]) -> None:
        """Apply some options on top of those in force. At the start it is given them all."""
        options = self.options = self.options._replace(**given)
        self.limits = Limits(options.max_dice, options.max_explosions, options.max_rerolls)
        if "seed" in given or "faces" in given:
            self.seed = fresh_seed() if given.get("seed") is None else given["seed"]
            faces = given.get("faces")
            self.rng = SeededRng(self.seed) if faces is None else ScriptedRng(faces)
        if "config" in given:
            *_, self.macros = files = load_all(
                options.config, may_be_missing=options.save is not None
            )
            self.variables: macros.Variables = reduce(
                macros.overlaid, [file.macros for file in files], macros.NO_VARIABLES
            )
            for warning in [warning for file in files for warning in file.warnings]:
                self.note(warning)
        if options.game is not None and options.game not in self.macros.games:
            known = ", ".join(self.macros.games.names)
            raise click.UsageError(f"there is no game {quote(options.game)}; choose from {known}")
        again = self.given.items() if "config" in given else ()
        self._definitions = self._definitions_with(self.variables)
        for key, notation in [*again, *given.get("set", ())]:
            self.define(key, notation)

    def define(self, key: str, notation: str) -> None:
        """Give a variable its notation for the rest of the run."""
        self.given = self.given | {key: notation}
        self.variables = macros.with_macro(self.variables, key, notation)
        self._definitions = self._definitions_with(self.variables)

    def with_options(self, given: Mapping[str, Any]) -> "Session":
        """A session for one line, in which some more options hold."""
        from copy import copy  # only a scene needs it

        session = copy(self)
        session.has_failed = False
        session.take(given)
        return session

    @property
    def definitions(self) -> macros.Definitions:
        """All that a name may stand for now. In a scene, that changes from line to line."""
        return (
            self._definitions.with_results(self.interpreter.types)
            if self.interpreter
            else self._definitions
        )

    def _definitions_with(self, variables: macros.Variables) -> macros.Definitions:
        types = self.interpreter.types if self.interpreter else {}
        definitions = macros.Definitions(variables, self.macros.games, types)
        definitions.game, definitions.versus_game = self.options.game, self.macros.game
        return definitions

    def read(self, line: str, words: Sequence[str], values: Values) -> list[PreparedRoll]:
        """The rolls of a line that came as these `words`, with any `values` of a sweep."""
        known = self._definitions_with({**self.variables, **values}) if values else self.definitions
        trees = reader.parse_line(line, known, breaks_between(words, known))
        return [PreparedRoll(tree, known.game_for(tree), self.macros.games) for tree in trees]

    @property
    def results(self) -> dict[str, RolledNode]:
        """The results that earlier lines of the scene have named."""
        return self.interpreter.results if self.interpreter else {}

    @property
    def shows_dice(self) -> bool:
        """Whether a result is shown with its dice, and not just as its total."""
        on_a_terminal = self.options.faces is not None or self.macros.is_verbose
        return bool(
            self.options.verbose or self.is_at_prompt or (on_a_terminal and self.out.is_terminal)
        )

    def logger(self) -> Callable[[str], None] | None:
        """A function that logs a result's Markdown, if a log is kept."""
        if not (path := self.options.log or self.macros.log):
            return None
        from dice_cli.storage.log import add_to_log

        add_to_log(path, None)  # a log that cannot be written fails before any die is rolled
        return lambda markdown: add_to_log(path, markdown)

    def check_log(self) -> None:
        """Fail if a log is kept and cannot be written, so that no die is rolled in vain."""
        self.logger()

    def answer(self, text: str) -> None:
        """Print one of a line's answers. JSON waits until it is known whether more will come."""
        (self.out.hold_json if self.options.json else self.out.write)(text)

    def note(self, message: str) -> None:
        """Tell a note on stderr, unless notes are turned off."""
        if not self.options.quiet:
            self.out.flush()
            self.err.say("note", self.place + message)

    def fail(self, error: RollError, notation: str, *, is_news: bool = True) -> None:
        """Report an error in some notation. One that is no news is told only in the JSON."""
        self.has_failed = True
        if self.options.json:
            self.answer(plain.json_line({"error": error.to_dict(), "notation": notation}))
        if is_news:
            self.out.flush()
            self.err.tell(messages.roll_error(error, notation, self.place, self.err.screen))

    def check_faces_used(self, notation: str) -> None:
        """Raise an error if `--faces` gave more faces than the dice have taken."""
        if isinstance(self.rng, ScriptedRng) and (left := self.rng.remaining):
            message = f"{plural(len(left), 'face was', 'faces were')} given that no die took"
            hint = "give one face for each die, explosion and reroll, and no more"
            raise EvaluationError("FACES_LEFT_OVER", message, hint, 0, len(notation))

    def note_lost_letters(self, line: str) -> None:
        if "\ufffd" in line:
            self.note("the input is not UTF-8, so letters are lost; save it as UTF-8")

    def report_unused_faces(self) -> None:
        """Report given faces that are left over at the end of the piped input."""
        try:
            self.check_faces_used("")
        except EvaluationError as error:
            self.fail(error, "")

    def repeat(self, turn: Turn) -> None:
        """Take a turn for each repeat, but give up once very many in a row have failed."""
        repeats, last_success = self.options.repeat or 1, 0
        with self.progress("Rolling", wanted=repeats > 1 and not self.out.is_terminal) as report:
            for number in range(1, repeats + 1):
                if turn(is_last=number == repeats):
                    last_success = number
                elif number - last_success >= _HOPELESS and number < repeats:
                    message = f"stopped after {_HOPELESS:,} failures in a row"
                    self.err.say("error", self.place + message)
                    return
                report(number / repeats)

    def progress(self, title: str, *, wanted: bool = True) -> AbstractContextManager[Report]:
        """A function to tell of the work done, which draws a bar if stderr is a terminal."""
        if not (wanted and self.err.stream and self.err.is_terminal):
            return nullcontext(lambda share: None)
        return messages.progress(title, self.err.screen, self.err.stream)
