"""From a reason to an error, whose hint is the user's own line put right where that can be done."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias

from dice_cli.core.errors import ParseError
from dice_cli.core.syntax.errors.habits import HABITS, Habit, searchable
from dice_cli.core.syntax.errors.refusal import Reason, Suggestion, is_showable
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.tokens import BARE_NAME, reference
from dice_cli.core.text import visible

_MOST_OFFERS = 4
_Parses: TypeAlias = Callable[[str], bool]


def explain(reason: Reason, line: str, definitions: Definitions, parses: _Parses) -> ParseError:
    """The error for a refused line. A rewritten line is offered only if `parses` accepts it."""
    message, hint, offers = reason.message, reason.hint, []
    if reason.variable is not None:
        message, line = f"{definitions.place_of(reason.variable)}: {message}", ""
    if known := _macro_meant(reason, line, definitions):
        hint = f"did you mean {visible(reference(known))}?"
    elif not reason.is_sure and (mended := _mended_by_habits(line, parses)):
        offers = [f"`{text}` {habit.meaning}" for text, habit in mended.items()]
        message = ("#" not in line and next(iter(mended.values())).message) or message
    offers += _offers_of_a_comma(line, definitions, parses)
    if hint is not None and not isinstance(hint, str):
        offers = offers or [offer for each in hint if (offer := _offer(each, line, parses))]
        hint = "say which you mean, with brackets or with NAME=VALUE"
    if offers:
        *others, last = offers[:_MOST_OFFERS]
        hint = "write " + ", ".join([*others, f"or {last}" if others else last])
    return ParseError(reason.code, message, hint, reason.start, reason.end)


def _macro_meant(reason: Reason, line: str, definitions: Definitions) -> str | None:
    """The macro that a refused word is probably a typing error for."""
    word = line[reason.start : reason.end]
    is_word = reason.code == "UNEXPECTED_TOKEN" and word.isalpha() and len(word) > 2
    known = definitions.closest(word) if is_word else None
    return known if known != word else None


def _offer(suggestion: Suggestion, line: str, parses: _Parses) -> str | None:
    text = suggestion.applied_to(line) if line else None
    is_sound = text is not None and is_showable(text) and parses(text)
    shown = text if is_sound else suggestion.example
    return f"`{shown}` {suggestion.meaning}" if shown else None


def _mended_by_habits(line: str, parses: _Parses) -> dict[str, Habit]:
    """Each way to put a line right that another roller's habit suggests, with that habit."""

    def is_sound(text: str) -> bool:
        command = re.fullmatch(r"roll -n \d+ '(.*)'", text)
        return is_showable(text) and parses(command[1] if command else text)

    line = searchable(line)
    mended: dict[str, Habit] = {}
    for habit in HABITS if line else ():
        if not habit.signs and habit.is_in(line):
            text = _with_its_fellows(habit, habit.rewritten(line), is_sound)
            if is_sound(text):
                mended.setdefault(text, habit)
    return mended


def _offers_of_a_comma(line: str, definitions: Definitions, parses: _Parses) -> list[str]:
    """Offer the comma that `d20 blades 3` lacks: a game takes words only where it opens a roll."""
    for gap in re.finditer(rf"\s+(?=({BARE_NAME})\s)", line) if is_showable(line) else ():
        text = f"{line[: gap.start()]}, {line[gap.end() :]}"
        if definitions.parameters_of(gap[1]) and parses(text):
            return [f"`{text}` for two rolls"]
    return []


def _with_its_fellows(first: Habit, text: str, is_sound: _Parses) -> str:
    """Put right the same roller's other habits in a text too, as in Foundry's `5d10xcs>=8`."""
    for habit in HABITS:
        is_wanted = habit.roller == first.roller and (habit.signs or not is_sound(text))
        if is_wanted and habit.is_in(text) and is_sound(mended := habit.rewritten(text)):
            text = mended
    return text
