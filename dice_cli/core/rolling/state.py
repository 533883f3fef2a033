"""The state of a roll that can be changed, and the plan from which one is rolled."""

from __future__ import annotations

from functools import cached_property

from dice_cli.core import Limits, Record
from dice_cli.core.rolling import evidence
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.replay import DieId, Replay, Throws, with_places
from dice_cli.core.rolling.result import RollResult, result_in, workings_of
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.rolling.tree import GivenResult, Names, RolledNode, kept_dice
from dice_cli.core.syntax import queries
from dice_cli.core.syntax.nodes import Shape

_MOST_DICE_IN_A_NAME = 100_000  # past that it holds only a total, so that `p: p+p` cannot run away


class Plan(Record):
    """All that is needed to work a roll out, apart from the dice that must still be drawn."""

    prepared: PreparedRoll  # whose dice terms have their places
    results: Names  # the named results that it reads
    lying: Throws = {}  # the dice that were thrown for it before
    picked: frozenset[DieId] = frozenset()  # those of them that are thrown again

    def rolled(self, rng: Rng, limits: Limits) -> RollState:
        """Draw the missing dice, and return the state that the roll is then in."""
        context = Replay(rng, limits, self.results, self.lying, self.picked)
        result = result_in(self.prepared, context)
        return RollState(self.prepared, self.results, context.throws, result)


def first_plan(prepared: PreparedRoll, results: Names) -> Plan:
    """The plan for a roll that has not been made yet, given the named results in force."""
    placed = PreparedRoll(with_places(prepared.tree), prepared.game_name, prepared.games)
    return Plan(placed, {name: results[name] for name in prepared.source.reads})


class RollState(Record):
    """A roll that has been made: its tree, the results that it read, and how its dice lie."""

    prepared: PreparedRoll
    results: Names
    throws: Throws
    result: RollResult

    @property
    def root(self) -> RolledNode:
        """The result of the roll's whole tree."""
        return workings_of(self.result).root

    @cached_property
    def shape(self) -> Shape:
        """What a name for this roll holds."""
        shape = queries.shape_of(self.prepared.tree, self.prepared.source.reads)
        return (
            shape
            if len(self.digest.dice) <= _MOST_DICE_IN_A_NAME
            else shape._replace(is_pool=False)
        )

    @cached_property
    def digest(self) -> evidence.Digested:
        """What later rolls read under this roll's name. It holds on to no earlier result."""
        is_pool = queries.shape_of(self.prepared.tree, self.prepared.source.reads).is_pool
        source = evidence.behind_its_name(self.root)
        named = {name: _flat(each) for name, each in evidence.named_rolls_of(source).items()}
        seen = evidence.Evidence(named, evidence.seen_faces_of(source))
        dice = kept_dice(self.root, _MOST_DICE_IN_A_NAME + 1) if is_pool else ()
        return evidence.Digested(self.result.total, dice, seen)


def _flat(result: RolledNode) -> GivenResult:
    return GivenResult(result.total, kept_dice(result, _MOST_DICE_IN_A_NAME))
