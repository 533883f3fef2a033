"""What an explosion makes of the dice of one lot."""

from __future__ import annotations

from math import comb

from dice_cli.core.dice import Test
from dice_cli.core.probability.budget import Budget, steps_to_multiply
from dice_cli.core.probability.distribution import Algebra, Layers, Tallies, settled
from dice_cli.core.probability.lots import Case, Lot, hand_of, lot_of
from dice_cli.core.probability.weights import sure
from dice_cli.core.syntax import nodes


class Explosion:
    """A die is calm or hot. A hot one adds some dice that go on, and then one that is the last."""

    def __init__(
        self, lot: Lot, fresh: Lot, explodes: Test, node: nodes.Explode, summed: bool
    ) -> None:
        self.hot, self.calm = lot.partition(explodes)
        self.going, self.last = fresh.partition(lambda face: not node.once and explodes(face))
        self.sides = fresh.total
        self.first = self.hot.total / lot.total  # the chance of a first added die
        self.again = self.going.total / fresh.total  # and of each one after it
        if node.penalty:
            self.going = self.going.with_values(lambda value: value - node.penalty)
            # Charged to the hot die instead of the last, it leaves the pool of a plain `!`.
            if summed:
                self.hot = self.hot.with_values(lambda value: value - node.penalty)
            else:
                self.last = self.last.with_values(lambda value: value - node.penalty)

    def cases(self, count: int, tail: float, budget: Budget) -> list[Case]:
        """The hands that `count` dice grow into, leaving out a chance of at most `tail`."""
        if self.calm.states == self.last.states and self.hot.states == self.going.states:
            # Added dice are like the first: each of those ends calm, after so many hot ones.
            return [
                (hand_of([(self.calm, count), (self.hot, going)]), ways, self.sides**going)
                for going, ways in enumerate(self._ways_to_go_on(count, tail, budget))
            ]
        cases: list[Case] = []
        tail /= count + 1
        whole = (self.hot.total + self.calm.total) ** count
        for hot in range(0 if self.calm else count, count + 1):
            budget.spend(50 + 5 * steps_to_multiply(whole.bit_length(), whole.bit_length()))
            choices = comb(count, hot)
            chance = choices * self.hot.total**hot * self.calm.total ** (count - hot) / whole
            if self.going and chance <= tail and hot > count * self.first:
                break
            settled = [(self.calm, count - hot), (self.hot, hot), (self.last, hot)]
            further = self._ways_to_go_on(hot, tail / max(chance, tail), budget)
            cases += [
                (
                    hand_of([*settled, (self.going, going)]),
                    choices * ways,
                    self.sides ** (hot + going),
                )
                for going, ways in enumerate(further)
            ]
        return cases

    def _ways_to_go_on(self, chains: int, tail: float, budget: Budget) -> list[int]:
        """The negative binomial: the ways to share 0, 1, 2... dice that go on among the chains."""
        ways = [1]
        term = covered = self.last.total**chains
        whole = self.sides**chains
        while (whole - covered) / whole > tail:
            budget.spend(50 + 2 * steps_to_multiply(whole.bit_length(), whole.bit_length() // 2))
            going = len(ways)
            ways.append(ways[-1] * (chains + going - 1) // going)
            term = term * self.going.total * (chains + going - 1) // going
            covered, whole = covered * self.sides + term, whole * self.sides
        return ways

    def compound(self, tail: float, algebra: Algebra) -> tuple[Lot, int]:
        """One die with its chain summed into it, and the divisor of its weights."""
        depth = 0
        while self.first * self.again ** (depth + 1) > tail:
            algebra.budget.spend(10)
            depth += 1
        last, going = self.last.layers(), self.going.layers()
        chain: Layers = {}
        for level in range(depth + 1):  # Horner's scheme: one more die that goes on, or the last
            longer: Tallies = {}
            algebra.add_into(longer, chain, going)
            algebra.add_into(longer, last, {None: sure(0, self.sides**level)})
            chain = settled(longer)
        divisor = self.sides ** (depth + 1)
        states = [(state, weight * divisor) for state, weight in self.calm.states]
        for added, hot in self.hot.by_origin():
            states += lot_of(None, algebra.add(hot.layers(), chain), added).states
        algebra.budget.spend(30 * len(states))
        return Lot(self.hot.shape, states), divisor
