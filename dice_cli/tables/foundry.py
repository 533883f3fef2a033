"""A RollTable as Foundry VTT exports it, which is the one kind of JSON that is read."""

import json
import re
from html import unescape
from itertools import accumulate
from typing import Any

from dice_cli.tables.numbering import LARGEST_TOTAL, RowRange, die_named_in
from dice_cli.tables.table import Row, Rows, Table, TableError

_INLINE_TAG = r"(?i)</?(?:a|b|code|em|font|i|s|span|strong|sub|sup|u)\b[^<>]*>"
_TAG = r"</?[a-zA-Z][^<>]*>"
_DOCUMENT_LINK = r"@[A-Z]\w{0,20}\[[^][]*]\{([^{}]*)}"  # as in `@UUID[Item.x]{Rope}`


def table_of_json(path: str, text: str) -> Table | None:
    """The table in a JSON text, or None if that is no RollTable."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not (isinstance(error, json.JSONDecodeError) and '"range"' in text):
            return None
        problem = f"this is not valid JSON: {error.msg}"
        raise TableError(f"{path}, line {error.lineno}", problem, "export it again") from None
    match document:
        case {"results": [{"range": _}, *_] as results}:
            lines = _lines_of_ranges(text, len(results))
        case _:
            return None
    rows = [_row(path, line, result) for line, result in zip(lines, results, strict=True)]
    table = Table(path, 1, Rows.of(rows), _die(document.get("formula")))
    table.names, table.headers = [_text_of(document.get("name"))], [""]
    return table


def _lines_of_ranges(text: str, count: int) -> list[int]:
    """The line of each result's range, for messages. Where that is unsure, it is the first."""
    *befores, _ = re.split(r'"range"(?=\s*:)', text)
    lines = list(accumulate((before.count("\n") for before in befores), initial=1))[1:]
    return lines if len(lines) == count else [1] * count


def _die(formula: Any) -> str | None:
    if not str(formula or "").strip():
        return None
    die = die_named_in(str(formula))
    return die.notation if die and die.is_alone else ""


def _row(path: str, line: int, result: Any) -> Row:
    match result:
        case {"range": [int(low), int(high)]} if -LARGEST_TOTAL < low <= high < LARGEST_TOTAL:
            name, description = (_text_of(result.get(key)) for key in ("name", "description"))
            parts = [description] if description.startswith(name) else [name, description]
            text = _text_of(result.get("text")) or ": ".join(filter(None, parts))
            return Row(RowRange(low, high, low, high), line, (text,))
    hint = 'write it as in "range": [1, 5]'
    raise TableError(f"{path}, line {line}", "this result has no range that can be read", hint)


def _text_of(html: Any) -> str:
    """A field without its tags, and with each link to a document as its label."""
    text = re.sub(_TAG, " ", re.sub(_INLINE_TAG, "", "" if html is None else str(html)))
    return " ".join(re.sub(_DOCUMENT_LINK, r"\1", unescape(text)).split())
