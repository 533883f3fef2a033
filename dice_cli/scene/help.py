"""The texts of `help` and `list`. Help comes from the games' files, and from `help.toml`."""

import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.games.catalog import Catalog
from dice_cli.core.games.game import Game
from dice_cli.core.macros import Variables, as_notation
from dice_cli.core.parse.lexer import KIND_OF
from dice_cli.scene import errors

_WIDTH = 79
_FIRST_STEPS = [
    ("4dF+2 vs 3", "roll; no quotes are needed here"),
    ("+2  reroll  undo", "change the last roll, or take a line back"),
    ("help TOPIC", "explain one of these, a modifier such as kh, or a game"),
]


@cache
def topics() -> dict[str, Any]:
    """Each topic's table in `help.toml`."""
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "help.toml"), "rb") as file:
        return tomllib.load(file)


def help_on(topic: str | None, games: Catalog) -> str:
    """The help on a topic, a game or a word, or with None the list of topics."""
    if topic is None:
        listed = [(name, table["about"]) for name, table in topics().items()]
        return f"{columns(_FIRST_STEPS)}\n\n{columns([*listed, ('games', ', '.join(games.names))])}"
    word = topic.lower()
    if word in games:
        return _on_game(games[word])
    if word == "games":
        return columns([(game.name, game.title) for game in games.sound_games()])
    kind = KIND_OF.get(word, word)
    named = (
        [word]
        if word in topics()
        else [n for n, table in topics().items() if kind in table["words"]]
    )
    if named:
        table = topics()[named[0]]
        spellings = [
            f"{each} is {its}"
            for each, its in KIND_OF.items()
            if its in table["words"] and each != its
        ]
        also = f"\n\nOther spellings: {', '.join(spellings)}." if spellings else ""
        return f"{named[0]}: {table['about']}\n\n{columns(table['rows'])}{also}"
    if owners := games.with_word(word) or [
        g.name for g in games.sound_games() if word in g.aliases
    ]:
        return _on_game(games[owners[0]])
    raise errors.unknown("topic", topic, [*topics(), *games.names], "help alone lists them")


def _on_game(game: Game) -> str:
    rows = [("example", game.sample)]
    for name, default in game.signature.parameters.items():
        rows.append((f"{name}={default}" if default else name, game.about(name)))
    if places := [rule.bonus.parameter if rule.bonus else "the total" for rule in game.bonuses]:
        rows.append(("+1", f"goes to {', or else to '.join(places)}"))
    rows.append(("outcomes", ", ".join(outcome.name for outcome in game.outcomes)))
    if game.ladder and not set(game.ladder.values()) <= set(game.signature.parameters.values()):
        rows.append(
            ("ladder", ", ".join(f"{word} {number}" for number, word in game.ladder.items()))
        )
    for word, rule in game.rerolls.items():
        rows.append((word, (rule.reason or "a reroll") + _cost(rule.costs)))
    for word, spend in game.spends.items():
        rerolls = f", or as {word} reroll a reroll" if spend.rerolls else ""
        rows.append((word, f"{spend.adds:+}{rerolls}{_cost(spend.costs)}"))
    read = [
        *game.sheet.parameters,
        *sorted(game.sheet.adds.tree.free_names if game.sheet.adds else ()),
    ]
    rows += [("from a sheet", ", ".join(read))] if read else []
    return f"{visible(game.name)}: {visible(game.title)}\n\n{columns(rows)}"


def _cost(entries: Sequence[str]) -> str:
    return f"; it costs 1 of the sheet's {' or '.join(entries)}" if entries else ""


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Lines of two columns, of which the second wraps."""
    width = min(max(len(left) for left, _ in rows), _WIDTH // 2) + 2
    return "\n".join(
        textwrap.fill(
            f"{visible(left) + '  ':{width}}{visible(right)}", _WIDTH, subsequent_indent=" " * width
        )
        for left, right in rows
    )


def definition_lines(macros: Variables, totals: Mapping[str, Value], tables: Iterable[str]) -> str:
    """The list of macros, and below it those of the named results and the named tables."""
    width = min(max(map(len, map(visible, macros)), default=0), 24)
    lines = [f"{visible(key):{width}} = {visible(as_notation(macros[key]))}" for key in macros]
    lines += [f"{visible(name)}: {to_decimal(total)}" for name, total in totals.items()]
    lines += [f"{visible(name)} (table)" for name in tables]
    return "".join(line + "\n" for line in lines)
