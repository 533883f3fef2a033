"""Sums of independent totals. A table of weights is a polynomial, and a sum is a product."""

from __future__ import annotations

from itertools import accumulate, repeat
from operator import sub
from typing import Any, TypeAlias

from dice_cli.core.probability.budget import Budget, steps_to_add, steps_to_multiply

# Each total, an int or a Fraction, and the whole number of ways that it comes about (never 0).
Weights: TypeAlias = dict[Any, int]

STEPS_FOR_A_FRACTION = 40


def is_whole(weights: Weights) -> bool:
    return set(map(type, weights)) == {int}


def bits_of(weights: Weights) -> int:
    return max(weights.values()).bit_length()


def add_into(target: Weights, weights: Weights, budget: Budget) -> None:
    bits = bits_of(weights)
    budget.spend(len(weights) * steps_to_add(bits) * (1 if is_whole(weights) else 20))
    budget.hold(len(target), bits)
    get = target.get
    for total, weight in weights.items():
        target[total] = get(total, 0) + weight


def convolve(one: Weights, other: Weights, budget: Budget) -> Weights:
    """The weights of a sum, by whichever method takes the fewest steps."""
    if len(one) < len(other):
        one, other = other, one
    bits, other_bits = bits_of(one), bits_of(other)
    sum_bits = bits + other_bits + len(other).bit_length()
    pairs = len(one) * len(other)
    steps = pairs * (1 + steps_to_multiply(bits, other_bits))
    if not (is_whole(one) and is_whole(other)):
        steps += pairs * STEPS_FOR_A_FRACTION
    elif len(other) > 2:
        width, other_width = _width(one), _width(other)
        length = width + other_width
        if length < 2 * pairs:
            budget.hold(length, sum_bits)
            for table, run in ((one, other), (other, one)):
                if _is_flat_run(run):
                    budget.spend(20 + length * 2 * steps_to_multiply(bits, other_bits))
                    return _slide(table, run)
            packing = 4 * length + steps_to_multiply(width * sum_bits, other_width * sum_bits)
            if packing < steps:
                budget.spend(50 + packing)
                return _multiply_packed(one, other, sum_bits)
    budget.spend(20 + steps)
    return _pair_up(one, other, sum_bits, budget)


def power(weights: Weights, count: int, budget: Budget) -> Weights:
    """The weights of the sum of `count` independent copies, for a count of 1 or more."""
    if count == 1:
        return weights
    if is_whole(weights) and _width(weights) <= 8 * len(weights):
        length = count * (_width(weights) - 1) + 1
        bits = count * sum(weights.values()).bit_length()
        if _is_flat_run(weights):
            budget.hold(length, bits)
            budget.spend(length * (3 + 4 * steps_to_add(bits)))
            return _plain_dice(weights, count)
        if count >= 8 or len(weights) <= 8:
            budget.hold(length, bits)
            budget.spend(length * (3 + len(weights)) * steps_to_multiply(bits, bits_of(weights)))
            return _miller(weights, count)
    half = power(weights, count // 2, budget)
    doubled = convolve(half, half, budget)
    return convolve(doubled, weights, budget) if count % 2 else doubled


def _width(weights: Weights) -> int:
    return int(max(weights) - min(weights) + 1)


def _is_flat_run(weights: Weights) -> bool:
    """Is it like a plain die: consecutive totals, all equally likely?"""
    return _width(weights) == len(weights) and len(set(weights.values())) == 1


def _dense(weights: Weights) -> list[int]:
    return list(map(weights.get, range(min(weights), max(weights) + 1), repeat(0)))


def _sparse(lowest: int, dense: list[int]) -> Weights:
    return {total: weight for total, weight in enumerate(dense, lowest) if weight}


def _pair_up(one: Weights, other: Weights, bits: int, budget: Budget) -> Weights:
    (shift, factor), *rest = other.items()
    result = {total + shift: weight * factor for total, weight in one.items()}
    get = result.get
    for shift, factor in rest:
        budget.hold(len(result), bits)
        for total, weight in one.items():
            total += shift
            result[total] = get(total, 0) + weight * factor
    return result


def _slide(weights: Weights, run: Weights) -> Weights:
    """Adding a plain die sums a sliding window, which is a difference of running sums."""
    padding = [0] * (len(run) - 1)
    running = list(accumulate(_dense(weights) + padding))
    dense = list(map(sub, running, [0, *padding, *running]))
    if (factor := run[min(run)]) != 1:
        dense = [weight * factor for weight in dense]
    return _sparse(min(weights) + min(run), dense)


def _multiply_packed(one: Weights, other: Weights, bits: int) -> Weights:
    """Kronecker substitution: pack each table into one integer, and let CPython multiply."""
    size = bits // 8 + 1

    def pack(weights: Weights) -> int:
        slots = [weight.to_bytes(size, "little") for weight in _dense(weights)]
        return int.from_bytes(b"".join(slots), "little")

    length = (_width(one) + _width(other) - 1) * size
    packed = (pack(one) * pack(other)).to_bytes(length, "little")
    dense = [int.from_bytes(packed[at : at + size], "little") for at in range(0, length, size)]
    return _sparse(min(one) + min(other), dense)


def _plain_dice(die: Weights, count: int) -> Weights:
    """The counts of NdS obey a three-term recurrence, and are symmetric."""
    sides, lowest = len(die), min(die)
    top = count * (sides - 1)
    ways = [0] * sides + [die[lowest] ** count]  # padded, so that looking back never falls off
    for k in range(top // 2):
        ways.append(
            (
                (k + count) * ways[-1]
                + (k + 1 - sides - count * sides) * ways[-sides]
                + (top + sides - k) * ways[-sides - 1]
            )
            // (k + 1)
        )
    half = ways[sides:]
    return dict(enumerate(half + half[: top + 1 - len(half)][::-1], count * lowest))


def _miller(weights: Weights, count: int) -> Weights:
    """J. C. P. Miller's recurrence for the coefficients of a power of a polynomial."""
    lowest = min(weights)
    first = weights[lowest]
    terms = [(total - lowest, weight) for total, weight in weights.items() if total != lowest]
    padding = _width(weights) - 1
    ways = [0] * padding + [first**count]
    for k in range(1, count * padding + 1):
        scaled = sum([((count + 1) * i - k) * weight * ways[-i] for i, weight in terms])
        ways.append(scaled // (k * first))
    return _sparse(count * lowest, ways[padding:])
