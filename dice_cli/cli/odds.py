"""Telling the odds of a line: as a chart, a summary, a grid, CSV or JSON."""

import gc
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from math import prod
from typing import TYPE_CHECKING

from dice_cli.cli.session import Session, Values
from dice_cli.core import EvaluationError, plural, quote, to_json
from dice_cli.core.errors import OperationalError
from dice_cli.core.notes.notes import Note
from dice_cli.core.odds.result import Odds, Query, for_another, roll_of, weights_of
from dice_cli.core.odds.simulation import Report
from dice_cli.core.odds.solver import odds_of
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.formatter import plain
from dice_cli.formatter.figures import (
    CSV_HEADER,
    PERCENTILES,
    Summary,
    summary_as_csv,
    totals_as_csv,
)

if TYPE_CHECKING:
    from dice_cli.scene.revision import Revision

_Lines = Iterable[list[PreparedRoll]]
_Answers = Iterator[tuple[int, Values, Odds]]  # each led by its roll's place in the line
_MOST_IN_A_SWEEP = 1_000  # sets of values
_MOST_TOTALS_IN_A_CHART = 100_000  # past these, the later rolls of a line get another chart


def odds_in(session: Session, roll: PreparedRoll, report: Report) -> Odds:
    """The odds of a roll by itself, under the session's options."""
    return _odds_of(session, Query(roll, session.limits, results=session.results), report)


def _odds_of(session: Session, query: Query, report: Report) -> Odds:
    return odds_of(query, session.options.trials, session.seed, report)


def tell_odds(session: Session, line: str, words: Sequence[str]) -> list[Note]:
    """Print the odds of a line's rolls, and return the notes on them.

    Each answer is printed or cut down to a digest as it comes, so that memory stays constant.
    """
    sweep = _sweep(session)
    rolls = session.read(line, words, sweep[0])
    others = (session.read(line, words, values) for values in sweep[1:])
    _print(session, _answers(session, sweep, chain([rolls], others)), sweep[0])
    notes = [note for each in rolls for note in each.notes]
    return [note for note in notes if not sweep[0] or note.code == "OTHER_MEANING"]  # any value's


def tell_answers_to(session: Session, queries_of_last: Sequence[Query]) -> None:
    """Print the odds of some rolls that have been read already."""
    with session.progress("Working out the odds") as report:
        answers = [_odds_of(session, query, report) for query in queries_of_last]
    _print(session, ((place, {}, odds) for place, odds in enumerate(answers)), {})


def tell_odds_of_change(session: Session, revision: "Revision", typed: str) -> None:
    """Print the odds of a change. A terminal first shows the roll as it now stands."""
    from dice_cli.scene.change_odds import odds_of_change

    options, screen = session.options, session.out.screen
    with session.progress("Working out the odds") as report:
        odds = odds_of_change(revision, session.limits, options.trials, session.seed, report)
    if (screen.styled or session.out.is_terminal) and not (options.json or options.csv):
        from dice_cli.formatter.prospect import draw_prospect

        session.out.write(draw_prospect(revision.before.result, typed, odds, screen))
    _print(session, iter([(0, {}, odds)]), {})


def _print(session: Session, answers: _Answers, swept: Values) -> None:
    """Print some answers in the form that the options ask for, or that a sweep needs."""
    options = session.options
    if options.json:
        for _, variables, odds in answers:
            extra: dict[str, object] = {"variables": variables} if variables else {}
            if options.summary:
                extra["percentiles"] = {n: to_json(odds.percentile(n)) for n in PERCENTILES}
            session.answer(plain.json_line(odds.to_dict() | extra))
    elif options.summary or swept:
        session.out.write(_summary(session, answers))
    elif options.csv:
        for _, _, odds in answers:
            header = "" if session.has_csv_header else CSV_HEADER
            session.out.write(header + totals_as_csv(odds))
            session.has_csv_header = True
    else:
        _chart(session, answers)


def _answers(session: Session, sweep: list[Values], lines: _Lines) -> _Answers:
    """Yield the odds of each roll of a line, which is read once for each set of values."""
    options, reported = session.options, set()
    last: Odds | None = None
    with session.progress("Simulating" if options.trials else "Working out the odds") as report:
        for turn, (values, rolls) in enumerate(zip(sweep, lines, strict=True)):
            for place, roll in enumerate(rolls):
                advance = _part_of(report, turn * len(rolls) + place, len(sweep) * len(rolls))
                try:
                    if last and _are_alike(roll_of(last), roll):
                        last = for_another(last, roll)
                    else:
                        is_large = last and len(weights_of(last)[0]) > _MOST_TOTALS_IN_A_CHART
                        # Unless it is read, it goes, so that two large tables are not held.
                        held, last = last if roll.source.reads else None, None
                        if is_large:  # its tables are few objects, which start no collection
                            gc.collect()
                        query = Query(roll, session.limits, rolls[:place], session.results, held)
                        last = _odds_of(session, query, advance)
                        del query, held
                except EvaluationError as error:
                    is_news = (place, error.code) not in reported
                    session.fail(error, roll.source.notation, is_news=is_news)
                    reported.add((place, error.code))
                    continue
                advance(1)
                if options.csv and last.trials:
                    trials = plural(last.trials, "trial")
                    session.note(f"{quote(roll.source.notation)} is estimated from {trials}")
                yield place, values, last


def _part_of(report: Report, step: int, steps: int) -> Report:
    return lambda share: report((step + share) / steps)


def _are_alike(one: PreparedRoll, other: PreparedRoll) -> bool:
    games = [each.judge and each.game for each in (one, other)]
    return one.tree == other.tree and games[0] is games[1] and not one.tree.free_names


def _sweep(session: Session) -> list[Values]:
    """Each set of values of the variables given as `1..8`, the last running fastest."""
    runs = {}
    for name, text in session.given.items():
        if found := re.fullmatch(r"\s*([-+]?[0-9]{1,99})\s*\.\.\s*([-+]?[0-9]{1,99})\s*", text):
            first, last = int(found[1]), int(found[2])
            runs[name] = range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if prod(abs(run.stop - run.start) for run in runs.values()) > _MOST_IN_A_SWEEP:
        message = f"the sweep has more than {_MOST_IN_A_SWEEP:,} sets of values"
        raise OperationalError(message, "shorten its runs")
    return [dict(zip(runs, values, strict=True)) for values in product(*runs.values())]


def _summary(session: Session, answers: _Answers) -> str:
    """One row for each answer, or for two sweeps one grid for each roll."""
    summaries = [(place, Summary(odds, values)) for place, values, odds in answers]
    if not summaries or session.options.csv:
        return summary_as_csv([summary for _, summary in summaries]) if summaries else ""
    from dice_cli.formatter.summary import draw_grid, draw_summary

    by_roll: dict[int, list[Summary]] = {}
    for place, summary in summaries:
        by_roll.setdefault(place, []).append(summary)
    if len(summary.variables) == 2 and not session.options.summary:
        return "\n".join(draw_grid(grid, session.out.screen) for grid in by_roll.values())
    rows = [summary for place in sorted(by_roll) for summary in by_roll[place]]
    return draw_summary(rows, session.out.screen)


def _chart(session: Session, answers: _Answers) -> None:
    from dice_cli.formatter.chart import Charted, draw_chart

    charts, waiting = [], []
    for _, _, odds in answers:
        waiting.append(Charted(odds))
        del odds
        if sum(len(each.series.totals) for each in waiting) > _MOST_TOTALS_IN_A_CHART:
            charts.append(draw_chart(waiting, session.out.screen, at_most=session.options.at_most))
            waiting = []
    if waiting:
        charts.append(draw_chart(waiting, session.out.screen, at_most=session.options.at_most))
    session.out.write("\n".join(charts))
