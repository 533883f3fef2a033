"""Keep and drop, by order statistics.

A keep/drop chain selects a range of ranks, so we first keep the highest dice and then the lowest of
those. To keep the best k of n dice, condition on the value v of the k-th best, and on the number b
< k of dice that beat it. If `better`, `tied` and `worse` count the faces on each side of v, that
case has the weight

    C(n, b) * better**b * sum over t >= k - b of C(n - b, t) * tied**t * worse**(n - b - t)

The kept dice again form runs: b dice restricted to the better faces, and k - b dice that show v.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, combinations
from math import comb

from dice_cli.core import Record, Value
from dice_cli.core.dice import ANY_DIE, Steps, kept_ranks
from dice_cli.core.odds.maths import costs, joint
from dice_cli.core.odds.maths.budget import (
    BudgetExceeded,
    choose,
    count_entries,
    power,
    spend,
    steps_to_multiply,
    ways_to_hit,
)
from dice_cli.core.odds.maths.weights import Weights
from dice_cli.core.odds.pools import model
from dice_cli.core.odds.pools.model import Composition, DieOdds, DieState, Order, Run, kept_size

_OnDrop = Callable[[joint.Summaries], joint.Summaries]
_FEW_VALUES = 30  # up to this many values, truncating the unlikely ones saves nothing
_HIGHEST, _LOWEST = -1, 1  # which end to keep, as the direction from best to worst
_MOST_RUNS = 50  # each is a level of recursion


def keep(
    pool: model.PoolOdds, steps: Steps, tail: float, on_drop: _OnDrop, *, rolls_again: bool
) -> model.PoolOdds:
    """The distribution of a pool after the keep/drop chain `steps`.

    - `tail`: the probability that each of three stages may leave out (rare compositions, the
      highest dice, the lowest dice). A pool with no tail of its own stays exact.
    - `on_drop`: maps a die's summaries to its summaries once dropped.
    - `rolls_again`: whether a later modifier explodes or rerolls the kept dice, in which case it
      matters which of two tied dice is kept.
    """
    dice = {die for runs in pool.compositions for die, _ in runs}
    has_summaries = any(state.summaries for die in dice for state, _ in die.states)
    ways_of = {runs: n * model.ways_to_fall(runs) for runs, n in pool.compositions.items()}
    if sum(ways_of.values()) == pool.denominator:
        tail = 0

    to_rank: dict[tuple[Composition, range], int] = {}
    for runs in _likely(ways_of, pool.denominator, tail):
        ranks, weight = kept_ranks(steps, kept_size(runs)), pool.compositions[runs]
        if not has_summaries:
            runs, ranks, ways = _without_surplus(runs, ranks)
            weight *= ways
        to_rank[runs, ranks] = to_rank.get((runs, ranks), 0) + weight

    best = _Ranking(tail, rolls_again, on_drop if has_summaries else None, {}).best
    mixture = model.Mixture()
    for (runs, ranks), weight in to_rank.items():
        for top, ways in best(runs, ranks.stop, _HIGHEST, pool.order):
            # Dice that tie here come from one part of their run, so their order is no less known.
            lowest = best(top, len(ranks), _LOWEST, pool.order) if ranks.start else [(top, 1)]
            for kept, more in lowest:
                mixture.add(kept, weight * ways * more)
    return mixture.pool(pool.denominator, pool.draws, min(pool.order, Order.BY_TERM))


def sum_of_kept(pool: model.PoolOdds, steps: Steps) -> joint.Distribution | None:
    """A fast path for rolls like `4d6kh3`: the sum of the best or worst dice of one small run.

    Returns None for any other pool. It applies the formula above to generating polynomials, each
    packed into one integer (Kronecker substitution). If Q is the polynomial of the better faces
    minus v, the cases for v add up to x**(k*v) times a polynomial in Q, evaluated by Horner's
    method.
    """
    (runs, weight), *others = pool.compositions.items()
    if others or len(runs) != 1:
        return None
    ((die, size),) = runs
    ranks, states = kept_ranks(steps, size), die.states
    if not (ranks and die.kept) or (ranks.start > 0 and ranks.stop < size):
        return None
    if any(state.summaries or state.added or type(state.value) is not int for state, _ in states):
        return None
    wanted, sign, width = len(ranks), -1 if ranks.start else 1, size * die.total.bit_length()
    faces = [(sign * state.value, ways) for state, ways in states[::-sign]]  # the best first
    worst, length = faces[-1][0], wanted * (faces[0][0] - faces[-1][0]) + 1
    if length * width > costs.BITS_IN_A_PACKED_KEEP:
        return None
    spend(
        len(faces)
        * wanted
        * (costs.STEPS_FOR_A_CHOICE + steps_to_multiply(length * width, length * width // wanted))
    )
    packed, better, worse, last = 0, 0, die.total, faces[0][0]
    for value, tied in faces:
        better, worse, cases = better << (last - value) * width, worse - tied, 0
        for beating in reversed(range(wanted)):
            rest = size - beating
            short = sum(
                [comb(rest, n) * tied**n * worse ** (rest - n) for n in range(wanted - beating)]
            )
            cases = cases * better + comb(size, beating) * ((tied + worse) ** rest - short)
        packed += cases << (value - worst) * wanted * width
        better, last = better + tied, value
    mask = (1 << width) - 1
    tally = {
        sign * (wanted * worst + at): weight * (packed >> at * width & mask) for at in range(length)
    }
    return joint.Distribution(
        joint.within_digits({None: Weights.of(tally)}), pool.denominator, pool.draws
    )


def one_of_two(
    one: joint.Distribution, other: joint.Distribution, *, is_lower: bool
) -> joint.Distribution:
    """A fast path for `{a, b}kh1` and `{a, b}kl1`, by running sums of the dropped one's weights."""
    tallies: joint.JointTally = {}
    # Of equal totals the earlier is the higher.
    for kept, dropped, find in ((one, other, bisect_right), (other, one, bisect_left)):
        for others, rival in dropped.weights.items():
            lost, below = joint.when_dropped(others), [0, *accumulate(rival.ways)]
            beaten = [below[-1] - ways for ways in below] if is_lower else below
            for summaries, table in kept.weights.items():
                each = costs.STEPS_FOR_A_TOTAL + steps_to_multiply(table.bits, rival.bits)
                each += costs.STEPS_FOR_A_FRACTION * (not (table.is_whole and rival.is_whole))
                spend(costs.STEPS_FOR_A_PAIR_OF_TABLES + len(rival) + len(table) * each)
                tally = tallies.setdefault(joint.merged(summaries, lost), {})
                known = len(tally)
                for total, ways in table.items():
                    if against := beaten[find(rival.totals, total)]:
                        tally[total] = tally.get(total, 0) + ways * against
                count_entries(len(tally) - known, table.bits + rival.bits)
    weights = joint.finished({summaries: tally for summaries, tally in tallies.items() if tally})
    return joint.Distribution(weights, one.denominator * other.denominator, one.draws + other.draws)


def _likely(ways_of: dict[Composition, int], denominator: int, tail: float) -> list[Composition]:
    """The compositions, omitting the rarest long ones up to a total probability of `tail`."""
    rarest_first = sorted(ways_of, key=ways_of.__getitem__)
    usual_size = kept_size(rarest_first[-1])
    unlikely, lost = set(), 0
    for runs in rarest_first if tail else ():
        if kept_size(runs) > usual_size:
            lost += ways_of[runs]
            if lost / denominator > tail:
                break
            unlikely.add(runs)
    return [runs for runs in ways_of if runs not in unlikely]


def _without_surplus(runs: Composition, ranks: range) -> tuple[Composition, range, int]:
    """Remove constant dice that a keep can't use, so that more compositions become equal.

    Keeping three dice can use at most three of ten sixes. Returns the new composition, the new
    ranks, and the weight of the removed dice.
    """
    if not ranks or (ranks.start > 0 and ranks.stop < kept_size(runs)):
        return runs, ranks, 1
    usable_runs, ways = [], 1
    for die, count in runs:
        usable = min(count, len(ranks)) if len(die) == 1 else count
        usable_runs.append((die, usable))
        ways *= power(die.total, count - usable) if usable < count else 1
    runs = tuple(usable_runs)
    return runs, range(kept_size(runs))[-len(ranks) :] if ranks.start else ranks, ways


# A run split at the value of the last die kept: (better, tied, worse, number of dice).
_Split = tuple[DieOdds, DieOdds, DieOdds, int]
_Choice = tuple[list[Run], list[Run], int]  # (kept runs, dropped runs, weight)


class _Ranking(Record):
    """Selects the highest or lowest dice of a composition. See `keep` for the fields."""

    tail: float
    rolls_again: bool
    on_drop: _OnDrop | None
    known: dict[DieOdds, DieOdds | None]  # the cache for `_dropped`

    def best(
        self, runs: Composition, wanted: int, end: int, order: Order
    ) -> Iterator[tuple[Composition, int]]:
        """Yield (composition, weight) for each result of keeping `wanted` dice from one `end`."""
        if wanted >= kept_size(runs):
            yield runs, 1
            return
        in_play = [run for run in runs if run[0].kept]
        dropped_before = [run for run in runs if not run[0].kept]
        if not wanted:
            ways, dropped = self._drop(in_play)
            yield model.compose(dropped + dropped_before), ways
            return
        # Of equal dice the earlier is the higher, so the lowest are sought from the last run back.
        for kept, dropped, ways in self._choices(in_play[::-end], wanted, end, order):
            yield model.compose(kept[::-end] + dropped + dropped_before), ways

    def _choices(self, runs: list[Run], wanted: int, end: int, order: Order) -> Iterator[_Choice]:
        """Yield every choice of kept dice, conditioning on the value of the last one kept.

        It stops early once the remaining values have a total probability of at most the tail.
        """
        if len(runs) > _MOST_RUNS:
            raise BudgetExceeded
        values = sorted({state.value for die, _ in runs for state, _ in die.states})
        tail = self.tail if len(values) > _FEW_VALUES else 0
        all_ways = ways_left = model.ways_to_fall(runs) if tail else 1
        for value in values:
            splits = [_split(die, size, value, end) for die, size in runs]
            for choice in self._ending_at_the_split(splits, wanted, order):
                yield choice
                kept, dropped, ways = choice
                ways_left -= ways * model.ways_to_fall(kept + dropped) if tail else 0
            if tail and ways_left / all_ways <= tail:
                return

    def _ending_at_the_split(
        self, splits: list[_Split], wanted: int, order: Order
    ) -> Iterator[_Choice]:
        """Yield the choices in which the last die kept has the value that the runs are split at."""
        if self.on_drop or self.rolls_again:
            self._check_ties(splits, order)
        for beating, ways in _ways_to_beat(splits, wanted):
            for kept, dropped, more in self._ways_to_tie(splits, beating, wanted - sum(beating)):
                yield kept, dropped, ways * more

    def _ways_to_tie(self, splits: list[_Split], beating: list[int], wanted: int) -> list[_Choice]:
        """The choices for filling the `wanted` remaining places with dice tied at the split.

        Earlier runs take priority. `beating` is the number of better dice in each run.
        """
        better, tied, worse, size = splits[0]
        size, beats, choices = size - beating[0], (better, beating[0]), []
        if tied.total and size >= wanted:
            for ways, dropped in self._ways_to_fill(tied, worse, size, wanted):
                choices.append(([beats, (tied, wanted)], dropped, ways))
        if len(splits) == 1:
            return choices
        later = list(zip(splits[1:], beating[1:], strict=True))
        if choices:  # the first run fills every place, so the later ones keep only their better
            top = [(split[0], beat) for split, beat in later]
            more, rest = self._drop([(tie.joined(low), n - b) for (_, tie, low, n), b in later])
            choices = [(kept + top, dropped + rest, ways * more) for kept, dropped, ways in choices]
        can_tie_later = sum([n - beat for (_, tie, _, n), beat in later if tie.total])
        fewest = max(wanted - can_tie_later, 0 if worse.total else size)
        for count in range(fewest, min(size, wanted - 1) + 1 if tied.total else 1):
            ways, dropped = self._drop([(worse, size - count)])
            ways *= choose(size, count)
            for top, rest, more in self._ways_to_tie(splits[1:], beating[1:], wanted - count):
                choices.append(([beats, (tied, count), *top], dropped + rest, ways * more))
        return choices

    def _ways_to_fill(
        self, tied: DieOdds, worse: DieOdds, size: int, wanted: int
    ) -> list[tuple[int, list[Run]]]:
        """(weight, dropped runs) for the cases in which at least `wanted` of `size` dice tie."""
        counts = range(wanted if worse.total else size, size + 1)
        if self.on_drop and (self._dropped(tied) or self._dropped(worse)):
            drops = [self._drop([(tied, n - wanted), (worse, size - n)]) for n in counts]
            return [(choose(size, n) * w, d) for n, (w, d) in zip(counts, drops, strict=True)]
        if len(counts) > wanted:  # there are fewer cases that fall short
            short = ways_to_hit(size, range(wanted), tied.total, worse.total)
            ways = power(tied.total + worse.total, size) - short
        else:
            ways = ways_to_hit(size, counts, tied.total, worse.total)
        return [(ways // tied.total**wanted, [])]

    def _drop(self, runs: list[Run]) -> tuple[int, list[Run]]:
        """Drop runs. Returns the weight of those that vanish, and those that a game still sees."""
        ways, dropped_runs = 1, []
        for die, count in runs:
            if count and self.on_drop and (dropped := self._dropped(die)):
                dropped_runs.append((dropped, count))
            else:
                ways *= power(die.total, count)
        return ways, dropped_runs

    def _dropped(self, die: DieOdds) -> DieOdds | None:
        """The die after it is dropped, with value 0 and only its summaries. None if it has none."""
        if self.on_drop and die not in self.known:
            states = [(DieState(0, self.on_drop(each.summaries)), n) for each, n in die.states]
            has_summary = any(state.summaries for state, _ in states)
            self.known[die] = DieOdds(ANY_DIE, states, kept=False) if has_summary else None
        return self.known.get(die)

    def _check_ties(self, splits: list[_Split], order: Order) -> None:
        """Raise `BudgetExceeded` if the result depends on an order of tied dice that was lost."""
        if order is Order.EXACT:
            return
        tied = {(die.type, state) for _, die, _, _ in splits for state, _ in die.states}
        if len(tied) <= (len({die_type for die_type, _ in tied}) if order is Order.BY_TERM else 1):
            return
        drop, merged = self.on_drop or joint.when_dropped, joint.merged
        pairs = combinations({state.summaries for _, state in tied}, 2)
        if self.rolls_again or any(merged(a, drop(b)) != merged(drop(a), b) for a, b in pairs):
            raise BudgetExceeded


def _split(die: DieOdds, size: int, value: Value, end: int) -> _Split:
    better, tied, worse = die.split_at(value)[::end]
    return better, tied, worse, size


def _ways_to_beat(splits: list[_Split], wanted: int) -> list[tuple[list[int], int]]:
    """Every choice of how many dice in each run beat the split, with its binomial weight.

    The counts of a choice add up to less than `wanted`.
    """
    choices: list[tuple[list[int], int]] = [([], 1)]
    for better, tied, worse, size in splits:
        fewest, most = 0 if tied.total or worse.total else size, size if better.total else 0
        choices = [
            ([*counts, count], ways * choose(size, count))
            for counts, ways in choices
            for count in range(fewest, min(most, wanted - 1 - sum(counts)) + 1)
        ]
    return choices
