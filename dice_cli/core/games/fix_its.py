"""Corrections of a line, by what a game's table says that its players type."""

import re
from collections.abc import Iterator

from dice_cli.core.games.game import Game
from dice_cli.core.macros import ParameterType


def corrections(line: str, game: Game, *, has_unknown_word: bool) -> Iterator[str]:
    """Yield each corrected line that a game suggests. None of its rules is compiled for this."""
    if game.name in line.lower() and (text := without_habit(line, game)):
        yield text
    if has_unknown_word and (text := _without_alias(line, game)):
        yield text
    typed = game.call.typed if may_lack_its_game(line) else ()
    if any(re.match(rf"(?i){each}(?!\w)", line.strip()) for each in typed):
        yield f"{game.name} {line.strip()}"


def may_lack_its_game(line: str) -> bool:
    """Whether a line starts with a word such as `7k3`, which may be a game's arguments."""
    return bool(re.match(r"(?i)\s*[0-9]+(?![dw][0-9])[a-z][-+0-9]", line))


def without_habit(line: str, game: Game) -> str | None:
    """A line with one of the game's `habits` replaced, or without dice that it rolls itself."""
    roll = rf"(?P<roll>\b{re.escape(game.name)}\s(?:(?!\bvs\b)[^,;#])*?)"
    for foreign, ours in sorted(game.habits.items(), key=lambda habit: -len(habit[0])):
        pattern = rf"(?i){roll}(?P<target>\s+vs\b[^,;#!]*?)?\s*{re.escape(foreign)}(?![\w!])"
        if found := re.search(pattern, line):
            before, after = line[: found.end("roll")], line[found.end() :]
            return before + ours + (found["target"] or "") + after
    if game.targets_parameter:  # its players write the dice, and the parameter after a `vs`
        own_dice = rf"(?i)(\b{re.escape(game.name)}\s+)[0-9]*d[0-9%]+\s+vs\s+"
        if (text := re.sub(own_dice, r"\1", line)) != line:
            return text
    return None


def _without_alias(line: str, game: Game) -> str | None:
    """A line with the game's name in the place of one of its `aliases`.

    An alias of one letter may run into a number, as in `s8`.
    """
    for alias in game.aliases:
        end = r"(?=d?[0-9])" if len(alias) == 1 else r"\b\s*"
        text = re.sub(rf"(?i)(?<![\w@.]){re.escape(alias)}{end}", lambda _: f"{game.name} ", line)
        if text != line:
            is_die = ParameterType("die") in [*game.types.values()][:1]
            number = rf"(?<={re.escape(game.name)} )(?=[0-9]+\b)"
            return re.sub(number, "d" * is_die, text).strip()
    return None
