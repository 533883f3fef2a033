"""A result as pieces of notation and dice, which both the Markdown and the rich view draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from dice_cli.core.rolling.tree import PoolItem, RolledDie, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import holds_dice, pooled_children
from dice_cli.core.syntax.spelling import layout, spell_number


class PoolPiece:
    def __init__(self, dice: Sequence[RolledDie]) -> None:
        self.dice = dice


class LabelPiece:
    def __init__(self, text: str) -> None:
        self.text = text


class MemberPiece:
    """A member of a group, which is dropped or counted as a whole."""

    def __init__(self, member: PoolItem, pieces: list[Piece]) -> None:
        self.member = member
        self.pieces = pieces


Piece: TypeAlias = str | PoolPiece | LabelPiece | MemberPiece  # a str is notation


class Template:
    """A node's canonical spelling, with a place for each pool's dice after its last modifier."""

    __slots__ = ("_items", "_shows_dice")

    def __init__(self, node: Node, in_pool: bool = False) -> None:
        """`in_pool`: a node further out shows this one's dice."""
        self._shows_dice = not in_pool and holds_dice(node)
        self._items: list[Piece | tuple[int, Template]] = []  # a pair is a child, by its index
        pooled = pooled_children(node) if in_pool or self._shows_dice else 0
        is_group = isinstance(node, nodes.Group)
        text, index = "", 0
        for item in layout(node):
            if isinstance(item, str):
                text += item
                continue
            if isinstance(item, nodes.Number) and not is_group:
                text += spell_number(item)
            else:
                self._items += text, (index, Template(item, index < pooled))
                text = ""
            index += 1
        if isinstance(node, nodes.Label):
            self._items += text.removesuffix(f"[{node.text}]"), LabelPiece(node.text)
        else:
            self._items.append(text)
        self._items = list(filter(None, self._items))

    def fill(self, rolled: RolledNode) -> list[Piece]:
        """The pieces of one roll of this node."""
        pieces: list[Piece] = []
        for item in self._items:
            if not isinstance(item, tuple):
                pieces.append(item)
            elif isinstance(rolled.node, nodes.Group):
                index, member = item
                pieces.append(
                    MemberPiece(rolled.members[index], member.fill(rolled.children[index]))
                )
            else:
                index, child = item
                pieces += child.fill(rolled.children[index])
        if self._shows_dice:
            pieces.append(PoolPiece(rolled.dice))
        return pieces


def die_text(die: RolledDie) -> str:
    """`6!` added a die, `15 (6+6+3)` compounded, and `2 (1)` was raised to a bound."""
    text = f"{die.value}!" if die.triggered else str(die.value)
    if die.terms:
        text += f" ({die.terms[0]}{''.join(f'{term:+}' for term in die.terms[1:])})"
    return text
