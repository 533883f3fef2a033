"""How many draws explosions and rerolls add, so that the odds keep the evaluator's limits.

A die draws a first time with the chance `first`, and after each draw another with the chance
`again`. Floats do here: they decide what is refused, and never enter an answer.
"""

import math

from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import Limits, too_many_explosions, too_many_rerolls

NEGLIGIBLE = 1e-12  # the tail: what is less likely than this may be left out


def most_explosions(count: int, first: float, again: float, limits: Limits) -> int:
    return _further_draws(count, first, again, limits.max_explosions, too_many_explosions(limits))


def most_rerolls(count: int, first: float, again: float, limits: Limits) -> int:
    return _further_draws(count, first, again, limits.max_rerolls, too_many_rerolls(limits))


def _further_draws(
    count: int, first: float, again: float, limit: int, error: EvaluationError
) -> int:
    """The most draws that `count` dice add, the tail aside. Raise where one can pass its limit."""
    if not (count > 0 and first):
        return 0
    if again == 1 or count * first * again ** min(limit, 10**18) > NEGLIGIBLE:
        raise error
    # Chernoff's bound, at the best of a few points of the generating function.
    reach = min(1 / again, 50) - 1 if again else 50
    points = [1 + reach * part for part in (0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9)]

    def bound(z: float) -> float:
        generating = 1 - first + first * z * (1 - again) / (1 - again * z)
        return (count * math.log(generating) - math.log(NEGLIGIBLE)) / math.log(z)

    return min(int(min(map(bound, points))), count * limit if again else count)
