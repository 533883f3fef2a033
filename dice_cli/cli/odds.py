"""Telling the odds of a line."""

from __future__ import annotations

from collections.abc import Sequence

from dice_cli.cli.rolls import read
from dice_cli.cli.session import Session
from dice_cli.core.errors import EvaluationError
from dice_cli.core.probability.library import odds_of
from dice_cli.core.probability.result import Odds
from dice_cli.core.rolling.lines import Before, needed_by
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.formatter import plain


def odds_in(session: Session, prepared: PreparedRoll, earlier: Sequence[PreparedRoll] = ()) -> Odds:
    before = Before(needed_by(prepared, earlier), session.memory.results if session.memory else {})
    with session.progress("Simulating") as report:
        return odds_of(
            prepared, session.limits, session.options["trials"], session.seed, report, before
        )


def tell_odds(session: Session, line: str, words: Sequence[str]) -> list[PreparedRoll]:
    rolls = read(session, line, words, session.definitions)
    charted = []
    for place, prepared in enumerate(rolls):
        try:
            odds = odds_in(session, prepared, rolls[:place])
        except EvaluationError as error:
            session.fail(error, prepared.notation)
            continue
        if session.options["json"]:
            session.out.write(plain.json_line(odds.to_dict()))
        else:
            charted.append(odds)
    if charted:
        from dice_cli.formatter.chart import draw_odds

        session.out.write(draw_odds(charted, session.out.screen))
    return rolls
