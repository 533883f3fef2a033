"""`Scene`, as programs use it."""

from collections.abc import Iterable, Mapping

from dice_cli.core import DEFAULT_LIMITS, Limits, ParseError
from dice_cli.core.evaluate.rng import Rng, fresh_seed, unseeded
from dice_cli.core.games.catalog import catalog_of, environment_of
from dice_cli.core.macros import Variables
from dice_cli.core.odds.result import Odds
from dice_cli.core.resolve import reader
from dice_cli.core.results.api import checked_rng
from dice_cli.core.results.result import RollResult
from dice_cli.scene.answers import Answer, ErrorAnswer, Event, OddsAnswer, RollAnswer, json_size
from dice_cli.scene.commands import AskOdds, Roll
from dice_cli.scene.interpreter import Interpreter
from dice_cli.scene.settings import Settings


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
        catalog = catalog_of(games)
        self._seed = None if seed is None else str(seed)
        self._settings = Settings(
            macros=environment_of(variables, None, catalog).definitions,
            games=catalog,
            rng=checked_rng(seed, rng, limits) or unseeded,
            seed=self._seed or fresh_seed(),
            limits=limits or DEFAULT_LIMITS,
            game=None if game is None else catalog[game].name,
            size_of=json_size,
        )
        self._interpreter = Interpreter()

    def execute(self, line: str) -> list[Answer]:
        """Run a line as a piped scene does, and return its answers.

        A line that cannot be obeyed gives an `ErrorAnswer`, and changes nothing.
        """
        _check_type(line)
        return _answers(self._interpreter.execute(line, self._settings))

    def play(self, line: str) -> list[RollResult]:
        """Run a line, and return the rolls that it shows, or raise a `RollError`."""
        answers = _raising(self.execute(line))
        if any(isinstance(each, OddsAnswer) for each in answers):
            hint = "ask for them with odds()"
            raise ParseError("UNEXPECTED_TOKEN", "odds are no roll", hint, 0, len(line))
        return [each.result for each in answers if isinstance(each, RollAnswer)]

    def odds(self, line: str = "") -> Odds:
        """The chances of a roll, or of a change with the other dice fixed.

        With no line, they are those of the last roll with all its dice fresh. Nothing changes.
        """
        _check_type(line)
        settings = self._settings._replace(odds=True, size_of=None, seed=self._seed or fresh_seed())
        command = self._interpreter.read(line, settings) if line.strip() else AskOdds(None)
        command = command if isinstance(command, AskOdds) else AskOdds(Roll(line))
        if isinstance(command.of, Roll):  # which must be a single roll
            reader.parse_one(command.of.text, self._interpreter.environment(settings))
        last = _raising(_answers(self._interpreter.obey(command, settings)))[-1]
        assert isinstance(last, OddsAnswer)
        return last.odds


def _answers(events: Iterable[Event]) -> list[Answer]:
    return [event for event in events if isinstance(event, Answer)]


def _check_type(line: object) -> None:
    if not isinstance(line, str):
        raise TypeError(f"a line is text, not {type(line).__name__}")


def _raising(answers: list[Answer]) -> list[Answer]:
    """Some answers, unless one is an error, which is raised."""
    for answer in answers:
        if isinstance(answer, ErrorAnswer):
            raise answer.error
    return answers
