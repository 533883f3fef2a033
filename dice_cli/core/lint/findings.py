"""What a check of the linter is given, and what it finds: an error or a note."""

from collections.abc import Callable
from typing import Literal

from dice_cli.core import Record
from dice_cli.core.diagnostics.messages import FixIt, NotationError
from dice_cli.core.lint import bounds
from dice_cli.core.tree.nodes import Node, Source


class Note(Record):
    """A warning about a valid roll. Its message says what to write instead."""

    code: Literal["NO_EFFECT", "CONSTANT_RESULT", "OTHER_MEANING"]
    message: str

    def to_dict(self) -> dict[str, str]:
        return self._asdict()


Finding = NotationError | Note


def misleading(message: str, span: tuple[int, int], *fix_its: FixIt) -> NotationError:
    """The error for a roll that parses, but whose result nobody could want."""
    return NotationError("MISLEADING_NOTATION", message, span, fix_its).with_final_hint()


class Subject:
    """The roll that is being linted.

    A check may find an error only if it `may_refuse`, which holds while the line is being read.
    A note offers a corrected roll only if `parses` accepts its text.
    """

    def __init__(
        self,
        tree: Node,
        source: Source,
        *,
        may_refuse: bool,
        is_whole_line: bool = True,
        parses: Callable[[str], bool] = lambda text: False,
        fold: Callable[[Node], Node] = lambda tree: tree,
    ) -> None:
        self.tree, self.source, self.may_refuse = tree, source, may_refuse
        self.is_whole_line = is_whole_line and not source.name
        self.parses, self.fold = parses, fold
        self._bounds: dict[int, bounds.PoolBounds | None] = {}

    def span_of(self, node: Node) -> tuple[int, int]:
        """Where a node of the roll stands in its line."""
        return self.source.start + node.span.start, self.source.start + node.span.end

    def bounds_of(self, pool: Node) -> bounds.PoolBounds | None:
        """The bounds of one of the roll's pools, or None if they are unknown."""
        return bounds.bounds_of(pool, self._bounds)
