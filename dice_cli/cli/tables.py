"""`--text`, `--table` and `--pick`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import click

from dice_cli.cli.arguments import breaks_between
from dice_cli.cli.printer import Printer
from dice_cli.cli.streams import is_terminal, piped_lines, piped_text
from dice_cli.core import ParseError, RollError, Value, plural, quote
from dice_cli.core.errors import OperationalError
from dice_cli.core.evaluate.rolled import Names
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.api import parse
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult
from dice_cli.core.tokens import die_with
from dice_cli.formatter import table_view
from dice_cli.scene.answers import Answer, ErrorAnswer, Event, TextAnswer
from dice_cli.scene.turns import check_faces_used, repeated
from dice_cli.tables.distinct import Deck, deck_of, fixed_roll
from dice_cli.tables.finder import TableFinder, split_reference
from dice_cli.tables.roller import LONGEST_TEXT, RolledText, TextRoller
from dice_cli.tables.table import Table, plain_name, table_of

_Roller = Callable[[], RolledText]

_MOST_TO_PICK_FROM = 20_000_000  # characters


class TableCommands:
    """Performs one of the three options. `results` are those of any scene."""

    def __init__(self, printer: Printer, environment: Environment, results: Names) -> None:
        self._printer, self._environment, self._results = printer, environment, results
        self._options, self._settings = printer.options, printer.settings
        self._words = printer.options.notation

    def perform(self) -> None:
        """Do what the options ask."""
        if self._options.table:
            self._roll_tables()
        elif self._options.pick:
            self._pick(self._words or self._piped_choices())
        elif self._words:
            text = " ".join(self._words)
            self._printer.print(self._rolled([partial(self._text_roller().text, text)]))
        else:
            self._roll_piped_text()

    def _roll_piped_text(self) -> None:
        printer, roller = self._printer, self._text_roller()
        self._expect_a_pipe("--text")
        for number, line in enumerate(piped_lines(LONGEST_TEXT, keeps_ends=True), 1):
            if len(line) > LONGEST_TEXT:
                message = f"a line is longer than {LONGEST_TEXT:,} characters"
                raise OperationalError(message, "break it up")
            printer.output.place = f"line {number}: "
            printer.note_lost_letters(line)
            printer.print(self._piped_line(roller, line))
        printer.output.place = ""
        printer.report_unused_faces()

    def _piped_line(self, roller: TextRoller, line: str) -> Iterator[Event]:
        """Roll a line of prose, which keeps its end. If that fails, it is printed as it came."""
        text = line.rstrip("\r\n")
        end = line[len(text) :]
        for event in self._rolled([partial(roller.text, text)], end):
            yield event
            if isinstance(event, ErrorAnswer) and not self._options.json:
                yield TextAnswer(RolledText([text], []), end)

    def _roll_tables(self) -> None:
        """Roll on each table, tell its odds, or list its file's tables."""
        options, printer, rollers = self._options, self._printer, []
        roller_in = cache(self._text_roller)
        for path, name in map(split_reference, options.table):
            roller = roller_in(os.path.dirname(path))
            try:
                if options.list:
                    tables = [each for each in roller.finder.tables_of(path) if not each.is_aside]
                    listing = table_view.listing_as_json if options.json else table_view.listing
                    printer.out.write(listing(tables))
                    roller.tell_encoding(tables[0])
                    continue
                table, die = self._table_and_die(roller.finder.named(path, name), name)
                rng, limits = self._settings.rng, self._settings.limits
                deck = deck_of(table, die, rng, limits) if options.distinct else None
            except RollError as error:
                printer.fail(error, " ".join(self._words))
                return
            if options.odds:
                roller.check(table, die)
                self._tell_odds(table, die)
            else:
                self._check_enough(deck, "row", f" that {quote(table.name)} can give")
                rollers.append(partial(roller.table, table, die, deck))
        if rollers:
            printer.print(self._rolled(rollers))

    def _table_and_die(self, table: Table, name: str) -> tuple[Table, PreparedRoll]:
        """A table cut to any `--column`, and its die, which the command's words may replace."""
        die = self._given_die() if self._words else table.own_roll
        table = table.for_die(die.tree) if self._words else table
        if self._options.column is not None:
            return table.column(self._options.column), die
        if table.headers[1:] and (column := _column_named(name, table)):
            advice = "--column prints only that"
            self._printer.note(f"{quote(column)} is one column of several; {advice}")
        return table, die

    def _given_die(self) -> PreparedRoll:
        line, breaks = " ".join(self._words), breaks_between(self._words, self._environment)
        die, *others = self._settings.prepare(line, self._environment, breaks)
        if others:
            message, hint = "a table takes one roll", "use -n 3 for several"
            raise ParseError("UNEXPECTED_TOKEN", message, hint, 0, len(line))
        return die

    def _check_enough(self, deck: Deck[Any] | None, card: str, whose: str = "") -> None:
        if deck and (wanted := self._settings.repeat) > deck.size:
            asked, held = plural(wanted, "result"), plural(deck.size, card)
            message = f"--distinct cannot give {asked} from the {held}{whose}"
            hint = f"ask for at most {deck.size:,}, or leave out --distinct"
            raise OperationalError(message, hint)

    def _pick(self, choices: Sequence[str]) -> None:
        """Print one of some choices, or tell the chance of each."""
        if not choices:
            raise OperationalError("there is nothing to pick from", "give words, or pipe in lines")
        rng, limits = self._settings.rng, self._settings.limits
        die, numbers = PreparedRoll(parse(die_with(len(choices)))), range(1, len(choices) + 1)
        deck = Deck(dict.fromkeys(numbers, 1), rng) if self._options.distinct else None
        self._check_enough(deck, "choice")

        def picked() -> RolledText:
            results: list[RollResult] = []

            def roll_die() -> int:
                results.append(RollResult(die, rng, limits))
                return int(results[-1].total)

            number = deck.draw(roll_die) if deck else roll_die()
            if deck and deck.is_shuffled:
                results.append(RollResult(fixed_roll(number), rng, limits))
            return RolledText([choices[number - 1]], [], results[-1])

        if self._options.odds:
            self._tell_odds(table_of("", choices), die)
        else:
            self._printer.print(self._rolled([picked]))

    def _piped_choices(self) -> list[str]:
        self._expect_a_pipe("--pick")
        text = piped_text().read(_MOST_TO_PICK_FROM + 1)
        if len(text) > _MOST_TO_PICK_FROM:
            message = f"there are more than {_MOST_TO_PICK_FROM:,} characters to pick from"
            raise OperationalError(message)
        self._printer.note_lost_letters(text)
        return list(filter(None, map(str.strip, text.split("\n"))))

    def _tell_odds(self, table: Table, die: PreparedRoll) -> None:
        from dice_cli.core.odds.result import Odds, Query, chances_of_totals
        from dice_cli.core.odds.solver import odds_of

        settings = self._settings

        @cache
        def solved(notation: str) -> Odds:
            roll = die if notation == die.expression else PreparedRoll(parse(notation))
            query = Query(roll, settings.limits, results=self._results)
            with settings.odds_progress("Working out the odds") as report:
                return odds_of(query, settings.trials, settings.seed, report)

        def totals_of(roll: PreparedRoll) -> Iterable[tuple[Value, float]]:
            return chances_of_totals(solved(roll.expression))

        try:
            odds, routes = solved(die.expression), table.chances(die, totals_of)
        except RollError as error:
            self._printer.fail(error, die.source.notation)
            return
        about = {"table": table.name or None, "expression": odds.expression, "method": odds.method}
        chances = about | table_view.row_chances(routes)
        if self._options.json:
            self._printer.output.write_json(chances)
        else:
            self._printer.out.write(table_view.chance_lines(chances))

    def _text_roller(self, folder: str = "") -> TextRoller:
        rng, limits = self._settings.rng, self._settings.limits
        finder = TableFinder(folder)
        return TextRoller(self._environment, rng, limits, self._results, self._printer.note, finder)

    def _rolled(self, rollers: Sequence[_Roller], piped_end: str | None = None) -> Iterator[Event]:
        """Yield what each of the `rollers` gives, for each repeat. Piped prose has its own end."""
        is_whole_run = piped_end is None and not self._printer.is_at_prompt

        def answer(roll: _Roller, *, is_last: bool) -> Answer:
            nonlocal is_whole_run
            try:
                rolled = roll()
                if is_last and is_whole_run:
                    check_faces_used(self._settings.rng, "")
            except RollError as error:
                is_whole_run = False
                return ErrorAnswer(error, "")
            is_unended = is_last and piped_end == ""
            return TextAnswer(rolled, "" if is_unended else piped_end or "\n")

        def turn(*, is_last: bool) -> list[Answer]:
            return [answer(roll, is_last=is_last and roll is rollers[-1]) for roll in rollers]

        return repeated(turn, self._settings)

    def _expect_a_pipe(self, option: str) -> None:
        if self._printer.is_at_prompt or is_terminal(sys.stdin):
            raise click.UsageError(f"{option} needs words, or piped lines")


def _column_named(name: str, table: Table) -> str | None:
    """The header of the column by which a table was chosen, if it was."""
    chosen_by = [each for each in table.names if name and plain_name(name) in plain_name(each)]
    is_column = chosen_by and set(chosen_by) <= set(table.headers)
    return chosen_by[0] if is_column else None
