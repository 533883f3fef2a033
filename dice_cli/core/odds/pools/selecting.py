"""The modifiers that select dice by a condition: `keep`, `drop` and a capped reroll.

This is a binomial split: k of n identical dice meet the condition in C(n, k) ways, and both groups
are runs again.

A capped reroll visits the matching values one at a time, starting from the end that it prefers. At
each value it splits off the undecided dice that show it, and rerolls as many as the cap still
allows.
"""

from collections import Counter
from functools import cache

from dice_cli.core import DieType, Test, Value
from dice_cli.core.dice import ANY_DIE, Selector
from dice_cli.core.odds.maths import budget, costs, joint
from dice_cli.core.odds.pools import model
from dice_cli.core.odds.pools.die_by_die import DieByDie, change_runs
from dice_cli.core.odds.pools.model import Case, Composition, DieOdds, DieState, Order, PoolOdds

# One run in a capped reroll: (die without the values visited, undecided dice, decided runs).
_Progress = tuple[DieOdds, int, Composition]
_Cases = Counter[tuple[int, tuple[_Progress, ...]]]  # weights by (rerolls left, state of each run)


def filtered(pool: PoolOdds, keeps: Test, *, only_summed: bool) -> PoolOdds:
    """The pool without the dice that fail `keeps`. If `only_summed`, they become zeros instead."""

    def change(die: DieOdds, count: int) -> tuple[list[Case], int]:
        kept, dropped = die.partition(keeps)
        states = [
            (DieState(0, joint.when_dropped(each.summaries)), n) for each, n in dropped.states
        ]
        if only_summed:
            return model.one_run(DieOdds(die.type, [*kept.states, *states]), count), 0
        is_seen = any(state.summaries for state, _ in states)
        gone = DieOdds(ANY_DIE, states, kept=False)
        cases = []
        for size in range(0 if dropped else count, count + 1 if kept else 1):
            ways = budget.choose(count, size) * (
                1 if is_seen else budget.power(gone.total, count - size)
            )
            cases.append((model.compose([(kept, size), (gone, (count - size) * is_seen)]), ways, 1))
        return cases, 0

    result = change_runs(pool, change)
    return result._replace(order=min(result.order, Order.BY_TERM))


def rerolled_within(pool: PoolOdds, selector: Selector, rules: DieByDie) -> PoolOdds:
    """The pool after rerolling, once each, the dice that a capped `selector` chooses."""
    assert selector.test
    assert selector.most is not None
    mixture, capped = model.Mixture(), _Capped(rules)
    for runs, weight in pool.compositions.items():
        values = {state.value for die, _ in runs if die.kept for state, _ in die.states}
        cases: _Cases = Counter({(selector.most, tuple((die, n, ()) for die, n in runs)): weight})
        for value in sorted(filter(selector.test, values), reverse=selector.from_the_top):
            capped.check_ties(runs, value, pool.order)
            for index in [index for index, (die, _) in enumerate(runs) if die.kept]:
                cases = capped.after(cases, index, value)
        for (_, progress), ways in cases.items():
            grown = [run for die, count, settled in progress for run in (*settled, (die, count))]
            divisor = model.ways_to_fall(run for run in grown if run[0] in capped.new_dice.values())
            mixture.add(model.compose(grown), ways, divisor)
    draws = pool.draws + min(selector.most, pool.most_dice)
    return mixture.pool(pool.denominator, draws, min(pool.order, Order.BY_TERM))


class _Capped:
    """Advances the cases of a capped reroll, one value and one run at a time."""

    def __init__(self, rules: DieByDie) -> None:
        self._rules = rules
        self._parts = cache(lambda die, value: die.partition(lambda other: other == value))
        self.new_dice: dict[tuple[DieType, bool], DieOdds] = {}  # by type, and whether it is added

    def after(self, cases: _Cases, index: int, value: Value) -> _Cases:
        """Split each case on how many undecided dice in the run at `index` show `value`."""
        grown: _Cases = Counter()
        for (left, progress), ways in cases.items():
            die, count, settled = progress[index]
            showing, others = self._parts(die, value)
            if not (left and count and showing):
                grown[left, progress] += ways
                continue
            budget.pay_for_cases(
                costs.CASES_FOR_A_CAPPED_REROLL + count, len(grown), ways.bit_length()
            )
            for size in range(0 if others else count, count + 1):
                rerolled = min(size, left)
                lots = Counter(dict(settled))
                lots.update({self._replacement(showing): rerolled, showing: size - rerolled})
                own = others, count - size, tuple((+lots).items())
                more = budget.choose(count, size) * budget.power(showing.total, rerolled)
                grown[left - rerolled, (*progress[:index], own, *progress[index + 1 :])] += (
                    ways * more
                )
        return grown

    def _replacement(self, showing: DieOdds) -> DieOdds:
        """The fresh die that replaces `showing`, as an object distinct from the pool's dice."""
        ((state, _),) = showing.states
        if (key := (showing.type, state.added)) not in self.new_dice:
            states = self._rules.new_die(showing.type, added=state.added).states
            self.new_dice[key] = DieOdds(showing.type, states)
        return self.new_dice[key]

    @staticmethod
    def check_ties(runs: Composition, value: Value, order: Order) -> None:
        """Raise `BudgetExceeded` if the result depends on an order of tied dice that was lost."""
        tied = [
            {(die.type, each) for each, _ in die.split_at(value)[1].states}
            for die, _ in runs
            if die.kept
        ]
        unlike = set().union(*tied)
        allowed = {Order.UNKNOWN: 1, Order.BY_TERM: len({die_type for die_type, _ in unlike})}
        if any(len(each) > 1 for each in tied) or len(unlike) > allowed.get(order, len(unlike)):
            raise budget.BudgetExceeded
