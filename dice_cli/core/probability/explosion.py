"""What an explosion makes of identical dice.

A die either stops, or explodes and adds a chain: some dice that go on, and then a last one.
If k dice explode, the ways for m dice in all to go on are negative binomial:

    C(k + m - 1, m) * going ** m * last ** k, over sides ** (k + m)

where `going` and `last` are the numbers of faces that do and do not explode.
"""

from __future__ import annotations

from dice_cli.core.dice import Test
from dice_cli.core.probability.counting import choose, power
from dice_cli.core.probability.die import DieDistribution
from dice_cli.core.probability.distribution import (
    JointArithmetic,
    JointTally,
    JointWeights,
    finished,
)
from dice_cli.core.probability.pools import Case, compose, ways_to_fall
from dice_cli.core.probability.weights import certain
from dice_cli.core.syntax import nodes


class Explosion:
    """One die's states, as `stopping` or `exploding`, and an added die's, as `going` or `last`."""

    def __init__(
        self,
        die: DieDistribution,
        added: DieDistribution,
        explodes: Test,
        node: nodes.Explode,
        only_summed: bool,
    ) -> None:
        self.exploding, self.stopping = die.partition(explodes)
        self.going, self.last = added.partition(lambda face: not node.once and explodes(face))
        self.sides = added.total
        self.first_chance = self.exploding.total / die.total  # of a first added die
        self.next_chance = self.going.total / added.total  # of each one after it
        if node.penalty:
            self.going = self.going.with_values(lambda value: value - node.penalty)
            # Taken from the die that explodes and not the last, it leaves the pool of a plain `!`.
            if only_summed:
                self.exploding = self.exploding.with_values(lambda value: value - node.penalty)
            else:
                self.last = self.last.with_values(lambda value: value - node.penalty)

    def cases(self, count: int, tail: float) -> list[Case]:
        """The compositions that `count` dice grow into, leaving out a chance of at most `tail`."""
        stopping, exploding = self.stopping, self.exploding
        if stopping.states == self.last.states and exploding.states == self.going.states:
            # Added dice are like the first, so each of those is a chain that ends by stopping.
            return [
                (compose([(stopping, count), (exploding, going)]), ways, power(self.sides, going))
                for going, ways in enumerate(self._ways_to_go_on(count, tail))
            ]
        cases: list[Case] = []
        tail /= count + 1
        all_ways = power(exploding.total + stopping.total, count)
        for chains in range(0 if stopping else count, count + 1):
            choices = choose(count, chains)
            thrown = [(stopping, count - chains), (exploding, chains)]
            chance = choices * ways_to_fall(thrown) / all_ways
            if self.going and chance <= tail and chains > count * self.first_chance:
                break
            for going, ways in enumerate(self._ways_to_go_on(chains, tail / max(chance, tail))):
                runs = compose([*thrown, (self.last, chains), (self.going, going)])
                cases.append((runs, choices * ways, power(self.sides, chains + going)))
        return cases

    def _ways_to_go_on(self, chains: int, tail: float) -> list[int]:
        """The ways to share 0, 1, 2... dice that go on among the chains, up to the tail."""
        ways = [1]
        term = covered = power(self.last.total, chains)
        all_ways = power(self.sides, chains)
        while (all_ways - covered) / all_ways > tail:
            going = len(ways)
            ways.append(ways[-1] * (chains + going - 1) // going)
            term = term * self.going.total * (chains + going - 1) // going
            covered, all_ways = covered * self.sides + term, power(self.sides, chains + going)
        return ways

    def compound(self, tail: float, arithmetic: JointArithmetic) -> tuple[DieDistribution, int]:
        """One die with its chain summed into it, and the divisor of its weights."""
        last, going = self.last.joint_weights(), self.going.joint_weights()
        chain: JointWeights = {}
        length = 0
        # Horner's scheme: a chain is one die that goes on and a shorter chain, or the last die.
        while not length or self.first_chance * self.next_chance**length > tail:
            longer: JointTally = {}
            arithmetic.add_into(longer, chain, going)
            arithmetic.add_into(longer, last, {None: certain(0, self.sides**length)})
            chain, length = finished(longer), length + 1
        divisor = self.sides**length
        states = [(state, weight * divisor) for state, weight in self.stopping.states]
        for added, exploding in self.exploding.by_origin():
            compounded = arithmetic.add(exploding.joint_weights(), chain)
            states += DieDistribution.of(compounded, added).states
        return DieDistribution(self.exploding.type, states), divisor
