"""The context of one roll, which draws its faces and counts them against the limits."""

from dice_cli.core import DieType, EvaluationError, Limits
from dice_cli.core.evaluate import rolled
from dice_cli.core.evaluate.rng import Rng, SeededRng
from dice_cli.core.evaluate.rolled import BorrowedDie, Names, Results, RolledDie, RolledNode
from dice_cli.core.limits import too_many_dice, too_many_rounds
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node

_READINGS_OF_A_DIE = 20  # on average, for a roll with as many dice as its limit allows


class RollContext:
    """Draws the faces of one roll, and counts them against the limit."""

    __slots__ = ("borrowed", "draws", "limits", "names", "rng")

    def __init__(self, rng: Rng, limits: Limits, names: Names) -> None:
        self.rng = rng
        self.limits = limits
        self.names = names  # the named results in force
        self.draws = self.borrowed = 0

    def draw(self, die_type: DieType, count: int) -> list[int]:
        """The faces of `count` new dice, which count against the limit."""
        self.draws += count
        if self.draws > self.limits.max_dice:
            raise too_many_dice(self.limits)
        rng = self.rng
        if type(rng) is SeededRng and not die_type.listed:
            return rng._numbers_from(die_type.lowest, die_type.size, count)
        return _draw_one_by_one(rng, die_type, count)

    def roll_dice(
        self, term: Node, operands: Results, die_type: DieType, count: int, *, in_pool: bool
    ) -> RolledNode:
        """The result of a dice term. With `in_pool`, a modifier or a count will read its dice."""
        faces = self.draw(die_type, count)
        if in_pool:
            return RolledNode(term, sum(faces), operands, rolled.dice_showing(die_type, faces))
        return rolled.UntouchedDice(term, operands, die_type, faces)

    def roll_another(self, die: RolledDie, face: int | None = None) -> RolledDie:
        """One more die like this one, with the same `cs` and `cf`. Its face is drawn, or given."""
        another = RolledDie(die.type, self.draw(die.type, 1)[0] if face is None else face)
        if die.critical_tests or die.fumble_tests:
            another.critical_tests, another.fumble_tests = die.critical_tests, die.fumble_tests
        return another

    def begin_round(self, loop: nodes.Loop, number: int, size: int) -> None:
        """Start a loop's round, where the first is number 0 and each has `size` nodes.

        Each node counts as a reading, since loops within loops may go on without drawing a die.
        """
        self.borrowed += size
        if number > self.limits.max_explosions:
            raise too_many_rounds(self.limits)
        if self.borrowed > self._most_readings:
            message = "the rounds of this roll are too many in all"
            hint = "use fewer"
            raise EvaluationError("EXPLODE_LIMIT_EXCEEDED", message, hint)

    def end_round(self) -> None:
        """End the round that began last."""

    @property
    def _most_readings(self) -> int:
        return _READINGS_OF_A_DIE * max(self.limits.max_dice, _READINGS_OF_A_DIE)

    def borrow_dice(self, result: RolledNode) -> list[RolledDie]:
        """Copies of a named pool's kept dice, for a keep or a count to mark.

        They count toward a limit too, because names can double a pool again and again.
        """
        copies: list[RolledDie] = []
        for dice in rolled.kept_by_part(result):
            self.borrowed += 1 + len(dice)
            if self.borrowed > self._most_readings:
                raise too_many_dice(self.limits)
            copies += map(BorrowedDie, dice)
        return copies


def _draw_one_by_one(rng: Rng, die_type: DieType, count: int) -> list[int]:
    if die_type.listed:
        return [rng.choice(die_type.listed) for _ in range(count)]
    return [rng.randint(die_type.lowest, die_type.highest) for _ in range(count)]
