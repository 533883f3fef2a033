"""The work that one answer may take, counted in steps so that every machine decides alike.

A step is about one operation on small integers in a Python loop.
The mathematics does not count its own steps. It is built from primitives that do: the sums in
`weights.py`, the binomials and powers here, `DieOdds`, `compose` and `Mixture`.
"""

import math
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache

from dice_cli.core.odds.maths import costs
from dice_cli.core.tree import nodes
from dice_cli.core.tree.queries import literal


class BudgetExceeded(Exception):
    """No exact method fits the budget, so the roll must be simulated."""


class _Budget:
    """The steps and the memory that one query has left."""

    def __init__(self, steps: float) -> None:
        self.given = self.steps = steps
        self.tally_bytes = costs.BYTES_IN_ALL_TALLIES


_current: ContextVar[_Budget] = ContextVar("budget")


def start_budget(steps: float = costs.EXACT_STEPS) -> None:
    """Give the work that follows in this thread a fresh budget."""
    _current.set(_Budget(steps))


def steps_used() -> float:
    """How many steps of this thread's budget have been spent."""
    budget = _current.get()
    return budget.given - max(budget.steps, 0)


def spend(steps: float) -> None:
    """Pay for work that is about to be done, or raise `BudgetExceeded`."""
    left = _current.get()
    left.steps -= steps
    if left.steps < 0:
        raise BudgetExceeded


def check_size(entries: int, bits: int) -> None:
    """Give up unless a table of `entries` weights of `bits` bits fits in memory."""
    if _bytes(entries, bits) > costs.BYTES_IN_ONE_TABLE:
        raise BudgetExceeded


def count_entries(entries: int, bits: int) -> None:
    """Pay for the memory of new entries in a tally. All tallies share one allowance."""
    left = _current.get()
    left.tally_bytes -= _bytes(entries, bits)
    if left.tally_bytes < 0:
        raise BudgetExceeded
    spend(2 * entries)  # to put them in order later


def pay_for_cases(cases: int, held: int, bits: int) -> None:
    """Pay to add some cases to a table that holds `held` already, with weights of `bits` bits."""
    check_size(costs.ENTRIES_FOR_A_STATE * (held + cases), bits)
    spend(cases * (costs.STEPS_FOR_A_STATE + steps_to_multiply(bits // 2, bits // 2)))


def _bytes(entries: int, bits: int) -> int:
    return entries * (costs.BYTES_IN_AN_ENTRY + bits // costs.BITS_IN_A_BYTE)


def steps_to_add(bits: int) -> float:
    """The cost, in steps, of adding two numbers of `bits` bits."""
    return 1 + bits / costs.DIGIT_BITS / costs.DIGITS_ADDED_IN_A_STEP


def steps_to_multiply(bits: int, other_bits: int) -> float:
    """The cost, in steps, of multiplying two numbers of these sizes in bits."""
    if bits + other_bits < costs.SMALL_BITS:
        return 1
    short, long = sorted((bits / costs.DIGIT_BITS + 1, other_bits / costs.DIGIT_BITS + 1))
    if short > costs.KARATSUBA_DIGITS:
        short = (
            costs.KARATSUBA_DIGITS * (short / costs.KARATSUBA_DIGITS) ** costs.KARATSUBA_EXPONENT
        )
    return steps_to_add(bits + other_bits) + short * long / costs.DIGIT_PRODUCTS_IN_A_STEP


def steps_for(node: nodes.Node) -> int:
    """The cost, in steps, of one use of a node's own operator or function."""
    match node:
        case nodes.Binary("**", _, exponent) | nodes.Call("pow", (_, exponent)):
            is_whole = isinstance(literal(exponent), int) or isinstance(exponent, nodes.DiceTerm)
            return costs.STEPS_FOR_A_POWER if is_whole else costs.STEPS_FOR_A_ROOT
        case nodes.Call("sqrt"):
            return costs.STEPS_FOR_A_ROOT
        case nodes.Binary("/"):
            return costs.STEPS_FOR_A_FRACTION
    return costs.STEPS_FOR_AN_OPERATOR


def choose(size: int, count: int) -> int:
    """The number of ways to pick `count` of `size` dice."""
    half_bits = min(size, count * size.bit_length()) // 2
    factors = costs.STEPS_FOR_A_FACTOR * steps_to_add(size) * min(count, size - count)
    spend(costs.STEPS_FOR_A_CHOICE + max(factors, 0) + _steps_from_halves(half_bits))
    return math.comb(size, count)


def power(base: int, exponent: int) -> int:
    """A whole power, paid for before it is worked out."""
    if exponent < 2:
        return base if exponent else 1
    half_bits = (base - 1).bit_length() * exponent // 2
    spend(costs.STEPS_FOR_A_WHOLE_POWER + _steps_from_halves(half_bits))
    result: int = base**exponent
    return result


def ways_to_hit(size: int, counts: range, hits: int, misses: int) -> int:
    """The ways for `size` dice to fall so that the number of hits is in `counts`.

    Each die has `hits` faces that are hits, and `misses` that are not.
    """
    half_bits = (hits + misses).bit_length() * size // 2
    middle = (counts.start + counts.stop - 1) / 2
    factors = costs.STEPS_FOR_A_FACTOR * steps_to_add(size) * min(middle, size - middle)
    spend(len(counts) * (costs.STEPS_FOR_A_WHOLE_POWER + factors + _steps_from_halves(half_bits)))
    return sum([math.comb(size, n) * hits**n * misses ** (size - n) for n in counts])


def ways_to_show(size: int, faces: int) -> Iterator[int]:
    """Yield the ways for 0, 1, 2 and so on of `size` dice to each show one of `faces` faces."""
    bits = size * faces.bit_length()
    check_size(size, bits)
    spend(size * (costs.STEPS_FOR_A_WHOLE_POWER + costs.SUMS_FOR_A_BINOMIAL * steps_to_add(bits)))
    ways = 1
    for count in range(size + 1):
        yield ways
        ways = ways * (size - count) * faces // (count + 1)


@lru_cache(1_000)
def _steps_from_halves(half_bits: int) -> float:
    """The cost, in steps, of making a number of `2 * half_bits` bits and multiplying by it.

    Each of the two is taken to cost one product of two numbers of `half_bits` bits.
    """
    return 2 * steps_to_multiply(half_bits, half_bits)
