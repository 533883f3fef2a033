"""What each operator, comparator and function means, for the evaluator and the odds alike."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import MAX_DIGITS
from dice_cli.core.numbers import TOO_LARGE, Value, checked, ratio, too_large
from dice_cli.core.record import Record

_APPROXIMATE_DIGITS = 15


def _divisor(value: Value) -> Value:
    if not value:
        raise EvaluationError(
            "DIVISION_BY_ZERO",
            "the roll divides by zero",
            "keep the divisor away from zero, as in `10/max(1d6-1, 1)`",
        )
    return value


def _power(base: Value, exponent: Value) -> Value:
    if exponent < 0:
        return _power(ratio(1, _divisor(base)), -exponent)
    if exponent.denominator != 1:
        return _fractional_power(base, exponent)
    bits = max(abs(base.numerator), base.denominator).bit_length()
    if (bits - 1) * exponent > TOO_LARGE.bit_length():
        raise too_large()
    return checked(base**exponent.numerator)


def _fractional_power(base: Value, exponent: Value) -> Value:
    if base < 0:
        raise EvaluationError(
            "INVALID_ARITHMETIC",
            "a negative number has no root or fractional power",
            "take its size first, as in `sqrt(abs(4dF))`",
        )
    top = _whole_root(base.numerator, exponent.denominator)
    bottom = _whole_root(base.denominator, exponent.denominator)
    if top is None or bottom is None:
        return _approximate_power(base, exponent)
    return _power(ratio(top, bottom), exponent.numerator)


def _whole_root(number: int, degree: int) -> int | None:
    if number < 2:
        return number
    if degree >= number.bit_length():
        return None
    root: int = 1 << (number.bit_length() // degree + 1)
    # Newton's method, from above.
    while (closer := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = closer
    return root if root**degree == number else None


def _approximate_power(base: Value, exponent: Value) -> Value:
    """A power to 15 digits. It uses Decimal, which gives the same digits on every platform."""
    from decimal import Context

    # Each digit of the exponent's whole part costs the result one digit of precision.
    precision = 2 * _APPROXIMATE_DIGITS + len(str(math.floor(exponent)))
    context = Context(prec=precision, traps=[])
    result = context.power(
        context.divide(base.numerator, base.denominator),
        context.divide(exponent.numerator, exponent.denominator),
    )
    if not result or not result.is_finite() or abs(result.adjusted()) > MAX_DIGITS:
        raise too_large()
    return ratio(*Context(prec=_APPROXIMATE_DIGITS).plus(result).as_integer_ratio())


OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": lambda left, right: checked(left + right),
    "-": lambda left, right: checked(left - right),
    "*": lambda left, right: checked(left * right),
    "/": lambda left, right: ratio(left, _divisor(right)),
    "//": lambda left, right: checked(left // _divisor(right)),
    "%": lambda left, right: checked(left % _divisor(right)),
    "**": _power,
}

SIGNS: dict[str, Callable[[Value], Value]] = {"+": lambda value: value, "-": lambda value: -value}

# Each takes the operand first, so that `partial` makes a test of it: "<5" is "5 is greater".
COMPARATORS: dict[str, Callable[[Value, Value], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.gt,
    "<=": operator.ge,
    ">": operator.lt,
    ">=": operator.le,
}


def comparison(comparator: str) -> Callable[[Value, Value], Value]:
    """The function that compares two totals, and gives 1 if the comparison holds and else 0."""
    compare = COMPARATORS[comparator]
    return lambda left, right: int(compare(right, left))


class Function(Record):
    apply: Callable[..., Value]
    arity: int
    variadic: bool = False  # takes `arity` arguments or more

    def takes(self, count: int) -> bool:
        return count >= self.arity if self.variadic else count == self.arity


FUNCTIONS: dict[str, Function] = {
    "floor": Function(math.floor, 1),
    "ceil": Function(math.ceil, 1),
    "round": Function(lambda value: (2 * value + 1) // 2, 1),  # halves go up
    "abs": Function(abs, 1),
    "sqrt": Function(lambda value: _power(value, ratio(1, 2)), 1),
    "pow": Function(_power, 2),
    "min": Function(min, 2, variadic=True),
    "max": Function(max, 2, variadic=True),
}
