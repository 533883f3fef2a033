"""The distribution of a run of exploding dice.

A die either stops, or explodes and adds a chain: zero or more dice that explode again, and then a
last die that doesn't. If k dice explode, the total number m of added dice that explode again is
negative binomial:

    P(m) = C(k + m - 1, m) * going ** m * last ** k / sides ** (k + m)

where `going` and `last` are the numbers of faces that do and don't explode.

A cap of c extra rolls can cut the chains short. If only j < k of them end, there are C(c, j) ways
to choose which of the c rolls ended one.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from dice_cli.core import Test
from dice_cli.core.odds.maths import costs, joint
from dice_cli.core.odds.maths.budget import BudgetExceeded, choose, power, spend
from dice_cli.core.odds.maths.weights import certain
from dice_cli.core.odds.pools import model
from dice_cli.core.odds.pools.model import Case, DieOdds, Order, PoolOdds, Run, compose
from dice_cli.core.tree import nodes

# One result for the dice that explode: (extra rolls used, runs, weight).
_Growth = tuple[int, list[Run], int]


class Explosion:
    """The distributions that describe how one die explodes.

    The original die's states are split into `stopping` and `exploding`. An added die's states are
    split into `going`, which explode again, and `last`, which end the chain.
    """

    def __init__(
        self,
        die: DieOdds,
        added: DieOdds,
        explodes: Test,
        node: nodes.Explode,
        *,
        only_summed: bool,
    ) -> None:
        self._with_chain = cache(self._die_with_chain)
        self.exploding, self.stopping = die.partition(explodes)
        self.going, self.last = added.partition(lambda face: not node.once and explodes(face))
        self.sides = added.total
        # The chances of a first added die, and of each one after it.
        self.chances = self.exploding.total / die.total, self.going.total / added.total
        if node.penalty:
            self.going = self.going.with_values(lambda value: value - node.penalty)
            # Moving the last die's penalty to the first keeps the sum, and enables a shortcut.
            if only_summed and not node.cap:
                self.exploding = self.exploding.with_values(lambda value: value - node.penalty)
            else:
                self.last = self.last.with_values(lambda value: value - node.penalty)

    def cases(self, count: int, tail: float) -> list[Case]:
        """The cases for `count` dice with no cap, omitting a probability of at most `tail`."""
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
            first_rolls = [(stopping, count - chains), (exploding, chains)]
            chance = choices * model.ways_to_fall(first_rolls) / all_ways
            if self.going and chance <= tail and chains > count * self.chances[0]:
                break
            for going, ways in enumerate(self._ways_to_go_on(chains, tail / max(chance, tail))):
                runs = compose([*first_rolls, (self.last, chains), (self.going, going)])
                cases.append((runs, choices * ways, power(self.sides, chains + going)))
        return cases

    def _ways_to_go_on(self, chains: int, tail: float) -> list[int]:
        """The coefficients C(chains + m - 1, m), for m = 0, 1, 2, ... further explosions.

        The list ends when the probability of a larger m is at most `tail`.
        """
        ways = [1]
        term = covered = power(self.last.total, chains)
        all_ways = power(self.sides, chains)
        while (all_ways - covered) / all_ways > tail:
            going = len(ways)
            ways.append(ways[-1] * (chains + going - 1) // going)
            term = term * self.going.total * (chains + going - 1) // going
            covered, all_ways = covered * self.sides + term, power(self.sides, chains + going)
        return ways

    def compound(self, tail: float) -> tuple[DieOdds, int]:
        """The die after compounding (`!!`) with no cap, and the divisor of its weights."""
        last, going = self.last.joint_weights(), self.going.joint_weights()
        chain: joint.JointWeights = {}
        length = 0
        # Horner's scheme: a chain is one die that goes on and a shorter chain, or the last die.
        while not length or self.chances[0] * self.chances[1] ** length > tail:
            longer = joint.add_into({}, chain, going)
            joint.add_into(longer, last, {None: certain(0, self.sides**length)})
            chain, length = joint.finished(longer), length + 1
        divisor = self.sides**length
        states = [(state, weight * divisor) for state, weight in self.stopping.states]
        return DieOdds(self.exploding.type, states + self._summed_with(chain)), divisor

    def _summed_with(self, chain: joint.JointWeights) -> list[model.WeightedState]:
        """The exploding states, convolved with the distribution of their chain's sum."""
        states = []
        for added, exploding in self.exploding.by_origin():
            compounded = joint.add(exploding.joint_weights(), chain)
            states += DieOdds.of(compounded, added=added).states
        return states

    def capped(self, count: int, cap: int, *, compounds: bool) -> Iterator[tuple[int, Case]]:
        """Yield (extra rolls used, case) for `count` dice that share `cap` extra rolls."""
        chains = self._compound_chains(cap) if compounds else self._loose_chains(cap)
        for number, ways_to_grow in zip(range(count + 1), chains, strict=False):
            for used, runs, ways in ways_to_grow:
                runs = [(self.stopping, count - number), *runs]
                if all(die.total for die, size in runs if size):
                    ways *= choose(count, number)
                    yield used, (compose(runs), ways, power(self.sides, used))

    def _loose_chains(self, cap: int) -> Iterator[list[_Growth]]:
        """Yield the capped results for 0, 1, 2, ... exploding dice, without compounding."""
        for chains in itertools.count():
            # Either every chain ends, or the cap is used up while some have not.
            spare = range(cap - chains + 1 if chains else 1)
            ended = [(chains, n, choose(chains + n - 1, n) if n else 1) for n in spare]
            cut = [(last, cap - last, choose(cap, last)) for last in range(min(chains, cap + 1))]
            first = self.exploding, chains
            yield [
                (last + going, [first, (self.last, last), (self.going, going)], ways)
                for last, going, ways in ended + cut
            ]

    def _compound_chains(self, cap: int) -> Iterator[list[_Growth]]:
        """Yield the capped results for 0, 1, 2, ... exploding dice, with compounding.

        Each chain is summed into its own die, so we must track the individual chain lengths.
        """
        ended: Counter[tuple[int, ...]] = Counter([()])  # the weight of each multiset of lengths
        cut: list[tuple[list[Run], int, int]] = []  # (runs, number of dice, weight)
        for chains in itertools.count():
            runs_of = {
                each: [(self._with_chain(n - 1, ends=True), 1) for n in each] for each in ended
            }
            grown = [(sum(lengths), runs_of[lengths], ways) for lengths, ways in ended.items()]
            yield grown + [(cap, [*runs, (self.exploding, chains - n)], w) for runs, n, w in cut]
            longer: Counter[tuple[int, ...]] = Counter()
            for lengths, ways in ended.items():
                left = cap - sum(lengths)
                spend(costs.STEPS_FOR_A_SIDE * left)
                unended = self._with_chain(left, ends=False), 1
                cut.append(([*runs_of[lengths], unended], chains + 1, ways))
                for length in range(1, left + 1):
                    longer[tuple(sorted((*lengths, length)))] += ways
            ended = longer

    def _die_with_chain(self, going: int, *, ends: bool) -> DieOdds:
        """An exploding die plus `going` rolls that explode again, and a last roll if it `ends`."""
        chain: joint.JointWeights = self.last.joint_weights() if ends else {None: certain(0)}
        if going and chain:
            more = self.going.joint_weights()
            chain = more and joint.add(chain, joint.sum_of_copies(more, going))
        return DieOdds(self.exploding.type, self._summed_with(chain) if chain else [])


ExplosionOf = Callable[[DieOdds], Explosion]


def with_cap(pool: PoolOdds, cap: int, explosion_of: ExplosionOf, *, compounds: bool) -> PoolOdds:
    """The pool after an explosion that adds at most `cap` rolls, which go to the earliest dice."""

    @cache
    def cases_of(die: DieOdds, count: int, left: int) -> dict[int, list[Case]]:
        if not (die.kept and left and explosion_of(die).exploding):
            return {0: model.one_run(die, count)}
        by_rolls = defaultdict(list)
        for used, case in explosion_of(die).capped(count, left, compounds=compounds):
            by_rolls[used].append(case)
        return by_rolls

    mixture, most = model.Mixture(), 0
    for runs, weight in pool.compositions.items():
        rivals = [die for die, _ in runs if die.kept and explosion_of(die).exploding]
        unlike = set(rivals) if compounds else {die.type for die in rivals}
        if len(unlike) > 1 and pool.order < (Order.EXACT if compounds else Order.BY_TERM):
            raise BudgetExceeded  # it matters which dice come first, and that is no longer known
        so_far: dict[int, list[Case]] = {0: [((), weight, 1)]}  # by the rolls added
        for die, count in runs:
            grown: dict[int, list[Case]] = defaultdict(list)
            for before, cases in so_far.items():
                for used, more in cases_of(die, count, cap - before).items():
                    grown[before + used] += model.side_by_side(cases, more)
            so_far = grown
        mixture.extend(itertools.chain(*so_far.values()))
        most = max(most, *so_far)
    return mixture.pool(pool.denominator, pool.draws + most, min(pool.order, Order.BY_TERM))
