"""A rolled tree as marked pieces, which both the Markdown and the rich view draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias, assert_never

from dice_cli.core.record import Record
from dice_cli.core.rolling.listing import owns_dice
from dice_cli.core.rolling.outcome import Outcome
from dice_cli.core.rolling.table import Item, ThrownDie
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import pooled
from dice_cli.core.syntax.spelling import layout
from dice_cli.core.text import visible


class PoolPiece(Record):
    dice: Sequence[ThrownDie]


class LabelPiece(Record):
    text: str


class MemberPiece(Record):
    """A member of a group, which is dropped or counted as a whole."""

    member: Item
    pieces: list[Piece]


Piece: TypeAlias = str | PoolPiece | LabelPiece | MemberPiece  # a str is notation

_MARKDOWN_ESCAPES = str.maketrans({special: f"\\{special}" for special in "\\`*_~[]<>|"})


def pieces_of(root: Outcome) -> list[Piece]:
    """The canonical spelling, with each pool's dice after its last modifier."""
    pieces: list[Piece] = []
    pending: list[Piece | tuple[Outcome, bool]] = [(root, False)]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending += reversed(_one_level(*item))
        else:
            pieces.append(item)
    return pieces


def _one_level(outcome: Outcome, pool_is_shown: bool) -> list[Piece | tuple[Outcome, bool]]:
    """A node's own pieces, and its children, each with whether an outer pool shows its dice."""
    node = outcome.node
    is_pool = pool_is_shown or owns_dice(outcome)
    children = iter(zip(outcome.children, pooled(node, is_pool), strict=True))
    members = iter(outcome.members)
    level: list[Piece | tuple[Outcome, bool]] = []
    for item in layout(node):
        if isinstance(item, str):
            level.append(item)
            continue
        child, (_, is_pooled) = next(children)
        if isinstance(node, nodes.Group):
            level.append(MemberPiece(next(members), pieces_of(child)))
        else:
            level.append((child, is_pool and is_pooled))
    if isinstance(node, nodes.Label):
        level[-1] = LabelPiece(node.text)
    if is_pool and not pool_is_shown:
        level.append(PoolPiece(outcome.dice))
    return level


def die_text(die: ThrownDie) -> str:
    """`6!` added a die, `15 (6+6+3)` compounded, and `2 (1)` was raised to a bound."""
    text = f"{die.value}!" if die.triggered else str(die.value)
    if die.terms:
        text += f" ({die.terms[0]}{''.join(f'{term:+}' for term in die.terms[1:])})"
    return text


def markdown(pieces: Sequence[Piece], marks_dice: bool = True) -> str:
    parts = []
    for piece in pieces:
        match piece:
            case str():
                parts.append(piece)
            case PoolPiece(dice):
                texts = [_marked(die_text(die), die, marks_dice) for die in dice]
                parts.append(f"[{', '.join(texts)}]")
            case LabelPiece(text):
                parts.append(f"[{escape_markdown(text)}]")
            case MemberPiece(member, inside):
                # Markdown's marks do not nest, so a marked member is marked once, as a whole.
                text = markdown(inside, marks_dice and member.kept and not member.score)
                parts.append(_marked(text, member, marks_dice))
            case _:
                assert_never(piece)
    return "".join(parts)


def escape_markdown(text: str) -> str:
    return visible(text).translate(_MARKDOWN_ESCAPES)


def _marked(text: str, item: Item, marks_dice: bool) -> str:
    if not marks_dice or (item.kept and not item.score):
        return text
    mark = "~~" if not item.kept else "**" if item.score > 0 else "__"
    return f"{mark}{text}{mark}"
