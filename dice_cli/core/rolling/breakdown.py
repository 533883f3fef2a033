"""A result as pieces of notation and dice, which both the Markdown and the rich view draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from dice_cli.core.arithmetic import Value, to_decimal
from dice_cli.core.rolling.tree import PoolItem, RolledDie, RolledNode, Skipped
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.kinds import pooled_children
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import holds_dice
from dice_cli.core.syntax.spelling import layout, spell_number

SKIPPED = "..."  # stands for a branch, or the rest of a condition, that was not rolled
_KEEP_NUMBERS_APART = {nodes.Group, nodes.Block, nodes.If}  # they mark, name or skip each child


class PoolPiece:
    def __init__(self, dice: Sequence[RolledDie]) -> None:
        self.dice = dice


class LabelPiece:
    def __init__(self, text: str) -> None:
        self.text = text


class TextPiece:
    """Words from a game's view. Like a label, they are a user's text and no notation."""

    def __init__(self, text: str) -> None:
        self.text = text


BETWEEN_ROWS = TextPiece(", ")  # of a view


class NamePiece:
    """A use of a named result. It has no total where its dice are shown instead."""

    def __init__(self, name: str, total: Value | None) -> None:
        self.name = name
        self.total = total


class MemberPiece:
    """A member of a group, which is dropped or counted as a whole."""

    def __init__(self, member: PoolItem, pieces: list[Piece]) -> None:
        self.member = member
        self.pieces = pieces


class ComparisonPiece:
    def __init__(self, holds: bool, pieces: list[Piece]) -> None:
        self.holds = holds
        self.pieces = pieces


class BlockPiece:
    """Each named roll as its name, its result and its pieces, and the pieces of the last roll."""

    def __init__(self, named: list[tuple[str, RolledNode, list[Piece]]], last: list[Piece]) -> None:
        self.named = named
        self.last = last


# A str is notation.
Piece: TypeAlias = (
    str
    | PoolPiece
    | LabelPiece
    | TextPiece
    | NamePiece
    | MemberPiece
    | ComparisonPiece
    | BlockPiece
)


class Drawn(RolledNode):
    """Stands in a result for a part whose pieces are made already."""

    def __init__(self, total: Value, pieces: list[Piece], dice: Sequence[RolledDie] = ()) -> None:
        super().__init__(nodes.Name(""), total, (), dice)
        self.pieces = pieces


class Template:
    """A node's canonical spelling, with a place for each pool's dice after its last modifier."""

    __slots__ = ("_in_pool", "_items", "_shows_dice")

    def __init__(self, node: Node, in_pool: bool = False) -> None:
        """With `in_pool`, a node further out shows this one's dice."""
        self._in_pool = in_pool
        self._shows_dice = not in_pool and holds_dice(node)
        pooled = pooled_children(node) if in_pool or self._shows_dice else 0
        writes_numbers = type(node) not in _KEEP_NUMBERS_APART
        items: list[Piece | tuple[int, Template]] = []  # a pair is a child, by its index
        text, index = "", 0
        for item in layout(node):
            if isinstance(item, str):
                text += item
                continue
            if writes_numbers and type(item) is nodes.Number:
                text += spell_number(item)
            else:
                if text:
                    items.append(text)
                items.append((index, Template(item, index < pooled)))
                text = ""
            index += 1
        if type(node) is nodes.Label:
            items += text.removesuffix(f"[{node.text}]"), LabelPiece(node.text)
        elif text:
            items.append(text)
        self._items = items

    def fill(self, rolled: RolledNode) -> list[Piece]:
        """The pieces of one roll of this node."""
        pieces: list[Piece] = []
        self._fill_into(pieces, rolled)
        return pieces

    def _fill_into(self, pieces: list[Piece], rolled: RolledNode) -> None:
        node = rolled.node
        if type(rolled) is Skipped:
            pieces.append(SKIPPED)
        elif type(rolled) is Drawn:
            pieces += rolled.pieces
        elif type(node) is nodes.Name:
            pieces.append(NamePiece(node.name, None if self._in_pool else rolled.total))
        elif type(node) is nodes.Block:
            pieces.append(self._block(rolled))
        else:
            if type(node) is nodes.Comparison:
                pieces.append(comparison := ComparisonPiece(bool(rolled.total), []))
                pieces = comparison.pieces
            for item in self._items:
                if not isinstance(item, tuple):
                    pieces.append(item)
                    continue
                index, child = item
                if type(node) is nodes.Group:
                    member = child.fill(rolled.children[index])
                    pieces.append(MemberPiece(rolled.members[index], member))
                else:
                    child._fill_into(pieces, rolled.children[index])
            if self._shows_dice:
                pieces.append(PoolPiece(rolled.dice))

    def _block(self, rolled: RolledNode) -> BlockPiece:
        assert isinstance(rolled.node, nodes.Block)
        *named, last = [
            item[1].fill(rolled.children[item[0]])
            for item in self._items
            if isinstance(item, tuple)
        ]
        names = [binding.name for binding in rolled.node.bindings]
        return BlockPiece(list(zip(names, rolled.children, named, strict=False)), last)


def face_text(die: RolledDie) -> str:
    """The value of a die, or the symbols that stand for it."""
    symbols = die.type.symbols
    if symbols and 1 <= die.value <= len(symbols):
        return " ".join(symbols[int(die.value) - 1]) or "blank"
    return to_decimal(die.value)
