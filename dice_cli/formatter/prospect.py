"""What stands above the odds of a change in a terminal: the roll now, and what may become of it."""

from fractions import Fraction

from rich.text import Text

from dice_cli.core import visible
from dice_cli.core.odds.result import Odds, roll_of
from dice_cli.core.results.result import RollResult
from dice_cli.formatter.painter import paint_lines
from dice_cli.formatter.plain import percent
from dice_cli.formatter.roll_view import draw_roll
from dice_cli.formatter.screen import Screen


def draw_prospect(now: RollResult, change: str, odds: Odds, screen: Screen) -> str:
    """The roll as it stands, and the chances that a change makes it better, the same or worse."""
    line = Text.assemble(("after ", "aside"), (visible(change), "name"), (":", "aside"))
    compared = _by_outcome(now, odds) or _by_total(now, odds)
    for (word, style), chance in zip(_WAYS, compared, strict=True) if compared else ():
        if chance:
            line += Text.assemble(
                "  ", (word, style), f" {percent(float(chance), is_sure=chance == 1)}"
            )
    lead = [Text("now", "aside")]
    return draw_roll(now, screen, lead) + paint_lines([line, Text()], screen)


_WAYS = (("better", "good"), ("the same", "even"), ("worse", "bad"))


def _by_outcome(now: RollResult, odds: Odds) -> list[Fraction]:
    """The chances of a better outcome, the same one and a worse one, if both have a verdict."""
    names = [outcome.name for outcome in roll_of(odds).game.outcomes] if odds.verdicts else []
    if not (now.verdict and odds.verdicts and now.verdict.outcome in names):
        return []
    present, compared = names.index(now.verdict.outcome), [Fraction(0)] * len(_WAYS)
    for name, chance in odds.verdicts.items():
        rank = names.index(name)
        compared[0 if rank > present else 1 if rank == present else 2] += chance
    return compared


def _by_total(now: RollResult, odds: Odds) -> list[Fraction]:
    """The same chances by the total, for a roll that has no verdict before the change or after."""
    if odds.verdicts:
        return []
    same = odds.probability(now.total)
    compared = [odds.at_least(now.total) - same, same, odds.at_most(now.total) - same]
    return compared[::-1] if roll_of(odds).game.rolls_under else compared
