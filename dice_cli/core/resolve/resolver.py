"""The resolver's entry for a game's roll that is changed after its line was read.

The rules are imported when they are first needed, as a plain roll needs none of them.
"""

from collections.abc import Sequence

from dice_cli.core.macros import Bonus
from dice_cli.core.resolve.scope import Environment, StatementsOf
from dice_cli.core.tree.nodes import GameRoll, Node, SignedTerm


class Resolver:
    """Expands a resolved game's roll again, with other arguments."""

    def __init__(self, line: str, environment: Environment, statements_of: StatementsOf) -> None:
        from dice_cli.core.resolve import game_rolls, rules

        self._games = game_rolls
        self._scope = rules.scope_of_line(environment, statements_of)

    def with_bonus(
        self, roll: GameRoll, bonus: Bonus | None, terms: Sequence[SignedTerm]
    ) -> GameRoll:
        """A game's roll with resolved terms added to its `bonus`, or with None to its total."""
        return self._games.with_bonus(roll, bonus, terms, self._scope)

    def with_argument(self, roll: GameRoll, parameter: str, value: Node) -> GameRoll:
        """A game's roll with another resolved value for one of its parameters."""
        return self._games.with_argument(roll, parameter, value, self._scope)

    def value_of(self, roll: GameRoll, parameter: str) -> Node:
        """The argument that a game's roll has for a parameter, or else its default."""
        return self._games.value_of(roll, parameter, self._scope)
