"""The working state of one roll: the dice as they lie, and what each node came to."""

from __future__ import annotations

from collections.abc import Sequence

from dice_cli.core.dice import Shape, Test
from dice_cli.core.limits import Limits, too_many_dice
from dice_cli.core.numbers import Value
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.syntax.nodes import Node


class Item:
    """What a keep/drop or a count acts on: a die, or the total of a group's member."""

    # The defaults live on the class, so that a die that nothing touches is cheap to make.
    kept = True
    score = 0  # 1 as a success, -1 as a failure

    def __init__(self, value: Value) -> None:
        self.value = value


class ThrownDie(Item):
    """A die on the table. Modifiers change it in place."""

    added = False  # by an explosion, or in the place of a die that was
    exploded = False
    triggered = False  # it added another die
    rerolled = False
    clamped = False
    more_faces: Sequence[int] = ()  # compounded into it
    terms: Sequence[Value] = ()  # what it was before a bound, or what a compound adds up
    critical_tests: tuple[Test, ...] = ()
    fumble_tests: tuple[Test, ...] = ()

    def __init__(self, shape: Shape, face: int) -> None:
        self.shape = shape
        self.face = face
        self.value = face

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


class Outcome:
    """What one node came to. A pool has `dice`; a group has `members`, one for each child."""

    __slots__ = ("children", "dice", "members", "node", "total")

    def __init__(
        self,
        node: Node,
        total: Value,
        children: Sequence[Outcome],
        dice: Sequence[ThrownDie] = (),
        members: Sequence[Item] = (),
    ) -> None:
        self.node = node
        self.total = total
        self.children = children
        self.dice = dice
        self.members = members


class Table:
    """Draws the dice of one roll, and counts them against the limit."""

    __slots__ = ("draws", "limits", "rng")

    def __init__(self, rng: Rng, limits: Limits) -> None:
        self.rng = rng
        self.limits = limits
        self.draws = 0

    def throw(self, shape: Shape, count: int) -> tuple[list[ThrownDie], int]:
        """So many new dice, and their sum."""
        self.draws += count
        if self.draws > self.limits.max_dice:
            raise too_many_dice(self.limits)
        rng, dice, total = self.rng, [], 0
        listed, lowest, highest = shape.listed, shape.lowest, shape.highest
        while count:
            face = rng.choice(listed) if listed else rng.randint(lowest, highest)
            dice.append(ThrownDie(shape, face))
            total += face
            count -= 1
        return dice, total

    def throw_like(self, die: ThrownDie) -> ThrownDie:
        """One more die for the same pool."""
        (another,), _ = self.throw(die.shape, 1)
        if die.critical_tests or die.fumble_tests:
            another.critical_tests, another.fumble_tests = die.critical_tests, die.fumble_tests
        return another
