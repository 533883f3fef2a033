"""What stands above the odds of a change in a terminal: the roll now, and what may become of it."""

from collections.abc import Mapping
from fractions import Fraction

from rich.text import Text

from dice_cli.core import percent, visible
from dice_cli.core.results.result import RollResult
from dice_cli.formatter.painter import paint_lines
from dice_cli.formatter.roll_view import draw_roll
from dice_cli.formatter.screen import Screen


def draw_prospect(
    now: RollResult, change: str, prospects: Mapping[str, Fraction], screen: Screen
) -> str:
    """The roll as it stands, and the chances that a change makes it better, the same or worse."""
    line = Text.assemble(("after ", "aside"), (visible(change), "name"), (":", "aside"))
    for (word, style), chance in zip(_WAYS, prospects.values(), strict=False):
        if chance:
            line += Text.assemble(
                "  ", (word, style), f" {percent(float(chance), is_sure=chance == 1)}"
            )
    lead = [Text("now", "aside")]
    return draw_roll(now, screen, lead) + paint_lines([line, Text()], screen)


_WAYS = (("better", "good"), ("the same", "even"), ("worse", "bad"))
