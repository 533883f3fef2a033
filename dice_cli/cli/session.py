"""What one run of the command keeps: its options, its variables and its one stream of dice."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from dice_cli.cli.channels import Channel
from dice_cli.cli.macros.file import load_macros
from dice_cli.core.errors import EvaluationError, RollError
from dice_cli.core.limits import Limits
from dice_cli.core.rolling.rng import ScriptedRng, SeededRng, fresh_seed
from dice_cli.core.syntax.definitions import Definitions, VariableValue, with_macro
from dice_cli.core.text import plural, quote
from dice_cli.formatter import messages, plain

if TYPE_CHECKING:
    from dice_cli.core.rolling.prepared import PreparedRoll
    from dice_cli.core.rolling.result import RollResult
    from dice_cli.core.rolling.tree import RolledNode

_HOPELESS = 1_000  # repeats in a row that all fail, after which the rest are not tried


class Memory:
    """What the prompt keeps from line to line."""

    def __init__(self) -> None:
        self.results: dict[str, RolledNode] = {}
        self.pools: dict[str, bool] = {}  # whether each of those names a pool
        self.last: RollResult | None = None


class Session:
    def __init__(self, options: Mapping[str, Any], out: Channel, err: Channel) -> None:
        self.out = out
        self.err = err
        self.options: dict[str, Any] = {}
        self.memory: Memory | None = None
        self.has_failed = False
        self.has_csv_header = False
        self.place = ""  # "line 3: ", to open each message about a piped line
        self.remembered: dict[str, list[PreparedRoll]] = {}  # short lines that were read
        self.given: dict[str, str] = {}  # variables that are not from the macro file
        self.take(options)

    def take(self, given: Mapping[str, Any]) -> None:
        """Take on some options, or at the start all of them."""
        options = self.options = self.options | dict(given)
        self.limits = Limits(options["max_dice"], options["max_explosions"], options["max_rerolls"])
        if "seed" in given or "faces" in given:
            self.seed = fresh_seed() if given.get("seed") is None else given["seed"]
            faces = given.get("faces")
            self.rng = SeededRng(self.seed) if faces is None else ScriptedRng(faces)
        self.given = self.given | given.get("variables", {})
        if "config" in given:
            self.macros = load_macros(options["config"], may_be_missing=options["save"] is not None)
            for warning in self.macros.warnings:
                self.note(warning)
        if options["game"] is not None and options["game"] not in self.macros.games:
            known = ", ".join(self.macros.games.names)
            raise click.UsageError(
                f"there is no game {quote(options['game'])}; choose from {known}"
            )
        self.variables: dict[str, VariableValue] = dict(self.macros.macros)
        for key, value in self.given.items():
            self.variables = with_macro(self.variables, key, value)
        self.definitions = self.definitions_with({})
        self.remembered = {}

    def definitions_with(self, values: Mapping[str, int]) -> Definitions:
        definitions = Definitions({**self.variables, **values}, self.macros.games)
        definitions.results = self.memory.pools if self.memory else {}
        return definitions

    @property
    def shows_dice(self) -> bool:
        on_a_terminal = self.options["faces"] is not None or self.macros.is_verbose
        return bool(
            self.options["verbose"] or self.memory or (on_a_terminal and self.out.is_terminal)
        )

    def logger(self) -> Callable[[str], None] | None:
        """What takes a result's Markdown, if a log is kept. One that cannot be kept fails now."""
        if not (path := self.options["log"] or self.macros.log):
            return None
        from dice_cli.cli import log

        log.append(path, None)
        return lambda markdown: log.append(path, markdown)

    def note(self, message: str) -> None:
        if not self.options["quiet"]:
            self.out.flush()
            self.err.say("note", self.place + message)

    def fail(self, error: RollError, notation: str, is_news: bool = True) -> None:
        self.has_failed = True
        if self.options["json"]:
            self.out.write(plain.json_error_line(error, notation))
        if is_news:
            self.out.flush()
            self.err.tell(messages.roll_error(error, notation, self.place, self.err.screen))

    def check_faces_used(self, notation: str) -> None:
        if isinstance(self.rng, ScriptedRng) and (left := self.rng.remaining):
            message = f"{plural(len(left), 'face was', 'faces were')} given that no die took"
            hint = "give one face for each die, explosion and reroll, and no more"
            raise EvaluationError("FACES_LEFT_OVER", message, hint, 0, len(notation))

    def repeat(self, turn: Callable[[bool], bool]) -> None:
        """Call `turn` for each repeat. It hears if it is the last, and says if anything rolled."""
        repeats, last_success = self.options["repeat"] or 1, 0
        with self.progress("Rolling", wanted=repeats > 1 and not self.out.is_terminal) as report:
            for number in range(1, repeats + 1):
                if turn(number == repeats):
                    last_success = number
                elif number - last_success >= _HOPELESS and number < repeats:
                    self.err.say(
                        "error", f"{self.place}stopped after {_HOPELESS:,} failures in a row"
                    )
                    return
                report(number / repeats)

    def progress(
        self, title: str, wanted: bool = True
    ) -> AbstractContextManager[Callable[[float], None]]:
        if not (wanted and self.err.stream and self.err.is_terminal):
            return nullcontext(lambda share: None)
        from dice_cli.formatter.progress import progress

        return progress(title, self.err.screen, self.err.stream)
