"""`--text`, `--table` and `--pick`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from dice_cli.cli import rolls
from dice_cli.cli.output import Failure
from dice_cli.cli.session import Session
from dice_cli.cli.stdin import piped_lines
from dice_cli.core.errors import ParseError, RollError
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import roll_each
from dice_cli.formatter import plain, table_view
from dice_cli.tables.roller import RolledText, TextRoller
from dice_cli.tables.table import Table

if TYPE_CHECKING:
    from dice_cli.core.rolling.result import RollResult
    from dice_cli.tables.finder import TableFinder

_LONGEST_LINE = 1_000_000  # characters of prose
_MOST_TO_PICK_FROM = 20_000_000  # characters


def roll_text(session: Session, words: Sequence[str]) -> None:
    roller = _text_roller(session)
    if words:
        _print_rolled(session, lambda: roller.text(" ".join(words)), checks_faces=True)
        return
    for number, line in enumerate(_piped(session, "--text", keeps_ends=True), 1):
        session.place, text = f"line {number}: ", line.rstrip("\r\n")
        _print_rolled(session, partial(roller.text, text), end=line[len(text) :], unrolled=text)
        session.out.flush()
    session.place = ""
    session.report_unused_faces()


def roll_table(session: Session, reference: str, words: Sequence[str]) -> None:
    from dice_cli.tables.finder import TableFinder

    finder, line = TableFinder(reference), " ".join(words)
    try:
        if session.options.list:
            tables = finder.tables_of(finder.path)
            listed = (
                table_view.listing_as_json(tables)
                if session.options.json
                else table_view.listing(tables)
            )
            session.out.write(listed)
            return
        table = finder.first()
        die, *others = session.read(line, words) if words else [table.own_roll]
        if others:
            raise ParseError(
                "UNEXPECTED_TOKEN", "a table takes one roll", "use -n 3 for several", 0, len(line)
            )
    except RollError as error:
        session.fail(error, line)
        return
    _use(session, _text_roller(session, finder), table, die)


def pick(session: Session, words: Sequence[str]) -> None:
    from dice_cli.tables.lists import equally_likely

    choices, size = list(words), 0
    for line in () if words else _piped(session, "--pick", keeps_ends=False):
        if (size := size + len(line) + 1) > _MOST_TO_PICK_FROM:
            raise Failure(f"there are more than {_MOST_TO_PICK_FROM:,} characters to pick from")
        choices += [line.strip()] if line.strip() else []
    if not choices:
        raise Failure("there is nothing to pick from", "give words, or pipe in lines")
    table = equally_likely("--pick", list(enumerate(choices, 1)))
    _use(session, _text_roller(session), table, table.own_roll)


def _use(session: Session, roller: TextRoller, table: Table, die: PreparedRoll) -> None:
    if not session.options.odds:
        _print_rolled(session, lambda: roller.table(table, die), checks_faces=True)
        return
    from dice_cli.cli.odds import odds_in

    roller.check(table)
    try:
        with session.progress("Working out the odds") as report:
            odds = odds_in(session, die, report)
    except RollError as error:
        session.fail(error, die.notation)
        return
    chances = table_view.row_chances(table, odds)
    session.out.write(
        plain.json_line(chances) if session.options.json else table_view.chance_lines(chances)
    )


def _text_roller(session: Session, finder: TableFinder | None = None) -> TextRoller:
    def roll(prepared: list[PreparedRoll]) -> list[RollResult]:
        return roll_each(
            prepared, session.rng, session.limits, session.memory.results if session.memory else {}
        )

    return TextRoller(session.definitions, roll, session.note, finder)


def _print_rolled(
    session: Session,
    roll: Callable[[], RolledText],
    end: str = "\n",
    checks_faces: bool = False,
    unrolled: str | None = None,
) -> None:
    """Print what `roll` gives, for each repeat. If it fails, `unrolled` is printed instead."""
    log = session.logger()
    reported: set[str] = set()

    def turn(is_last: bool) -> bool:
        try:
            rolled = roll()
            if is_last and checks_faces and not (reported or session.memory):
                session.check_faces_used("")
        except RollError as error:
            session.fail(error, "", is_news=error.message not in reported)
            reported.add(error.message)
            if unrolled is not None and not session.options.json:
                session.out.write(table_view.passed(unrolled, session.out.is_terminal) + end)
            return False
        if session.options.json:
            session.out.write(plain.json_line(rolled.to_dict()))
        else:
            shown = (
                [rolled.roll] if rolled.roll else rolled.rolls if session.options.verbose else []
            )
            session.out.write(
                "".join(map(rolls.formatter(session), shown if session.shows_dice else ()))
            )
            session.out.write(
                table_view.passed(rolled.text, session.out.is_terminal)
                + (end if is_last else end or "\n")
            )
        if log and (rolled.roll or rolled.rolls):
            log(table_view.as_markdown(rolled))
        return True

    session.repeat(turn)


def _piped(session: Session, option: str, keeps_ends: bool) -> Iterator[str]:
    if session.memory or (sys.stdin is not None and sys.stdin.isatty()):
        raise click.UsageError(f"{option} needs words, or piped lines")
    for line in piped_lines(_LONGEST_LINE, keeps_ends):
        if len(line) > _LONGEST_LINE:
            raise Failure(f"a line is longer than {_LONGEST_LINE:,} characters", "break it up")
        session.note_lost_letters(line)
        yield line
