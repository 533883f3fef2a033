"""What the line under the input tells: the odds of what is typed so far, or why it is refused.

Nothing here draws a die, changes the scene or reads a table.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dice_cli.cli.prompt.completion import is_start_of_a_word
from dice_cli.core import RollError, visible
from dice_cli.core.odds.maths import costs
from dice_cli.core.odds.maths.budget import BudgetExceeded, steps_used
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import exact_odds
from dice_cli.core.resolve import reader
from dice_cli.core.tokens import open_brackets
from dice_cli.formatter.prospect import Chance, compared, in_brief
from dice_cli.scene import counters
from dice_cli.scene.change_odds import exact_odds_of_change, prospects
from dice_cli.scene.changes import Change
from dice_cli.scene.commands import AskOdds, Command, Roll, Undo, read_command
from dice_cli.scene.context import Context
from dice_cli.scene.counters import CounterUpdate
from dice_cli.scene.definitions import Define, Forget, SetGame, SetSheet
from dice_cli.scene.interpreter import check_names, effect_of

_MOST_ROLLS = 4  # of a line, whose odds are shown


class Preview(NamedTuple):
    """Pieces of text, each after its style."""

    pieces: tuple[tuple[str, str], ...] = ()
    is_error: bool = False


def preview_of(line: str, context: Context) -> Preview:
    """The preview of a line. It is empty if the line is unfinished, or its odds take long."""
    if reader.is_blank(line) or open_brackets(line):
        return Preview()
    try:
        command = _checked(line, context)
        chances = list(_chances(command.of if isinstance(command, AskOdds) else command, context))
    except BudgetExceeded:
        return Preview()
    except RollError as error:
        if _is_unfinished(line, error, context):
            return Preview()
        hint = [("aside", f"; {visible(error.hint)}")] if error.hint else []
        return Preview((("bad", visible(error.message)), *hint), is_error=True)
    pieces = [
        piece for style, word, figure in chances for piece in ((style, word), ("", f" {figure}  "))
    ]
    return Preview(tuple(pieces))


def _checked(line: str, context: Context) -> Command:
    """A line's command, or the error that it would get before any die is drawn."""
    match command := read_command(line, context):
        case Roll():
            check_names(command.prepared(context), context.store.rolls)
        case Change():
            if payer := counters.payer_of(context.plan(command).cost, context):
                counters.spend(payer)
        case CounterUpdate():
            reader.parse_line(command.amount, counters.environment_for_amounts(context))
        case Undo():
            context.store.last_step(context.player)
        case Define() | SetSheet() | Forget() | SetGame():
            effect_of(command, context)
    return command


def _chances(command: Command | None, context: Context) -> Iterator[Chance]:
    limits, steps = context.settings.limits, float(costs.PREVIEW_STEPS)
    if isinstance(command, Change):
        plan = context.plan(command)
        yield from in_brief(odds := exact_odds_of_change(plan, limits, steps))
        if plan.last.before and not odds.verdicts and odds.min != odds.max:
            yield from compared(prospects(plan.last.before.result, odds))
    elif isinstance(command, Roll):
        rolls = command.prepared(context)
        shown = [at for at, roll in enumerate(rolls) if not roll.source.is_a_side]
        shown = [at for at in shown if not (at and rolls[at].tree == rolls[at - 1].tree)]  # copies
        for at in shown if len(shown) <= _MOST_ROLLS else ():
            yield from [("aside", "|", "")] if at != shown[0] else ()
            yield from in_brief(
                exact_odds(Query(rolls[at], limits, rolls[:at], context.results), steps)
            )
            steps -= steps_used()


def _is_unfinished(line: str, error: RollError, context: Context) -> bool:
    """Whether more typing may mend a line."""
    if error.code == "UNEXPECTED_END" or "needs a value for" in error.message:
        return True
    if is_start_of_a_word(line, context):
        return True
    for ending in () if re.search(r"[0-9]\s*$", line) else ("1", " 1", " a 1", ": a 1"):
        try:
            _checked(line + ending, context)
        except RollError:
            continue
        return ending != ": a 1" or line.lower().startswith("sheet")
    return False
