"""Whether a roll's dice fit the game that is to judge it.

A roll that does not fit gets no verdict. With a `vs`, which asks for one, it is refused.
"""

import re
from collections.abc import Iterator

from dice_cli.core import ParseError, macros, quote, tokens, visible
from dice_cli.core.diagnostics.messages import is_showable
from dice_cli.core.games.catalog import Catalog
from dice_cli.core.games.judge import Judge
from dice_cli.core.lint.findings import Note
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, Source
from dice_cli.core.tree.queries import has_dice
from dice_cli.core.tree.unparser import unparse

_PERCENTILE_DIE = 1, 100


class Fit:
    """How one roll fits its game. `is_named` says that the game is no mere default."""

    def __init__(
        self, tree: Node, source: Source, judge: Judge, games: Catalog, *, is_named: bool
    ) -> None:
        self._tree, self._source, self._judge, self._games = tree, source, judge, games
        self._game, self._name, self._is_named = judge.game, quote(judge.game.name), is_named
        self._roll, self._target = queries.sides_of(tree)
        is_checked = is_named and not (judge.own_roll or tree.free_names)
        self._lacks_dice = is_checked and self._game.needs_dice and not has_dice(tree)
        self._problem = self._problem_with_dice() if is_checked or not judge.can_read else None

    @property
    def gets_verdict(self) -> bool:
        """Whether the game may judge the roll."""
        return not (self._problem or (self._lacks_dice and not self._target))

    def _problem_with_dice(self) -> str | None:
        types = set(map(type, queries.walk(self._roll)))
        if not self._judge.can_read:
            return f"{self._name} judges only its own roll"
        if not has_dice(self._roll) or nodes.GameRoll in types:
            return None
        if self._game.counts_hits and types.isdisjoint(
            {nodes.SuccessCount, nodes.PoolCall, nodes.Contest, nodes.If}
        ):
            return f"{self._name} counts hits, and this is a sum"
        if self._game.explodes and types.isdisjoint({nodes.Explode, nodes.Loop, nodes.If}):
            return f"in {self._name} dice explode, and none of these can"
        return None

    def check(self, *, is_change: bool = False) -> None:
        """Raise a `ParseError` if the roll asks for a verdict that would mislead."""
        if self._lacks_dice and not is_change and (self._target or self._is_bare_bonus):
            raise self._error(f"no die is rolled for {self._name} to judge", self._own_roll())
        if self._target is None:
            return
        if self._problem:
            raise self._error(self._problem, self._own_roll())
        is_rolled = not queries.is_fixed(self._target, self._source.reads)
        if self._judge.own_roll and is_rolled and (parameter := self._game.targets_parameter):
            problem = f"in {self._name} the target stands for the {visible(parameter)}"
            raise self._error(f"{problem}, so this is no opposed roll", "roll each side by itself")
        is_percentile = queries.size_and_sides(_unlabelled(self._roll)) == _PERCENTILE_DIE
        if is_percentile and not self._is_named:
            text = self._typed if is_showable(self._typed) else "d100 vs 45"
            text = f"last vs {unparse(self._target)}" if is_change else text
            under, over = f"`under {text}`", f"`none {text}`"
            hint = f"write {under} to roll under, or {over} to roll over"
            raise self._error("a d100 may have to stay under its target, or to reach it", hint)

    def notes(self) -> list[Note]:
        """A note for each sign that the roll was meant otherwise in this game."""
        return [Note("OTHER_MEANING", message) for message in self._other_meanings()]

    def _other_meanings(self) -> Iterator[str]:
        game, typed = self._game, self._source.notation
        if self._problem:
            yield f"{self._problem}, so there is no verdict; {self._own_roll()}"
        elif self._roll.game == game.name:
            mended = game.fix_it(typed) if is_showable(typed) else None
            if mended and self._error_in(mended) is None:
                yield f"{self._name} reads {quote(typed)} otherwise; write `{mended}`"
        elif game.rolls_under and any(map(_is_advantage, queries.walk(self._roll))):
            yield f"in {self._name} low is good, so advantage keeps the worse roll; use `d100dis`"

    @property
    def _is_bare_bonus(self) -> bool:
        return isinstance(self._tree, nodes.Unary) and not self._source.name

    @property
    def _typed(self) -> str:
        """The roll as it was typed, without its name and its comment."""
        notation, name = self._source.notation, self._source.name
        return (notation.partition(":")[2] if name else notation).partition(" #")[0].strip()

    def _own_roll(self) -> str:
        """The advice to write the game's own roll, made of the user's text where that can be."""
        game = self._game
        if not game.roll:
            return f"roll the dice that {self._name} expects"
        text = f"{game.name} {self._typed}"
        if is_showable(text):
            error = self._error_in(text)
            mended = re.match(r"write `(?P<roll>[^`]+)`", error.hint or "") if error else None
            if error is None or (mended and error.code == "INVALID_ARGUMENT"):
                return f"write `{mended['roll'] if mended else text}`"
        if game.example:
            return f"write it as in `{visible(game.example)}`"
        return f"write it as in {visible(str(game.signature))}"

    def _error_in(self, line: str) -> ParseError | None:
        """Why a line does not parse, if each unknown word in it is taken for a number."""
        words = re.findall(tokens.BARE_NAME, line)
        numbers = [word for word in words if word not in self._games and word.lower() != "vs"]
        definitions = macros.Definitions(dict.fromkeys(numbers, 1), self._games)
        try:
            reader.parse_one(line, Environment(definitions))
        except ParseError as error:
            return error
        return None

    def _error(self, message: str, hint: str) -> ParseError:
        start, end = self._source.start, self._source.start + len(self._source.notation)
        return ParseError("ROLL_DOES_NOT_FIT_GAME", message, hint, start, end)


def _unlabelled(node: Node) -> Node:
    return node.target if isinstance(node, nodes.Label) else node


def _is_advantage(node: Node) -> bool:
    match node:
        case nodes.KeepDrop(nodes.Dice(nodes.Number(2)), (nodes.Selection("kh", nodes.Number(1)),)):
            return True
    return False
