"""One run of the command: its variables, its one stream of dice, and the answer to each line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from dice_cli.cli import shell_hints
from dice_cli.cli.channels import Channel
from dice_cli.cli.macros.file import MacroFile
from dice_cli.core.errors import EvaluationError, ParseError, RollError
from dice_cli.core.limits import Limits
from dice_cli.core.record import Record
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.rolling.rng import ScriptedRng, SeededRng, fresh_seed
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.definitions import Definitions, Variables, VariableValue, with_macro
from dice_cli.core.syntax.queries import walk
from dice_cli.core.syntax.reader import parse_line
from dice_cli.core.text import plural
from dice_cli.formatter import messages, plain

_REMEMBERED_LINES = 32
_MOST_REMEMBERED_NODES = 200  # of one line
_HOPELESS = 1_000  # repeats in a row that all fail, after which the rest are not tried


class Settings(Record):
    json: bool
    verbose: bool
    quiet: bool
    repeat: int
    seed: str | None
    faces: list[int] | None
    game: str | None
    odds: bool
    trials: int | None
    limits: Limits


class Session:
    def __init__(
        self,
        settings: Settings,
        macros: MacroFile,
        variables: Variables,
        out: Channel,
        err: Channel,
    ) -> None:
        self.settings = settings
        self.macros = macros
        self.variables: dict[str, VariableValue] = dict(macros.macros)
        for key, value in variables.items():
            self.variables = with_macro(self.variables, key, value)
        self.definitions = Definitions(self.variables, self.macros.games)
        self.out = out
        self.err = err
        self.shows_dice = settings.verbose
        self.has_failed = False
        self.place = ""  # "line 3: ", to open each message about a piped line
        self._seed = fresh_seed() if settings.seed is None else settings.seed
        self._rng = SeededRng(self._seed) if settings.faces is None else ScriptedRng(settings.faces)
        self._remembered: dict[str, list[PreparedRoll]] = {}

    def define(self, name: str, notation: str) -> None:
        self.variables = with_macro(self.variables, name, notation)
        self.definitions = Definitions(self.variables, self.macros.games)
        self._remembered.clear()

    def answer(self, line: str, as_odds: bool = False, words: Sequence[str] = ()) -> bool:
        """Roll a line or tell its odds, and say if it parsed. `words`: the arguments it came as."""
        try:
            rolls = self._remembered.get(line) or self._read(line, words)
        except ParseError as error:
            self.fail(error, line)
            if words and (hint := shell_hints.for_parse_error(words)):
                self.err.say("hint", hint)
            return False
        if as_odds or self.settings.odds:
            self._tell_odds(rolls)
        else:
            self._roll(rolls, is_last_line=bool(words))
        if not self.settings.quiet:
            for message in dict.fromkeys(
                note.message for prepared in rolls for note in prepared.notes
            ):
                self.note(message)
        self.out.flush()
        return True

    def note(self, message: str) -> None:
        if not self.settings.quiet:
            self.out.flush()
            self.err.say("note", self.place + message)

    def fail(self, error: RollError, notation: str, is_news: bool = True) -> None:
        self.has_failed = True
        if self.settings.json:
            self.out.write(plain.json_error_line(error, notation))
        if is_news:
            self.out.flush()
            self.err.tell(messages.roll_error(error, notation, self.place, self.err.screen))

    def check_faces_used(self, notation: str) -> None:
        if isinstance(self._rng, ScriptedRng) and (left := self._rng.remaining):
            message = f"{plural(len(left), 'face was', 'faces were')} given that no die took"
            hint = "give one face for each die, explosion and reroll, and no more"
            raise EvaluationError("FACES_LEFT_OVER", message, hint, 0, len(notation))

    def _read(self, line: str, words: Sequence[str]) -> list[PreparedRoll]:
        breaks: list[int] = []
        if len(words) > 1:
            from dice_cli.cli.breaks import breaks_between

            breaks = breaks_between(words, self.definitions)
        trees = parse_line(line, self.definitions, breaks)
        rolls = [PreparedRoll(tree, self._game_for(tree), self.macros.games) for tree in trees]
        if sum(1 for tree in trees for _ in walk(tree)) <= _MOST_REMEMBERED_NODES:
            if len(self._remembered) >= _REMEMBERED_LINES:
                self._remembered.clear()
            self._remembered[line] = rolls
        return rolls

    def _game_for(self, tree: nodes.Node) -> str | None:
        """The macro file's game judges only rolls with a target, and so leaves damage alone."""
        has_target = isinstance(tree, nodes.Versus)
        return self.settings.game or (
            self.macros.game if has_target and not tree.children[0].game else None
        )

    def _roll(self, rolls: list[PreparedRoll], is_last_line: bool) -> None:
        rng, limits, repeat = self._rng, self.settings.limits, self.settings.repeat
        show, write = self._formatter(), self.out.write
        reported: set[tuple[str, int, int]] = set()
        last_success = 0
        with self._progress("Rolling", wanted=repeat > 1 and not self.out.is_terminal) as report:
            for turn in range(1, repeat + 1):
                names: dict[str, RolledNode] = {}
                for place, prepared in enumerate(rolls):
                    try:
                        result = RollResult(prepared, rng, limits, names)
                        if (
                            turn == repeat
                            and is_last_line
                            and prepared is rolls[-1]
                            and not reported
                        ):
                            self.check_faces_used(prepared.notation)
                        shown = show(result)  # a user's game may fail only now
                    except EvaluationError as error:
                        kind = error.code, place, error.start
                        self.fail(error, prepared.notation, is_news=kind not in reported)
                        reported.add(kind)
                    else:
                        write(shown)
                        last_success = turn
                if turn - last_success >= _HOPELESS and turn < repeat:
                    message = f"stopped after {_HOPELESS:,} failures in a row"
                    self.err.say("error", self.place + message)
                    return
                report(turn / repeat)

    def _formatter(self) -> Callable[[RollResult], str]:
        if self.settings.json:
            return lambda result: plain.json_line(result.to_dict())
        if not self.shows_dice:
            return partial(plain.total_line, with_detail=self.out.is_terminal)
        if not (screen := self.out.screen).styled:
            return lambda result: result.rendered + "\n"
        from dice_cli.formatter.roll_view import draw_roll

        return lambda result: draw_roll(result, screen)

    def _tell_odds(self, rolls: list[PreparedRoll]) -> None:
        from dice_cli.core.probability.library import odds_of
        from dice_cli.core.rolling.lines import Before, needed_by

        limits, trials = self.settings.limits, self.settings.trials
        charted = []
        for place, prepared in enumerate(rolls):
            before = Before(needed_by(prepared, rolls[:place]), {})
            try:
                with self._progress("Simulating", wanted=True) as report:
                    odds = odds_of(prepared, limits, trials, self._seed, report, before)
            except EvaluationError as error:
                self.fail(error, prepared.notation)
                continue
            if self.settings.json:
                self.out.write(plain.json_line(odds.to_dict()))
            else:
                charted.append(odds)
        if charted:
            from dice_cli.formatter.chart import draw_odds

            self.out.write(draw_odds(charted, self.out.screen))

    def _progress(
        self, title: str, wanted: bool
    ) -> AbstractContextManager[Callable[[float], None]]:
        if not (wanted and self.err.stream and self.err.is_terminal):
            return nullcontext(lambda share: None)
        from dice_cli.formatter.progress import progress

        return progress(title, self.err.screen, self.err.stream)
