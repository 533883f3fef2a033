"""Where faces come from: the generators, and the context that draws and counts for one roll."""

import os
import random
import threading
from collections.abc import Iterable, Sequence
from typing import Protocol

from dice_cli.core import DieType, EvaluationError, Limits, plural
from dice_cli.core.dice import ANY_DIE
from dice_cli.core.limits import too_many_dice
from dice_cli.core.rolling import tree
from dice_cli.core.rolling.tree import BorrowedDie, Names, NameUse, Results, RolledDie, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node

_READINGS_OF_A_DIE = 20  # on average, for a roll with as many dice as its limit allows


class Rng(Protocol):
    """What a roll asks of a generator. Any `random.Random` is one."""

    def randint(self, a: int, b: int, /) -> int: ...

    def choice(self, faces: Sequence[int], /) -> int: ...


class SeededRng:
    """The dice that `random.Random(str(seed))` gives on CPython 3.11, on every Python.

    Python promises only the seeding and the raw bits, so the sampling is done here.
    """

    __slots__ = ("_generator", "seed")

    def __init__(self, seed: str | int) -> None:
        self.seed: str | None = str(seed)
        self._generator = random.Random(str(seed).encode("utf-8", "surrogatepass"))

    def _numbers_from(self, lowest: int, size: int, count: int) -> list[int]:
        """Draw `count` numbers from the `size` that start at `lowest`, by rejection sampling."""
        width, numbers = size.bit_length(), []
        while count:
            if (drawn := self._generator.getrandbits(width)) < size:
                numbers.append(lowest + drawn)
                count -= 1
        return numbers

    def randint(self, a: int, b: int, /) -> int:
        if b < a:
            raise ValueError(f"there is no number from {a} to {b}")
        return self._numbers_from(a, b - a + 1, 1)[0]

    def choice(self, faces: Sequence[int], /) -> int:
        return faces[self.randint(0, len(faces) - 1)]


class ScriptedRng:
    """Hands out the faces that it is given, in order: for tests, and for dice thrown by hand."""

    def __init__(self, faces: Iterable[int]) -> None:
        self._faces = list(faces)
        self._used = 0

    @property
    def remaining(self) -> list[int]:
        """The faces that no die has taken yet."""
        return self._faces[self._used :]

    def randint(self, a: int, b: int, /) -> int:
        return self._next(range(a, b + 1), f"from {a} to {b}")

    def choice(self, faces: Sequence[int], /) -> int:
        return self._next(faces, "that this die lists")

    def _next(self, allowed: Sequence[int], described: str) -> int:
        if self._used == len(self._faces):
            message = f"the roll needs more than the {plural(self._used, 'face')} given"
            hint = "give a face for every die, and for every explosion and reroll"
            raise EvaluationError("FACES_EXHAUSTED", message, hint)
        face = self._faces[self._used]
        self._used += 1
        if not isinstance(face, int) or face not in allowed:
            message = f"face number {self._used} is {face}, which is not a face {described}"
            hint = "give a term's own dice first, then what its modifiers add, left to right"
            raise EvaluationError("INVALID_FACE", message, hint)
        return face


NO_DICE = ScriptedRng([])  # for what is worked out, and draws none


def fresh_seed() -> str:
    return os.urandom(12).hex()


class _Unseeded(threading.local):
    """Holds one stream for each thread, since seeding a new one costs more than a roll."""

    def __init__(self) -> None:
        self.rng = SeededRng(fresh_seed())
        self.rng.seed = None  # it would not replay one roll of the many that share this stream


unseeded = _Unseeded()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Unseeded.__init__(unseeded))


class RollContext:
    """Draws the faces of one roll, and counts them against the limit."""

    __slots__ = ("borrowed", "draws", "limits", "names", "rng")

    def __init__(self, rng: Rng, limits: Limits, names: Names) -> None:
        self.rng = rng
        self.limits = limits
        self.names = names  # the named results in force
        self.draws = self.borrowed = 0

    def draw(self, die_type: DieType, count: int) -> list[int]:
        self.draws += count
        if self.draws > self.limits.max_dice:
            raise too_many_dice(self.limits)
        rng = self.rng
        if type(rng) is SeededRng and not die_type.listed:
            return rng._numbers_from(die_type.lowest, die_type.size, count)
        return _draw_one_by_one(rng, die_type, count)

    def throw(
        self, term: Node, operands: Results, die_type: DieType, count: int, in_pool: bool
    ) -> RolledNode:
        """The result of a dice term. With `in_pool`, a modifier or a count will read its dice."""
        faces = self.draw(die_type, count)
        if in_pool:
            return RolledNode(term, sum(faces), operands, tree.dice_showing(die_type, faces))
        return tree.UntouchedDice(term, operands, die_type, faces)

    def roll_another(self, die: RolledDie, face: int | None = None) -> RolledDie:
        """One more die like this one, with the same `cs` and `cf`. Its face is drawn, or given."""
        another = RolledDie(die.type, self.draw(die.type, 1)[0] if face is None else face)
        if die.critical_tests or die.fumble_tests:
            another.critical_tests, another.fumble_tests = die.critical_tests, die.fumble_tests
        return another

    def borrow_dice(self, result: RolledNode) -> list[RolledDie]:
        """Copies of a named pool's kept dice, for a keep or a count to mark.

        They count toward a limit too, because names can double a pool again and again.
        """
        copies: list[RolledDie] = []
        pending = [result]
        while pending:
            part = pending.pop()
            self.borrowed += 1 + len(part.members or part.dice)
            if self.borrowed > _READINGS_OF_A_DIE * max(self.limits.max_dice, _READINGS_OF_A_DIE):
                raise too_many_dice(self.limits)
            if isinstance(part, NameUse):
                pending.append(part.source)
            elif part.members:
                members = [RolledDie(ANY_DIE, each.value) for each in part.members if each.kept]
                copies += map(BorrowedDie, members)
            elif isinstance(part.node, nodes.Binary):
                pending += reversed(part.children)
            else:
                copies += [BorrowedDie(die) for die in part.dice if die.kept]
        return copies


def _draw_one_by_one(rng: Rng, die_type: DieType, count: int) -> list[int]:
    if die_type.listed:
        return [rng.choice(die_type.listed) for _ in range(count)]
    return [rng.randint(die_type.lowest, die_type.highest) for _ in range(count)]
