"""Obeying the lines of a scene, from the prompt or a pipe, and printing what comes of them."""

import re
from typing import assert_never

from dice_cli.cli import actions, rolls
from dice_cli.cli.session import Session
from dice_cli.core import ParseError, RollError, visible
from dice_cli.core.results.breakdown import escaped
from dice_cli.formatter import plain
from dice_cli.scene.commands import Amend, AskOdds, Command, Define, Roll, Undo
from dice_cli.scene.interpreter import Interpreter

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


def obey(session: Session, interpreter: Interpreter, line: str) -> Command | None:
    """Act on a line, and return its command. A faulty one gets its error, and changes nothing."""
    try:
        command = interpreter.read(line, session.definitions)
        match command:
            case Roll(text):
                actions.answer(session, text)
            case Define():
                _define(session, interpreter, command)
            case Amend():
                _amend(session, interpreter, command)
            case Undo():
                _undo(session, interpreter)
            case AskOdds():
                _tell_odds(for_odds := session.with_options({"odds": True}), interpreter, command)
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
    assert session.interpreter
    word, known = line.strip().lower(), session.definitions
    is_free = not (known.has(line.strip()) or line.strip() in known.results)
    if word == "help" and is_free:
        _tell(session, HELP.rstrip())
    elif word == "list" and is_free:
        totals = session.interpreter.totals
        _tell(session, plain.definition_lines(session.variables, totals).rstrip() or "no names yet")
    elif re.search(_OPTION, line.partition(" #")[0]):
        hint = "give options to the command itself, beside --scene"
        error = ParseError("UNEXPECTED_TOKEN", "a piped line takes no options", hint, 0, len(line))
        session.fail(error, line)
    else:
        obey(session, session.interpreter, line.strip())
    session.out.release_json()
    session.out.flush()


def _tell(session: Session, message: str) -> None:
    """Answer a line that has no roll to show."""
    session.answer(
        plain.json_line({"message": message}) if session.options.json else f"{message}\n"
    )


def _define(session: Session, interpreter: Interpreter, variable: Define) -> None:
    notes = interpreter.check_variable(variable, session.definitions)
    session.define(variable.key, variable.notation)
    if not session.is_at_prompt:
        shown = f"{variable.key} = {variable.notation}"
        _tell(session, escaped(shown) if session.options.verbose else visible(shown))
    for note in notes:
        session.note(note)


def _amend(session: Session, interpreter: Interpreter, command: Amend) -> None:
    session.check_log()
    revision = interpreter.revision(command, session.definitions)
    states = revision.made(session.rng, session.limits)
    rolls.print_results(session, [state.result for state in states], after=command.text)
    interpreter.keep(states, session.definitions, is_change=True)
    for note in dict.fromkeys(note for state in states for note in state.result.notes):
        if note not in revision.before.prepared.notes_on_roll:
            session.note(note.message)


def _undo(session: Session, interpreter: Interpreter) -> None:
    log = session.logger()
    if last := interpreter.undo():
        rolls.print_results(session, [last.result], after="undo")
        return
    _tell(session, message := "undone, and no roll is left")
    if log:
        log(message)


def _tell_odds(session: Session, interpreter: Interpreter, command: AskOdds) -> None:
    from dice_cli.cli import odds

    match command.of:
        case Roll(text):
            actions.answer(session, text)
        case Amend() as change:
            odds.tell_odds_of_change(
                session, interpreter.revision(change, session.definitions), change.text
            )
        case None:
            odds.tell_answers_to(session, interpreter.queries_of_last(session.limits))
