"""Notes on text that rolls here, but that another roller or a rulebook means otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dice_cli.core.games.catalog import BUILT_IN
from dice_cli.core.syntax.errors.habits import HABITS, in_lower_case, outline, searchable
from dice_cli.core.syntax.errors.refusal import is_showable
from dice_cli.core.syntax.macros import StandIns
from dice_cli.core.syntax.nodes import Source
from dice_cli.core.syntax.reader import read_line
from dice_cli.core.syntax.tokens import DIE_START, reference, shortest_reference
from dice_cli.core.text import quote

_ROLLING_HABITS = [habit for habit in HABITS if habit.signs]
_MOST_SEARCHED = 10  # variables of one roll, and parts of one comment


def other_meanings(source: Source) -> Iterator[str]:
    """Yield a message for each sign that a roll's text was meant otherwise than it is read."""
    yield from _habits_in(source.notation, is_whole_roll=source.name is None)
    for text in source.variable_texts[:_MOST_SEARCHED]:
        yield from _habits_in(text, is_whole_roll=False)
    if name := source.follows_name:
        counted = f"({shortest_reference(name)}){source.notation}"
        advice = f"`{counted}`" if is_showable(counted) else "it as in `(1d4)d6`"
        problem = f"{quote(name)} and {quote(source.notation)} are two rolls"
        yield f"{problem}; to roll that many dice, write {advice}"
    if source.retested:
        yield _on_retesting(source.retested, source.notation)
    if source.comment and (lost := _roll_in(source.comment)):
        yield (
            f"the comment runs to the end of the line, so {quote(lost)} is not rolled; to give "
            "each roll a comment, quote them apart: `roll 'd20+5 # attack' 'd8+3 # damage'`"
        )


def _habits_in(typed: str, is_whole_roll: bool) -> Iterator[str]:
    text = searchable(typed)
    outlined = outline(text)
    for habit in _ROLLING_HABITS:
        may_be_in = any(map(outlined.__contains__, habit.signs))
        if may_be_in and (is_whole_roll or habit.pattern[0] != "^") and habit.is_in(text):
            text = in_lower_case(text).strip()
            mended = habit.rewritten(text)
            is_sound = mended != text and is_showable(mended) and _is_roll(mended)
            advice = f"`{mended}`" if is_sound else f"it as in `{habit.ours}`"
            yield (
                f"{quote(text)} means something else here than in {habit.roller}; "
                f"write {advice} {habit.meaning}"
            )
            return


def _on_retesting(variable: str, notation: str) -> str:
    named = f"({variable}: {reference(variable)}, {notation.strip()})"
    is_sound = is_showable(named) and variable in notation and _is_roll(named)
    advice = f"`{named}`" if is_sound else "it as in `(hit: d20+5, if hit >= 15 then hit)`"
    problem = f"{quote(variable)} is rolled anew at each use"
    return f"{problem}; to use the roll that was tested, write {advice}"


def _roll_in(comment: str) -> str | None:
    """A roll inside a comment, which stands after a `,` or a `;`, or before another `#`."""
    roll = rf"(?<!\w)[0-9]*{DIE_START}[^,;#]*"
    parts = re.findall(rf"[,;]\s*({roll})|({roll})#", comment)[:_MOST_SEARCHED]
    texts = [(after_comma or before_mark).strip() for after_comma, before_mark in parts]
    return next((text for text in texts if _is_roll(text)), None)


def _is_roll(text: str) -> bool:
    """Whether a text parses, whatever its variables may hold."""
    return bool(read_line(text, StandIns({}, BUILT_IN)))
