"""All that a line may refer to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from dice_cli.core import Record
from dice_cli.core.macros import Definitions
from dice_cli.core.tree import queries
from dice_cli.core.tree.nodes import Node, ResultType, Versus

if TYPE_CHECKING:
    from dice_cli.core.parse.statements import Statement
    from dice_cli.core.parse.symbols import EntryNames
    from dice_cli.core.parse.unresolved import Copies

    class Entries(EntryNames, Protocol):
        """A scene's sheets, as the resolver uses them."""

        def with_defaults(self, definitions: Definitions) -> Definitions:
            """Some definitions, and a variable for each skill that was named and no sheet has."""

        def lowered(
            self, statements: Sequence[Statement], count_of: Callable[[Copies], int]
        ) -> list[Statement]:
            """Parsed statements in which each `EntryRoll` is a call of its game, or a sum."""


class Environment(Record):
    """All that a line may refer to: macros, games, and the results that earlier lines named."""

    definitions: Definitions
    results: Mapping[str, ResultType] = {}
    game: str | None = None  # that judges every roll
    versus_game: str | None = None  # that judges rolls with a target
    has_options: bool = False  # the line is the command's, so a hint may name an option
    is_lenient: bool = False  # misleading notation is let through, as in a game's rules
    entries: Entries | None = None  # of a scene's sheets

    def has(self, name: str) -> bool:
        """Whether a variable or a result has this name."""
        return name in self.results or self.definitions.has(name)

    def game_for(self, tree: Node) -> str | None:
        """The game that is named for a roll. The `versus_game` gives way to a game's own roll."""
        reads = tree.source.reads if tree.source else {}
        is_open = isinstance(tree, Versus) and queries.own_roll_of(tree, reads) is None
        return self.game or (self.versus_game if is_open else None)
