"""Numbers, chances and bars, as the charts and tables write them."""

from __future__ import annotations

from dice_cli.core.arithmetic import Value, to_decimal
from dice_cli.formatter.screen import Screen

FLOAT_DIGITS = 15
_EIGHTHS = " ▏▎▍▌▋▊▉"


def figure(value: Value | float, digits: int = 4) -> str:
    number = float(value)
    if digits > FLOAT_DIGITS and not isinstance(value, float):
        return to_decimal(value) if abs(number) >= 1e9 else str(value)
    if abs(number) >= 1e9 or 0 < abs(number) < 1:
        return f"{number:.{digits}g}"
    return f"{number:.{digits - 1}f}".rstrip("0").rstrip(".")


def percent(chance: float | None, is_sure: bool) -> str:
    """A chance as a percentage, never so rounded that it looks impossible or certain."""
    if chance is None:
        return "-"
    if is_sure:
        return "100%"
    return "<0.01%" if chance < 0.00005 else "~100%" if chance >= 0.99995 else f"{chance:.2%}"


def draw_bar(share: float, room: int, screen: Screen) -> str:
    if not screen.unicode:
        return "#" * round(share * room)
    whole, eighths = divmod(round(share * room * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()
