"""Obeying the lines of a scene, from the prompt or a pipe, and printing what comes of them."""

import re
from typing import assert_never

from dice_cli.cli import actions, rolls
from dice_cli.cli.session import Session
from dice_cli.core import ParseError, RollError, visible
from dice_cli.core.rolling.breakdown import escaped
from dice_cli.core.scene.commands import Amend, Command, Define, Roll, TellOdds, Undo
from dice_cli.core.scene.stage import Stage
from dice_cli.formatter import plain

HELP = """\
4dF+2 vs 3         roll; no quotes are needed here
2d6!  2d6!!        explode, compound
4d6kh3  d20adv     keep the highest, advantage
10d10>=6           count successes
Zird: 4dF+3        name a roll until you leave; the latest is named last too
Zird vs Guard      set two named rolls against each other
+2  -1d4           add to the last roll, keeping its dice and its target
vs 3  vs 4dF+1     give the last roll a target
reroll             throw its dice again: all, or some as in reroll 1 3, reroll - - or reroll <5
benny  push        throw them again by the game's own rule, as reroll does too
target +2          change its target: target reroll works too
+2 for Zird        change a named roll: reroll for Zird and the others work too
undo               take back the last line that rolled or changed
odds 2d6! 1d12!    chart the chances
odds reroll        chart those of a change, with the other dice as they lie: odds +2, odds benny
str = 3            set a variable until you leave; use it as in d20+str
list               show the macros, variables and named results
"""
_OPTION = r"(?:^|\s)--[A-Za-z]{3}"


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
            case Undo():
                _undo(session, stage)
            case TellOdds():
                _tell_odds(for_odds := session.with_options({"odds": True}), stage, command)
                session.has_failed |= for_odds.has_failed
                session.has_csv_header = for_odds.has_csv_header
            case _:
                assert_never(command)
    except RollError as error:
        session.fail(error.at((0, len(line))), line)
        return None
    return command


def answer_piped_line(session: Session, line: str) -> None:
    """Answer one line of `--scene`. It may come from a stranger, so it takes no options."""
    assert session.stage
    word, known = line.strip().lower(), session.definitions
    is_free = not (known.has(line.strip()) or line.strip() in known.results)
    if word == "help" and is_free:
        _tell(session, HELP.rstrip())
    elif word == "list" and is_free:
        totals = session.stage.totals
        _tell(session, plain.definition_lines(session.variables, totals).rstrip() or "no names yet")
    elif re.search(_OPTION, line.partition(" #")[0]):
        hint = "give options to the command itself, beside --scene"
        error = ParseError("UNEXPECTED_TOKEN", "a piped line takes no options", hint, 0, len(line))
        session.fail(error, line)
    else:
        obey(session, session.stage, line.strip())
    session.out.release_json()
    session.out.flush()


def _tell(session: Session, message: str) -> None:
    """Answer a line that has no roll to show."""
    session.answer(
        plain.json_line({"message": message}) if session.options.json else f"{message}\n"
    )


def _define(session: Session, stage: Stage, variable: Define) -> None:
    notes = stage.make_room_for(variable, session.definitions)
    session.define(variable.key, variable.notation)
    if not session.is_at_prompt:
        shown = f"{variable.key} = {variable.notation}"
        _tell(session, escaped(shown) if session.options.verbose else visible(shown))
    for note in notes:
        session.note(note)


def _amend(session: Session, stage: Stage, command: Amend) -> None:
    session.check_log()
    revision = stage.revision(command, session.definitions)
    states = revision.made(session.rng, session.limits)
    rolls.print_results(session, [state.result for state in states], after=command.text)
    stage.keep(states, session.definitions, is_change=True)
    for note in dict.fromkeys(note for state in states for note in state.result.notes):
        if note not in revision.before.prepared.notes_on_roll:
            session.note(note.message)


def _undo(session: Session, stage: Stage) -> None:
    log = session.logger()
    if last := stage.undo():
        rolls.print_results(session, [last.result], after="undo")
        return
    _tell(session, message := "undone, and no roll is left")
    if log:
        log(message)


def _tell_odds(session: Session, stage: Stage, command: TellOdds) -> None:
    from dice_cli.cli import odds

    match command.of:
        case Roll(text):
            actions.answer(session, text)
        case Amend() as change:
            odds.tell_odds_of_change(
                session, stage.revision(change, session.definitions), change.text
            )
        case None:
            odds.tell_answers_to(session, stage.questions(session.limits))
