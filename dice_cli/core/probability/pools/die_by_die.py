"""The modifiers that go through a pool die by die: explosions, rerolls and bounds.

Each changes a run of identical dice without regard to the others. A reroll leaves one die, with

    P(v) = P(v and it stays) + P(it is rejected) * P(a new die ends on v)

In an explosion, a die either stops, or explodes and adds a chain: some dice that go on,
and then a last one. If k dice explode, the ways for m dice in all to go on are negative binomial:

    C(k + m - 1, m) * going ** m * last ** k, over sides ** (k + m)

where `going` and `last` are the numbers of faces that do and do not explode.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from dice_cli.core.dice import DieType, Test
from dice_cli.core.limits import Limits
from dice_cli.core.numbers import Value
from dice_cli.core.probability.maths.budget import choose, power, spend
from dice_cli.core.probability.maths.distribution import (
    JointArithmetic,
    JointTally,
    JointWeights,
    finished,
)
from dice_cli.core.probability.maths.weights import certain
from dice_cli.core.probability.pools.composition import (
    Case,
    Mixture,
    Order,
    PoolDistribution,
    compose,
    side_by_side,
    ways_to_fall,
)
from dice_cli.core.probability.pools.die import STEPS_FOR_A_STATE, DieDistribution, DieState
from dice_cli.core.probability.pools.extra_draws import most_explosions, most_rerolls
from dice_cli.core.syntax import nodes

# What becomes of a run of identical dice: its cases, and the most dice that this draws.
_Change: TypeAlias = tuple[list[Case], int]


class DieByDie:
    def __init__(self, arithmetic: JointArithmetic, limits: Limits) -> None:
        self._arithmetic = arithmetic
        self._limits = limits
        self.new_die = cache(self._new_die)

    def _new_die(self, die_type: DieType, added: bool) -> DieDistribution:
        """The distribution of a newly thrown die. `added` says that an explosion threw it."""
        spend(die_type.size * STEPS_FOR_A_STATE)  # before a die of a billion sides is listed
        summarize, added = self._arithmetic.summarize, added and self._arithmetic.reads_dice
        states = [
            DieState(face, summarize(die_type, face, added), added) for face in die_type.faces
        ]
        return DieDistribution(die_type, [(state, 1) for state in states])

    def clamp(self, pool: PoolDistribution, bounded: Callable[[Value], Value]) -> PoolDistribution:
        clamped = cache(lambda die: die.with_values(bounded))
        return _change_runs(pool, lambda die, count: (_one_run(clamped(die), count), 0))

    def reroll(self, pool: PoolDistribution, rejects: Test, once: bool) -> PoolDistribution:
        @cache
        def rerolled(die: DieDistribution) -> tuple[DieDistribution, int, float, float]:
            """The die, the divisor of its weights, and the chances of a first and a next reroll."""
            rejected, staying = die.partition(rejects)
            if not rejected:
                return die, 1, 0, 0
            states: list[tuple[DieState, int]] = []
            for added, replaced in rejected.by_origin():
                new = self.new_die(die.real_type, added)
                accepted = new if once else new.partition(rejects)[1]
                states += [(state, replaced.total * ways) for state, ways in accepted.states]
            states += [(state, weight * accepted.total) for state, weight in staying.states]
            chances = rejected.total / die.total, 1 - accepted.total / new.total
            return DieDistribution(die.type, states), accepted.total, *chances

        def change(die: DieDistribution, count: int) -> _Change:
            new, divisor, first_chance, next_chance = rerolled(die)
            draws = most_rerolls(count, first_chance, next_chance, self._limits)
            return _one_run(new, count, divisor), draws

        return _change_runs(pool, change)

    def explode(
        self,
        pool: PoolDistribution,
        node: nodes.Explode,
        threshold: Test | None,
        tail: float,
        only_summed: bool,
    ) -> PoolDistribution:
        """The pool after an explosion. With `only_summed`, nothing later looks at single dice."""
        tail /= max(1, *map(len, pool.compositions))
        most_dice = pool.most_dice

        @cache
        def explosion_of(die: DieDistribution) -> Explosion:
            added = self.new_die(die.real_type, True)
            explodes = die.real_type.explosion_test(threshold)
            return Explosion(die, added, explodes, node, only_summed)

        @cache
        def compounded(die: DieDistribution) -> tuple[DieDistribution, int]:
            return explosion_of(die).compound(tail / most_dice, self._arithmetic)

        def change(die: DieDistribution, count: int) -> _Change:
            explosion = explosion_of(die)
            if not explosion.exploding:
                return _one_run(die, count), 0
            draws = most_explosions(
                count, explosion.first_chance, explosion.next_chance, self._limits
            )
            if node.compounds and not only_summed:
                new, divisor = compounded(die)
                return _one_run(new, count, divisor), draws
            return explosion.cases(count, tail), draws

        result = _change_runs(pool, change)
        return result if node.compounds else result._replace(order=min(result.order, Order.BY_TERM))


def _change_runs(
    pool: PoolDistribution, change: Callable[[DieDistribution, int], _Change]
) -> PoolDistribution:
    """The pool with each run of kept dice replaced by the cases that `change` gives for it."""
    change = cache(change)
    mixture = Mixture()
    most_draws = 0
    for runs, weight in pool.compositions.items():
        so_far: list[Case] = [((), weight, 1)]
        draws = 0
        for die, count in runs:
            cases, more = change(die, count) if die.kept else (_one_run(die, count), 0)
            so_far = side_by_side(so_far, cases)
            draws += more
        mixture.extend(so_far)
        most_draws = max(most_draws, draws)
    return mixture.pool(pool.scale, pool.draws + most_draws, pool.order)


def _one_run(die: DieDistribution, count: int, divisor: int = 1) -> list[Case]:
    """The single case of `count` identical dice, each with its weights divided by `divisor`."""
    return [(((die, count),), 1, power(divisor, count))]


class Explosion:
    """How one kind of die explodes.

    The die's own states are split into `stopping` and `exploding`. Those of a die that it adds are
    split into `going`, which explode again, and `last`.
    """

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
        """For 0, 1, 2 and more dice that explode again, the ways to share them among the chains."""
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
        """The distribution of one die with its chain summed into it, and the divisor of its
        weights.
        """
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
