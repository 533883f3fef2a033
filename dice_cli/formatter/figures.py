"""The few figures of a roll's odds that a summary or a chart needs, and the odds as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from dice_cli.core import to_json, visible
from dice_cli.core.odds.result import Odds, open_ends_of, roll_of, series_of
from dice_cli.core.results.prepared import PreparedRoll

PERCENTILES = (10, 50, 90)
CSV_HEADER = "roll,total,probability,at_least,at_most\n"


def notation_of(prepared: PreparedRoll) -> str:
    """How a roll is cited above its odds. A game's own roll is known by what was typed."""
    return visible(prepared.source.notation.strip() if prepared.roll.game else prepared.expression)


def title_of(prepared: PreparedRoll, notation: str) -> str:
    """What a roll is called: its name, its comment, its macro, or else that notation."""
    source, typed = prepared.source, prepared.source.notation.strip()
    use = typed if source.macro in typed.split()[:1] else source.macro
    return visible(source.name or source.comment or use or notation)


class Summary:
    """The figures of one roll's odds, without its table of totals."""

    def __init__(self, odds: Odds, variables: Mapping[str, int] | None = None) -> None:
        """`variables` are the values of the sweep that these odds are for."""
        prepared = roll_of(odds)
        # A swept roll is one text for many trees.
        self.notation = (
            visible(prepared.source.notation.strip()) if variables else notation_of(prepared)
        )
        self.title = title_of(prepared, self.notation)
        self.variables = dict(variables or {})
        self.mean, self.stdev = float(odds.mean), odds.stdev
        self.percentiles = [odds.percentile(percent) for percent in PERCENTILES]
        self.median, self.min, self.max = odds.median, odds.min, odds.max
        self.is_open_below, self.is_open_above = open_ends_of(odds)
        self.tail = float(odds.tail)
        self.trials, self.standard_error = odds.trials, odds.standard_error
        verdicts = odds.verdicts or {}
        outcomes = prepared.game.outcomes if verdicts else []
        self.outcomes = [visible(each.name) for each in outcomes]  # all of its game's, worst first
        self.verdicts = {visible(name): float(chance) for name, chance in verdicts.items()}
        good = {each.name for each in outcomes if each.good}
        self.good = float(sum(verdicts.get(name, 0) for name in good)) if verdicts else None
        self.rolls_under = bool(verdicts) and prepared.game.rolls_under


def outcomes_among(summaries: list[Summary]) -> list[str]:
    """The outcomes that any of these rolls can have, in the order of their games."""
    possible = {name for each in summaries for name in each.verdicts}
    in_order = dict.fromkeys(name for each in summaries for name in each.outcomes)
    return [name for name in in_order if name in possible]


def totals_as_csv(odds: Odds) -> str:
    """One row of CSV for each total of a roll."""
    title = title_of(roll_of(odds), notation_of(roll_of(odds)))
    rows = zip(*series_of(odds), strict=True)
    return _csv([title, to_json(total), *chances] for total, *chances in rows)


def summary_as_csv(summaries: list[Summary]) -> str:
    """A header, and one row of CSV with the chief figures of each roll."""
    outcomes = outcomes_among(summaries)
    header = ["roll", *map(visible, summaries[0].variables), "mean", "stdev"]
    header += [*(f"p{rank}" for rank in PERCENTILES), *outcomes, "method"]
    rows: list[Sequence[object]] = [header]
    for each in summaries:
        figures = each.mean, each.stdev, *map(to_json, each.percentiles)
        chances = [each.verdicts.get(name, 0.0) for name in outcomes]
        method = "exact" if each.trials is None else "simulated"
        rows.append([each.title, *each.variables.values(), *figures, *chances, method])
    return _csv(rows)


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_inert, row) for row in rows])
    return text.getvalue()


def _inert(cell: object) -> object:
    """A cell that no spreadsheet takes for a formula: text that would be one gets an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
