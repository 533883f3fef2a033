"""`roll_table` and `roll_text`, as programs call them."""

import os
from collections.abc import Mapping
from typing import Any

from dice_cli.core import Limits
from dice_cli.core.evaluate.rng import Rng
from dice_cli.core.games.catalog import catalog_of, environment_of
from dice_cli.core.limits import DEFAULT_LIMITS
from dice_cli.core.macros import Variables
from dice_cli.core.results.api import checked_rng, prepare
from dice_cli.core.results.result import RollResult
from dice_cli.tables.finder import NoFiles, TableFinder, split_reference
from dice_cli.tables.roller import LONGEST_TEXT, RolledText, TextRoller
from dice_cli.tables.table import TableError


class TextResult:
    """A table's row or a text, with its dice rolled."""

    def __init__(self, rolled: RolledText, notes: list[str]) -> None:
        self._rolled = rolled
        self.text: str = rolled.text
        self.rolls: list[RollResult] = rolled.rolls
        self.table: str | None = rolled.name or None
        self.roll: RollResult | None = rolled.roll  # that chose the row
        self.notes: list[str] = notes  # that the command would print

    def __repr__(self) -> str:
        return f"<TextResult {self.text!r}>"

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return self._rolled.to_dict()


def roll_table(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    seed: str | int | None = None,
    rng: Rng | None = None,
    variables: Variables | None = None,
    limits: Limits | None = None,
    games: Mapping[str, object] | None = None,
    die: str | None = None,
    column: str | None = None,
) -> TextResult:
    """Roll on a file's table, or on the one of that `name`, or raise a `RollError`.

    A `die` replaces the table's own, and `column` gives only that result of the row.
    """
    file, part = split_reference(os.fspath(path) + (f"#{name}" if name else ""))
    notes: list[str] = []
    roller = _roller(TableFinder(os.path.dirname(file)), notes, seed, rng, variables, limits, games)
    table = roller.finder.named(file, part)
    given = None if die is None else prepare(die, variables, None, games)
    table = table.for_die(given.tree) if given else table
    return _result(roller.table(table if column is None else table.column(column), given), notes)


def roll_text(
    text: str,
    *,
    seed: str | int | None = None,
    rng: Rng | None = None,
    variables: Variables | None = None,
    limits: Limits | None = None,
    games: Mapping[str, object] | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> TextResult:
    """Roll the dice in some prose, or raise a `RollError`.

    Its links lead to the tables in `folder`. Without one, no file is read.
    """
    if len(text) > LONGEST_TEXT:
        problem = f"it is longer than {LONGEST_TEXT:,} characters"
        raise TableError("this text", problem, "break it up")
    finder = NoFiles() if folder is None else TableFinder(os.fspath(folder))
    notes: list[str] = []
    return _result(_roller(finder, notes, seed, rng, variables, limits, games).text(text), notes)


def _roller(
    finder: TableFinder,
    notes: list[str],
    seed: str | int | None,
    rng: Rng | None,
    variables: Variables | None,
    limits: Limits | None,
    games: Mapping[str, object] | None,
) -> TextRoller:
    rng = checked_rng(seed, rng, limits)
    environment = environment_of(variables, None, catalog_of(games))
    return TextRoller(environment, rng, limits or DEFAULT_LIMITS, {}, notes.append, finder)


def _result(rolled: RolledText, notes: list[str]) -> TextResult:
    if rolled.refused:
        raise rolled.refused[0].error
    return TextResult(rolled, notes)
