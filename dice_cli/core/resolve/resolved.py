"""What resolving one roll gives."""

from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.tokens import Token
from dice_cli.core.tree.nodes import Node, Source


class ResolvedRoll:
    """One resolved roll of a line, while its `source` is still being completed."""

    def __init__(
        self,
        tree: Node,
        source: Source,
        tokens: list[Token],
        game: str | None = None,
        use: Token | None = None,
    ) -> None:
        self.tree = tree
        self.source = source
        self.tokens = tokens  # with their spans in the line. The last one closes the roll
        self.game = game  # the first whose roll it holds, or reads by a name
        self.use = use  # of the macro whose text it is


class Noticed:
    """What the resolver has noticed about one roll, for its notes and for the words of ladders."""

    has_games = False
    unless_fate: NotationError | None = None  # for a word of Fate's ladder, which needs Fate dice

    def __init__(self, *, has_target: bool = False) -> None:
        self.has_target = has_target
        self.texts: dict[str, None] = {}  # of the macros that it uses
        self.games: list[str] = []  # those whose rolls it holds, or reads by a name
        self.tested: dict[str, bool] = {}  # each macro in a condition, and whether it came again
