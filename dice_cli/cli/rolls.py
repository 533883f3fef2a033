"""Rolling a line of notation, and printing its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from dice_cli.cli.session import Session
from dice_cli.core import EvaluationError
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.notes.notes import Note
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult
from dice_cli.formatter import plain

if TYPE_CHECKING:
    from dice_cli.scene.interpreter import Interpreter
    from dice_cli.scene.state import RollState


def roll_line(session: Session, line: str, words: Sequence[str]) -> list[Note]:
    """Roll a line, print its results, and return the notes on it."""
    is_kept = not (words or session.interpreter)  # in a scene, what a name holds may change
    rolls = _read_piped(session, line) if is_kept else session.read(line, words, {})
    if session.interpreter:
        rolls = _roll_in_scene(session, session.interpreter, rolls)
    else:
        _roll(session, rolls, uses_all_faces=bool(words))
    return [] if session.options.quiet else [note for each in rolls for note in each.notes]


@lru_cache(8)  # a script often pipes the same few lines again and again
def _read_piped(session: Session, line: str) -> list[PreparedRoll]:
    return session.read(line, (), {})


def _roll(session: Session, rolls: list[PreparedRoll], *, uses_all_faces: bool) -> None:
    """Roll and print each roll, whatever becomes of the others."""
    show, log = formatter(session), session.logger()
    reported: set[tuple[str, int, int]] = set()

    def turn(*, is_last: bool) -> bool:
        names: dict[str, RolledNode] = {}
        shown: list[tuple[RollResult, str]] = []
        for place, prepared in enumerate(rolls):
            try:
                result = RollResult(prepared, session.rng, session.limits, names)
                if is_last and uses_all_faces and prepared is rolls[-1] and not reported:
                    session.check_faces_used(prepared.source.notation)
                shown.append((result, show(result)))  # a user's game may fail only now
            except EvaluationError as error:
                cause = error.code, place, error.start
                session.fail(error, prepared.source.notation, is_news=cause not in reported)
                reported.add(cause)
            else:
                if not session.options.sort:
                    session.answer(shown[-1][1])
                if log:
                    log(_log_entry(result, ""))
        for _, text in _highest_first(shown) if session.options.sort else ():
            session.answer(text)
        return bool(shown)

    session.repeat(turn)


def _roll_in_scene(
    session: Session, interpreter: Interpreter, rolls: list[PreparedRoll]
) -> list[PreparedRoll]:
    """Roll and print a line, and return its rolls as the scene keeps them.

    If one of them fails, none counts.
    """
    before = interpreter.snapshot
    session.check_log()
    reported: set[str] = set()

    def turn(*, is_last: bool) -> bool:
        states: list[RollState] = []
        try:
            for state in interpreter.rolled(rolls, session.rng, session.limits):
                states.append(state)
            print_results(session, [state.result for state in states])
        except EvaluationError as error:
            failed = rolls[min(len(states), len(rolls) - 1)]
            session.fail(error, failed.source.notation, is_news=error.message not in reported)
            reported.add(error.message)
            return False
        if is_last:
            interpreter.keep(states, session.definitions, is_change=False)
        return True

    session.repeat(turn)
    return (
        rolls
        if interpreter.snapshot is before
        else [state.prepared for state in interpreter.snapshot.latest]
    )


def print_results(session: Session, results: Sequence[RollResult], after: str = "") -> None:
    """Print and log some results, which came `after` a typed change if one is given.

    If a user's game fails on one of them, none is printed.
    """
    shown = list(zip(results, map(formatter(session), results), strict=True))
    for _, text in _highest_first(shown) if session.options.sort and not after else shown:
        session.answer(text)
    if log := session.logger():
        for result in results:
            log(_log_entry(result, after))


def _log_entry(result: RollResult, after: str) -> str:
    from dice_cli.formatter.log_entry import log_entry  # most runs keep no log

    return log_entry(result, after)


def _highest_first(shown: list[tuple[RollResult, str]]) -> list[tuple[RollResult, str]]:
    return sorted(shown, key=lambda each: -each[0].total)


def formatter(session: Session) -> Callable[[RollResult], str]:
    """The function that gives a result's text, as the options and the output ask for it."""
    if session.options.json:
        return lambda result: plain.json_line(result.to_dict())
    if not session.shows_dice:
        return partial(plain.total_line, with_detail=session.out.is_terminal)
    if not (screen := session.out.screen).styled:
        return lambda result: result.rendered + "\n"
    from dice_cli.formatter.roll_view import draw_roll

    return lambda result: draw_roll(result, screen)
