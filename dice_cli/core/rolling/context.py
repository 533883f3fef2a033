"""What the evaluator carries through one roll: the generator, and the count of its draws."""

from __future__ import annotations

from dice_cli.core.dice import DieType
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.rolling.rng import Rng, SeededRng
from dice_cli.core.rolling.tree import RolledDie


class RollContext:
    """Draws the faces of one roll, and counts them against the limit."""

    __slots__ = ("draws", "limits", "rng")

    def __init__(self, rng: Rng, limits: Limits) -> None:
        self.rng = rng
        self.limits = limits
        self.draws = 0

    def draw(self, die_type: DieType, count: int) -> list[int]:
        self.draws += count
        if self.draws > self.limits.max_dice:
            raise too_many_dice(self.limits)
        rng = self.rng
        if type(rng) is SeededRng and not die_type.listed:
            return rng._numbers_from(die_type.lowest, die_type.size, count)
        return _draw_one_by_one(rng, die_type, count)

    def roll_another(self, die: RolledDie) -> RolledDie:
        """One more die of the same type, for the same pool."""
        another = RolledDie(die.type, *self.draw(die.type, 1))
        if die.critical_tests or die.fumble_tests:
            another.critical_tests, another.fumble_tests = die.critical_tests, die.fumble_tests
        return another


def _draw_one_by_one(rng: Rng, die_type: DieType, count: int) -> list[int]:
    if die_type.listed:
        return [rng.choice(die_type.listed) for _ in range(count)]
    return [rng.randint(die_type.lowest, die_type.highest) for _ in range(count)]
