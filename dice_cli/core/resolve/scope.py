"""What names mean: to a whole line, and at one place inside a macro, a game or a block."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dice_cli.core import Record
from dice_cli.core.macros import Definition, Definitions, GameSpec
from dice_cli.core.parse.symbols import EntryNames
from dice_cli.core.tokens import Token
from dice_cli.core.tree import queries
from dice_cli.core.tree.nodes import Again, Node, ResultType, Versus

if TYPE_CHECKING:
    from dice_cli.core.parse.statements import Statement
    from dice_cli.core.parse.unresolved import Copies
    from dice_cli.core.resolve.resolved import Noticed

StatementsOf = Callable[[Definition, str], "list[Statement]"]  # of a definition's text or default


class Entries(EntryNames, Protocol):
    """A scene's sheets, as the resolver uses them."""

    def with_defaults(self, definitions: Definitions) -> Definitions:
        """Some definitions, and a variable for each skill that was named and no sheet has."""

    def lowered(
        self, statements: Sequence[Statement], count_of: Callable[[Copies], int]
    ) -> list[Statement]:
        """Parsed statements in which each `EntryRoll` has become a call of its game, or a sum."""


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


class NamedResult(NamedTuple):
    """A name for a roll that is made once. Resolved trees refer to it by its `key`."""

    key: str
    roll: Node | None = None  # unless it is from an earlier line
    game: str | None = None  # whose ladder a roll that reads it may use


class Thunk(NamedTuple):
    """A macro's argument, which is passed by name: a parsed tree that is resolved at each use."""

    roll: Node
    scope: Scope  # in which it was written


class Inlined(NamedTuple):
    """A resolved tree that takes a name's place: a game's argument, or a folded constant."""

    roll: Node


Local = NamedResult | Thunk | Inlined


class Line:
    """What all the scopes of one line share."""

    def __init__(
        self,
        environment: Environment,
        statements_of: StatementsOf,
        rules: Mapping[type, Callable[[Any, Scope], Node]],
    ) -> None:
        self.environment = environment
        self.statements_of = statements_of
        self.rules = rules  # for each type of node that needs more than its children resolved
        self.nodes = 0  # that the line has expanded to so far


class Frame(NamedTuple):
    """One text on the stack of calls. The line itself has only `definitions`."""

    definitions: Definitions  # those that the text may use
    definition: Definition | None = None  # whose text it is
    caller: Frame | None = None
    use: Token | None = None  # the definition's name, with the span in the line of the first call
    site: Hashable = None  # of the call
    game: GameSpec | None = None  # whose text this is, or that of a caller


class Scope(NamedTuple):
    """The place at which a node is resolved. A rule passes a changed copy down to its children.

    `frame` and `names` are lexical, so an argument takes them along to where it is used. The other
    fields are dynamic: they describe the place in the resolved tree.
    """

    line: Line
    noticed: Noticed  # collects what is noticed about the roll
    frame: Frame
    names: Mapping[str, Local]
    results: Mapping[str, ResultType]  # by each key that is in use
    offset: int = 0  # where the roll starts in the line: its spans count from there
    depth: int = 0  # of calls
    game: str | None = None  # set inside a game's arguments or body, where constants are folded
    is_in_condition: bool = False
    agains: list[Again] | None = None  # collects those of the innermost block, if one is open
