"""`--text`, `--table` and `--pick`."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import click

from dice_cli.cli import rolls
from dice_cli.cli.session import Session
from dice_cli.cli.streams import is_terminal, piped_lines, piped_text
from dice_cli.core import ParseError, RollError, Value, plural, quote
from dice_cli.core.errors import OperationalError
from dice_cli.core.results.api import parse
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult, roll_each
from dice_cli.formatter import plain, table_view
from dice_cli.tables.distinct import Deck, deck_of, fixed_roll
from dice_cli.tables.finder import split_reference
from dice_cli.tables.numbering import RangeList
from dice_cli.tables.roller import RolledText, TextRoller
from dice_cli.tables.table import Rows, Table, plain_name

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
            raise OperationalError(
                f"a line is longer than {_LONGEST_LINE:,} characters", "break it up"
            )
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
            deck = deck_of(table, die, session.rng, session.limits) if options.distinct else None
        except RollError as error:
            session.fail(error, line)
            return
        if options.odds:
            roller.check(table, die)
            _tell_odds(session, table, die)
        else:
            _check_enough(session, deck, "row", f" that {quote(table.name)} can give")
            rollers.append(partial(roller.table, table, die, deck))
    if rollers:
        _print_rolled(session, rollers)


def _check_enough(session: Session, deck: Deck[Any] | None, card: str, whose: str = "") -> None:
    if deck and (wanted := session.options.repeat or 1) > deck.size:
        asked, held = plural(wanted, "result"), plural(deck.size, card)
        message = f"--distinct cannot give {asked} from the {held}{whose}"
        raise OperationalError(message, f"ask for at most {deck.size:,}, or leave out --distinct")


def _given_die(session: Session, words: Sequence[str]) -> PreparedRoll:
    die, *others = session.read(line := " ".join(words), words, {})
    if others:
        message, hint = "a table takes one roll", "use -n 3 for several"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, 0, len(line))
    return die


def _column_named(name: str, table: Table) -> str | None:
    """The header of the column by which a table was chosen, if it was."""
    chosen_by = [each for each in table.names if name and plain_name(name) in plain_name(each)]
    is_column = chosen_by and set(chosen_by) <= set(table.headers)
    return chosen_by[0] if is_column else None


def pick(session: Session, words: Sequence[str]) -> None:
    """Print one of some words or piped lines, or tell the chance of each."""
    choices = words or _piped_choices(session)
    if not choices:
        raise OperationalError("there is nothing to pick from", "give words, or pipe in lines")
    die = PreparedRoll(parse(f"d{len(choices)}"))

    numbers = range(1, len(choices) + 1)
    deck = Deck(dict.fromkeys(numbers, 1), session.rng) if session.options.distinct else None
    _check_enough(session, deck, "choice")

    def picked() -> RolledText:
        results: list[RollResult] = []

        def throw() -> int:
            results.append(RollResult(die, session.rng, session.limits))
            return int(results[-1].total)

        number = deck.draw(throw) if deck else throw()
        if deck and deck.is_shuffled:
            results.append(RollResult(fixed_roll(number), session.rng, session.limits))
        return RolledText([choices[number - 1]], [], results[-1])

    if session.options.odds:
        rows = Rows(RangeList(numbers, numbers), range(len(choices)), numbers, [choices])
        _tell_odds(session, Table("--pick", 1, rows), die)
    else:
        _print_rolled(session, [picked])


def _piped_choices(session: Session) -> list[str]:
    _expect_a_pipe(session, "--pick")
    text = piped_text().read(_MOST_TO_PICK_FROM + 1)
    if len(text) > _MOST_TO_PICK_FROM:
        raise OperationalError(
            f"there are more than {_MOST_TO_PICK_FROM:,} characters to pick from"
        )
    session.note_lost_letters(text)
    return list(filter(None, map(str.strip, text.split("\n"))))


def _tell_odds(session: Session, table: Table, die: PreparedRoll) -> None:
    from dice_cli.cli.odds import odds_in
    from dice_cli.core.odds.result import Odds, chances_of_totals

    @cache
    def odds_of(notation: str) -> Odds:
        with session.progress("Working out the odds") as report:
            is_first = notation == die.expression
            return odds_in(session, die if is_first else PreparedRoll(parse(notation)), report)

    def totals_of(roll: PreparedRoll) -> Iterable[tuple[Value, float]]:
        return chances_of_totals(odds_of(roll.expression))

    try:
        odds, routes = odds_of(die.expression), table.chances(die, totals_of)
    except RollError as error:
        session.fail(error, die.source.notation)
        return
    chances = {"table": table.name or None, "expression": odds.expression, "method": odds.method}
    chances |= table_view.row_chances(routes)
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
            if is_last and piped is None and not (reported or session.interpreter):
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
    if session.interpreter or is_terminal(sys.stdin):
        raise click.UsageError(f"{option} needs words, or piped lines")
