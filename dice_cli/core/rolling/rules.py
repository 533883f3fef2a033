"""A game's conditions, read as notation and made ready to evaluate."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache

from dice_cli.core.errors import EvaluationError, ParseError
from dice_cli.core.games.game import Game
from dice_cli.core.numbers import Value
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.evaluator import roller_for
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.definitions import Definitions
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import free_names, has_dice
from dice_cli.core.syntax.reader import parse_rule

DICE_VIEWS = ("thrown", "drawn", "dropped")
# What every game sees, and whether each is a pool.
GENERAL_NAMES = {
    **dict.fromkeys(("total", "target", "margin", "natural", "opposed"), False),
    **dict.fromkeys(DICE_VIEWS, True),
}


class Formula:
    """One piece of a game's notation. It draws no dice."""

    def __init__(self, tree: Node, place: str) -> None:
        self.tree = tree
        self.names = free_names(tree)
        self._roller = roller_for(tree)
        self._place = place

    def value(self, context: RollContext) -> Value:
        try:
            return self._roller(context).total
        except EvaluationError as error:
            raise EvaluationError(
                error.code, f"{self._place}: {error.message}", error.hint
            ) from None


class Rules:
    def __init__(self, game: Game, own_names: Mapping[str, bool]) -> None:
        """`own_names`: those of the game's own roll, and whether each is a pool."""
        self._game = game
        self._definitions = Definitions({}, games=None)
        self._definitions.results = {**GENERAL_NAMES, **own_names}
        self._derived: dict[str, Node] = {}
        for name, text in game.names.items():
            self._derived[name] = self._parse(f"names.{name}", text)
            self._definitions.results[name] = False
        self.target = None if game.target is None else self._formula("target", game.target)
        self.outcomes = [
            (row, self._condition(f"outcomes[{number}].when", row.when))
            for number, row in enumerate(game.outcomes, 1)
        ]
        if game.path:  # a user's faults show at once; ours are read when they are needed
            self.details  # noqa: B018

    @cached_property
    def details(self) -> list[tuple[bool, Formula, list[str | Formula]]]:
        """Each row: whether it is rendered, its condition, and its text and formulas in turn."""
        rows = []
        for number, row in enumerate(self._game.details, 1):
            pieces: list[str | Formula] = [
                self._formula(f"details[{number}].text", piece) if index % 2 else piece
                for index, piece in enumerate(re.split(r"\[\[(.*?)]]", row.text))
            ]
            rows.append(
                (row.rendered, self._condition(f"details[{number}].when", row.when), pieces)
            )
        return rows

    def _condition(self, key: str, text: str | None) -> Formula:
        if text is None:
            return Formula(nodes.Number(1), key)
        return self._formula(key, text, is_condition=True)

    def _formula(self, key: str, text: str, is_condition: bool = False) -> Formula:
        """The game's own `names` that it uses are bound in blocks around it."""
        tree = self._parse(key, text, is_condition)
        for name, derived in reversed(self._derived.items()):
            if name in free_names(tree):
                tree = nodes.Block((nodes.Binding(name, derived),), tree)
        return Formula(tree, self._game.place_of(key))

    def _parse(self, key: str, text: str, is_condition: bool = False) -> Node:
        try:
            tree = parse_rule(text, self._definitions, is_condition)
        except ParseError as error:
            raise self._game.fault(key, error.message, error.hint) from None
        if has_dice(tree):
            raise self._game.fault(
                key, "it may draw no dice", "roll them in the game's roll, and name them"
            )
        return tree


@lru_cache(64)
def rules_of(game: Game, own_names: tuple[tuple[str, bool], ...]) -> Rules:
    return Rules(game, dict(own_names))
