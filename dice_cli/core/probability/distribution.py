"""The distribution of a total, jointly with what its dice tell the game, and its arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from dice_cli.core.dice import Shape
from dice_cli.core.games.game import Clue, Game
from dice_cli.core.numbers import Value, checked
from dice_cli.core.probability import weights as tables
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.weights import Weights

# The clue that some dice give if they end up kept, and if they are dropped. None: none either way.
Clues: TypeAlias = tuple[Clue, Clue] | None
# A table of weights for each pair of clues. Without a game that reads dice there is just one.
Layers: TypeAlias = dict[Clues, Weights]


class Distribution:
    """A total's chance is its weight over `scale`. What is missing from 1 is the tail."""

    __slots__ = ("draws", "layers", "scale")

    def __init__(self, layers: Layers, scale: int, draws: int) -> None:
        self.layers = layers
        self.scale = scale
        self.draws = draws  # the most dice that it takes, the tail aside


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
        return self._by_layer(one, other, lambda a, b: tables.convolve(a, b, self.budget))

    def repeat(self, layers: Layers, count: int) -> Layers:
        """The sum of so many independent copies: 1 or more."""
        if list(layers) == [None]:
            return {None: tables.power(layers[None], count, self.budget)}
        result = layers
        for _ in range(count - 1):
            result = self.add(result, layers)
        return result

    def combine(
        self, one: Layers, other: Layers, apply: Callable[[Value, Value], Value], steps: int
    ) -> Layers:
        """Any operator, on every pair of totals, at so many steps a pair."""

        def pair_up(left: Weights, right: Weights) -> Weights:
            bits = tables.bits_of(left), tables.bits_of(right)
            extra = 0 if tables.is_whole(left) and tables.is_whole(right) else 1
            each = steps + extra * tables.STEPS_FOR_A_FRACTION + steps_to_multiply(*bits)
            self.budget.spend(len(left) * len(right) * each)
            result: Weights = {}
            for right_total, right_weight in right.items():
                self.budget.hold(len(result), sum(bits))
                for left_total, left_weight in left.items():
                    total = apply(left_total, right_total)
                    result[total] = result.get(total, 0) + left_weight * right_weight
            return result

        return self._by_layer(one, other, pair_up)

    def apply(self, layers: Layers, function: Callable[[Value], Value], steps: int = 4) -> Layers:
        return self.combine(layers, {None: {0: 1}}, lambda total, _: function(total), steps)

    def verified(self, layers: Layers) -> Layers:
        """Hold sums to the limit on digits, as the evaluator does."""
        if not all(map(tables.is_whole, layers.values())):
            return self.apply(layers, checked)
        for weights in layers.values():
            checked(min(weights))
            checked(max(weights))
        return layers

    def without_clues(self, layers: Layers) -> Weights:
        if len(layers) == 1:
            return next(iter(layers.values()))
        merged: Weights = {}
        for weights in layers.values():
            tables.add_into(merged, weights, self.budget)
        return merged

    def add_into(self, target: Layers, layers: Layers) -> None:
        """Count both as cases of one thing. The tables of `layers` must be no one else's."""
        for clues, weights in layers.items():
            if clues in target:
                tables.add_into(target[clues], weights, self.budget)
            else:
                target[clues] = weights

    def _by_layer(
        self, one: Layers, other: Layers, pair_up: Callable[[Weights, Weights], Weights]
    ) -> Layers:
        result: Layers = {}
        self.budget.spend(100 * len(one) * len(other))
        for left_clues, left in one.items():
            for right_clues, right in other.items():
                self.add_into(result, {self.merge(left_clues, right_clues): pair_up(left, right)})
        return result
