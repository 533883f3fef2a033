"""What a die's faces, a condition and a keep mean, for the evaluator, the odds and the notes."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

from dice_cli.core.arithmetic import COMPARATORS, Value, to_decimal
from dice_cli.core.errors import Code, EvaluationError
from dice_cli.core.record import Record
from dice_cli.core.text import quote

Test = Callable[[Value], bool]
Steps = Sequence[tuple[str, int]]  # of a keep/drop chain, each a kind and a count


class Faces(Record):
    """What each face of a game's symbol die shows, from 1 up, and where its file says so."""

    words: tuple[tuple[str, ...], ...]
    place: str

    @cached_property
    def symbols(self) -> set[str]:
        return {word for face in self.words for word in face}


class Range(Record):
    """The whole numbers that a game allows for one of its parameters."""

    game: str
    parameter: str
    least: int | None
    most: int | None

    def error_for(self, value: Value) -> EvaluationError | None:
        """The error for a value that is outside the range, or else None."""
        if not isinstance(value, int):
            limit = "whole"
        elif self.least is not None and value < self.least:
            limit = f"at least {self.least}"
        elif self.most is not None and value > self.most:
            limit = f"at most {self.most}"
        else:
            return None
        subject = f"the {quote(self.parameter)} of {quote(self.game)}"
        message = f"{subject} must be {limit}, and is {to_decimal(value)}"
        return EvaluationError(
            "ARGUMENT_OUT_OF_RANGE", message, f"give it a number that is {limit}"
        )

    def check(self, value: Value, span: tuple[int, int]) -> None:
        """Raise the error for a value that is outside the range."""
        if error := self.error_for(value):
            raise error.at(span)


class DieType:
    """The faces of one type of die: those `listed`, or else all from `lowest` to `highest`."""

    def __init__(self, sides: int, lowest: int, highest: int, listed: Sequence[int] = ()) -> None:
        self.sides = sides  # as reported: 0 for Fate dice
        self.lowest = lowest
        self.highest = highest
        self.listed = listed
        self.symbols: Sequence[Sequence[str]] = ()  # the words on each face of a symbol die
        self.size = len(listed) or highest - lowest + 1
        self.is_highest: Test = partial(operator.eq, highest)
        self.is_lowest: Test = partial(operator.eq, lowest)
        self.faces = listed or range(lowest, highest + 1)
        self.is_fate = sides == 0
        self.is_numbered = sides > 0 and not listed
        self.is_d20 = self.is_numbered and sides == 20

    def explosion_test(self, threshold: Test | None) -> Test:
        """The test that sets off an explosion: the `threshold`, or with None the highest face."""
        return threshold or self.is_highest


# By how many faces show each sign: dF.1, and the usual dF.2.
FATE_DICE = {1: DieType(0, -1, 1, (-1, 0, 0, 0, 0, 1)), 2: DieType(0, -1, 1)}
ANY_DIE = DieType(1, 1, 1)  # the type of a die that only stands for a value


def _whole(least: int | None, code: Code, what: str, example: str, value: Value) -> int:
    """The value, or an error unless it is a whole number of at least `least`."""
    if isinstance(value, int) and (least is None or value >= least):
        return value
    hint = "make it a whole number" + ("" if least is None else f" of {least} or more")
    raise EvaluationError(code, f"{what} is {to_decimal(value)}", f"{hint}, as in `{example}`")


dice_count = partial(_whole, 0, "INVALID_DICE_COUNT", "the number of dice", "(max(1d4-2, 0))d6")
keep_count = partial(_whole, 0, "INVALID_MODIFIER_VALUE", "the number to keep or drop", "4d6kh3")
cap_count = partial(_whole, 0, "INVALID_MODIFIER_VALUE", "the cap", "d8!cap3")
set_size = partial(_whole, 1, "INVALID_MODIFIER_VALUE", "the size of a set", "sets(6d10, 3)")


@lru_cache(64)  # the same few come again and again
def numbered_die(sides: Value, symbols: Sequence[Sequence[str]] = ()) -> DieType:
    """The type of a die with faces from 1 up, or an error if `sides` is no number of sides."""
    whole = _whole(1, "INVALID_DICE_SIDES", "the number of sides", "5d(floor(20/3))", sides)
    die_type = DieType(whole, 1, whole)
    die_type.symbols = symbols
    return die_type


def bound(kind: str, value: Value) -> Callable[[Value], Value]:
    """The function that raises a die's value to a `min`, or lowers it to a `max`."""
    limit = _whole(None, "INVALID_MODIFIER_VALUE", "the bound", "4d6min2", value)
    return partial(max if kind == "min" else min, limit)


def condition_test(comparator: str, operand: Value) -> Test:
    """The test of a die's value that a condition such as `>=5` stands for."""
    return partial(COMPARATORS[comparator], operand)


def any_of(tests: Sequence[Test]) -> Test:
    """The test that a value passes if it passes any of these."""
    return tests[0] if len(tests) == 1 else lambda value: any(test(value) for test in tests)


class Selector(Record):
    """Chooses dice by their values: all that pass a test, or at `most` a few from one end."""

    test: Test | None = None  # with None, every die passes
    most: int | None = None
    from_the_top: bool = False

    def chosen(self, values: Sequence[Value]) -> list[int]:
        """The indexes of the chosen values, in order. Of equal values the earlier come first."""
        passing = [at for at, value in enumerate(values) if not self.test or self.test(value)]
        if self.most is None:
            return passing
        ranked = sorted(passing, key=values.__getitem__, reverse=self.from_the_top)
        return sorted(ranked[: self.most])


def scoring(success: Test, failure: Test | None = None) -> Callable[[Value], int]:
    """The function that scores a die for a count: 1 for a success, -1 for a failure, else 0."""
    return lambda value: 1 if success(value) else -1 if failure and failure(value) else 0


# How many dice of one value a pool has left, given how many it and the other pool show.
DICE_LEFT: dict[str, Callable[[int, int], int]] = {
    "cancel": lambda own, other: own - other if own > other else 0,
    "without": lambda own, other: 0 if other else own,
}


def kept_ranks(steps: Steps, size: int) -> range:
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
