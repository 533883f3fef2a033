"""Changes to a roll that has been made, as data, and the plan that each makes of a roll's state.

A change gives the roll another tree, or picks up some of its dice. The roll is then worked out
again, with the other dice as they lie.
"""

from collections.abc import Sequence
from typing import assert_never

from dice_cli.core import MAX_DEPTH, Limits, ParseError, Record, Value, to_decimal
from dice_cli.core.notes.notes import Note
from dice_cli.core.rolling import objections
from dice_cli.core.rolling.judge import Judge
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.replay import DieId, Side, with_places
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.rolling.state import Plan, RollState
from dice_cli.core.rolling.tree import Names, rolled_sides
from dice_cli.core.syntax import nodes, queries, rewrites, spelling
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.game_rolls import GameRolls
from dice_cli.core.syntax.length import Length
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.nodes import GameRoll, Node, SignedTerm
from dice_cli.core.syntax.picks import Pick
from dice_cli.core.syntax.reader import explained, parse_one, with_source
from dice_cli.core.syntax.tokens import keys_for


class Add(Record):
    """`+2`, `target -1d4`: terms that go where the side's game says, or else to its total."""

    side: Side
    terms: tuple[SignedTerm, ...]


class SetTarget(Record):
    """`vs 3`: a target in the place of any that the roll had."""

    target: Node


class ThrowAgain(Record):
    """`reroll`, `reroll 1 3`: the dice of one side that the picks name, or with none all."""

    side: Side
    picks: tuple[Pick, ...]


Change = Add | SetTarget | ThrowAgain


class Amendment(Record):
    """What one line does to a roll: its changes, of which `+2 vs 5` has two, and any comment."""

    changes: tuple[Change, ...]
    comment: str | None = None


class Surroundings(Record):
    """What a change may read besides its roll: the names in force, and the results among them."""

    definitions: Definitions
    results: Names


def changed(
    state: RollState, amendment: Amendment, around: Surroundings, rng: Rng, limits: Limits
) -> RollState:
    """The state of a roll after a change. One that cannot be made raises a `RollError`."""
    return plan_for(state, amendment, around).rolled(rng, limits)


def plan_for(state: RollState, amendment: Amendment, around: Surroundings) -> Plan:
    """How a roll is to be worked out after a change. No die is drawn yet."""
    draft = _Draft(state, around)
    try:
        for change in amendment.changes:
            draft.make(change)
        return draft.plan(amendment.comment)
    except messages.Refusal as refusal:  # its span is in no text that was typed
        error = explained(refusal, "", around.definitions)
        raise ParseError(error.code, error.message, error.hint) from None


class _Draft:
    """The parts of a roll's state, while a change is being made to them."""

    def __init__(self, state: RollState, around: Surroundings) -> None:
        self._state, self._around = state, around
        self._games = state.prepared.games
        self._roll, self._target = queries.sides_of(state.prepared.tree)
        self._results, self._shapes = dict(state.results), dict(state.prepared.source.reads)
        self._game_rolls = GameRolls(self._shapes, Length(""))
        self._picked: set[DieId] = set()
        self._notes: list[Note] = []

    def make(self, change: Change) -> None:
        match change:
            case Add(side, terms):
                own = [term._replace(roll=self._adopted(term.roll)) for term in terms]
                (self._add_to_roll if side == "roll" else self._add_to_target)(own)
            case SetTarget(target):
                self._set_target(self._adopted(target))
            case ThrowAgain():
                self._pick_up(change)
            case _:
                assert_never(change)

    def plan(self, comment: str | None) -> Plan:
        old, tree = self._state.prepared, self._roll
        if self._target:
            tree = rewrites.placed_like(nodes.Versus(self._roll, self._target), old.tree)
        if tree.depth > MAX_DEPTH:
            raise messages.too_deep((0, 0))
        Length("").add(len(notation := spelling.spell(tree)), 0, 0)
        source = old.source._replace(
            notation=notation,
            comment=comment or old.source.comment,
            variable_texts=(),
            has_games=queries.has_games(tree),
            reads={name: self._shapes[name] for name in tree.free_names},
        )
        tree = with_source(with_places(spelling.with_spans(tree)), source)
        game = old.game_name or self._around.definitions.game_for(tree)
        prepared = PreparedRoll(tree, game, self._games, self._notes)
        results = {name: self._results[name] for name in tree.free_names}
        return Plan(prepared, results, self._state.throws, frozenset(self._picked))

    # Terms

    def _adopted(self, term: Node) -> Node:
        """A term of the line, with a new key for each name that means an older result here."""
        present, keys = self._around.results, {}
        for name in sorted(term.free_names):
            taken = {key for key, old in self._results.items() if old is not present[name]}
            taken |= present.keys() - {name}
            key = keys[name] = next(key for key in keys_for(name) if key not in taken)
            self._results[key] = present[name]
            self._shapes[key] = self._around.definitions.results[name]
        return rewrites.renamed(term, keys)

    def _add_to_roll(self, terms: Sequence[SignedTerm]) -> None:
        self._roll = self._plus(self._roll, terms, "roll")

    def _add_to_target(self, terms: Sequence[SignedTerm]) -> None:
        verdict = self._state.result.verdict
        if self._target:
            self._target = self._plus(self._target, terms, "target")
        elif isinstance(self._roll, GameRoll) and (
            parameter := self._games[self._roll.game].versus
        ):
            bonus = nodes.Bonus(parameter, takes_dice=True)
            self._roll = self._game_rolls.with_bonus(self._roll, bonus, terms)
        elif verdict and verdict.target is not None:
            self._target = rewrites.summed(_as_node(verdict.target), terms)
        else:
            raise objections.no_target()

    def _set_target(self, target: Node) -> None:
        if isinstance(self._roll, GameRoll) and (parameter := self._games[self._roll.game].versus):
            self._roll = self._game_rolls.with_argument(self._roll, parameter, target)
        else:
            self._target = target

    def _plus(self, node: Node, terms: Sequence[SignedTerm], side: Side) -> Node:
        """One side with some terms added: where its game says, or else to its total."""
        if not isinstance(node, GameRoll):
            return rewrites.summed(node, terms)
        game, root, bonus = self._games[node.game], self._state.root, None
        judged = root if side == "roll" else rolled_sides(root)[1]
        if game.bonuses and judged:
            bonus = Judge(game, judged.node, self._shapes).bonus_for(judged)
            if bonus is None:
                raise objections.no_bonus(game.name)
        return self._game_rolls.with_bonus(node, bonus, terms)

    # Dice

    def _pick_up(self, change: ThrowAgain) -> None:
        throws = {
            die: each for die, each in self._state.throws.items() if die.place.side == change.side
        }
        if not throws:
            raise objections.no_dice(change.side)
        for pick in change.picks:
            left = [die for die in throws if die not in self._picked]
            met = [die for die in left if pick.meets(throws[die].type, throws[die].faces[0])]
            if pick.names_one and not met:
                raise objections.no_such_face(pick, list(throws.values()))
            self._picked.update(met[:1] if pick.names_one else met)
        if not change.picks:
            self._picked.update(throws)
        elif not self._picked:
            self._notes.append(Note("NO_EFFECT", "no die meets that, so none was thrown again"))


def _as_node(number: Value) -> Node:
    """The tree of a number, which may be negative or a fraction."""
    return parse_one(to_decimal(number), Definitions({}))
