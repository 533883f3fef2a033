"""What the line under the input tells: the odds of what is typed so far, or why it is refused.

Nothing here draws a die, changes the scene or reads a table.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dice_cli.cli.prompt.completion import is_start_of_a_word
from dice_cli.core import RollError, visible
from dice_cli.core.errors import UnfinishedError
from dice_cli.core.odds.maths import costs
from dice_cli.core.odds.maths.budget import BudgetExceeded, steps_used
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import exact_odds
from dice_cli.core.parse.lexer import TypedLine
from dice_cli.core.resolve import reader
from dice_cli.formatter.brief_odds import Chance, compared, in_brief
from dice_cli.scene.answers import CounterAnswer
from dice_cli.scene.commands.changes import ChangeLine
from dice_cli.scene.commands.command import Command
from dice_cli.scene.commands.odds import AskOdds
from dice_cli.scene.commands.payments import payment_for
from dice_cli.scene.commands.rolls import RollLine
from dice_cli.scene.commands.table import parse_command
from dice_cli.scene.context import Context
from dice_cli.scene.rolls.change_odds import comparison_of, exact_odds_of_change

_MOST_ROLLS = 4  # of a line, whose odds are shown


class Preview(NamedTuple):
    """Pieces of text, each after its style."""

    pieces: tuple[tuple[str, str], ...] = ()
    is_error: bool = False


def preview_of(line: str, context: Context) -> Preview:
    """The preview of a line. It is empty if the line is unfinished, or its odds take long."""
    typed = TypedLine(line)
    if reader.is_blank(line) or line == "?" or typed.has_open_bracket:
        return Preview()
    try:
        (command := parse_command(typed, context).command).check(context)
        chances = list(_chances(command.of if isinstance(command, AskOdds) else command, context))
    except BudgetExceeded:
        return Preview()
    except RollError as error:
        if isinstance(error, UnfinishedError) or is_start_of_a_word(typed, context):
            return Preview()
        hint = [("aside", f"; {visible(error.hint)}")] if error.hint else []
        return Preview((("bad", visible(error.message)), *hint), is_error=True)
    pieces = [
        piece for style, word, figure in chances for piece in ((style, word), ("", f" {figure}  "))
    ]
    return Preview(tuple(pieces))


def _chances(command: Command | None, context: Context) -> Iterator[Chance]:
    limits, steps = context.settings.limits, float(costs.PREVIEW_STEPS)
    if isinstance(command, ChangeLine):
        payment, plan = payment_for(command.plan(context), context)
        for spent in payment.answers:
            if isinstance(spent, CounterAnswer):
                yield "aside", visible(f"spends 1 of {spent.title},"), f"{spent.value} left"
        yield from in_brief(odds := exact_odds_of_change(plan, limits, steps))
        if plan.last.before and not odds.verdicts and odds.min != odds.max:
            yield from compared(comparison_of(plan.last.before.result, odds))
    elif isinstance(command, RollLine):
        rolls = command.prepared(context)
        shown = [at for at, roll in enumerate(rolls) if not roll.source.is_a_side]
        shown = [at for at in shown if not (at and rolls[at].tree == rolls[at - 1].tree)]  # copies
        for at in shown if len(shown) <= _MOST_ROLLS else ():
            yield from [("aside", "|", "")] if at != shown[0] else ()
            yield from in_brief(
                exact_odds(Query(rolls[at], limits, rolls[:at], context.results), steps)
            )
            steps -= steps_used()
