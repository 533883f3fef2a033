"""The state of a roll that can be changed, and the plan from which one is rolled."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import count

from dice_cli.core import DEFAULT_LIMITS, Limits, Record, RollError, Value, to_decimal
from dice_cli.core.caching import cached_property
from dice_cli.core.evaluate.replay import (
    DieId,
    RecordedDice,
    RecordedDie,
    Replay,
    Side,
)
from dice_cli.core.evaluate.rng import NO_DICE, Rng
from dice_cli.core.evaluate.rolled import GivenResult, Names, RolledNode, kept_dice, rolled_sides
from dice_cli.core.games import rule_inputs
from dice_cli.core.games.formulas import Formula
from dice_cli.core.games.judge import Judge
from dice_cli.core.games.rule_inputs import History
from dice_cli.core.resolve import rewrites
from dice_cli.core.resolve.reader import with_source
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import (
    Attempt,
    RollResult,
    internals_of,
    markdown_of,
    result_in,
    root_of,
)
from dice_cli.core.tree import queries
from dice_cli.core.tree.nodes import Node, ResultType, Source

_DICE_FOR_A_STATE = 6  # take about as much memory
_MOST_DICE_IN_A_NAME = 20_000  # past that it holds only a total, so that `p: p+p` cannot run away


class Cost(Record):
    """A point that a change costs: a free invoke of its `aspect`, or else one of the roller's."""

    side: Side
    sheet: str | None  # that has rolled
    player: str | None  # who typed the roll, and pays if it is no sheet's
    entries: tuple[str, ...]  # the first of them that the sheet has is spent
    word: str = ""
    aspect: str | None = None
    is_quoted: bool = False  # the aspect, so that it cannot mean a number
    skills: Collection[str] = ()  # of the game, which are no free invokes


class Identity:
    """What all the states of one roll share, through every change."""

    _serials = count()

    def __init__(self, player: str | None = None) -> None:
        self.player = player  # who typed it
        self.serial = next(self._serials)  # a later roll has a higher one


class Plan(Record):
    """All that is needed to work a roll out, apart from the dice that must still be drawn."""

    prepared: PreparedRoll  # whose dice terms have their ids
    results: Names  # the named results that it reads
    identity: Identity
    fixed: RecordedDice = {}  # the dice that were drawn for it before
    rerolled: frozenset[DieId] = frozenset()  # those of them that are drawn again
    histories: Mapping[Side, History] = {}
    before: RollState | None = None  # the roll as it stands, if this is a change to one
    acceptance: Acceptance | None = None
    dependent: Plan | None = None  # of a roll that reads this one, and so changes with it
    keys: tuple[str, ...] = ()  # under which it does
    cost: Cost | None = None

    @property
    def last(self) -> Plan:
        """The plan of the roll that is the scene's last one afterwards."""
        return self.dependent or self

    @property
    def staying(self) -> RecordedDice:
        """The fixed dice that are not rerolled."""
        return {die: recorded for die, recorded in self.fixed.items() if die not in self.rerolled}

    def history_of(self, side: Side) -> History:
        """How one side will have been rerolled."""
        return self.histories.get(side, History())

    def states(self, rng: Rng, limits: Limits) -> list[RollState]:
        """Carry the plan out, and return the new state of its roll and of any dependent roll."""
        state = self.rolled(rng, limits)
        return [state, self.reread(state.stored, rng, limits)] if self.dependent else [state]

    def reread(self, result: RolledNode, rng: Rng, limits: Limits) -> RollState:
        """The new state of the dependent roll, if this plan's roll gives that result."""
        assert self.dependent
        results = {**self.dependent.results, **dict.fromkeys(self.keys, result)}
        return self.dependent._replace(results=results).rolled(rng, limits)

    def rolled(self, rng: Rng, limits: Limits, attempt: Attempt | None = None) -> RollState:
        """Draw the missing dice, and return the state that the roll is then in."""
        context = Replay(rng, limits, self.results, self.fixed, self.rerolled)
        result = result_in(self.prepared, context, attempt)
        if self.acceptance and (refused := self.acceptance.refused(result)):
            return self.acceptance.otherwise.rolled(rng, limits, refused)
        counted = context.finish()
        # A die that stays keeps any faces that this roll did not get to.
        staying = self.staying
        longer = {
            die: old
            for die, old in staying.items()
            if die not in counted or _extends(old, counted[die])
        }
        fixed = {**counted, **longer}
        return RollState(
            self.prepared, self.results, counted, fixed, self.histories, result, self.identity
        )


def _extends(old: RecordedDie, new: RecordedDie) -> bool:
    return old.type.faces == new.type.faces and len(old.faces) > len(new.faces)


class Acceptance(Record):
    """The condition on which a game lets rerolled dice count, and the plan for when it does not."""

    judge: Judge  # of the side that is rerolled
    stands: Formula
    side: Side
    before: Mapping[str, Value]  # what the condition reads of that side as it was
    target: Value | None  # its own target, if it is the roll and has a `vs`
    otherwise: Plan

    @property
    def tree(self) -> Node:
        """The condition's whole tree."""
        return self.judge.rules.tree_of(self.stands)

    def holds(self, seen: rule_inputs.RuleInputs, total: Value) -> bool:
        """Whether the game accepts the new dice, given what its rules see and the total."""
        self.judge.set_totals(context := self.judge.context(seen), total, self.target)
        for name, value in self.before.items():
            self.judge.set_name(context, name, GivenResult(value))
        return self.judge.rules.holds(self.stands, context)

    def refused(self, result: RollResult) -> Attempt | None:
        """The attempt to show if a result's new dice do not count, and else None."""
        root, prepared = internals_of(result).root, internals_of(result).prepared
        roll, target = rolled_sides(root)
        side, judged = (target, target) if target and self.side == "target" else (roll, root)
        if self.holds(self.judge.rule_inputs_of(judged), side.total):
            return None
        return Attempt(side, prepared.pieces(root, side))


def first_plan(prepared: PreparedRoll, results: Names, player: str | None = None) -> Plan:
    """The plan for a roll that has not been made yet, given the named results in force."""
    placed = prepared.with_term_ids
    return Plan(placed, {name: results[name] for name in prepared.source.reads}, Identity(player))


class RollState(Record):
    """A roll that has been made: its tree, the results that it read, and its recorded dice."""

    prepared: PreparedRoll
    results: Names
    counted: RecordedDice  # the dice that count
    fixed: RecordedDice  # those, and the ones that a change has set aside
    histories: Mapping[Side, History]
    result: RollResult
    identity: Identity

    @property
    def root(self) -> RolledNode:
        """The result of the roll's whole tree."""
        return root_of(self.result)

    @cached_property
    def holdings(self) -> dict[int, int]:
        """The memory that it holds, counted in dice, by the identity of each result."""
        results = (
            each for each in self.results.values() if isinstance(each, rule_inputs.StoredResult)
        )
        read = {id(each): max(len(each.dice), len(each.inputs.seen)) for each in results}
        return read | {id(self.stored if self.prepared.source.name else self): self.size}

    @cached_property
    def size(self) -> int:
        """The memory of its own dice and nodes, counted in dice."""
        dice = sum([len(die.faces) for die in self.fixed.values()]) + self.result._context.borrowed
        return dice + _DICE_FOR_A_STATE + self.prepared.node_count

    @property
    def number_words(self) -> list[str]:
        """The names of its `numbers`, which are quicker to tell than their values."""
        judge = self.prepared.judge
        with suppress(RollError):
            if judge and judge.game.path and judge.game.numbers:
                judge.numbers_of(self.root)  # which may fail in a user's game
            named = judge.game.numbers.items() if judge and judge.can_read else ()
            return [word for word, formula in named if judge and judge.rules.can_read(formula)]
        return []

    @cached_property
    def numbers(self) -> dict[str, Value]:
        """The numbers that its game names, such as `raises`."""
        judge = self.prepared.judge
        return judge.numbers_of(self.root) if judge and self.number_words else {}

    @property
    def sheet(self) -> str | None:
        """The name of the sheet that has rolled it, or else its own name."""
        source = self.prepared.source
        return (source.entry and source.entry.sheet) or source.name

    def as_total(self) -> RollState:
        """A roll with the same name and total, which has no dice."""
        return state_of_number(self.result.total, self.prepared.source.name, self.identity.player)

    def reads(self, other: RollState) -> bool:
        """Whether it is another roll in some state, or uses that roll's result."""
        return other.identity is self.identity or any(map(other.is_behind, self.results.values()))

    def is_behind(self, result: RolledNode) -> bool:
        """Whether a named result is of this roll, as it stands now or stood before a change."""
        return isinstance(result, rule_inputs.StoredResult) and result.identity is self.identity

    @cached_property
    def result_type(self) -> ResultType:
        """What a name for this roll holds."""
        result_type = queries.type_of(self.prepared.tree, self.prepared.source.reads)
        may_be_large = self.size > _MOST_DICE_IN_A_NAME
        is_too_large = may_be_large and len(self.stored.dice) > _MOST_DICE_IN_A_NAME
        return result_type._replace(is_pool=False) if is_too_large else result_type

    @cached_property
    def stored(self) -> rule_inputs.StoredResult:
        """What later rolls read under this roll's name. It holds on to no earlier result."""
        is_pool = queries.type_of(self.prepared.tree, self.prepared.source.reads).is_pool
        source = rule_inputs.behind_its_name(self.root)
        seen = rule_inputs.rule_inputs_of(source, self.histories.get("roll", History()))
        seen = seen._replace(named={name: _flat(each) for name, each in seen.named.items()})
        dice = kept_dice(self.root, _MOST_DICE_IN_A_NAME + 1) if is_pool else ()
        return rule_inputs.StoredResult(self.result.total, dice, seen, self.identity)


def state_of_number(number: Value, name: str | None, player: str | None) -> RollState:
    """A roll that is just a number."""
    tree = with_source(rewrites.number(number), Source(to_decimal(number), None, name))
    return first_plan(PreparedRoll(tree), {}, player).rolled(NO_DICE, DEFAULT_LIMITS)


def shown(state: RollState) -> RollState:
    """A roll that can be shown, or an error. A user's game may fail only when it is asked."""
    prepared = state.prepared
    if prepared.games.has_users_games and (prepared.judge or prepared.source.has_games):
        markdown_of(state.result)
    return state


def _flat(result: RolledNode) -> GivenResult:
    return GivenResult(result.total, kept_dice(result, _MOST_DICE_IN_A_NAME))
