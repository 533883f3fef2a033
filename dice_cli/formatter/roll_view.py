"""A roll in a terminal: each pool beside its notation, the total, and what it comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import assert_never

from rich.text import Text

from dice_cli.core.numbers import Value, to_decimal
from dice_cli.core.rolling import breakdown
from dice_cli.core.rolling.breakdown import (
    BlockPiece,
    ComparisonPiece,
    LabelPiece,
    MemberPiece,
    NamePiece,
    Piece,
    PoolPiece,
)
from dice_cli.core.rolling.judge import Judgement
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult, workings_of
from dice_cli.core.rolling.tree import RolledDie, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.text import visible
from dice_cli.formatter.painter import UNLIMITED, paint
from dice_cli.formatter.screen import Screen

_LARGEST_WHOLE_POOL = 120
_SHOWN_OF_A_LARGE_POOL = 60
_LONGEST_DIE = 36
_INDENT = "  "
_BREAK = Text(" ")  # a space at which a line may wrap, known by its identity


def draw_roll(result: RollResult, screen: Screen) -> str:
    workings = workings_of(result)
    prepared, root = workings.prepared, workings.root
    pieces, lines = prepared.pieces(root), []
    if isinstance(block := pieces[0], BlockPiece) and isinstance(prepared.roll, nodes.Block):
        # The story of the roll: each named result on a line of its own.
        lines = [
            _named_line(*named, screen, bool(block.last))
            for named in block.named
            if named[1].children
        ]
        pieces = [*(block.last or [visible(prepared.roll.origin.game or "")]), *pieces[1:]]
    total = Text.assemble(("= ", "aside"), (f" {to_decimal(result.total)} ", "total"))
    line = [*_texts(pieces, screen, dropped=False), _BREAK, total]
    if (macro := prepared.source.macro) and macro != result.name and macro not in pieces:
        line = [Text(visible(macro), "label"), _BREAK, *line]
    if result.name:
        line = [Text(f"{visible(result.name)}:", "name"), _BREAK, *line]
    for label, subtotal in result.labels.items():
        line += (
            _BREAK,
            Text.assemble(" ", (visible(label), "label"), " ", (to_decimal(subtotal), "strong")),
        )
    for text in _verdict(workings.judgement, result.total, prepared):
        line += _BREAK, text
    if result.comment:
        first, *rest = visible(result.comment).split(" ")
        for word in (f" # {first}", *rest):
            line += _BREAK, Text(word, "comment")
    width = screen.width or UNLIMITED
    return paint(Text("\n").join(_wrapped(each, width) for each in [*lines, line]), screen)


def _named_line(
    name: str, result: RolledNode, pieces: list[Piece], screen: Screen, is_summed: bool
) -> list[Text]:
    """A game that shows no reckoning does not read its plain pools as sums."""
    line = [Text(f"{_INDENT}{visible(name)}:", "name"), _BREAK, *_texts(pieces, screen, False)]
    if is_summed or not isinstance(result.node, nodes.DiceTerm):
        line += _BREAK, Text.assemble(("= ", "aside"), (to_decimal(result.total), "strong"))
    return line


def _texts(pieces: Sequence[Piece], screen: Screen, dropped: bool) -> Iterator[Text]:
    plain = "dropped" if dropped else ""
    for piece in pieces:
        match piece:
            case breakdown.SKIPPED:
                yield Text(screen.glyph("…", "..."), plain or "aside")
            case str():
                for index, word in enumerate(piece.split(" ")):
                    yield from (_BREAK, Text(word, plain)) if index else (Text(word, plain),)
            case PoolPiece(dice=dice):
                yield from _pool(dice, screen, dropped)
            case LabelPiece(text=text):
                yield from (_BREAK, Text(visible(text), plain or "label"))
            case MemberPiece(member=member, pieces=inside):
                yield from _texts(inside, screen, dropped or not member.kept)
                yield _mark(member.score, screen) if not dropped else Text()
            case NamePiece(name=name, total=total):
                yield Text(visible(name), plain or "name")
                if total is not None:
                    yield Text(f"[{to_decimal(total)}]", plain or "aside")
            case ComparisonPiece(holds=holds, pieces=inside):
                yield from _texts(inside, screen, dropped)
                yield from (_BREAK, _mark(1 if holds else -1, screen)) if not dropped else ()
            case BlockPiece(named=named, last=last):
                yield Text("(", plain)
                for name, _, inside in named:
                    yield from (Text(f"{visible(name)}:", plain or "name"), _BREAK)
                    yield from _texts([*inside, ", "], screen, dropped)
                yield from _texts([*last, ")"], screen, dropped)
            case _:
                assert_never(piece)


def _pool(dice: Sequence[RolledDie], screen: Screen, dropped: bool) -> Iterator[Text]:
    punctuation = "dropped" if dropped else "aside"
    shown = dice if len(dice) <= _LARGEST_WHOLE_POOL else dice[:_SHOWN_OF_A_LARGE_POOL]
    yield from (_BREAK, Text("[", punctuation))
    for index, die in enumerate(shown):
        if index:
            yield from (Text(",", punctuation), _BREAK)
        yield _die(die, screen, dropped or not die.kept)
    if rest := len(dice) - len(shown):
        yield from (_BREAK, Text(f"{screen.glyph('…', '...')} {rest:,} more", punctuation))
    yield Text("]", punctuation)


def _die(die: RolledDie, screen: Screen, dropped: bool) -> Text:
    """Every state has a mark or an attribute of its own, so that none rests on colour."""
    text = breakdown.die_text(die)
    if len(text) > _LONGEST_DIE and die.terms:
        text = f"{die.value} ({len(die.terms):,} rolls)"
    if dropped:
        return Text(text, "dropped")
    luck = die.score or (die.is_critical - die.is_fumble)
    style = "exploded" if die.exploded else "good" if luck > 0 else "bad" if luck < 0 else ""
    drawn = Text.assemble((text, style))
    if die.in_set:
        drawn.stylize("set")
    if die.clamped:
        drawn.stylize("clamped")
    if die.is_critical:
        drawn.append(screen.glyph("▴", "^"), "good")
    if die.is_fumble:
        drawn.append(screen.glyph("▾", "v"), "bad")
    return drawn + _mark(die.score, screen)


def _mark(score: int, screen: Screen) -> Text:
    if score > 0:
        return Text(screen.glyph("✓", "+"), "good")
    return Text(screen.glyph("✗", "x"), "bad") if score else Text()


def _verdict(judgement: Judgement | None, total: Value, prepared: PreparedRoll) -> Iterator[Text]:
    verdict = judgement and judgement.verdict
    if judgement and verdict:
        yield Text.assemble(" ", (visible(verdict.outcome), "good" if judgement.is_good else "bad"))
    if verdict and verdict.margin is not None:
        margin = "+" * (verdict.margin > 0) + to_decimal(verdict.margin)
        unit = prepared.game.margin_unit
        unit = unit and visible(unit) + "s" * (abs(verdict.margin) != 1)
        yield Text(f"({margin} {unit})" if unit else f"(margin {margin})", "aside")
    if detail := verdict.detail if verdict else prepared.ladder().get(str(total)):
        yield Text(f" {visible(detail)}", "strong")


def _wrapped(texts: Sequence[Text], width: int) -> Text:
    """Join texts, and wrap at the breaks alone: never inside a die and its chain."""
    words = [Text()]
    for text in texts:
        if text is _BREAK:
            words.append(Text())
        else:
            words[-1].append_text(text)
    first, *rest = words
    wrapped, used = first, first.cell_len
    for word in rest:
        fits = used + 1 + word.cell_len <= width
        wrapped.append(" " if fits else f"\n{_INDENT}")
        wrapped.append_text(word)
        used = word.cell_len + (used + 1 if fits else len(_INDENT))
    return wrapped
