"""A tree made ready to roll, with all that does not depend on the dice worked out once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from dice_cli.core import Limits
from dice_cli.core.games.catalog import BUILT_IN, Catalog
from dice_cli.core.notes.notes import Note, misreadings, notes_on
from dice_cli.core.rolling import breakdown, evaluator
from dice_cli.core.rolling.context import Rng, RollContext
from dice_cli.core.rolling.tree import Names, RolledNode
from dice_cli.core.syntax import queries, spelling
from dice_cli.core.syntax.nodes import Node, Source

if TYPE_CHECKING:
    from dice_cli.core.games.game import Game
    from dice_cli.core.rolling.judge import Judge


class PreparedRoll:
    """A tree and the game named for it. `RollResult(prepared, rng, limits)` rolls it."""

    context_for: Callable[[Rng, Limits, Names], RollContext] = RollContext

    def __init__(self, tree: Node, game: str | None = None, games: Catalog = BUILT_IN) -> None:
        self.tree = tree
        self.source = tree.origin.source or Source(spelling.spell(tree), None)
        self.roll, target = queries.sides_of(tree)
        self.game_name = self.roll.origin.game if game is None else game
        self.games = games
        self._judge: Judge | None = None
        if self.game_name is not None or target:
            from dice_cli.core.rolling import judge

            self._judge = judge.Judge(self.game, tree)
        self.judge = self._judge if self._judge and self._judge.gives_verdicts else None

    def __reduce__(self) -> tuple[type[PreparedRoll], tuple[Node, str | None, Catalog]]:
        return PreparedRoll, (self.tree, self.game_name, self.games)  # a roller cannot be pickled

    @cached_property
    def roller(self) -> evaluator.Roller:
        return evaluator.roller_for(self.tree)

    @cached_property
    def expression(self) -> str:
        return spelling.spell(self.tree)

    @cached_property
    def template(self) -> breakdown.Template:
        return breakdown.Template(self.tree)

    @cached_property
    def node_types(self) -> set[type]:
        return set(map(type, queries.walk(self.tree)))

    @cached_property
    def game(self) -> Game:
        """The game that is named or whose roll this is; else `fate` for Fate dice, or `none`."""
        if self.game_name is not None:
            return self.games[self.game_name]
        return self.games["fate" if queries.has_fate_dice(self.roll, self.source.reads) else "none"]

    def pieces(self, root: RolledNode, side: RolledNode) -> list[breakdown.Piece]:
        """The pieces of one side of a result: all of it, or what stands left or right of `vs`."""
        if not self.source.has_games:
            return breakdown.Template(side.node).fill(side)
        from dice_cli.core.rolling.views import pieces_of_side  # only games need it

        return pieces_of_side(root, side, self.games)

    def ladder(self) -> Mapping[str, str]:
        """The game's words for totals. It is empty, and no game is loaded, for an ordinary roll."""
        has_game = self._judge or queries.has_fate_dice(self.roll, self.source.reads)
        return self.game.ladder if has_game else {}

    @cached_property
    def notes(self) -> list[Note]:
        of_its_game = misreadings(self.tree, self.game, self._judge.can_read) if self._judge else ()
        return notes_on(self.tree, self.game_name, of_its_game)
