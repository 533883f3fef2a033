"""The dice language, on the standard library alone, and the few names that all its users need."""

from dice_cli.core.arithmetic import Value, to_decimal, to_json
from dice_cli.core.dice import DieType, Test
from dice_cli.core.errors import EvaluationError, ParseError, RollError
from dice_cli.core.limits import DEFAULT_LIMITS, MAX_DEPTH, MAX_LENGTH, Limits
from dice_cli.core.record import Record
from dice_cli.core.text import percent, plural, quote, visible

__all__ = [
    "DEFAULT_LIMITS",
    "MAX_DEPTH",
    "MAX_LENGTH",
    "DieType",
    "EvaluationError",
    "Limits",
    "ParseError",
    "Record",
    "RollError",
    "Test",
    "Value",
    "percent",
    "plural",
    "quote",
    "to_decimal",
    "to_json",
    "visible",
]
