"""The output for scripts: totals, JSON and the list of macros."""

from __future__ import annotations

from collections.abc import Mapping

from dice_cli.core.errors import RollError
from dice_cli.core.numbers import to_decimal
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.syntax.definitions import Variables, as_notation
from dice_cli.core.text import visible


def total_line(result: RollResult) -> str:
    total, verdict = to_decimal(result.total), result.verdict
    line = f"{total} {verdict.outcome}\n" if verdict else f"{total}\n"
    return f"{visible(result.name)}: {line}" if result.name else line


def json_line(data: Mapping[str, object]) -> str:
    """In ASCII alone, which keeps control characters out and suits every locale."""
    import json

    return json.dumps(data, check_circular=False) + "\n"


def json_error_line(error: RollError, notation: str) -> str:
    return json_line({"error": error.to_dict(), "notation": notation})


def macro_lines(macros: Variables) -> str:
    names = [visible(name) for name in macros]
    width = min(max(map(len, names), default=0), 24)
    values = [visible(as_notation(value)) for value in macros.values()]
    return "".join(f"{name:{width}} = {value}\n" for name, value in zip(names, values, strict=True))
