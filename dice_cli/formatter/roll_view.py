"""A roll in a terminal: each side with its dice and its total, and then the verdict."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import assert_never

from rich.text import Text

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.evaluate.parts import list_pools
from dice_cli.core.evaluate.rolled import RolledDie, RolledNode, rolled_sides
from dice_cli.core.games.judge import Judgement
from dice_cli.core.results import breakdown
from dice_cli.core.results.breakdown import BlockPiece, LoopPiece, Piece, TextPiece, face_text
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import Attempt, RollResult, internals_of
from dice_cli.core.tree import nodes, queries
from dice_cli.formatter.layout import BREAK, INDENT, JOINT, ROW_BREAK, WIDE_BREAK, draw_lines, words
from dice_cli.formatter.plain import margin_in_units
from dice_cli.formatter.screen import Screen

_LARGEST_WHOLE_POOL = 120
_SHOWN_OF_A_LARGE_POOL = 60
_LONGEST_WHOLE_CHAIN = 6  # links, which stay on one line
_A_FATE_HAND = 4  # dice
_SHORTEST_RUN = 4  # faces that are written by their ends
_SHOWN_ROUNDS = 10  # at each end of a loop


def draw_roll(result: RollResult, screen: Screen, lead: Sequence[Text] = ()) -> str:
    """A result as styled lines that fit the screen. Any `lead` stands before its last line."""
    prepared, root, judgement, _, attempt = internals_of(result)
    above, dice = _left_side(prepared, root, screen)
    line = [*(each for text in lead for each in (text, BREAK)), *_titles(result, prepared), *dice]
    if not judgement or judgement.outcome.shows_total:
        line += BREAK, *_total(result.total, prepared.ladder())
    for label, subtotal in result.labels.items():
        text = Text.assemble((visible(label), "label"), " ", (to_decimal(subtotal), "strong"))
        line += WIDE_BREAK, text
    line += _target(prepared, root, judgement, screen)
    if judgement:
        line += _verdict(judgement, prepared)
    if attempt:
        line += _lost_attempt(attempt, _SideView(attempt.side, screen, _tones(prepared)))
    if result.comment:
        line += WIDE_BREAK, *words(f"# {visible(result.comment)}", "comment")
    return draw_lines([*above, line], screen)


def dice_of(result: RollResult, screen: Screen) -> list[Text]:
    """A roll's dice, as a term of a larger sum."""
    prepared, root, *_ = internals_of(result)
    texts = list(_SideView(root, screen, _tones(prepared)).texts(prepared.pieces(root, root)))
    return [Text("("), *texts, Text(")")] if isinstance(root.node, nodes.Binary) else texts


def _left_side(
    prepared: PreparedRoll, root: RolledNode, screen: Screen
) -> tuple[list[list[Text]], list[Text]]:
    """What stands left of `vs`: lines for its named rolls or its rounds, and then the rest."""
    left = rolled_sides(root)[0]
    view = _SideView(left, screen, _tones(prepared))
    match pieces := prepared.pieces(root, left):
        case [BlockPiece() as block] if left.node.game:
            return [], list(view.inside(block))
        case [BlockPiece() as block]:
            return list(view.named_lines(block)), list(view.texts(block.last))
        case [LoopPiece() as loop] if not left.node.game:
            totals = LoopPiece([(total, [to_decimal(total)]) for total, _ in loop.rounds])
            return list(view.round_lines(loop)), list(view.texts([totals]))
    return [], list(view.texts(pieces))


def _target(
    prepared: PreparedRoll, root: RolledNode, judgement: Judgement | None, screen: Screen
) -> Iterator[Text]:
    """Yield `vs` and the target, with its dice if it is rolled."""
    target, ladder = rolled_sides(root)[1], prepared.ladder()
    number = target.total if target else judgement.verdict.target if judgement else None
    if target and queries.literal(target.node) is None:
        yield from (WIDE_BREAK, Text("vs", "aside"), BREAK)
        yield from (Text(visible(target.node.game or ""), "name"), BREAK)
        yield from _SideView(target, screen, _tones(prepared)).texts(prepared.pieces(root, target))
        yield from (BREAK, *_total(target.total, ladder))
    elif number is not None:
        yield from (WIDE_BREAK, Text.assemble(("vs ", "aside"), (to_decimal(number), "strong")))
        yield from _rung(number, ladder)


def _lost_attempt(attempt: Attempt, view: "_SideView") -> Iterator[Text]:
    """Yield a reroll whose dice do not count, struck through."""
    yield from (WIDE_BREAK, Text("reroll:", "aside"), BREAK)
    yield from view.texts(attempt.pieces, dropped=True)
    yield from (BREAK, Text(f"= {to_decimal(attempt.side.total)}", "dropped"))


def _titles(result: RollResult, prepared: PreparedRoll) -> Iterator[Text]:
    """Yield what a roll is called: its name, its macro and its game, as far as they differ."""
    game, macro = prepared.roll.game, prepared.source.macro
    if result.name:
        yield from (Text(f"{visible(prepared.source.title or result.name)}:", "name"), BREAK)
    if macro and macro not in (result.name, game) and not prepared.source.entry:
        yield from (Text(visible(macro), "label"), BREAK)
    if game:
        yield from (Text(f"{visible(game)}:", "name"), BREAK)


def _tones(prepared: PreparedRoll) -> dict[str, str]:
    """Which words on the symbol dice of a roll's games are good news, and which bad."""
    games = {node.game for node in queries.walk(prepared.tree)} if prepared.source.has_games else ()
    return {
        word: tone for game in games if game for word, tone in prepared.games[game].tones.items()
    }


def _total(total: Value, ladder: Mapping[str, str]) -> list[Text]:
    tile = Text.assemble(("= ", "aside"), (f" {to_decimal(total)} ", "total"))
    return [tile, *_rung(total, ladder)]


def _rung(total: Value, ladder: Mapping[str, str]) -> list[Text]:
    """The ladder's word for a total, as a list that is empty if it has none."""
    word = ladder.get(str(total))
    return [Text(f" {visible(word)}", "strong")] if word else []


def _verdict(judgement: Judgement, prepared: PreparedRoll) -> Iterator[Text]:
    verdict, outcome = judgement.verdict, judgement.outcome
    style = "even" if outcome.even else "good" if outcome.good else "bad"
    yield from (WIDE_BREAK, Text(visible(verdict.outcome), style))
    if verdict.margin is not None:
        margin = margin_in_units(verdict.margin, prepared.game.margin_unit)
        yield from (BREAK, Text(f"({visible(margin)})", "aside"))
    if judgement.detail:
        yield from (WIDE_BREAK, *words(visible(judgement.detail), "strong"))


class _SideView:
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
        for old in old_tiles:
            yield from (BREAK, self._die(old, dropped=True, exploded=False))
        yield from (BREAK, Text(self._arrow, "aside")) if old_tiles else ()
        yield from (BREAK, Text(opener, punctuation))
        for index, links in enumerate(_chains(shown)):
            if index:
                yield from (Text(comma, punctuation), BREAK)
            yield from self._chain(links, dropped=dropped)
        if rest := len(dice) - len(shown):
            yield from (BREAK, Text(f"{self._ellipsis} {rest:,} more", punctuation))
        yield Text(closer, punctuation)
        values = [die.value for die in dice if die.kept and not dropped]
        if are_tiles and values in ([1] * _A_FATE_HAND, [-1] * _A_FATE_HAND):
            word, style = ("(best)", "good") if values[0] > 0 else ("(worst)", "bad")
            yield from (BREAK, Text(self._glyph("★★", word), style))

    def _chain(self, links: Sequence[RolledDie], *, dropped: bool) -> Iterator[Text]:
        """Yield a die and those that its explosion added, in one highlight."""
        is_chain = len(links) > 1 or bool(links[0].first)
        for index, die in enumerate(links):
            if index and links[index - 1].rerolled and links[index - 1].link == die.link:
                yield Text(" ")
            elif index:
                yield Text(self._arrow, "dropped" if dropped else "exploded")
                yield from [JOINT] if len(links) > _LONGEST_WHOLE_CHAIN else []
            # A replaced Fate die is drawn elsewhere, before all the new ones.
            if die.replaced and not (dropped or die.type.is_fate):
                yield self._die(die.replaced, dropped=True, exploded=False) + " "
            yield self._die(die, dropped=dropped or not die.kept, exploded=is_chain or die.exploded)

    def _die(self, die: RolledDie, *, dropped: bool, exploded: bool) -> Text:
        text = f"{die.value:+}".replace("+0", " 0") if die.type.is_fate else visible(face_text(die))
        if len(die.terms) > _LONGEST_WHOLE_CHAIN * 2:
            text += f" ({len(die.terms):,} rolls)"
        elif die.terms:
            text += f" ({self._arrow.join(map(str, die.terms))})"
        margin = " " * die.type.is_fate
        if dropped:
            before = margin + " " * text.startswith(" ")
            return Text.assemble(before, (text.lstrip(), "dropped"), margin)
        is_critical = die.is_critical and (bool(die.critical_tests) or die is self._the_d20)
        is_fumble = die.is_fumble and (bool(die.fumble_tests) or die is self._the_d20)
        luck = die.score or is_critical - is_fumble
        drawn = Text.assemble(
            (margin + text + margin, _style_of(die, exploded=exploded, luck=luck))
        )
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
