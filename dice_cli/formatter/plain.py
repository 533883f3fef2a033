"""The output for scripts: totals and JSON."""

from __future__ import annotations

from collections.abc import Mapping

from dice_cli.core.arithmetic import to_decimal
from dice_cli.core.errors import RollError
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.text import visible


def total_line(result: RollResult, with_detail: bool = False) -> str:
    total, verdict = to_decimal(result.total), result.verdict
    detail = f" ({verdict.detail})" if with_detail and verdict and verdict.detail else ""
    line = visible(f"{total} {verdict.outcome}{detail}") + "\n" if verdict else f"{total}\n"
    return f"{visible(result.name)}: {line}" if result.name else line


def json_line(data: Mapping[str, object]) -> str:
    """One line of JSON. It is ASCII, which keeps control characters out and suits every locale."""
    import json

    return json.dumps(data, check_circular=False) + "\n"


def json_error_line(error: RollError, notation: str) -> str:
    return json_line({"error": error.to_dict(), "notation": notation})
