"""`Scene`, as programs use it."""

from collections.abc import Mapping
from typing import assert_never

from dice_cli.core import DEFAULT_LIMITS, Limits, ParseError, RollError
from dice_cli.core.evaluate.rng import Rng, fresh_seed, unseeded
from dice_cli.core.games.catalog import catalog_of, definitions_of
from dice_cli.core.macros import Definitions, Variables, with_macro
from dice_cli.core.odds.result import Odds, Query
from dice_cli.core.odds.solver import odds_of
from dice_cli.core.resolve import reader
from dice_cli.core.results.api import checked_rng
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult, markdown_of
from dice_cli.scene.change_odds import odds_of_change
from dice_cli.scene.commands import Amend, AskOdds, Define, Roll, Undo
from dice_cli.scene.interpreter import Interpreter
from dice_cli.scene.state import RollState


class Scene:
    """Rolls that have names and can be changed, as at the prompt. Its arguments are `roll`'s."""

    def __init__(
        self,
        *,
        seed: str | int | None = None,
        rng: Rng | None = None,
        variables: Variables | None = None,
        limits: Limits | None = None,
        game: str | None = None,
        games: Mapping[str, object] | None = None,
    ) -> None:
        self._rng = checked_rng(seed, rng, limits)
        self._seed = None if seed is None else str(seed)
        self._limits = limits or DEFAULT_LIMITS
        self._games = catalog_of(games)
        self._game = None if game is None else self._games[game].name
        self._variables = definitions_of(variables).variables
        self._interpreter = Interpreter()

    def play(self, line: str) -> list[RollResult]:
        """Obey a line, and return the rolls that it shows.

        A line that cannot be obeyed raises a `RollError`, and changes nothing.
        """
        if not isinstance(line, str):
            raise TypeError(f"a line is text, not {type(line).__name__}")
        try:
            return [] if reader.is_blank(line) else [each.result for each in self._obey(line)]
        except RollError as error:
            raise error.at((0, len(line))) from None

    def odds(self, line: str = "") -> Odds:
        """The chances of a roll, or of a change with the other dice as they lie.

        With no line, they are those of the last roll with all its dice fresh. Nothing changes.
        """
        if not isinstance(line, str):
            raise TypeError(f"a line is text, not {type(line).__name__}")
        known, seed = self._definitions, self._seed or fresh_seed()
        command = self._interpreter.read(line if line.strip() else "odds", known)
        match command.of if isinstance(command, AskOdds) else command:
            case Amend() as change:
                revision = self._interpreter.revision(change, known)
                return odds_of_change(revision, self._limits, None, seed)
            case None:
                query = self._interpreter.queries_of_last(self._limits)[-1]
            case other:
                tree = reader.parse_one(other.text if isinstance(other, Roll) else line, known)
                prepared = PreparedRoll(tree, self._game, self._games)
                query = Query(prepared, self._limits, results=self._interpreter.results)
        return odds_of(query, None, seed)

    @property
    def _definitions(self) -> Definitions:
        known = definitions_of(self._variables, self._game, self._games)
        return known.with_results(self._interpreter.types)

    def _obey(self, line: str) -> list[RollState]:
        interpreter, known, rng = self._interpreter, self._definitions, self._rng or unseeded.rng
        match command := interpreter.read(line, known):
            case Roll(text):
                trees = reader.parse_line(text, known)
                rolls = [PreparedRoll(tree, self._game, self._games) for tree in trees]
                states = list(interpreter.rolled(rolls, rng, self._limits))
            case Amend():
                states = interpreter.revision(command, known).made(rng, self._limits)
            case Define(key, notation):
                interpreter.check_variable(command, known)
                self._variables = with_macro(self._variables, key, notation)
                return []
            case Undo():
                return [last] if (last := interpreter.undo()) else []
            case AskOdds():
                raise ParseError("UNEXPECTED_TOKEN", "odds are no roll", "ask for them with odds()")
            case _:
                assert_never(command)
        for state in states:
            markdown_of(state.result, "")  # a user's game may fail only when it is asked
        interpreter.keep(states, known, is_change=isinstance(command, Amend))
        return states
