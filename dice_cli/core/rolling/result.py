"""A roll made ready, and its result."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from dice_cli.core.games import game_for, game_named
from dice_cli.core.games.game import Clue, Game, Verdict
from dice_cli.core.limits import DEFAULT_LIMITS, Limits
from dice_cli.core.numbers import Value, to_decimal, to_json
from dice_cli.core.rolling import breakdown, listing
from dice_cli.core.rolling.evaluator import prepare
from dice_cli.core.rolling.listing import Die, Part, Role
from dice_cli.core.rolling.outcome import Outcome, Trace, unfold
from dice_cli.core.rolling.rng import Rng, SeededRng, unseeded
from dice_cli.core.rolling.table import Item, Table, ThrownDie
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.notes import Note, notes_on
from dice_cli.core.syntax.spelling import spell


class Plan:
    """A tree made ready to roll, with all that is the same for each of its rolls."""

    def __init__(self, tree: Node, game: str | None = None) -> None:
        if game is not None:
            game_named(game)  # an unknown name fails now, not at the first verdict
        self.tree = tree
        self._roll = prepare(tree)
        self._game_name = game

    def __reduce__(self) -> tuple[type[Plan], tuple[Node, str | None]]:
        return Plan, (self.tree, self._game_name)  # the prepared function cannot be pickled

    def carry_out(self, rng: Rng | None, limits: Limits | None) -> RollResult:
        """Roll once. Both objects are filled in here, as an __init__ costs a tenth of a roll."""
        table = Table()
        table.rng = unseeded.rng if rng is None else rng
        table.limits = limits = limits or DEFAULT_LIMITS
        table.draws_left = limits.max_dice
        result = RollResult()
        result._trace = trace = self._roll(table)
        result.total = trace[0]
        result._plan = self
        result._table = table
        return result

    @cached_property
    def expression(self) -> str:
        return spell(self.tree)

    @property
    def notation(self) -> str:
        return self.tree.source.notation if self.tree.source else self.expression

    @cached_property
    def game(self) -> Game:
        return game_for(self.tree, self._game_name)

    @cached_property
    def is_judged(self) -> bool:
        has_target = isinstance(self.tree, nodes.Versus)
        return (has_target or self._game_name is not None) and self.game.judges(has_target)

    @cached_property
    def notes(self) -> list[Note]:
        return notes_on(self.tree, self._game_name)


class RollResult:
    """One roll, with an attribute for each key of the JSON. Most are worked out on demand.

    The underscored ones are for this package's formatter, and are no promise to other programs.
    """

    total: Value
    _plan: Plan
    _table: Table
    _trace: Trace

    def __repr__(self) -> str:
        return f"<RollResult {self.rendered}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"seed": self.seed, "_table": None}  # not every rng can be pickled

    @property
    def notation(self) -> str:
        """The roll as it was typed."""
        return self._plan.notation

    @property
    def expression(self) -> str:
        """Its canonical spelling."""
        return self._plan.expression

    @cached_property
    def seed(self) -> str | None:
        """The seed that was given, or that of the `SeededRng` that was."""
        rng = self._table.rng
        return rng.seed if isinstance(rng, SeededRng) else None

    @property
    def comment(self) -> str | None:
        source = self._plan.tree.source
        return source.comment if source else None

    @property
    def notes(self) -> list[Note]:
        return list(self._plan.notes)

    @property
    def rendered(self) -> str:
        """The roll with its dice, as one line of Markdown."""
        text = f"{breakdown.markdown(self._pieces)} = {to_decimal(self.total)}"
        if verdict := self.verdict:
            text += f" {verdict.outcome}"
        if self.comment:
            text += f" # {breakdown.escape_markdown(self.comment)}"
        return text

    @cached_property
    def rolls(self) -> list[Die]:
        return [Die(*listing.describe(die, role).values()) for die, role in self._dice.items()]

    @cached_property
    def parts(self) -> Part:
        return listing.parts_of(self._outcome, self._dice, Part)

    @property
    def successes(self) -> int | None:
        return self._tally(1)

    @property
    def failures(self) -> int | None:
        return self._tally(-1)

    @property
    def labels(self) -> dict[str, Value]:
        """What the terms of each label add to the total."""
        return listing.label_totals(self._outcome)

    @property
    def verdict(self) -> Verdict | None:
        if not self._plan.is_judged:
            return None
        has_target = isinstance(self._plan.tree, nodes.Versus)
        target = self._outcome.children[1].total if has_target else None
        return self._plan.game.judge(self.total, target, self._clue)

    def to_dict(self) -> dict[str, Any]:
        """The result as it stands in the command's JSON."""
        verdict = self.verdict
        return {
            "total": to_json(self.total),
            "notation": self.notation,
            "expression": self.expression,
            "rendered": self.rendered,
            "seed": self.seed,
            "rolls": [listing.describe(die, role) for die, role in self._dice.items()],
            "parts": listing.parts_of(self._outcome, self._dice, listing.part_as_json),
            "successes": self.successes,
            "failures": self.failures,
            "verdict": verdict.to_dict() if verdict else None,
            "labels": {label: to_json(total) for label, total in self.labels.items()},
            "comment": self.comment,
            "notes": [note.to_dict() for note in self.notes],
        }

    @cached_property
    def _outcome(self) -> Outcome:
        return unfold(self._trace)

    @property
    def _pieces(self) -> list[breakdown.Piece]:
        return breakdown.pieces_of(self._outcome)

    @cached_property
    def _dice(self) -> dict[ThrownDie, Role]:
        return listing.list_dice(self._outcome)

    @cached_property
    def _clue(self) -> Clue:
        game, clue = self._plan.game, None
        for die, role in self._dice.items() if game.reads_dice else ():
            if role.meta or role.target or die.rerolled:
                continue
            kept = die.kept and role.kept
            clue = game.merge(clue, game.clue(die.shape, die.face, die.added, kept))
            for face in die.more_faces:
                clue = game.merge(clue, game.clue(die.shape, face, True, kept))
        return clue

    @cached_property
    def _counted(self) -> list[Item] | None:
        return listing.counted_items(self._outcome)

    def _tally(self, score: int) -> int | None:
        items = self._counted
        return None if items is None else sum(item.score == score for item in items)
