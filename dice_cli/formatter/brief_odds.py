"""Odds in a line or two: under a line that is being typed, and for a change in a terminal."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from dice_cli.core import visible
from dice_cli.core.odds.result import Odds, open_ends_of, roll_of
from dice_cli.formatter.plain import figure

Chance = tuple[str, str, str]  # a style, a word, and its figure
_WAYS = {"better": ("good", "better"), "same": ("even", "the same"), "worse": ("bad", "worse")}


def _percent(chance: Fraction) -> str:
    """A chance with one decimal, which never makes it look impossible or certain."""
    if chance == 1:
        return "100%"
    return "<0.1%" if chance < 0.0005 else ">99.9%" if chance >= 0.9995 else f"{float(chance):.1%}"


def in_brief(odds: Odds) -> Iterator[Chance]:
    """Yield the chance of each outcome, or for a roll with no verdict its mean and its range."""
    if odds.verdicts:
        styles = {outcome.name: outcome.tone for outcome in roll_of(odds).game.outcomes}
        yield from ((styles[name], visible(name), _percent(p)) for name, p in odds.verdicts.items())
    elif odds.min == odds.max:
        yield "", "always", figure(odds.min)
    else:
        is_open_below, is_open_above = open_ends_of(odds)
        low, high = figure(odds.min), figure(odds.max)
        yield "", "mean", figure(odds.mean)
        if not (is_open_below and is_open_above):
            yield (
                "",
                "range",
                f"{low} and up"
                if is_open_above
                else f"up to {high}"
                if is_open_below
                else f"{low} to {high}",
            )
    if odds.trials:
        yield "", "estimated from", f"{odds.trials:,} trials"


def compared(comparison: Mapping[str, Fraction]) -> Iterator[Chance]:
    """Yield the chances that a change makes a roll better, the same or worse."""
    return ((*_WAYS[way], _percent(chance)) for way, chance in comparison.items() if chance)
