"""What names mean: to a whole line, and inside one macro, game or block."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from dice_cli.core import Record
from dice_cli.core.macros import Definitions, GameSpec
from dice_cli.core.tokens import Token
from dice_cli.core.tree import queries
from dice_cli.core.tree.nodes import Node, ResultType, Versus


class Environment(Record):
    """All that a line may refer to: macros, games, and the results that earlier lines named."""

    definitions: Definitions
    results: Mapping[str, ResultType] = {}
    game: str | None = None  # that judges every roll
    versus_game: str | None = None  # that judges rolls with a target
    has_options: bool = False  # the line is the command's, so a hint may name an option
    is_lenient: bool = False  # misleading notation is let through, as in a game's rules

    def has(self, name: str) -> bool:
        """Whether a variable or a result has this name."""
        return name in self.results or self.definitions.has(name)

    def game_for(self, tree: Node) -> str | None:
        """The game that is named for a roll. The `versus_game` gives way to a game's own roll."""
        reads = tree.source.reads if tree.source else {}
        is_open = isinstance(tree, Versus) and queries.own_roll_of(tree, reads) is None
        return self.game or (self.versus_game if is_open else None)


class NamedResult(Record):
    """A name for a roll that is made once.

    Resolved trees refer to it by its `key`. That is its name, with a suffix as in `a_2` where
    another result of that name is still in scope, so that no macro captures its caller's names.
    """

    key: str
    roll: Node | None = None  # unless it is from an earlier line
    game: str | None = None  # whose ladder a roll that reads it may use


class Thunk(Record):
    """A macro's argument, which is passed by name: it is resolved at each use, in its own scope."""

    roll: Node
    scope: "Scope"
    size: int  # in characters


class Inlined(Record):
    """A resolved tree that takes a name's place: a game's argument, or a folded constant."""

    roll: Node


Local = NamedResult | Thunk | Inlined


class Scope(NamedTuple):
    """The names of one text, which is the line itself or a definition, and how it was reached."""

    names: dict[str, Local]
    definitions: Definitions
    callers: tuple[str, ...] = ()  # the keys of the definitions being expanded, outermost first
    use: Token | None = None  # the call in the line, which all the text's nodes then span
    site: Hashable = None  # of that call
    game: GameSpec | None = None  # whose roll is being expanded
    is_games_text: bool = False  # and not that of a macro which the game calls
    protected: frozenset[str] | None = frozenset()  # names that it may not rebind; None is all

    def in_line(self, token: Token) -> Token:
        """A token of this text, with the span that it has in the line."""
        return token.moved_to(self.use) if self.use else token
