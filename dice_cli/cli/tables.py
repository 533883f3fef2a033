"""`--text`, `--table` and `--pick`."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

import click

from dice_cli.cli import rolls
from dice_cli.cli.session import Session
from dice_cli.cli.streams import Failure, is_terminal, piped_lines, piped_text
from dice_cli.core import ParseError, RollError, quote
from dice_cli.core.rolling.library import parse
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult, roll_each
from dice_cli.formatter import plain, table_view
from dice_cli.tables.files import split_reference
from dice_cli.tables.numbering import only
from dice_cli.tables.roller import RolledText, TextRoller
from dice_cli.tables.table import Row, Table

_Roller = Callable[[], RolledText]
_LONGEST_LINE = 1_000_000  # characters of prose
_MOST_TO_PICK_FROM = 20_000_000  # characters


def roll_text(session: Session, words: Sequence[str]) -> None:
    """Roll the dice in some words, or else in each piped line, and print the text."""
    roller = _text_roller(session)
    if words:
        _print_rolled(session, [partial(roller.text, " ".join(words))])
        return
    _expect_a_pipe(session, "--text")
    for number, line in enumerate(piped_lines(_LONGEST_LINE, keeps_ends=True), 1):
        if len(line) > _LONGEST_LINE:
            raise Failure(f"a line is longer than {_LONGEST_LINE:,} characters", "break it up")
        session.place = f"line {number}: "
        session.note_lost_letters(line)
        _print_rolled(session, [partial(roller.text, line.rstrip("\r\n"))], piped=line)
        session.out.release_json()
        session.out.flush()
    session.place = ""
    session.report_unused_faces()


def roll_tables(session: Session, references: Sequence[str], words: Sequence[str]) -> None:
    """Roll on each table, tell its odds, or list its file's tables. `words` replace its die."""
    options, line, rollers = session.options, " ".join(words), []
    for path, name in map(split_reference, references):
        roller = _text_roller(session, os.path.dirname(path))
        try:
            if options.list:
                tables = [table for table in roller.finder.tables_of(path) if not table.is_aside]
                listing = table_view.listing_as_json if options.json else table_view.listing
                session.out.write(listing(tables))
                continue
            table = roller.finder.named(path, name)
            die = _given_die(session, words) if words else table.own_roll
            table = table.for_die(die.tree) if words else table
            if options.column is not None:
                table = table.column(options.column)
            elif table.headers[1:] and (column := _column_named(name, table)):
                session.note(f"{quote(column)} is one column of several; --column prints only that")
        except RollError as error:
            session.fail(error, line)
            return
        if options.odds:
            roller.check(table, die)
            _tell_odds(session, table, die)
        else:
            rollers.append(partial(roller.table, table, die))
    if rollers:
        _print_rolled(session, rollers)


def _given_die(session: Session, words: Sequence[str]) -> PreparedRoll:
    die, *others = session.read(line := " ".join(words), words, {})
    if others:
        message, hint = "a table takes one roll", "use -n 3 for several"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, 0, len(line))
    return die


def _column_named(name: str, table: Table) -> str | None:
    """The header of the column by which a table was chosen, if it was."""
    chosen_by = [each for each in table.names if name and name.lower() in each.lower()]
    is_column = chosen_by and set(chosen_by) <= set(table.headers)
    return chosen_by[0] if is_column else None


def pick(session: Session, words: Sequence[str]) -> None:
    """Print one of some words or piped lines, or tell the chance of each."""
    choices = words or _piped_choices(session)
    if not choices:
        raise Failure("there is nothing to pick from", "give words, or pipe in lines")
    die = PreparedRoll(parse(f"d{len(choices)}"))

    def picked() -> RolledText:
        result = RollResult(die, session.rng, session.limits)
        return RolledText([choices[int(result.total) - 1]], [], result)

    if session.options.odds:
        rows = [Row(only(number), number, (text,)) for number, text in enumerate(choices, 1)]
        _tell_odds(session, Table("--pick", 1, rows), die)
    else:
        _print_rolled(session, [picked])


def _piped_choices(session: Session) -> list[str]:
    _expect_a_pipe(session, "--pick")
    text = piped_text().read(_MOST_TO_PICK_FROM + 1)
    if len(text) > _MOST_TO_PICK_FROM:
        raise Failure(f"there are more than {_MOST_TO_PICK_FROM:,} characters to pick from")
    session.note_lost_letters(text)
    return list(filter(None, map(str.strip, text.split("\n"))))


def _tell_odds(session: Session, table: Table, die: PreparedRoll) -> None:
    from dice_cli.cli.odds import odds_in
    from dice_cli.core.odds.result import series_of

    try:
        with session.progress("Working out the odds") as report:
            odds = odds_in(session, die, report)
    except RollError as error:
        session.fail(error, die.source.notation)
        return
    chances = {"table": table.name or None, "expression": odds.expression, "method": odds.method}
    chances |= table_view.row_chances(table, zip(*series_of(odds)[:2], strict=True))
    session.answer((plain.json_line if session.options.json else table_view.chance_lines)(chances))


def _text_roller(session: Session, folder: str = "") -> TextRoller:
    roll = partial(roll_each, rng=session.rng, limits=session.limits, results=session.results)
    return TextRoller(session.definitions, roll, session.note, folder)


def _print_rolled(session: Session, rollers: Sequence[_Roller], piped: str | None = None) -> None:
    """Print what each of the `rollers` gives, for each repeat.

    A `piped` line lends its end to the result, and is printed as it came if it cannot be rolled.
    """
    log, options, on_screen = session.logger(), session.options, session.out.is_terminal
    reported: set[str] = set()
    unrolled = (piped or "").rstrip("\r\n")
    end = "\n" if piped is None else piped[len(unrolled) :]

    def print_one(roll: _Roller, *, is_last: bool) -> bool:
        try:
            rolled = roll()
            if is_last and piped is None and not (reported or session.stage):
                session.check_faces_used("")
        except RollError as error:
            session.fail(error, "", is_news=error.message not in reported)
            reported.add(error.message)
            if piped is not None and not options.json:
                session.out.write(table_view.passed(unrolled, is_terminal=on_screen) + end)
            return False
        if options.json:
            session.answer(plain.json_line(rolled.to_dict()))
        else:
            shown = [rolled.roll] if rolled.roll else rolled.rolls if options.verbose else []
            dice = "".join(map(rolls.formatter(session), shown if session.shows_dice else ()))
            text = table_view.with_headers(rolled) if on_screen else rolled.text
            line_end = end if is_last else end or "\n"
            session.out.write(dice + table_view.passed(text, is_terminal=on_screen) + line_end)
        if log and (rolled.roll or rolled.rolls):
            log(table_view.log_entry(rolled))
        return True

    def turn(*, is_last: bool) -> bool:
        return sum(print_one(roll, is_last=is_last and roll is rollers[-1]) for roll in rollers) > 0

    session.repeat(turn)


def _expect_a_pipe(session: Session, option: str) -> None:
    if session.stage or is_terminal(sys.stdin):
        raise click.UsageError(f"{option} needs words, or piped lines")
