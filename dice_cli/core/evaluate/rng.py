"""Where faces come from: a seed's stream, the faces that a player gives, or a fresh stream."""

import os
import random
import threading
from collections.abc import Iterable, Sequence
from typing import Protocol

from dice_cli.core import EvaluationError, plural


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


class DiceNeeded(Exception):
    """A tree that was evaluated with `NO_DICE` has to draw one."""


class _NoDice:
    """The generator for a tree whose dice are all known already."""

    def randint(self, a: int, b: int, /) -> int:
        raise DiceNeeded

    def choice(self, faces: Sequence[int], /) -> int:
        raise DiceNeeded


NO_DICE = _NoDice()


def fresh_seed() -> str:
    """A new seed, from the system's entropy."""
    return os.urandom(12).hex()


class _Unseeded(threading.local):
    """Holds one stream for each thread, since seeding a new one costs more than a roll."""

    def __init__(self) -> None:
        self.rng = SeededRng(fresh_seed())
        self.rng.seed = None  # it would not replay one roll of the many that share this stream

    def randint(self, a: int, b: int, /) -> int:
        return self.rng.randint(a, b)

    def choice(self, faces: Sequence[int], /) -> int:
        return self.rng.choice(faces)


unseeded = _Unseeded()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Unseeded.__init__(unseeded))
