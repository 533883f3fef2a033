"""The dice of one side of a roll in a terminal, with the notation between them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import assert_never

from rich.text import Text

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.evaluate.parts import list_pools
from dice_cli.core.evaluate.rolled import RolledDie, RolledNode
from dice_cli.core.results import breakdown
from dice_cli.core.results.breakdown import (
    BlockPiece,
    LoopPiece,
    Piece,
    TextPiece,
    face_text,
)
from dice_cli.core.tree import nodes
from dice_cli.formatter.layout import BREAK, INDENT, JOINT, ROW_BREAK, TIE, words
from dice_cli.formatter.screen import Screen

_LARGEST_WHOLE_POOL = 120
_SHOWN_OF_A_LARGE_POOL = 60
_LONGEST_WHOLE_CHAIN = 6  # links, which stay on one line
_A_FATE_HAND = 4  # dice
_SHORTEST_RUN = 4  # faces that are written by their ends
_SHOWN_ROUNDS = 10  # at each end of a loop


class SideView:
    """Draws the pieces of one side of a roll.

    Every state of a die has a mark or an attribute of its own, so that none rests on colour.
    """

    def __init__(self, rolled: RolledNode, screen: Screen, tones: Mapping[str, str]) -> None:
        self._tones = tones
        self._glyph = screen.glyph
        self._arrow, self._ellipsis = screen.glyph("→", "->"), screen.glyph("…", "...")
        kept = [die for dice, role in list_pools(rolled) if role.kept for die in dice if die.kept]
        d20s = [die for die in kept if die.type.is_d20 and not (die.added or die.type.symbols)]
        self._the_d20 = d20s[0] if len(d20s) == 1 else None

    def named_lines(self, block: BlockPiece) -> Iterator[list[Text]]:
        """Yield a line for each named roll. With no last roll, a plain pool shows no total."""
        for name, result, pieces in [named for named in block.named if named[1].children]:
            line = [Text(f"{INDENT}{visible(name)}:", "name"), BREAK, *self.texts(pieces)]
            total = Text.assemble(("= ", "aside"), (to_decimal(result.total), "strong"))
            is_summed = block.last or not isinstance(result.node, nodes.DiceTerm)
            yield [*line, BREAK, total] if is_summed else line

    def round_lines(self, loop: LoopPiece) -> Iterator[list[Text]]:
        """Yield a line for each round, with what it adds. A long loop's middle is left out."""
        for number, (total, pieces) in _ends_of(loop):
            if number == len(loop.rounds) - _SHOWN_ROUNDS + 1 > _SHOWN_ROUNDS + 1:
                yield [
                    Text(f"{INDENT}{self._ellipsis} {number - _SHOWN_ROUNDS - 1:,} more", "aside")
                ]
            block = pieces[0] if len(pieces) == 1 and isinstance(pieces[0], BlockPiece) else None
            line = [Text(f"{INDENT}round {number}:", "aside"), BREAK]
            line += self.inside(block) if block else self.texts(pieces)
            yield [*line, BREAK, Text.assemble(("= ", "aside"), (to_decimal(total), "strong"))]

    def _loop(self, loop: LoopPiece, *, dropped: bool) -> Iterator[Text]:
        """Yield a loop's rounds as one chain."""
        arrow, last = Text(self._arrow, "dropped" if dropped else "exploded"), 0
        for number, (_, pieces) in _ends_of(loop):
            if number > last + 1:
                yield from (BREAK, arrow, BREAK, Text(self._ellipsis, "aside"))
            yield from (BREAK, arrow, BREAK) if last else ()
            yield from self.texts(pieces, dropped=dropped)
            last = number

    def texts(self, pieces: Sequence[Piece], *, dropped: bool = False) -> Iterator[Text]:
        plain = "dropped" if dropped else ""
        for piece in pieces:
            match piece:
                case breakdown.SKIPPED:
                    yield Text(self._ellipsis, plain or "aside")
                case str():
                    yield from words(_with_runs(piece), plain)
                case LoopPiece():
                    yield from self._loop(piece, dropped=dropped)
                case breakdown.EitherPiece(terminal=inside):
                    yield from self.texts(inside, dropped=dropped)
                case TextPiece() if piece is breakdown.BETWEEN_ROWS:
                    yield from (Text(","), ROW_BREAK)
                case TextPiece(text, is_label=True):
                    yield from (BREAK, Text(visible(text), plain or "label"))
                case TextPiece(text):
                    yield from words(visible(text), plain)
                case breakdown.PoolPiece(dice=dice):
                    yield from self._pool(dice, dropped=dropped)
                case breakdown.MemberPiece(member=member, pieces=inside):
                    yield from self.texts(inside, dropped=dropped or not member.kept)
                    yield self._mark(0 if dropped else member.score)
                case breakdown.NamePiece(name=name, total=total):
                    yield Text(visible(name), plain or "name")
                    if total is not None:
                        yield Text(f"[{to_decimal(total)}]", plain or "aside")
                case breakdown.ComparisonPiece(holds=holds, pieces=inside):
                    yield from self.texts(inside, dropped=dropped)
                    yield from (BREAK, self._mark(1 if holds else -1)) if not dropped else ()
                case BlockPiece():
                    yield Text("(", plain)
                    yield from self.inside(piece, dropped=dropped)
                    yield Text(")", plain)
                case _:
                    assert_never(piece)

    def inside(self, block: BlockPiece, *, dropped: bool = False) -> Iterator[Text]:
        """Yield a block's named rolls and its last roll, side by side."""
        for index, (name, _, pieces) in enumerate(block.named, 1):
            yield from (Text(f"{visible(name)}:", "dropped" if dropped else "name"), BREAK)
            comma = ", " if block.last or index < len(block.named) else ""
            yield from self.texts([*pieces, comma], dropped=dropped)
        yield from self.texts(block.last, dropped=dropped)

    def _pool(self, dice: Sequence[RolledDie], *, dropped: bool) -> Iterator[Text]:
        """Yield a pool: Fate dice as a row of tiles, and others as a list in brackets."""
        punctuation = "dropped" if dropped else "aside"
        shown = dice if len(dice) <= _LARGEST_WHOLE_POOL else dice[:_SHOWN_OF_A_LARGE_POOL]
        are_tiles = bool(dice) and all(die.type.is_fate for die in shown)
        opener, comma, closer = ("", "", "") if are_tiles else "[,]"
        old_tiles = (
            [die.replaced for die in shown if die.replaced] if are_tiles and not dropped else []
        )
        for index, old in enumerate(old_tiles):
            yield from (_before_tile(index), self._die(old, dropped=True, exploded=False))
        yield from (BREAK, Text(self._arrow, "aside")) if old_tiles else ()
        yield from (BREAK, Text(opener, punctuation))
        for index, links in enumerate(_chains(shown)):
            if index:
                yield from (Text(comma, punctuation), _before_tile(index) if are_tiles else BREAK)
            yield from self._chain(links, dropped=dropped)
        if rest := len(dice) - len(shown):
            yield from (BREAK, Text(f"{self._ellipsis} {rest:,} more", punctuation))
        yield Text(closer, punctuation)
        values = [die.value for die in dice if die.kept and not dropped]
        if are_tiles and values in ([1] * _A_FATE_HAND, [-1] * _A_FATE_HAND):
            word, style = ("(best)", "good") if values[0] > 0 else ("(worst)", "bad")
            yield from (TIE, Text(self._glyph("★★", word), style))

    def _chain(self, links: Sequence[RolledDie], *, dropped: bool) -> Iterator[Text]:
        """Yield a die and those that its explosion added, in one highlight."""
        is_chain = len(links) > 1 or bool(links[0].first)
        for index, die in enumerate(links):
            if index and links[index - 1].rerolled and links[index - 1].link == die.link:
                yield Text(f" {self._arrow} ", "aside")
            elif index:
                yield Text(self._arrow, "dropped" if dropped else "exploded")
                yield from [JOINT] if len(links) > _LONGEST_WHOLE_CHAIN else []
            # A replaced Fate die is drawn elsewhere, before all the new ones.
            if die.replaced and not (dropped or die.type.is_fate):
                yield self._die(die.replaced, dropped=True, exploded=False) + f" {self._arrow} "
            yield self._die(die, dropped=dropped or not die.kept, exploded=is_chain or die.exploded)

    def _die(self, die: RolledDie, *, dropped: bool, exploded: bool) -> Text:
        text = f"{die.value:+}".replace("+0", " 0") if die.type.is_fate else visible(face_text(die))
        terms = (die.original or die).terms
        if len(terms) > _LONGEST_WHOLE_CHAIN * 2:
            text += f" ({len(terms):,} rolls)"
        elif terms:
            text += f" ({self._arrow.join(map(str, terms))})"
        if dropped:
            return Text.assemble(" " * text.startswith(" "), (text.lstrip(), "dropped"))
        exploded |= (die.original or die).exploded
        is_critical = die.is_critical and (bool(die.critical_tests) or die is self._the_d20)
        is_fumble = die.is_fumble and (bool(die.fumble_tests) or die is self._the_d20)
        luck = die.score or is_critical - is_fumble
        drawn = Text.assemble((text, _style_of(die, exploded=exploded, luck=luck)))
        marks = {"set": die.in_set, "clamped": die.clamped, "underline": exploded}
        for style in filter(marks.get, marks):
            drawn.stylize(style)
        for word in re.finditer(r"\S+", text) if die.type.symbols else ():
            if tone := self._tones.get(word[0]):
                drawn.stylize(f"{tone} symbol", *word.span())
        if is_critical:
            drawn.append(self._glyph("▴", "^"), "good")
        if is_fumble:
            drawn.append(self._glyph("▾", "v"), "bad")
        return drawn + self._mark(die.score)

    def _mark(self, score: int) -> Text:
        if score > 0:
            return Text(self._glyph("✓", "+"), "good")
        return Text(self._glyph("✗", "x"), "bad") if score else Text()


def _before_tile(index: int) -> Text:
    """The space before a Fate tile. A hand is read at a glance, so lines wrap between hands."""
    return TIE if index % _A_FATE_HAND else BREAK


def _ends_of(loop: LoopPiece) -> list[tuple[int, tuple[Value, list[Piece]]]]:
    """The rounds of a loop that a terminal shows, each after its number."""
    rounds = list(enumerate(loop.rounds, 1))
    return rounds[:_SHOWN_ROUNDS] + rounds[_SHOWN_ROUNDS:][-_SHOWN_ROUNDS:]


def _with_runs(notation: str) -> str:
    """Notation in which a die's long run of faces is written by its ends, as in `d{0..99}`."""

    def shortened(listed: re.Match[str]) -> str:
        faces, parts = map(int, listed[0].split(",")), []
        for _, numbered in groupby(enumerate(faces), lambda each: each[1] - each[0]):
            run = [str(face) for _, face in numbered]
            parts += [f"{run[0]}..{run[-1]}"] if len(run) >= _SHORTEST_RUN else run
        return ",".join(parts)

    return re.sub(r"(?<=d\{)[-0-9,]+", shortened, notation) if "d{" in notation else notation


def _style_of(die: RolledDie, *, exploded: bool, luck: int) -> str:
    if die.type.is_fate:
        return "plus" if die.value > 0 else "minus" if die.value < 0 else "blank"
    return "exploded" if exploded else "good" if luck > 0 else "bad" if luck < 0 else ""


def _chains(dice: Sequence[RolledDie]) -> list[list[RolledDie]]:
    """Each die that was thrown first, followed by those that its explosions added."""
    chains: dict[int, list[RolledDie]] = {}
    for die in dice:
        original = die.original or die
        key = id((original.first or original) if original.first or original.triggered else die)
        chains.setdefault(key, []).append(die)
    return [sorted(links, key=lambda die: (die.original or die).link) for links in chains.values()]


def tidied(pieces: Sequence[Piece]) -> list[Piece]:
    """A game's pieces without the brackets around its bonus: `4dF + (4 + 2)` is `4dF + 4 + 2`."""
    pieces = breakdown.merged(pieces)
    opener = max(
        (at for at, each in enumerate(pieces) if isinstance(each, str) and "+ (" in each),
        default=None,
    )
    last = pieces[-1] if pieces else None
    if opener is None or not (isinstance(last, str) and last.endswith(")")):
        return list(pieces)
    before, _, first = str(pieces[opener]).rpartition("+ (")
    inside = [first, *pieces[opener + 1 :]]
    inside[-1] = str(inside[-1])[:-1]
    if not re.fullmatch(r"[-+ 0-9d!]*", "".join(each for each in inside if isinstance(each, str))):
        return list(pieces)
    joined = f"{before}+ {inside[0]}".replace("+ -", "- ")
    return [*pieces[:opener], joined, *inside[1:]]
