"""Exact numbers: an `int`, or a `Fraction` where it is not whole.

`fractions` takes milliseconds to import and most rolls never divide, so it loads on first use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import MAX_DIGITS

if TYPE_CHECKING:
    from fractions import Fraction

Value: TypeAlias = "int | Fraction"

TOO_LARGE: int = 10**MAX_DIGITS
_TOO_SMALL = -TOO_LARGE
_SHOWN_DECIMALS = 6


def too_large() -> EvaluationError:
    return EvaluationError(
        "NUMBER_TOO_LARGE",
        f"a number would have more than {MAX_DIGITS} digits",
        "use smaller numbers, or round a long fraction as in `round(1d6/7)`",
    )


def checked(value: Value) -> Value:
    """Refuse a number past the limit, and make a whole one an `int`."""
    if type(value) is int and _TOO_SMALL < value < TOO_LARGE:
        return value
    if abs(value.numerator) >= TOO_LARGE or value.denominator >= TOO_LARGE:
        raise too_large()
    return whole_if_so(value)


def whole_if_so(value: Value) -> Value:
    return value.numerator if value.denominator == 1 else value


def ratio(numerator: Value, denominator: Value) -> Value:
    if numerator % denominator == 0:
        return checked(numerator // denominator)
    from fractions import Fraction

    return checked(Fraction(numerator, denominator))


def from_decimal(text: str) -> Value:
    """Read digits with an optional point, exactly."""
    if len(text) <= MAX_DIGITS and "." not in text:
        return int(text)
    whole, _, decimals = text.partition(".")
    decimals = decimals.rstrip("0")
    digits = whole.lstrip("0") + decimals
    if len(digits) > 5 * MAX_DIGITS:  # cannot reduce to fit, and int() refuses very long text
        raise too_large()
    numerator = int(digits or "0")
    return ratio(numerator, 10 ** len(decimals)) if decimals else checked(numerator)


def to_decimal(value: Value, places: int = _SHOWN_DECIMALS) -> str:
    """Write a number with at most so many decimals. Halves round away from zero."""
    if type(value) is int:
        return str(value)
    scaled = (2 * abs(value.numerator) * 10**places // value.denominator + 1) // 2
    whole, decimals = divmod(scaled, 10**places)
    sign = "-" if value < 0 and scaled else ""
    return f"{sign}{whole}.{decimals:0{places}}".rstrip("0").rstrip(".")


def to_json(value: Value) -> int | float:
    return value if isinstance(value, int) else float(value)
