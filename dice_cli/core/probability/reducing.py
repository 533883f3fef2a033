"""Many fractions over one large scale, in lowest terms.

A gcd of two numbers of n digits takes n**2 steps, but a scale is a product of dice's sides, and so
has only small primes. Dividing those out takes n.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

_LARGE_BITS = 2_000
_SMALL_PRIMES = math.lcm(*range(1, 200))  # has each of them as a factor


class _Reduced(NamedTuple):
    """`Fraction` trusts a `Rational` to be in lowest terms, and takes no gcd of it."""

    numerator: int
    denominator: int


Rational.register(_Reduced)


def fractions_over(scale: int, weights: Iterable[int]) -> Iterator[Fraction]:
    primes = math.gcd(scale, _SMALL_PRIMES)
    if scale.bit_length() < _LARGE_BITS or pow(primes, scale.bit_length(), scale):
        return (Fraction(weight, scale) for weight in weights)
    return (_reduced(weight, scale, primes) for weight in weights)


def _reduced(weight: int, scale: int, primes: int) -> Fraction:
    twos = min((weight & -weight).bit_length(), (scale & -scale).bit_length()) - 1
    weight, scale, factor = weight >> twos, scale >> twos, primes
    while (factor := math.gcd(factor, weight % factor, scale % factor)) > 1:
        weight, scale, factor = weight // factor, scale // factor, factor * factor
    reduced: Any = _Reduced(weight, scale)
    return Fraction(reduced)
