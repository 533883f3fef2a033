"""From a refusal to an error, whose hint is the user's own line put right, if it can be."""

from __future__ import annotations

import re
from collections.abc import Callable

from dice_cli.core.errors import ParseError
from dice_cli.core.syntax.definitions import Definitions
from dice_cli.core.syntax.diagnostics.habit import Habit
from dice_cli.core.syntax.diagnostics.habits import HABITS, searchable
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion, is_showable
from dice_cli.core.syntax.names import BARE_NAME

_MOST_SUGGESTIONS = 4
_Parses = Callable[[str], bool]


def explain(refusal: Refusal, line: str, definitions: Definitions, parses: _Parses) -> ParseError:
    message, hint = refusal.message, refusal.hint
    if refusal.variable is not None:
        message = f"{definitions.place_of(refusal.variable)}: {message}"
    typed = line if refusal.variable is None else None
    offers = _offers_from_habits(typed, parses) if typed and not refusal.is_explained else []
    if offers and offers[0].endswith(("` for a comment", "` for labels")) and "#" not in line:
        message = "words cannot follow a roll"
    if typed:
        offers += _offers_of_a_comma(typed, definitions, parses)
    if not offers and hint is not None and not isinstance(hint, str):
        offers = [offer for each in hint if (offer := _offer(each, typed, parses))]
        hint = "say which you mean, with brackets or with NAME=VALUE"
    if offers:
        *others, last = offers[:_MOST_SUGGESTIONS]
        hint = "write " + ", ".join([*others, f"or {last}" if others else last])
    assert hint is None or isinstance(hint, str)
    return ParseError(refusal.code, message, hint, refusal.start, refusal.end)


def _offer(suggestion: Suggestion, line: str | None, parses: _Parses) -> str | None:
    text = None if line is None else suggestion.applied_to(line)
    is_sound = text is not None and is_showable(text) and parses(text)
    shown = text if is_sound else suggestion.example
    return f"`{shown}` {suggestion.meaning}" if shown else None


def _offers_from_habits(line: str, parses: _Parses) -> list[str]:
    def is_sound(text: str) -> bool:
        command = re.fullmatch(r"roll -n \d+ '(.*)'", text)
        return is_showable(text) and parses(command[1] if command else text)

    line = searchable(line)
    meanings: dict[str, str] = {}
    for habit in HABITS:
        if not habit.signs and habit.is_in(line):
            text = _with_its_fellows(habit, habit.rewritten(line), is_sound)
            if is_sound(text):
                meanings.setdefault(text, habit.meaning)
    return [f"`{text}` {meaning}" for text, meaning in meanings.items()]


def _offers_of_a_comma(line: str, definitions: Definitions, parses: _Parses) -> list[str]:
    """A game takes arguments only where it opens a roll, so `d20 blades 3` lacks a comma."""
    for gap in re.finditer(rf"\s+(?=({BARE_NAME})\s)", line) if is_showable(line) else ():
        text = f"{line[: gap.start()]}, {line[gap.end() :]}"
        if definitions.parameters_of(gap[1]) and parses(text):
            return [f"`{text}` for two rolls"]
    return []


def _with_its_fellows(first: Habit, text: str, is_sound: _Parses) -> str:
    """Someone with one habit of a roller has its others too, as in Foundry's `5d10xcs>=8`."""
    for habit in HABITS:
        is_wanted = habit.roller == first.roller and (habit.signs or not is_sound(text))
        if is_wanted and habit.is_in(text) and is_sound(mended := habit.rewritten(text)):
            text = mended
    return text
