"""A game's rules, applied to one tree: what they see of a result, and their verdict on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from dice_cli.core.dice import DieType
from dice_cli.core.games.game import Game, Outcome
from dice_cli.core.limits import Limits
from dice_cli.core.numbers import Value, to_decimal, whole_if_so
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.rng import NO_DICE
from dice_cli.core.rolling.roles import list_pools
from dice_cli.core.rolling.rules import DICE_VIEWS, Formula, rules_of
from dice_cli.core.rolling.tree import GivenResult, RolledDie, RolledNode
from dice_cli.core.rolling.verdict import Judgement, Verdict
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Binding, Node
from dice_cli.core.syntax.queries import is_numbers_alone, names_a_pool, sides_of

# One face that a game sees: its die's type, the face, whether an explosion added it, and whether
# its die is kept. Replaced, meta and target dice are not seen.
SeenFace: TypeAlias = tuple[DieType, int, bool, bool]
_NO_LIMITS = Limits(max_dice=10**9)  # a rule reads each die a few times, however many there are


def views_of(seen: SeenFace) -> Iterator[str]:
    """The names under which a game sees a face."""
    die_type, _, added, kept = seen
    yield "drawn"
    if not added:
        yield "thrown"
    if not kept:
        yield "dropped"
    if kept and not added and die_type.is_numbered and die_type.sides == 20:
        yield "natural"


class Judge:
    def __init__(self, game: Game, tree: Node) -> None:
        self.game = game
        roll, self.target = sides_of(tree)
        self._own = self._names_of_own_roll()
        # The game's own roll, taken apart: its named rolls, and its last roll.
        self.bindings: list[Binding] = []
        self.last_roll = roll
        is_own = roll.game == game.name
        for _ in self._own if is_own else ():
            assert isinstance(self.last_roll, nodes.Block)
            self.bindings += self.last_roll.bindings
            self.last_roll = self.last_roll.roll
        written = [name for block in self._own for name in block]
        self.keys = dict(zip(written, [each.name for each in self.bindings], strict=False))
        pools: dict[str, bool] = {}
        for binding in self.bindings:
            pools[binding.name] = names_a_pool(binding.roll, pools)
        own_names = {name: pools.get(self.keys.get(name, ""), True) for name in written}
        self._rules = rules = rules_of(game, tuple(own_names.items()))

        missing = set() if is_own else set(written)
        self.default_target = (
            rules.target if rules.target and not rules.target.names & missing else None
        )
        has_target = self.target is not None or self.default_target is not None
        self.can_read = not any(when.names & missing for _, when in rules.outcomes)
        self.gives_verdicts = self.can_read and (has_target or not game.needs_target)
        self._missing = missing if has_target else missing | {"target", "margin"}
        self.outcomes = [row for row in rules.outcomes if not row[1].names & self._missing]
        self.formulas = [when for _, when in self.outcomes]  # all that an outcome rests on
        if self.target is None and self.default_target:
            self.formulas.append(self.default_target)

    def _names_of_own_roll(self) -> tuple[tuple[str, ...], ...]:
        if self.game.roll is None:
            return ()
        from dice_cli.core.syntax.game_rolls import roll_of

        return roll_of(self.game).blocks

    def judge(self, root: RolledNode) -> Judgement | None:
        rolled = root if self.target is None else root.children[0]
        named: list[RolledNode] = []
        while len(named) < len(self.bindings):
            *more, rolled = rolled.children
            named += more
        results = {each.name: result for each, result in zip(self.bindings, named, strict=True)}
        context = self.context(results, _seen_faces(root) if self._reads_dice else ())
        given = None if self.target is None else root.children[1].total
        target, margin = self.set_totals(context, root.total, given)
        if (outcome := self.outcome(context)) is None:
            return None
        details = [(False, rung)] if (rung := self.game.ladder.get(str(root.total))) else []
        details += self._details(context)
        name = None if self.game.name == "none" else self.game.name
        detail = ", ".join(text for _, text in details) or None
        rendered = ", ".join(text for is_rendered, text in details if is_rendered)
        return Judgement(
            Verdict(name, outcome.name, target, margin, detail), outcome.good, rendered
        )

    def context(self, results: Mapping[str, RolledNode], seen: Iterable[SeenFace]) -> RollContext:
        """What the rules see, but for the totals. `results` are by their names in the tree."""
        views: dict[str, list[RolledDie]] = {name: [] for name in (*DICE_VIEWS, "natural")}
        for face in seen:
            for view in views_of(face):
                views[view].append(RolledDie(face[0], face[1]))
        d20s = views.pop("natural")
        names: dict[str, RolledNode] = {
            "natural": GivenResult(d20s[0].value if len(d20s) == 1 else 0),
            "opposed": GivenResult(self._is_opposed),
        }
        for view, dice in views.items():
            names[view] = GivenResult(sum([die.value for die in dice]), dice)
        names |= {name: results[key] for name, key in self.keys.items() if key in results}
        return RollContext(NO_DICE, _NO_LIMITS, names)

    def set_totals(
        self, context: RollContext, total: Value, target: Value | None
    ) -> tuple[Value | None, Value | None]:
        """Let the rules see a total and any target, and give the target and the margin."""
        names = context.names
        assert isinstance(names, dict)
        if "total" not in self.keys:
            names["total"] = GivenResult(total)
        if target is None and self.default_target:
            target = self.default_target.value(context)
        margin = None if target is None else whole_if_so(total - target)
        for name, value in (("target", target), ("margin", margin)):
            if value is not None and name not in self.keys:
                names[name] = GivenResult(value)
        return target, margin

    def outcome(self, context: RollContext) -> Outcome | None:
        for outcome, when in self.outcomes:
            if when.value(context):
                return outcome
        return None

    def _details(self, context: RollContext) -> Iterator[tuple[bool, str]]:
        for is_rendered, when, pieces in self._detail_rows:
            if when.value(context):
                texts = [p if isinstance(p, str) else _written(p.value(context)) for p in pieces]
                yield is_rendered, "".join(texts)

    @cached_property
    def _detail_rows(self) -> Sequence[tuple[bool, Formula, list[str | Formula]]]:
        return [row for row in self._rules.details if not _names_in(row) & self._missing]

    @cached_property
    def _reads_dice(self) -> bool:
        read = set().union(
            *(each.names for each in self.formulas), *map(_names_in, self._detail_rows)
        )
        return not (read - self.keys.keys()).isdisjoint((*DICE_VIEWS, "natural"))

    @cached_property
    def _is_opposed(self) -> int:
        return int(self.target is not None and not is_numbers_alone(self.target))


def _written(value: Value) -> str:
    return f"{value:,}" if isinstance(value, int) else to_decimal(value)


def _names_in(row: tuple[bool, Formula, list[str | Formula]]) -> set[str]:
    return {name for each in (row[1], *row[2]) if isinstance(each, Formula) for name in each.names}


def _seen_faces(root: RolledNode) -> Iterator[SeenFace]:
    for dice, role in list_pools(root):
        for die in () if role.meta or role.target else dice:
            if not die.rerolled:
                kept = die.kept and role.kept
                yield die.type, die.face, die.added, kept
                for face in die.more_faces:
                    yield die.type, face, True, kept
