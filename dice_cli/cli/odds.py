"""Telling the odds of a line: as a chart, a summary, a grid, CSV or JSON."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod

from dice_cli.cli.output import Failure
from dice_cli.cli.session import Session
from dice_cli.core.arithmetic import to_json
from dice_cli.core.errors import EvaluationError
from dice_cli.core.notes.notes import Note
from dice_cli.core.probability.library import odds_of
from dice_cli.core.probability.result import Odds, for_another, roll_of, weights_of
from dice_cli.core.rolling.prepared import Before, PreparedRoll, needed_by
from dice_cli.core.text import plural, quote
from dice_cli.formatter import plain
from dice_cli.formatter.digest import PERCENTILES, Digest

MOST_IN_A_SWEEP = 1_000  # sets of values
_MOST_TOTALS_IN_A_CHART = 100_000  # past these, the later rolls of a line get another chart


def odds_in(
    session: Session,
    prepared: PreparedRoll,
    report: Callable[[float], None],
    earlier: Sequence[PreparedRoll] = (),
    previous: Odds | None = None,
) -> Odds:
    before = Before(needed_by(prepared, earlier), session.memory.results if session.memory else {})
    return odds_of(
        prepared, session.limits, session.options.trials, session.seed, report, before, previous
    )


def tell_odds(session: Session, line: str, words: Sequence[str]) -> list[Note]:
    """Print the odds of a line's rolls, and return the notes on them.

    Each answer is printed or cut down to a digest as it comes, so that memory stays constant.
    """
    options, sweep = session.options, _sweep(session)
    question = _Question(session, line, words, sweep)
    if options.json:
        for _, variables, odds in question.answers():
            extra: dict[str, object] = {"variables": variables} if variables else {}
            if options.summary:
                extra["percentiles"] = {
                    rank: to_json(odds.percentile(rank)) for rank in PERCENTILES
                }
            session.answer(plain.json_line(odds.to_dict() | extra))
    elif options.summary or sweep[0]:
        _summarize(
            session, [(place, Digest(odds, values)) for place, values, odds in question.answers()]
        )
    elif options.csv:
        from dice_cli.formatter import sheets

        for _, _, odds in question.answers():
            session.out.write(
                sheets.HEADER * (not session.has_csv_header) + sheets.totals_as_csv(odds)
            )
            session.has_csv_header = True
    else:
        _chart(session, question)
    notes = [note for each in question.rolls for note in each.notes]
    return [note for note in notes if not sweep[0] or note.code == "OTHER_MEANING"]  # any value's


class _Question:
    """A line whose odds are asked for, once for each set of values of a sweep."""

    def __init__(
        self, session: Session, line: str, words: Sequence[str], sweep: list[dict[str, int]]
    ) -> None:
        self._session = session
        self._line = line
        self._words = words
        self._sweep = sweep
        self.rolls = session.read(line, words, sweep[0])

    def answers(self) -> Iterator[tuple[int, dict[str, int], Odds]]:
        """Yield each roll's place in its line, the values of the sweep, and the roll's odds."""
        session, reported = self._session, set()
        last: Odds | None = None
        with session.progress(
            "Simulating" if session.options.trials else "Working out the odds"
        ) as report:
            for turn, values in enumerate(self._sweep):
                rolls = session.read(self._line, self._words, values) if turn else self.rolls
                for place, prepared in enumerate(rolls):
                    step = turn * len(rolls) + place
                    advance = partial(_report_part, report, step, len(self._sweep) * len(rolls))
                    try:
                        if last and _are_alike(roll_of(last), prepared):
                            last = for_another(last, prepared)
                        else:
                            is_large = last and len(weights_of(last)[0]) > _MOST_TOTALS_IN_A_CHART
                            # Unless it is read, it goes, so that two large tables are not held.
                            previous, last = last if prepared.source.reads else None, None
                            if is_large:  # its tables are few objects, which start no collection
                                gc.collect()
                            last = odds_in(session, prepared, advance, rolls[:place], previous)
                    except EvaluationError as error:
                        session.fail(
                            error, prepared.notation, is_news=(place, error.code) not in reported
                        )
                        reported.add((place, error.code))
                    else:
                        advance(1)
                        if session.options.csv and last.trials:
                            trials = plural(last.trials, "trial")
                            session.note(f"{quote(prepared.notation)} is estimated from {trials}")
                        yield place, values, last


def _report_part(report: Callable[[float], None], step: int, steps: int, share: float) -> None:
    report((step + share) / steps)


def _are_alike(one: PreparedRoll, other: PreparedRoll) -> bool:
    games = [each.judge and each.game for each in (one, other)]
    return one.tree == other.tree and games[0] is games[1] and not one.tree.free_names


def _sweep(session: Session) -> list[dict[str, int]]:
    """Each set of values of the variables given as `1..8`, the last running fastest."""
    runs = {}
    for name, text in session.given.items():
        if found := re.fullmatch(r"\s*([-+]?[0-9]{1,99})\s*\.\.\s*([-+]?[0-9]{1,99})\s*", text):
            first, last = int(found[1]), int(found[2])
            runs[name] = range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if prod(abs(run.stop - run.start) for run in runs.values()) > MOST_IN_A_SWEEP:
        raise Failure(
            f"the sweep has more than {MOST_IN_A_SWEEP:,} sets of values", "shorten its runs"
        )
    return [dict(zip(runs, values, strict=True)) for values in product(*runs.values())]


def _summarize(session: Session, digests: list[tuple[int, Digest]]) -> None:
    rows = [digest for _, digest in sorted(digests, key=lambda each: each[0])]
    if not rows:
        return
    if session.options.csv:
        from dice_cli.formatter.sheets import summary_as_csv

        session.out.write(summary_as_csv([digest for _, digest in digests]))
        return
    from dice_cli.formatter.summary import draw_grid, draw_summary

    if len(rows[0].variables) != 2 or session.options.summary:
        session.out.write(draw_summary(rows, session.out.screen))
        return
    places = dict.fromkeys(place for place, _ in digests)
    grids = [[digest for place, digest in digests if place == wanted] for wanted in places]
    session.out.write("\n".join(draw_grid(grid, session.out.screen) for grid in grids))


def _chart(session: Session, question: _Question) -> None:
    from dice_cli.formatter.chart import Charted, draw_chart

    charts, waiting = [], []
    for _, _, odds in question.answers():
        waiting.append(Charted(odds))
        del odds
        if sum(len(each.series.totals) for each in waiting) > _MOST_TOTALS_IN_A_CHART:
            charts.append(draw_chart(waiting, session.out.screen, session.options.at_most))
            waiting = []
    if waiting:
        charts.append(draw_chart(waiting, session.out.screen, session.options.at_most))
    session.out.write("\n".join(charts))
