"""The parser's place in the tokens, and its account of spans and depth."""

from __future__ import annotations

from collections.abc import Sequence

from dice_cli.core.limits import MAX_DEPTH
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.diagnostics.refusal import too_deep
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import literal, operands_of
from dice_cli.core.syntax.tokens import Token


class Term:
    """What stands left of an operator or a modifier."""

    __slots__ = ("bare", "first", "node")

    def __init__(self, node: Node, first: Token, is_bracketed: bool) -> None:
        self.node = node
        self.first = first
        self.bare = None if is_bracketed else node  # for rules that hold "straight after" it


class Cursor:
    def __init__(self, tokens: list[Token], origin: int) -> None:
        self._tokens = tokens
        self._index = 0
        self._origin = origin  # where this roll starts in its line: spans count from there
        self.next = tokens[0]

    @property
    def at_start(self) -> bool:
        return self._index == 0

    @property
    def at_end(self) -> bool:
        return self._index == len(self._tokens) - 1

    @property
    def tokens_left(self) -> int:
        return len(self._tokens) - self._index

    @property
    def previous(self) -> Token:
        return self.peek(-1)

    def peek(self, offset: int) -> Token:
        """The token so far from the next, or the first or last where there is none."""
        return self._tokens[min(max(self._index + offset, 0), len(self._tokens) - 1)]

    def advance(self) -> Token:
        token = self.next
        self._index += 1
        self.next = self._tokens[self._index]
        return token

    def accept(self, kind: str) -> bool:
        found = self.next.kind == kind and not self.at_end
        if found:
            self.advance()
        return found

    def place(self, node: Node, first: Token) -> Node:
        """Give a new node its span, from `first` to the last token read, and check its depth."""
        end = first.start if first is self.next else self._tokens[self._index - 1].end
        known = node.__dict__
        known["_span"] = first.start - self._origin, end - self._origin
        if node.children:
            depth = known["depth"] = depth_of(node)
            if depth > MAX_DEPTH:
                raise too_deep(self.previous)
        return node


def depth_of(node: Node) -> int:
    """One level for each term and each modifier as written; their plain numbers are free."""
    if isinstance(node, nodes.Binary):
        return 1 + max(node.left.depth, node.right.depth)
    if isinstance(node, nodes.DiceTerm):
        return 1 + _computed_depth(node.children)
    if not isinstance(node, nodes.OnPool):
        levels = 2 if isinstance(node, nodes.Block) else 1  # a block, and its names
        return levels + max([child.depth for child in node.children])
    operands = operands_of(node)
    written = len(operands) if isinstance(node, (nodes.KeepDrop, nodes.Reroll)) else 1
    return max(node.target.depth + written, _computed_depth(operands) + 2)


def _computed_depth(operands: Sequence[Node]) -> int:
    depth = 0
    for operand in operands:
        if operand.children and literal(operand) is None:
            depth = max(depth, operand.depth)
    return depth
