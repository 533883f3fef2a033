"""A total to a verdict: one small rule for each game."""

from __future__ import annotations

from dice_cli.core.games import rules
from dice_cli.core.games.game import Game
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import walk

GAMES: dict[str, Game] = {
    "none": rules.NoGame(),
    "fate": rules.Fate(),
    "pf2e": rules.Pathfinder(),
    "savage": rules.SavageWorlds(),
    "pbta": rules.PoweredByTheApocalypse(),
    "coc": rules.CallOfCthulhu(),
    "shadowrun": rules.Shadowrun(),
}


def game_named(name: str) -> Game:
    if not isinstance(name, str):
        raise TypeError(f"a game is given by its name, and is no {type(name).__name__}")
    try:
        return GAMES[name.lower()]
    except KeyError:
        raise ValueError(f"unknown game {name!r}: choose from {', '.join(GAMES)}") from None


def game_for(tree: nodes.Node, name: str | None) -> Game:
    """The game that judges a roll. Fate dice speak for themselves where none is named."""
    if name is None:
        roll = tree.roll if isinstance(tree, nodes.Versus) else tree
        is_fate = any(isinstance(node, nodes.FateDice) for node in walk(roll))
        name = "fate" if is_fate else "none"
    return game_named(name)
