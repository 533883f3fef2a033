"""A result's pieces as Markdown, for pasting into a chat."""

import re
from collections.abc import Sequence
from typing import assert_never

from dice_cli.core.arithmetic import to_decimal
from dice_cli.core.rolling import breakdown
from dice_cli.core.rolling.breakdown import Piece, PoolPiece, TextPiece, face_text
from dice_cli.core.rolling.tree import PoolItem, RolledDie
from dice_cli.core.text import visible

_ESCAPES = str.maketrans({special: f"\\{special}" for special in "\\`*_~[]<>|&"})
_URL = r"\b(https?://[\w./?=&%+:#~-]*[^\W_])"  # a chat reads no marks in it, nor backslashes
_MENTION = r"@(?=[\w!\\])"  # no backslash stops one, but a zero-width space does


def draw(pieces: Sequence[Piece], marks_items: bool = True) -> str:
    texts = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece.replace("**", "^"))  # two of them would make bold
        elif isinstance(piece, PoolPiece):
            dice = [_die(die, marks_items) for die in piece.dice]
            texts.append(f"[{', '.join(dice)}]")
        elif isinstance(piece, TextPiece):
            texts.append(f"[{escape(piece.text)}]" if piece.is_label else escape(piece.text))
        elif isinstance(piece, breakdown.MemberPiece):
            # Markdown's marks do not nest, so a marked member is marked once, as a whole.
            member = piece.member
            text = draw(piece.pieces, marks_items and member.kept and not member.score)
            texts.append(_marked(text, member, marks_items))
        elif isinstance(piece, breakdown.NamePiece):
            total = "" if piece.total is None else f"[{to_decimal(piece.total)}]"
            texts.append(escape(piece.name) + total)
        elif isinstance(piece, breakdown.ComparisonPiece):
            texts.append(draw(piece.pieces, marks_items))
        elif isinstance(piece, breakdown.BlockPiece):
            rolls = [f"{escape(name)}: {draw(each, marks_items)}" for name, _, each in piece.named]
            rolls += [draw(piece.last, marks_items)] if piece.last else []
            texts.append(f"({', '.join(rolls)})")
        else:
            assert_never(piece)
    return "".join(texts)


def escape(text: str) -> str:
    """Users' text, so written that Markdown shows it as it is."""
    pieces = re.split(_URL, visible(text)) if "://" in text else [visible(text)]
    pieces[::2] = [piece.translate(_ESCAPES) for piece in pieces[::2]]
    escaped = "".join(pieces)
    return re.sub(_MENTION, "@\u200b", escaped) if "@" in escaped else escaped


def _die(die: RolledDie, marks_items: bool) -> str:
    """A die as text: `6!` added a die, `15 (6+6+3)` compounded, and `2 (1)` was raised to 2."""
    text = escape(face_text(die)) if die.type.symbols else to_decimal(die.value)
    if die.triggered:
        text += "!"
    if die.terms:
        text += f" ({die.terms[0]}{''.join(f'{term:+}' for term in die.terms[1:])})"
    text = _marked(text, die, marks_items)
    return f"{_die(die.replaced, True)} {text}" if die.replaced and marks_items else text


def _marked(text: str, item: PoolItem, marks_items: bool) -> str:
    if not marks_items or (item.kept and not item.score and not item.in_set):
        return text
    mark = "~~" if not item.kept else "__" if item.score < 0 else "**"
    return f"{mark}{text}{mark}"
