"""A tree made ready to roll, with all that does not depend on the dice worked out once."""

from __future__ import annotations

from functools import cached_property

from dice_cli.core.games import game_for, game_named
from dice_cli.core.games.game import Game
from dice_cli.core.notes.doubts import Note, notes_on
from dice_cli.core.rolling.breakdown import Template
from dice_cli.core.rolling.evaluator import Roller, roller_for
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node, Source
from dice_cli.core.syntax.queries import walk
from dice_cli.core.syntax.spelling import spell


class PreparedRoll:
    """A tree and the game named for it. `RollResult(prepared, rng, limits)` rolls it."""

    def __init__(self, tree: Node, game: str | None = None) -> None:
        if game is not None:
            game_named(game)  # an unknown name fails now, not at the first verdict
        self.tree = tree
        self.has_target = isinstance(tree, nodes.Versus)
        self.source = tree.source or Source("", None)
        self._game_name = game
        self.is_judged = (self.has_target or game is not None) and self.game.judges(self.has_target)

    def __reduce__(self) -> tuple[type[PreparedRoll], tuple[Node, str | None]]:
        return PreparedRoll, (self.tree, self._game_name)  # the roller cannot be pickled

    @property
    def notation(self) -> str:
        return self.tree.source.notation if self.tree.source else self.expression

    @cached_property
    def roller(self) -> Roller:
        return roller_for(self.tree)

    @cached_property
    def expression(self) -> str:
        return spell(self.tree)

    @cached_property
    def template(self) -> Template:
        return Template(self.tree)

    @cached_property
    def node_types(self) -> set[type]:
        return set(map(type, walk(self.tree)))

    @cached_property
    def game(self) -> Game:
        return game_for(self.tree, self._game_name)

    @cached_property
    def notes(self) -> list[Note]:
        return notes_on(self.tree, self._game_name)
