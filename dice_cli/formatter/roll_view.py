"""A roll in a terminal: its verdict, and then who rolled, the dice, the total and the target."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.evaluate.rolled import RolledNode, rolled_sides
from dice_cli.core.games.judge import Judgement
from dice_cli.core.results.breakdown import BlockPiece, LoopPiece, Piece, TextPiece
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult, internals_of
from dice_cli.core.tree import nodes, queries
from dice_cli.formatter.dice_view import SideView, tidied
from dice_cli.formatter.layout import BREAK, INDENT, TIE, WIDE_BREAK, draw_lines, fits, words
from dice_cli.formatter.plain import margin_in_units
from dice_cli.formatter.screen import Screen
from dice_cli.scene.answers import OddsAnswer

# What a line can do without, in the order in which it is left out to fit the screen.
_EXTRAS = ("game", "margin", "target's word", "4dF", "unit", "total's word")


def draw_roll(result: RollResult, screen: Screen, comment: str | None = None) -> str:
    """A result as styled lines that fit the screen. `comment` is that of a change to it."""
    view = _RollView(result, screen)
    lines = (view.line(_EXTRAS[count:]) for count in range(len(_EXTRAS) + 1))
    line = next((each for each in lines if fits(each, screen)), []) or view.line(_EXTRAS)
    source = internals_of(result).prepared.source
    own = None if source.is_a_side else source.shown_comment
    for text in filter(None, [own, comment]):
        line += WIDE_BREAK, *words(f"# {visible(text)}", "comment")
    return draw_lines([*view.above, line, *view.below()], screen)


def dice_of(result: RollResult, screen: Screen) -> list[Text]:
    """A roll's dice, as a term of a larger sum."""
    prepared, root, *_ = internals_of(result)
    texts = list(SideView(root, screen, _tones(prepared)).texts(prepared.pieces(root, root)))
    return [Text("("), *texts, Text(")")] if isinstance(root.node, nodes.Binary) else texts


def draw_odds_of_change(answer: OddsAnswer, screen: Screen) -> str:
    """The odds of a change: its outcomes, and how they compare with the roll as it stands."""
    from dice_cli.formatter import brief_odds  # which loads the odds

    lines = [[Text(f"after {visible(answer.change)}:", "name")], [Text(INDENT[1:])]]
    parts = list(brief_odds.in_brief(answer.odds)), list(brief_odds.compared(answer.comparison))
    for line, chances in zip(lines, parts, strict=True):
        for style, word, figure in chances:
            line += WIDE_BREAK, Text.assemble((word, style), f" {figure}")
    return draw_lines(lines if parts[1][1:] else lines[:1], screen)


class _RollView:
    """The parts of one result's drawing."""

    def __init__(self, result: RollResult, screen: Screen) -> None:
        self._result, self._screen = result, screen
        self._prepared, self._root, judgement, _, self._attempt = internals_of(result)
        self._left, self._target = rolled_sides(self._root)
        self._judgement = judgement if judgement and self._counts(judgement) else None
        game = self._prepared.roll.game
        self._unit = self._prepared.games[game].total_unit if game else None
        self.above, self._dice = self._left_side()
        self._target_dice = self._texts(self._target) if self._target else []

    def _counts(self, judgement: Judgement) -> bool:
        """Whether a verdict is shown. One side of an opposed roll has none against a target."""
        if not (self._prepared.source.is_a_side and self._prepared.judge):
            return True
        tree = self._prepared.judge.rules.tree_of(judgement.outcome.when)
        return bool(tree.free_names) and tree.free_names.isdisjoint({"target", "margin"})

    def line(self, extras: Sequence[str]) -> list[Text]:
        """The roll's own line, with only these of the `_EXTRAS`."""
        judgement, total = self._judgement, self._result.total
        line = list(self._verdict(judgement, extras)) if judgement else []
        shows_total = not judgement or judgement.outcome.shows_total
        if self._unit and shows_total:
            line += BREAK, Text(f"{to_decimal(total)} {visible(self._unit)}", "strong")
        line += [WIDE_BREAK] if line else []
        line += *self._title(extras), *self._dice["4dF" not in extras and self._opens_with("4dF") :]
        if shows_total and not self._unit:
            line += self._total(self._left, "strong" if judgement else "total")
            line += self._rung(total) if "total's word" in extras else ()
        line += self._against(extras)
        for label, subtotal in self._subtotals():
            line += (
                WIDE_BREAK,
                Text.assemble((visible(label), "label"), " ", (to_decimal(subtotal), "strong")),
            )
        return line

    def _opens_with(self, notation: str) -> bool:
        return [text.plain for text in self._dice[:2]] == [notation, " "]

    def below(self) -> Iterator[list[Text]]:
        """Yield a line for a roll's several results, and one for a reroll that did not stand."""
        judge = self._prepared.judge if self._judgement else None
        if results := judge.results_of(self._root)[0] if judge else []:
            line = [Text(f"{INDENT}each:", "aside")]
            for total, outcome in results:
                told = (f" {visible(outcome.name)}", outcome.tone) if outcome else ""
                line += WIDE_BREAK, Text.assemble((to_decimal(total), "strong"), told)
            yield line
        if attempt := self._attempt:
            dice = self._view(attempt.side).texts(tidied(attempt.pieces), dropped=True)
            end = Text(f"= {to_decimal(attempt.side.total)}", "dropped")
            yield [Text(f"{INDENT}not kept:", "aside"), BREAK, *dice, BREAK, end]

    def _verdict(self, judgement: Judgement, extras: Sequence[str]) -> Iterator[Text]:
        """Yield the outcome as one tile, and then its margin and its details."""
        name, margin, game = judgement.outcome.name, judgement.verdict.margin, self._prepared.game
        details, size = [], to_decimal(margin or 0).removeprefix("-")
        for detail in filter(None, judgement.detail.split(", ")):
            if counted := re.fullmatch(rf"(?i)([0-9,]+) {re.escape(name)}(e?s)?", detail):
                name = f"{counted[1]} {name}{counted[2]}" if counted[2] else name  # `2 Raises`
            else:
                details.append(detail)
        yield Text(f" {visible(name)} ", f"{judgement.outcome.tone} verdict")
        if margin and game.margin_unit:
            told = visible(margin_in_units(margin, game.margin_unit))
            yield from (BREAK, Text(told if "unit" in extras else told.split()[0], "strong"))
        elif margin and game.rolls_under:
            yield from (
                BREAK,
                Text(f"{size} {'over' if margin > 0 else 'under'}"),
            )
        elif margin and "margin" in extras and not judgement.detail:
            yield from (BREAK, Text(f"by {size}"))
        if details:
            yield from (BREAK, *words(visible(", ".join(details)), "strong"))

    def _title(self, extras: Sequence[str]) -> Iterator[Text]:
        """Yield who has rolled and what: a name, and its entry, its macro or its game."""
        source, game = self._prepared.source, self._prepared.roll.game
        what = None if source.entry else source.macro or game
        is_extra = source.name and what == game and "game" not in extras
        names = [source.title, None if is_extra or what == source.name else what]
        if title := " ".join(filter(None, names)):
            yield from (*words(f"{visible(title)}:", "name"), BREAK)

    def _left_side(self) -> tuple[list[list[Text]], list[Text]]:
        """What stands left of `vs`: lines for its named rolls or its rounds, and then the rest."""
        view, is_game = self._view(self._left), self._left.node.game
        match self._prepared.pieces(self._root, self._left):
            case [BlockPiece() as block] if is_game:
                return [], list(view.inside(block))
            case [BlockPiece() as block]:
                return list(view.named_lines(block)), list(view.texts(block.last))
            case [LoopPiece() as loop] if not is_game:
                totals = LoopPiece([(total, [to_decimal(total)]) for total, _ in loop.rounds])
                return list(view.round_lines(loop)), list(view.texts([totals]))
        return [], self._texts(self._left)

    def _texts(self, side: RolledNode) -> list[Text]:
        """A side up to its total. A name is just that, and a plain number is nothing."""
        if isinstance(side.node, nodes.Name):
            return list(words(visible(side.node.name), "name"))
        if queries.literal(side.node) is not None:
            return []
        pieces: list[Piece] = self._prepared.pieces(self._root, side)
        if side.node.game:
            pieces = [each for each in tidied(pieces) if each != TextPiece(f"{self._unit} ")]
        return list(self._view(side).texts(pieces))

    def _total(self, side: RolledNode, style: str) -> list[Text]:
        number = to_decimal(side.total)
        total = (f" {number} " if style == "total" else number, style)
        if isinstance(side.node, nodes.Name):  # which may itself end in a number
            return [Text(":", "name"), TIE, Text.assemble(total)]
        sign = ("= " * (queries.literal(side.node) is None), "aside")
        return [BREAK, Text.assemble(sign, total)]

    def _against(self, extras: Sequence[str]) -> Iterator[Text]:
        """Yield `vs` and the target, with its dice if it is rolled."""
        target, verdict = self._target, self._judgement and self._judgement.verdict
        number = target.total if target else verdict.target if verdict else None
        if number is None or (self._prepared.source.is_a_side and not target):
            return
        yield from (WIDE_BREAK if self._target_dice[1:] else BREAK, Text("vs", "aside"))
        if target and self._target_dice:
            game = target.node.game if target.node.game != self._left.node.game else None
            yield from (BREAK, Text(visible(game or ""), "name"), BREAK, *self._target_dice)
            yield from self._total(target, "strong")
        else:
            yield Text(f" {to_decimal(number)}", "strong")
        if "target's word" in extras and number != self._result.total:
            yield from self._rung(number)

    def _rung(self, total: Value) -> list[Text]:
        word = self._prepared.ladder().get(str(total))
        return [Text(f" {visible(word)}")] if word else []

    def _subtotals(self) -> list[tuple[str, Value]]:
        """What each label on dice adds. A flat bonus shows its own."""
        if not (subtotals := self._result.labels):
            return []
        labels = [
            node for node in queries.walk(self._prepared.tree) if isinstance(node, nodes.Label)
        ]
        on_dice = {label.text for label in labels if queries.has_dice(label)}
        return [(label, subtotal) for label, subtotal in subtotals.items() if label in on_dice]

    def _view(self, side: RolledNode) -> SideView:
        return SideView(side, self._screen, _tones(self._prepared))


def _tones(prepared: PreparedRoll) -> dict[str, str]:
    """Which words on the symbol dice of a roll's games are good news, and which bad."""
    games = {node.game for node in queries.walk(prepared.tree)} if prepared.source.has_games else ()
    return {
        word: tone for game in games if game for word, tone in prepared.games[game].tones.items()
    }
