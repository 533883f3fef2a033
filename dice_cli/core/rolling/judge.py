"""A game's rules applied to one roll: what they see of its result, and their verdict on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any, TypeAlias

from dice_cli.core import EvaluationError, Limits, Record, Value, quote, to_decimal, to_json
from dice_cli.core.arithmetic import whole_if_so
from dice_cli.core.dice import DieType
from dice_cli.core.games.game import VIEWS, Formula, Game, Outcome, Phrase
from dice_cli.core.rolling import evaluator, parts
from dice_cli.core.rolling.context import NO_DICE, RollContext
from dice_cli.core.rolling.tree import GivenResult, Names, RolledDie, RolledNode
from dice_cli.core.syntax import macros, nodes, queries
from dice_cli.core.syntax.nodes import Binding, Node, ResultKind

# One face that a game sees: its die's type, the face, whether an explosion added it, and whether
# its die is kept. Replaced, meta and target dice are not seen.
SeenFace = tuple[DieType, int, bool, bool]
_Against: TypeAlias = "tuple[Value | None, Value | None]"  # a target, and the margin over it
_NO_LIMITS = Limits(max_dice=10**9)  # a rule reads each die a few times, however many there are


class Verdict(Record):
    """How a roll fared. `margin` is the total less the target."""

    game: str | None
    outcome: str
    target: Value | None
    margin: Value | None
    detail: str | None

    def to_dict(self) -> dict[str, Any]:
        numbers = {"target": self.target, "margin": self.margin}
        return self._asdict() | {key: number and to_json(number) for key, number in numbers.items()}


class Judgement(Record):
    """A verdict, with whether it is good news and the details to put in the Markdown."""

    verdict: Verdict
    is_good: bool
    detail: str  # without the ladder's word, which a terminal puts beside the total
    rendered_detail: str  # the details that stand in the Markdown too


def views_of(seen: SeenFace) -> Iterator[str]:
    """The names, such as `thrown` and `natural`, under which a game's rules can read a face."""
    die_type, _, added, kept = seen
    is_natural = kept and not added and die_type.is_d20
    return compress(VIEWS, (not added, True, not kept, is_natural))


class Judge:
    """Gives one game's verdicts on the results of one tree."""

    def __init__(self, game: Game, tree: Node) -> None:
        self.game = game
        roll, self.target = queries.sides_of(tree)
        is_own = roll.origin.game == game.name
        # The game's own roll, taken apart: its named rolls, and its last roll.
        self.bindings: list[Binding] = []
        self.last_roll = roll
        while self.last_roll.origin.is_addition:
            self.last_roll = self.last_roll.children[0]
        for names in (game.rolled_once, game.named_rolls):
            if names and is_own:
                assert isinstance(self.last_roll, nodes.Block)
                self.bindings += self.last_roll.bindings
                self.last_roll = self.last_roll.roll
        written = [*game.rolled_once, *game.named_rolls]
        # For each name that the rules know a named roll by, its name in the tree.
        self.keys = dict(zip(written, [each.name for each in self.bindings], strict=False))
        self._is_opposed = int(not (self.target is None or queries.is_numbers_alone(self.target)))
        self._check_pools()

        missing = self._missing = set() if is_own else set(written)
        self.default_target = game.target if game.target and _lacks(game.target, missing) else None
        has_target = self.target is not None or self.default_target is not None
        self.can_read = all(_lacks(outcome.when, missing) for outcome in game.outcomes)
        self.gives_verdicts = self.can_read and (has_target or not game.needs_target)
        missing |= set() if has_target else {"target", "margin"}
        self.outcomes = [outcome for outcome in game.outcomes if _lacks(outcome.when, missing)]
        self.formulas = [outcome.when for outcome in self.outcomes]  # all that an outcome rests on
        if self.target is None and self.default_target:
            self.formulas.append(self.default_target)

    def _check_pools(self) -> None:
        """Refuse a rule that reads the dice of a named roll which has none, such as `d6+1`."""
        kinds: dict[str, ResultKind] = defaultdict(ResultKind)
        for binding in self.bindings:
            kinds[binding.name] = queries.result_kind(binding.roll, kinds)
        totals = {name for name, key in self.keys.items() if not kinds[key].is_pool}
        # A user's view is checked at once. One of ours is read only when it is shown.
        shown = [each for row in self.game.view for each in row.formulas] if self.game.path else []
        for formula in (*self.game.formulas, *shown):
            read = totals & formula.tree.free_names
            if read and (names := totals & queries.names_read_as_pools(formula.tree)):
                problem = f"{quote(min(names))} names a total, and has no dice to read"
                raise self.game.fault(formula.key, problem, "name a pool in the game's roll")

    def parts_of(self, root: RolledNode) -> tuple[dict[str, RolledNode], RolledNode]:
        """The results of the game's named rolls, by their names in the tree, and of its last."""
        last = root if self.target is None else root.children[0]
        while last.node.origin.is_addition:
            last = last.children[0]
        named: list[RolledNode] = []
        while len(named) < len(self.bindings):
            *more, last = last.children
            named += more
        return {each.name: result for each, result in zip(self.bindings, named, strict=True)}, last

    def context_of(self, root: RolledNode, with_dice: bool = True) -> tuple[RollContext, _Against]:
        """The context in which the rules read a real result, with its target and margin."""
        context = self.context(self.parts_of(root)[0], _seen_faces(root) if with_dice else ())
        target = root.children[1].total if self.target else None
        return context, self.set_totals(context, root.total, target)

    def judge(self, root: RolledNode) -> Judgement | None:
        """The verdict on a result, or None if none of the game's outcomes holds."""
        context, (target, margin) = self.context_of(root, self.reads_dice)
        if (outcome := self.outcome(context)) is None:
            return None
        details = [
            (row.rendered, "".join([self.text_of(piece, context) for piece in row.pieces]))
            for row in self.rows_that_hold(self.game.details, context)
        ]
        texts = [text for _, text in details]
        detail = ", ".join([*filter(None, [self.game.ladder.get(str(root.total))]), *texts])
        name = None if self.game.name == "none" else self.game.name
        rendered = [text for is_rendered, text in details if is_rendered]
        verdict = Verdict(name, outcome.name, target, margin, detail or None)
        return Judgement(verdict, outcome.good, ", ".join(texts), ", ".join(rendered))

    def bonus_for(self, root: RolledNode) -> macros.Bonus | None:
        """Where a bonus goes that is added after this result, if the game takes one then."""
        context, _ = self.context_of(root)
        for when, bonus in self.game.bonuses.items():
            if _lacks(when, self._missing) and self.rolled(when, context).total:
                return bonus
        return None

    def rows_that_hold(self, rows: Iterable[Phrase], context: RollContext) -> Iterator[Phrase]:
        """The rows of the details or the view that apply, less those that read a missing name."""
        for row in rows:
            can_read = all(_lacks(formula, self._missing) for formula in row.formulas)
            if can_read and self.rolled(row.when, context).total:
                yield row

    def context(self, results: Names, seen: Iterable[SeenFace]) -> RollContext:
        """The context in which the rules are worked out, which still lacks the totals.

        `results` are the named rolls, by their names in the tree.
        """
        views: dict[str, list[RolledDie]] = {name: [] for name in VIEWS}
        for face in seen:
            for view in views_of(face):
                views[view].append(RolledDie(face[0], face[1]))
        d20s = views.pop("natural")
        names: dict[str, RolledNode] = {"opposed": GivenResult(self._is_opposed)}
        names["natural"] = GivenResult(d20s[0].value if len(d20s) == 1 else 0)
        for view, dice in views.items():
            names[view] = GivenResult(sum([die.value for die in dice]), dice)
        names |= {name: results[key] for name, key in self.keys.items() if key in results}
        return RollContext(NO_DICE, _NO_LIMITS, names)

    def set_totals(self, context: RollContext, total: Value, target: Value | None) -> _Against:
        """Put a total and any target into the rules' context, and return the target and margin."""
        names = context.names
        assert isinstance(names, dict)
        if "total" not in self.keys:
            names["total"] = GivenResult(total)
        if target is None and self.default_target:
            target = self.rolled(self.default_target, context).total
        margin = None if target is None else whole_if_so(total - target)
        for name, value in (("target", target), ("margin", margin)):
            if value is not None and name not in self.keys:
                names[name] = GivenResult(value)
        return target, margin

    def outcome(self, context: RollContext) -> Outcome | None:
        return next((each for each in self.outcomes if self.rolled(each.when, context).total), None)

    def rolled(self, formula: Formula, context: RollContext) -> RolledNode:
        """The result of one of the game's formulas."""
        try:
            return _roller_of(formula)(context)
        except EvaluationError as error:
            message = f"{self.game.place_of(formula.key)}: {error.message}"
            raise EvaluationError(error.code, message, error.hint) from None

    def text_of(self, piece: str | Formula, context: RollContext) -> str:
        """A piece of a phrase as text. A formula gives its number."""
        if isinstance(piece, str):
            return piece
        value = self.rolled(piece, context).total
        return f"{value:,}" if isinstance(value, int) else to_decimal(value)

    @cached_property
    def reads_dice(self) -> bool:
        formulas = self.formulas + [each for row in self.game.details for each in row.formulas]
        views = set(VIEWS) - self.keys.keys()
        return not all(_lacks(formula, views) for formula in formulas)


@lru_cache(1_000)
def _roller_of(formula: Formula) -> evaluator.Roller:
    return evaluator.roller_for(formula.tree)


def _lacks(formula: Formula, names: set[str]) -> bool:
    """Whether a formula reads none of these names."""
    return formula.tree.free_names.isdisjoint(names)


def _seen_faces(root: RolledNode) -> Iterator[SeenFace]:
    for dice, role in parts.list_pools(root):
        for die in () if role.meta or role.target else dice:
            if not die.rerolled:
                kept = die.kept and role.kept
                yield die.type, die.face, die.added, kept
                for face in die.more_faces:
                    yield die.type, face, True, kept
