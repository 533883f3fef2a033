"""Obeying one line of a scene, and printing what comes of it."""

from collections.abc import Sequence
from typing import assert_never

from dice_cli.cli import actions, rolls
from dice_cli.cli.session import Session
from dice_cli.cli.streams import Failure
from dice_cli.core import RollError
from dice_cli.core.rolling.state import RollState
from dice_cli.core.scene.commands import Amend, Command, Define, Roll, TellOdds
from dice_cli.core.scene.stage import Stage


def obey(session: Session, stage: Stage, line: str) -> Command | None:
    """Act on a line, and return its command. A faulty one gets its error, and changes nothing."""
    try:
        command = stage.read(line, session.definitions)
        match command:
            case Roll(text):
                actions.answer(session, text)
            case Define():
                _define(session, stage, command)
            case Amend():
                _amend(session, stage, command)
            case TellOdds():
                _tell_odds(for_odds := session.with_options({"odds": True}), stage, command)
                session.has_failed |= for_odds.has_failed
            case _:
                assert_never(command)
    except RollError as error:
        session.fail(error.at((0, len(line))), line)
        return None
    return command


def _define(session: Session, stage: Stage, variable: Define) -> None:
    notes = stage.make_room_for(variable, session.definitions)
    session.take({"set": [(variable.key, variable.notation)]})
    for note in notes:
        session.note(note)


def _amend(session: Session, stage: Stage, command: Amend) -> None:
    before = [note for state in stage.memory.named.values() for note in state.prepared.notes]
    states = stage.amended(command, session.definitions, session.rng, session.limits)
    _show(session, states)
    stage.keep(states, session.definitions)
    for note in dict.fromkeys(note for state in states for note in state.result.notes):
        if note not in before:
            session.note(note.message)


def _show(session: Session, states: Sequence[RollState]) -> None:
    rolls.print_results(session, [state.result for state in states])


def _tell_odds(session: Session, stage: Stage, command: TellOdds) -> None:
    if command.of:
        actions.answer(session, command.of.text)
    elif stage.memory.latest:
        from dice_cli.cli.odds import tell_odds_afresh

        tell_odds_afresh(session, stage.memory.latest)
    else:
        raise Failure("odds needs a roll, as in odds 2d6")
