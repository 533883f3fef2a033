"""Where one argument ends a roll, and the next starts another."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.characters import fold
from dice_cli.core.syntax.definitions import Definitions
from dice_cli.core.syntax.names import BARE_NAME, is_result_name
from dice_cli.core.syntax.reader import is_roll, rolls_dice


def breaks_between(words: Sequence[str], definitions: Definitions) -> list[int]:
    """The places, in the words joined by spaces, between two arguments that are whole rolls.

    There is one more before a last comment that is an argument of its own, and so for all rolls.
    """
    line = " ".join(words)
    if len(line) > MAX_LENGTH:
        return []
    names = {word.partition(":")[0].strip().lower() for word in words if _is_named(word)}
    is_whole = cache(lambda word: _is_whole(word, names, definitions))
    breaks: list[int] = []
    place = first = 0  # `first` is the word that opens the present roll
    for index, (before, word) in enumerate(pairwise(words), 1):
        place += len(before) + 1
        so_far, start = line[breaks[-1] if breaks else 0 : place], fold(word)[0].strip()
        if "#" in so_far[: -len(before) - 1]:
            continue  # all this is the comment of an earlier word
        if start.startswith("#") and "#" not in so_far and is_roll(so_far, definitions):
            return [*breaks, place] if breaks else []
        # `d1` is how other rollers drop a die, and nobody rolls one.
        may_start_roll = not start.startswith(("+", "-")) and start.lower() != "d1"
        is_argument = not _is_named(word) and any(
            map(definitions.parameters_of, words[first:index])
        )
        is_between_rolls = (
            may_start_roll and not is_argument and is_whole(word) and is_whole(before)
        )
        if is_between_rolls and (index == first + 1 or is_roll(so_far, definitions)):
            breaks.append(place)
            first = index
    return breaks


def _is_whole(word: str, names: set[str], definitions: Definitions) -> bool:
    """Is it a roll by itself, given the names of the line's results?"""
    has_no_dice = word.isdigit() or (word == "vs" and not definitions.has(word))  # quick to tell
    if _is_named(word) or (not has_no_dice and rolls_dice(word, definitions)):
        return True
    used = names.intersection(re.findall(BARE_NAME, word.lower()))
    return bool(used) and is_roll("".join(f"{name}: 2d6, " for name in used) + word, definitions)


def _is_named(word: str) -> bool:
    """Is it a roll with a name? It may use earlier names, and so not parse by itself."""
    name, _, roll = word.partition(":")
    return is_result_name(name.strip()) and roll.strip()[-1:] not in ("", *"+-*/,(")
