"""The result tree, which holds the total and the dice of each node of a roll."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

from dice_cli.core import DieType, Test, Value
from dice_cli.core.caching import cached_property
from dice_cli.core.dice import ANY_DIE
from dice_cli.core.tree.nodes import Binary, Block, GameRoll, Node, Number, Versus

Results: TypeAlias = "Sequence[RolledNode]"
Names: TypeAlias = "Mapping[str, RolledNode]"  # named results
Pool: TypeAlias = "Sequence[RolledDie]"
PoolItems: TypeAlias = "Sequence[PoolItem]"
_NO_NODE = Number(0)


class PoolItem:
    """What a keep, a drop or a count acts on: a die, or the total of a group's member."""

    # The defaults live on the class, so that a die that nothing touches is cheap to make.
    kept = True
    score = 0  # 1 as a success, -1 as a failure
    in_set = False  # it contributes to a function such as `width`, so it is highlighted

    def __init__(self, value: Value) -> None:
        self.value = value


class RolledDie(PoolItem):
    """One die of a roll. Modifiers change it in place."""

    added = False  # an explosion added it, or added the die that it replaces
    exploded = False
    triggered = False  # it added another die
    first: RolledDie | None = None  # the die whose chain of explosions it is part of
    link = 0  # its place in that chain
    rerolled = False
    replaced: RolledDie | None = None  # the die that was here before a player's reroll
    clamped = False
    original: RolledDie | None = None  # the named result's die of which it is a copy
    index = 0  # its position in the result's `rolls`, set by `parts_of`
    more_faces: Sequence[int] = ()  # compounded into it
    terms: Sequence[Value] = ()  # its value before clamping, or the values compounded into it
    critical_tests: tuple[Test, ...] = ()
    fumble_tests: tuple[Test, ...] = ()

    def __init__(self, die_type: DieType, face: Any) -> None:
        self.type = die_type
        self.face: int = face  # the first that it showed
        self.value = face

    @property
    def symbols(self) -> Sequence[str]:
        """The words on its face, if it is a symbol die."""
        faces = self.type.symbols
        return faces[self.face - 1] if faces and 1 <= self.face <= len(faces) else ()

    @property
    def is_critical(self) -> bool:
        """Whether its first face meets a `cs`. The default is a numbered die's highest face."""
        return self._shows(self.critical_tests, self.type.highest)

    @property
    def is_fumble(self) -> bool:
        """Whether its first face meets a `cf`. The default is a 1 on a numbered die."""
        return self._shows(self.fumble_tests, self.type.lowest)

    def _shows(self, tests: tuple[Test, ...], default_face: int) -> bool:
        if tests:
            return any(test(self.face) for test in tests)
        return self.face == default_face and self.type.is_numbered and self.type.sides > 1


class BorrowedDie(RolledDie):
    """A copy of a named result's die, for a count or a keep to mark. The JSON does not list it."""

    is_critical = is_fumble = False

    def __init__(self, original: RolledDie) -> None:
        self.type = original.type
        self.face = self.value = original.value  # type: ignore[assignment]
        self.original, self.replaced = original.original or original, original.replaced


def dice_showing(die_type: DieType, faces: Sequence[int]) -> list[RolledDie]:
    """New dice of one type that show these faces."""
    dice = []
    for face in faces:  # for a few dice, a comprehension's frame is a twentieth of the roll
        dice.append(RolledDie(die_type, face))
    return dice


class RolledNode:
    """A node and its total, with one child for each of the node's.

    A pool has `dice`, which it shares with the modifiers above it. A group has `members`.
    """

    __slots__ = ("children", "dice", "members", "node", "total")

    def __init__(
        self,
        node: Node,
        total: Value,
        children: Results = (),
        dice: Pool = (),
        members: PoolItems = (),
    ) -> None:
        self.node = node
        self.total = total
        self.children = children
        self.dice = dice
        self.members = members


class Skipped(RolledNode):
    """An `if` branch that wasn't taken, or the right side of a short-circuited `and` or `or`."""


class UntouchedDice(RolledNode):
    """A dice term with no modifiers. Its `RolledDie` objects are created on first use."""

    def __init__(self, node: Node, children: Results, die_type: DieType, faces: list[int]) -> None:
        self.node, self.total, self.children, self.members = node, sum(faces), children, ()
        self._die_type, self._faces = die_type, faces

    @cached_property
    def dice(self) -> list[RolledDie]:  # type: ignore[override]
        return dice_showing(self._die_type, self._faces)


class NameUse(RolledNode):
    """A use of a named result. `source` is that result."""

    def __init__(self, node: Node, source: RolledNode, dice: Pool) -> None:
        super().__init__(node, source.total, (), dice)
        self.source = source


class GivenResult(RolledNode):
    """A result that was supplied instead of rolled, such as a total passed to a game's rules."""

    def __init__(self, total: Value, dice: Pool = ()) -> None:
        super().__init__(_NO_NODE, total, (), dice)


def kept_by_part(result: RolledNode) -> Iterator[Pool]:
    """Yield the kept dice of each node of a named pool. A group's kept members count as dice.

    A node that only refers to others, such as a name, yields an empty sequence, so that the caller
    can count every node visited toward a limit.
    """
    pending = [result]
    while pending:
        part = pending.pop()
        if isinstance(part, NameUse):
            pending.append(part.source)
        elif isinstance(part.node, Binary):
            pending += reversed(part.children)
        elif isinstance(part.node, GameRoll | Block):  # a game's roll with added terms is no pool
            pending.append(part.children[-1])
        elif part.members:
            yield [RolledDie(ANY_DIE, each.value) for each in part.members if each.kept]
            continue
        else:
            yield [die for die in part.dice if die.kept]
            continue
        yield ()


def kept_dice(result: RolledNode, most: int) -> list[RolledDie]:
    """Up to `most` kept dice of a named pool, visiting at most `most` of its nodes."""
    return list(islice(chain.from_iterable(islice(kept_by_part(result), most)), most))


def rolled_sides(root: RolledNode) -> tuple[RolledNode, RolledNode | None]:
    """The results on the left and right of `vs`, or (root, None) if there is no `vs`."""
    return (root.children[0], root.children[1]) if isinstance(root.node, Versus) else (root, None)
