"""Statistics about a pool, each a fold over its kept dice, for the evaluator and the odds alike.

A statistic takes the values from the highest down, each with the number of dice that show it,
which may be 0. Its state is small and hashable, so that the odds can carry it from face to face.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, cast

from dice_cli.core import Record, Value, dice


class Statistic(Record):
    """Something that can be asked of a pool, such as its sum or its longest straight."""

    empty = cast(Any, 0)  # the state for no dice

    def start(self, size: int) -> Any:
        """The state of the fold before it has seen any of a pool's `size` dice."""
        return self.empty

    def step(self, state: Any, value: Any, count: int) -> Any:
        """The state after `count` more dice, which all show `value`."""
        raise NotImplementedError

    def result(self, state: Any) -> Any:
        """The answer that the last state stands for."""
        return state

    def is_settled(self, state: Any) -> bool:
        """Whether no more dice can change the answer, so that a fold may stop."""
        return False

    def lowest_that_counts(self, values: Sequence[Value]) -> Value:
        """Of some rising values, the lowest whose dice can change the answer."""
        return values[0]

    def rests_on(self, counts: Counter[Value]) -> Iterable[Value]:
        """The values of the dice that make up the result, such as a set's, for a view to mark."""
        return ()

    def of(self, counts: Counter[Value]) -> Any:
        """Work out this statistic for a pool, given how many of its dice show each value."""
        state = self.start(counts.total())
        for value in sorted(counts, reverse=True):
            state = self.step(state, value, counts[value])
        return self.result(state)


class Sum(Statistic):
    """The sum of what each die is worth. A die is worth its value, unless a subclass says not."""

    def worth(self, value: Value) -> Value:
        return value

    def step(self, state: Value, value: Value, count: int) -> Value:
        return state + count * self.worth(value) if count else state

    def lowest_that_counts(self, values: Sequence[Value]) -> Value:
        return next(filter(self.worth, values), values[-1])


class Size(Sum):
    """The number of dice."""

    def worth(self, value: Value) -> Value:
        return 1


class Count(Sum):
    """A count of successes.

    Its conditions are the success and then any failure, each as a comparator and a number.
    """

    conditions: tuple[tuple[str, Value], ...]

    @cached_property
    def _score(self) -> Callable[[Value], int]:
        return dice.scoring(*[dice.condition_test(*each) for each in self.conditions])

    def worth(self, value: Value) -> Value:
        return self._score(value)


class Weighted(Sum):
    """Several counts added up, each times a factor, as the symbols on a pool's faces are."""

    counts: tuple[tuple[Value, Count], ...]

    def worth(self, value: Value) -> Value:
        return sum([factor * count.worth(value) for factor, count in self.counts])


class Filtered(Sum):
    """A sum over only the dice that meet a condition, or over only those that do not."""

    statistic: Sum
    comparator: str
    number: Value
    keeps_those: bool

    def worth(self, value: Value) -> Value:
        is_kept = dice.condition_test(self.comparator, self.number)(value) == self.keeps_those
        return self.statistic.worth(value) if is_kept else 0


class Sets(Statistic):
    """How many values show at `least` this often."""

    least: int = 2

    def step(self, state: int, value: Value, count: int) -> int:
        return state + (count >= self.least)

    def rests_on(self, counts: Counter[Value]) -> Iterable[Value]:
        return [value for value, count in counts.items() if count >= self.least]


class Width(Statistic):
    """How often the commonest value shows."""

    def step(self, state: int, value: Value, count: int) -> int:
        return count if count > state else state

    def rests_on(self, counts: Counter[Value]) -> Iterable[Value]:
        return Height().rests_on(counts)


class Height(Statistic):
    """The commonest value, and of equally common ones the highest."""

    empty = 0, 0

    def step(self, state: tuple[int, Value], value: Value, count: int) -> tuple[int, Value]:
        return (count, value) if count > state[0] else state

    def result(self, state: tuple[int, Value]) -> Value:
        return state[1]

    def rests_on(self, counts: Counter[Value]) -> Iterable[Value]:
        return [self.of(counts)]


class Straight(Statistic):
    """The length of the longest run of whole numbers.

    The state is that length, the length of the present run, and the last value of that run.
    """

    empty = 0, 0, 0

    def step(self, state: tuple[int, int, int], value: int, count: int) -> tuple[int, int, int]:
        longest, run, last = state
        if not count:
            return longest, 0, 0
        run = run + 1 if value == last - 1 else 1
        return max(longest, run), run, value

    def result(self, state: tuple[int, int, int]) -> int:
        return state[0]

    def rests_on(self, counts: Counter[Value]) -> Iterable[Value]:
        longest, state = self.of(counts), self.start(0)
        for value in sorted(map(int, counts), reverse=True):
            if (state := self.step(state, value, 1))[1] == longest:
                return range(value, value + longest)
        return ()


class End(Statistic):
    """The highest value or the lowest, and how many dice show it."""

    is_lowest: bool

    def step(self, state: Any, value: Value, count: int) -> Any:
        return (value, count) if count and (self.is_lowest or not state) else state

    def is_settled(self, state: Any) -> bool:
        return bool(state) and not self.is_lowest


class Histogram(Statistic):
    """Each value with the number of dice that show it. Every other statistic follows from this."""

    empty = ()

    def step(self, state: tuple[Any, ...], value: Value, count: int) -> tuple[Any, ...]:
        return (*state, (value, count)) if count else state


class OfKept(Statistic):
    """A statistic about the dice that a keep/drop chain leaves.

    The state is the dice still to be skipped, those to be taken, and that statistic's state.
    """

    steps: tuple[tuple[str, int], ...]
    statistic: Statistic

    def start(self, size: int) -> tuple[int, int, Any]:
        ranks = dice.kept_ranks(self.steps, size)
        return ranks.start, len(ranks), self.statistic.start(len(ranks))

    def step(self, state: tuple[int, int, Any], value: Value, count: int) -> tuple[int, int, Any]:
        to_skip, to_take, inner = state
        skipped = min(count, to_skip)
        taken = min(count - skipped, to_take)
        return to_skip - skipped, to_take - taken, self.statistic.step(inner, value, taken)

    def result(self, state: tuple[int, int, Any]) -> Any:
        return self.statistic.result(state[2])

    def is_settled(self, state: tuple[int, int, Any]) -> bool:
        return not state[1]


_BY_NAME = {
    statistic.__name__.lower(): statistic for statistic in (Size, Sets, Width, Height, Straight)
}


def pool_function(name: str, *operands: Value) -> Statistic:
    """The statistic that a function of the notation, such as `width`, asks of a pool."""
    return _BY_NAME[name](*map(dice.set_size, operands))


Statistics = tuple[Statistic, ...]
TOTAL: Statistics = (Sum(),)
EVERYTHING: Statistics = (Histogram(),)
