"""Binomial coefficients and powers, paid for by the size of the answer."""

import math
from functools import lru_cache

from dice_cli.core.probability.budget import spend, steps_to_multiply

_STEPS_FOR_A_CHOICE = 64  # each opens a case, with lists of its own
_STEPS_FOR_A_POWER = 12


def choose(size: int, count: int) -> int:
    """In how many ways `count` of `size` dice can be picked."""
    half_bits = min(size, count * size.bit_length()) // 2
    spend(_STEPS_FOR_A_CHOICE + _steps_for(half_bits))
    return math.comb(size, count)


def power(base: int, exponent: int) -> int:
    if exponent < 2:
        return base if exponent else 1
    half_bits = (base - 1).bit_length() * exponent // 2
    spend(_STEPS_FOR_A_POWER + _steps_for(half_bits))
    result: int = base**exponent
    return result


def ways_to_hit(size: int, counts: range, hits: int, misses: int) -> int:
    """In how many ways the number of `size` dice that show one of `hits` faces is in `counts`."""
    half_bits = (hits + misses).bit_length() * size // 2
    middle = (counts.start + counts.stop - 1) / 2
    spend(
        len(counts) * (_STEPS_FOR_A_POWER + min(middle, size - middle) / 2 + _steps_for(half_bits))
    )
    return sum(
        [math.comb(size, count) * hits**count * misses ** (size - count) for count in counts]
    )


@lru_cache(1_000)
def _steps_for(half_bits: int) -> float:
    """One product to work a number out from its halves, and one to multiply a weight by it."""
    return 2 * steps_to_multiply(half_bits, half_bits)
