"""The working state of one roll: the draws, and the dice as they lie."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dice_cli.core.dice import Shape, Test
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.numbers import Value
from dice_cli.core.rolling.rng import Rng, SeededRng


class Item:
    """What a keep/drop or a count acts on: a die, or the total of a group's member."""

    value: Value
    # The defaults live on the class, so that a die that nothing touches is cheap to make.
    kept = True
    score = 0  # 1 as a success, -1 as a failure


class Member(Item):
    def __init__(self, total: Value) -> None:
        self.value = total


class ThrownDie(Item):
    """A die on the table. Modifiers change it in place."""

    shape: Shape
    face: int  # the first that it showed
    added = False  # by an explosion, or in the place of a die that was
    exploded = False
    triggered = False  # it added another die
    rerolled = False
    clamped = False
    more_faces: Sequence[int] = ()  # compounded into it
    terms: Sequence[Value] = ()  # what it was before a bound, or what a compound adds up
    critical_tests: tuple[Test, ...] = ()
    fumble_tests: tuple[Test, ...] = ()

    @property
    def is_critical(self) -> bool:
        return self._shows(self.critical_tests, self.shape.highest)

    @property
    def is_fumble(self) -> bool:
        return self._shows(self.fumble_tests, self.shape.lowest)

    def _shows(self, tests: tuple[Test, ...], default_face: int) -> bool:
        if tests:
            return any(test(self.face) for test in tests)
        return self.face == default_face and self.shape.is_numbered and self.shape.sides > 1


def dice_showing(shape: Shape, faces: Iterable[int]) -> list[ThrownDie]:
    dice = []
    for face in faces:
        die = ThrownDie()  # filled in here: a call of __init__ would double what a die costs
        die.shape = shape
        die.face = die.value = face
        dice.append(die)
    return dice


class Table:
    """Draws the faces of one roll, and counts them against the limit."""

    __slots__ = ("draws_left", "limits", "rng")
    rng: Rng
    limits: Limits
    draws_left: int

    def draw(self, shape: Shape, count: int) -> list[int]:
        if count > self.draws_left:
            raise too_many_dice(self.limits)
        self.draws_left -= count
        rng = self.rng
        if type(rng) is SeededRng and not shape.listed:
            return rng._from(shape.lowest, shape.size, count)
        return _one_by_one(rng, shape, count)

    def throw_like(self, die: ThrownDie) -> ThrownDie:
        """One more die for the same pool."""
        (another,) = dice_showing(die.shape, self.draw(die.shape, 1))
        if die.critical_tests or die.fumble_tests:
            another.critical_tests, another.fumble_tests = die.critical_tests, die.fumble_tests
        return another


def _one_by_one(rng: Rng, shape: Shape, count: int) -> list[int]:
    if shape.listed:
        return [rng.choice(shape.listed) for _ in range(count)]
    return [rng.randint(shape.lowest, shape.highest) for _ in range(count)]
