"""Answers as messages for a chat: Markdown that fits, and in which users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from dice_cli.core import RollError, percent, to_decimal
from dice_cli.core.results.breakdown import as_markdown, escaped
from dice_cli.core.results.result import RollResult, internals_of, markdown_of
from dice_cli.core.tree import nodes

if TYPE_CHECKING:
    from fractions import Fraction

    from dice_cli.core.odds.result import Odds

LONGEST = 2_000  # characters, as Discord allows
_SHORTEST_NOTE = 20
_FOLDER = r"""(?<![^\s'"(])(?:[A-Za-z]:|~|\.\.?)?[/\\]+(?:[^\s/\\][^\n/\\:;]*[/\\])+"""
_DICE_SHOWN = (None, 200, 50, 10, 3, 0)  # of each pool, in the order in which they are tried


def _size(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2  # as a chat counts an emoji


def cut(markdown: str, longest: int = LONGEST) -> str:
    """Markdown that has lost its end if it was too long."""
    if _size(markdown) <= longest:
        return markdown
    start = markdown.encode("utf-16-le", "replace")[: 2 * (longest - 1)]
    return start.decode("utf-16-le", "ignore").rstrip("\\") + "…"


def text_message(text: str) -> str:
    return cut("\n".join(map(escaped, text[: LONGEST + 1].split("\n"))))


def code_block(text: str) -> str:
    text = text.replace("`", "'").replace("@", "@\u200b")  # a user's game may be in it
    return f"```\n{cut(text, LONGEST - 8)}\n```"


def error_message(error: RollError) -> str:
    return _advice("\n".join(filter(None, [error.message, error.hint])))


def with_notes(markdown: str, notes: Sequence[str]) -> str:
    """A message with as much of its notes as fits after it."""
    room = LONGEST - _size(markdown) - 1
    text = _advice("\n".join(f"note: {note}" for note in notes))
    return f"{markdown}\n{cut(text, room)}" if notes and room > _SHORTEST_NOTE else markdown


def _advice(text: str) -> str:
    """An error or a note as a message. Of a file on the server it gives only the name."""
    return text_message(re.sub(_FOLDER, "", text[: 2 * LONGEST]).replace("`", "'"))


def roll_message(result: RollResult) -> str:
    """A roll with as many of its dice as fit. Its name, its total and its outcome always do."""
    for most in _DICE_SHOWN:
        if _size(text := markdown_of(result, most=most)) <= LONGEST:
            return text
    name = f"{cut(escaped(result.name), LONGEST // 4)}: " if result.name else ""
    outcome = f" {cut(escaped(result.verdict.outcome), LONGEST // 4)}" if result.verdict else ""
    comment = f" # {escaped(result.comment)}" if result.comment else ""
    return cut(f"{name}… = {to_decimal(result.total)}{outcome}{comment}")


def dice_of(result: RollResult) -> str:
    """A roll with its dice, as a term of a larger sum."""
    prepared, root, *_ = internals_of(result)
    text = as_markdown(prepared.pieces(root, root), most=20)
    return f"({text})" if isinstance(root.node, nodes.Binary | nodes.GameRoll) else text


def odds_message(odds: Odds, comparison: Mapping[str, Fraction]) -> str:
    """The chances of the outcomes and of a change's comparison, and the mean and the range."""
    lines = [
        ", ".join(f"{name} {percent(float(p), is_certain=p == 1)}" for name, p in each.items() if p)
        for each in (odds.verdicts or {}, comparison)
    ]
    top = "and up" if odds.tail else f"to {to_decimal(odds.max)}"
    estimate = f", estimated from {odds.trials:,} trials" if odds.trials else ""
    figures = f"mean {float(odds.mean):.4g}, {to_decimal(odds.min)} {top}{estimate}"
    return text_message("\n".join(filter(None, [cut(odds.expression, 200), *lines, figures])))
