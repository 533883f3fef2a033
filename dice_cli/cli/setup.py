"""What the options come to: the macro file, and the settings for each line."""

from collections.abc import Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

import click

from dice_cli.cli.config import load_all
from dice_cli.cli.options import Options
from dice_cli.cli.streams import Output
from dice_cli.core import Limits, Record, macros, quote
from dice_cli.core.evaluate.rng import ScriptedRng, SeededRng, fresh_seed
from dice_cli.scene.settings import Settings, no_progress
from dice_cli.storage.macro_file import MacroFile

if TYPE_CHECKING:
    from dice_cli.scene.interpreter import Interpreter


class Setup(Record):
    """The options in force, the macro file that `--save` writes to, and the settings."""

    options: Options
    file: MacroFile
    settings: Settings
    given: frozenset[str]  # the options that were given last

    def held_by(self, scene: "Interpreter") -> "Setup":
        """Hand the variables of `--set` to a scene, whose lines may then define them anew."""
        scene.give(self.settings.variables)
        return self._replace(settings=self.settings._replace(variables=macros.NO_VARIABLES))


def set_up(given: Mapping[str, Any], output: Output, before: Setup | None = None) -> Setup:
    """Apply some options on top of those `before` them. At the start, all options are given."""
    options = before.options._replace(**given) if before else Options(**given)
    if before and "config" not in given:
        file, stored = before.file, before.settings.macros
    else:
        file, stored = _load_macros(options, output)
    if options.game is not None and options.game not in file.games:
        known = ", ".join(file.games.names)
        raise click.UsageError(f"there is no game {quote(options.game)}; choose from {known}")
    if before and given.keys().isdisjoint({"seed", "faces"}):
        seed, rng = before.settings.seed, before.settings.rng
    else:
        seed = fresh_seed() if given.get("seed") is None else given["seed"]
        rng = SeededRng(seed) if given.get("faces") is None else ScriptedRng(given["faces"])
    variables = macros.NO_VARIABLES
    for key, notation in given.get("set", ()):
        variables = macros.with_macro(variables, key, notation)
    settings = Settings(
        macros=stored,
        games=file.games,
        rng=rng,
        seed=seed,
        limits=Limits(options.max_dice, options.max_explosions, options.max_rerolls),
        variables=variables,
        game=options.game,
        versus_game=file.game,
        repeat=options.repeat or 1,
        sort=options.sort,
        odds=options.odds,
        trials=options.trials,
        has_options=not options.scene,
        quiet=options.quiet,
        rolling_progress=no_progress if output.out.is_terminal else output.progress,
        odds_progress=output.progress,
    )
    return Setup(options, file, settings, frozenset(given))


def _load_macros(options: Options, output: Output) -> tuple[MacroFile, macros.Definitions]:
    """The last macro file, and the macros and games of them all."""
    files = load_all(options.config, may_be_missing=options.save is not None)
    for warning in [warning for file in files for warning in file.warnings if not options.quiet]:
        output.say("note", warning)
    variables = reduce(macros.overlaid, [file.macros for file in files], macros.NO_VARIABLES)
    return files[-1], macros.Definitions(variables, files[-1].games)
