"""What a die's faces, a condition and a keep mean, for the evaluator, the odds and the notes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import TypeAlias

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.errors import Code, EvaluationError
from dice_cli.core.numbers import Value, to_decimal

Test: TypeAlias = "Callable[[Value], bool]"


class DieType:
    """The faces of a die: those `listed`, or else all from `lowest` to `highest`."""

    __slots__ = (
        "highest",
        "is_highest",
        "is_lowest",
        "listed",
        "lowest",
        "sides",
        "size",
        "symbols",
    )

    def __init__(self, sides: int, lowest: int, highest: int, listed: Sequence[int] = ()) -> None:
        self.sides = sides  # as reported: 0 for Fate dice
        self.lowest = lowest
        self.highest = highest
        self.listed = listed
        self.symbols: Sequence[Sequence[str]] = ()  # the words on each face of a symbol die
        self.size = len(listed) or highest - lowest + 1
        self.is_highest: Test = partial(operator.eq, highest)
        self.is_lowest: Test = partial(operator.eq, lowest)

    @property
    def faces(self) -> Sequence[int]:
        return self.listed or range(self.lowest, self.highest + 1)

    @property
    def is_numbered(self) -> bool:
        return self.sides > 0 and not self.listed

    @property
    def is_fate(self) -> bool:
        return self.sides == 0

    @property
    def is_d20(self) -> bool:
        return self.is_numbered and self.sides == 20

    def explosion_test(self, threshold: Test | None) -> Test:
        """What sets off an explosion: its threshold, or with none the highest face."""
        return threshold or self.is_highest


# By how many faces show each sign: dF.1, and the usual dF.2.
FATE_DICE = {1: DieType(0, -1, 1, (-1, 0, 0, 0, 0, 1)), 2: DieType(0, -1, 1)}


@lru_cache(64)  # the same few come again and again
def numbered_die(sides: Value, symbols: Sequence[Sequence[str]] = ()) -> DieType:
    whole = _whole(sides, 1, "INVALID_DICE_SIDES", "the number of sides", "5d(floor(20/3))")
    die_type = DieType(whole, 1, whole)
    die_type.symbols = symbols
    return die_type


def listed_die(faces: Sequence[int]) -> DieType:
    return DieType(len(faces), min(faces), max(faces), faces)


def dice_count(value: Value) -> int:
    return _whole(value, 0, "INVALID_DICE_COUNT", "the number of dice", "(max(1d4-2, 0))d6")


def keep_count(value: Value) -> int:
    return _whole(value, 0, "INVALID_MODIFIER_VALUE", "the number to keep or drop", "4d6kh3")


def explosion_cap(value: Value) -> int:
    return _whole(value, 0, "INVALID_MODIFIER_VALUE", "the cap", "d8!cap3")


def set_size(value: Value) -> int:
    return _whole(value, 1, "INVALID_MODIFIER_VALUE", "the size of a set", "sets(6d10, 3)")


def _whole(value: Value, least: int | None, code: Code, what: str, example: str) -> int:
    if isinstance(value, int) and (least is None or value >= least):
        return value
    wanted = "a whole number" if least is None else f"a whole number of {least} or more"
    raise EvaluationError(
        code, f"{what} is {to_decimal(value)}", f"make it {wanted}, as in `{example}`"
    )


def bound(kind: str, value: Value) -> Callable[[Value], Value]:
    """The function that raises a die's value to a `min`, or lowers it to a `max`."""
    limit = _whole(value, None, "INVALID_MODIFIER_VALUE", "the bound", "4d6min2")
    pick = max if kind == "min" else min
    return lambda current: pick(current, limit)


def condition_test(comparator: str, operand: Value) -> Test:
    return partial(COMPARATORS[comparator], operand)


def operand_of(test: Test) -> Value:
    """The number that a condition compares with."""
    assert isinstance(test, partial)
    operand: Value = test.args[0]
    return operand


def any_of(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda value: any(test(value) for test in tests)


def scoring(success: Test, failure: Test | None = None) -> Callable[[Value], int]:
    """The function that scores a die for a count: 1 for a success, -1 for a failure, else 0."""
    return lambda value: 1 if success(value) else -1 if failure and failure(value) else 0


def kept_ranks(steps: Iterable[tuple[str, int]], size: int) -> range:
    """The ranks (0 is the highest) that a keep/drop chain leaves of a pool of `size`."""
    first, stop = 0, size
    for kind, count in steps:
        if kind == "kh":
            stop = min(stop, count)
        elif kind == "dl":
            stop = min(stop, size - count)
        elif kind == "kl":
            first = max(first, size - count)
        else:
            first = max(first, count)
    return range(first, stop) if first < stop else range(0)
