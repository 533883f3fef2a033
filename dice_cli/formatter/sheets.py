"""Odds as CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence

from dice_cli.core.arithmetic import to_json
from dice_cli.core.probability.result import Odds, series_of
from dice_cli.core.text import visible
from dice_cli.formatter.digest import PERCENTILES, Digest, outcomes_among

HEADER = "roll,total,probability,at_least,at_most\n"


def totals_as_csv(odds: Odds) -> str:
    title, rows = Digest(odds).title, zip(*series_of(odds), strict=True)
    return _csv([title, to_json(total), *chances] for total, *chances in rows)


def summary_as_csv(digests: list[Digest]) -> str:
    outcomes = outcomes_among(digests)
    header = ["roll", *map(visible, digests[0].variables), "mean", "stdev"]
    header += [*(f"p{rank}" for rank in PERCENTILES), *outcomes, "method"]
    rows: list[Sequence[object]] = [header]
    for each in digests:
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
