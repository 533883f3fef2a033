"""How many draws explosions and rerolls add, so that the odds keep the evaluator's limits.

A die draws a first time with the chance f, and after each draw another with the chance a. So its
number of draws has the generating function G(z) = 1 - f + f * z * (1 - a) / (1 - a * z), and by
Chernoff's bound, for any z > 1,

    P(n dice draw d times or more) <= G(z) ** n / z ** d

Floats do here: they decide what is refused, and never enter an answer.
"""

import math
import sys

from dice_cli.core.limits import Limits, too_many_explosions, too_many_rerolls

NEGLIGIBLE = 1e-12  # the tail: what is less likely than this may be left out
# The bound is taken at the best of a few z, between 1 and where G ends.
_LARGEST_Z = 50
_PARTS_OF_THE_REACH = (0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9)


def _further_draws(limit: int, error: Exception, count: int, first: float, again: float) -> int:
    """The most draws that `count` dice add, but for the tail, given the chances f and a.

    It raises `error` if one die is likely enough to pass its `limit`.
    """
    if not (count > 0 and first):
        return 0
    if again == 1 or count * first * again ** min(limit, sys.maxsize) > NEGLIGIBLE:
        raise error
    reach = min(1 / again, _LARGEST_Z) - 1 if again else _LARGEST_Z

    def bound(z: float) -> float:
        generating = 1 - first + first * z * (1 - again) / (1 - again * z)
        return (count * math.log(generating) - math.log(NEGLIGIBLE)) / math.log(z)

    most = min(bound(1 + reach * part) for part in _PARTS_OF_THE_REACH)
    return min(int(most), count * limit if again else count)


def most_explosions(count: int, first: float, again: float, limits: Limits) -> int:
    return _further_draws(limits.max_explosions, too_many_explosions(limits), count, first, again)


def most_rerolls(count: int, first: float, again: float, limits: Limits) -> int:
    return _further_draws(limits.max_rerolls, too_many_rerolls(limits), count, first, again)
