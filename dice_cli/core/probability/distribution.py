"""The distribution of a total, jointly with what its dice tell the game, and its arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from dice_cli.core.dice import Shape
from dice_cli.core.games.game import Clue, Game
from dice_cli.core.numbers import Value, checked
from dice_cli.core.probability import weights as tables
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.weights import Tally, Weights, sure

# The clue that some dice give if they end up kept, and if they are dropped. None: none either way.
Clues: TypeAlias = tuple[Clue, Clue] | None
# A table of weights for each pair of clues. Without a game that reads dice there is just one.
Layers: TypeAlias = dict[Clues, Weights]
Tallies: TypeAlias = dict[Clues, Tally]  # layers in the making


class Distribution:
    """A total's chance is its weight over `scale`. What is missing from 1 is the tail."""

    __slots__ = ("draws", "layers", "scale")

    def __init__(self, layers: Layers, scale: int, draws: int) -> None:
        self.layers = layers
        self.scale = scale
        self.draws = draws  # the most dice that it takes, the tail aside


def settled(tallies: Tallies) -> Layers:
    return {clues: Weights.of(tally) for clues, tally in tallies.items()}


def when_dropped(clues: Clues) -> Clues:
    return None if clues is None or clues[1] is None else (clues[1], clues[1])


class Algebra:
    """Arithmetic on layers, for one game and within one budget."""

    def __init__(self, game: Game | None, budget: Budget) -> None:
        self._game = game if game and game.reads_dice else None
        self.budget = budget
        self.reads_dice = self._game is not None

    def clues(self, shape: Shape, face: int, added: bool) -> Clues:
        if self._game is None:
            return None
        pair = self._game.clue(shape, face, added, True), self._game.clue(shape, face, added, False)
        return None if pair == (None, None) else pair

    def merge(self, one: Clues, other: Clues) -> Clues:
        if one is None or other is None or self._game is None:
            return one or other
        return self._game.merge(one[0], other[0]), self._game.merge(one[1], other[1])

    def add(self, one: Layers, other: Layers) -> Layers:
        if len(one) == len(other) == 1:
            ((clues, left),), ((other_clues, right),) = one.items(), other.items()
            return {self.merge(clues, other_clues): tables.convolve(left, right, self.budget)}
        tallies: Tallies = {}
        self.add_into(tallies, one, other)
        return settled(tallies)

    def add_into(self, tallies: Tallies, one: Layers, other: Layers) -> None:
        """Count the sum of two distributions as one more case of something."""
        for tally, left, right in self._pairs(tallies, one, other):
            tables.add_into(tally, left, right, self.budget)

    def repeat(self, layers: Layers, count: int) -> Layers:
        """The sum of so many independent copies: 1 or more."""
        if len(layers) == 1 and None in layers:
            return {None: tables.power(layers[None], count, self.budget)}
        result = layers
        for _ in range(count - 1):
            result = self.add(result, layers)
        return result

    def combine(
        self, one: Layers, other: Layers, apply: Callable[[Value, Value], Value], steps: int
    ) -> Layers:
        """Any operator, on every pair of totals, at so many steps a pair."""
        tallies: Tallies = {}
        for tally, left, right in self._pairs(tallies, one, other):
            each = steps + steps_to_multiply(left.bits, right.bits)
            if not (left.is_whole and right.is_whole):
                each += tables.STEPS_FOR_A_FRACTION
            self.budget.spend(left.possible * right.possible * each)
            self.budget.hold(left.possible, left.bits + right.bits)
            for right_total, right_ways in right.items():
                known = len(tally)
                for left_total, left_ways in left.items():
                    total = apply(left_total, right_total)
                    tally[total] = tally.get(total, 0) + left_ways * right_ways
                self.budget.tally(len(tally) - known, left.bits + right.bits)
        self.budget.spend(steps * sum(map(len, tallies.values())))  # Fractions sort slowly
        return settled(tallies)

    def apply(self, layers: Layers, function: Callable[[Value], Value], steps: int = 4) -> Layers:
        return self.combine(layers, {None: sure(0)}, lambda total, _: function(total), steps)

    def verified(self, layers: Layers) -> Layers:
        """Hold sums to the limit on digits, as the evaluator does."""
        for weights in layers.values():
            if not weights.is_whole:
                return self.apply(layers, checked)
            checked(weights.totals[0])
            checked(weights.totals[-1])
        return layers

    def without_clues(self, layers: Layers) -> Weights:
        if len(layers) == 1:
            return next(iter(layers.values()))
        tally: Tally = {}
        for weights in layers.values():
            tables.add_into(tally, weights, sure(0), self.budget)
        return Weights.of(tally)

    def _pairs(
        self, tallies: Tallies, one: Layers, other: Layers
    ) -> list[tuple[Tally, Weights, Weights]]:
        """Each layer of one with each of the other, and the tally for the clues of both."""
        self.budget.spend(150 * len(one) * len(other))
        return [
            (tallies.setdefault(self.merge(clues, other_clues), {}), left, right)
            for clues, left in one.items()
            for other_clues, right in other.items()
        ]
