"""The odds of a roll, as they are handed out."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import Any, Literal

from dice_cli.core.numbers import TOO_LARGE, Value, to_json
from dice_cli.core.probability.weights import Weights
from dice_cli.core.rolling.prepared import PreparedRoll

_FINEST_UNIT: int = TOO_LARGE**3


class Odds:
    """The chances of a roll's totals and outcomes. Chances and the mean are Fractions."""

    def __init__(
        self,
        prepared: PreparedRoll,
        totals: Weights,
        scale: int,
        verdicts: Mapping[str, int | Fraction],
        verdict_scale: int,
        seed: str | None = None,
    ) -> None:
        """Weights over their scales. With a seed they are the counts of a simulation."""
        self._prepared = prepared
        self._table = totals
        self._scale = scale
        self.seed = seed
        self.method: Literal["exact", "simulated"] = "exact" if seed is None else "simulated"
        self.trials = None if seed is None else scale
        self.verdicts: dict[str, Fraction] | None = None
        if verdicts:
            outcomes = [each.name for each in prepared.game.outcomes if each.name in verdicts]
            self.verdicts = {name: Fraction(verdicts[name], verdict_scale) for name in outcomes}

    def __repr__(self) -> str:
        return f"<Odds {self.expression!r}: {self.method}, mean {float(self.mean):g}>"

    @property
    def expression(self) -> str:
        return self._prepared.expression

    @property
    def outcomes(self) -> dict[Value, Fraction]:
        """Each total, least first, and its chance."""
        return {total: self.probability(total) for total in self._totals}

    def probability(self, total: Value) -> Fraction:
        return Fraction(self._weights.get(total, 0), self._scale)

    def at_least(self, total: Value) -> Fraction:
        """The tail counts as high, where it nearly always lies, up to the greatest total listed."""
        below = bisect_left(self._totals, total)
        if below == len(self._totals):
            return Fraction(0)
        return 1 - Fraction(self._running[below], self._scale)

    @property
    def tail(self) -> Fraction:
        """The chance left out where an endless explosion was cut off."""
        return 1 - Fraction(self._running[-1], self._scale)

    @property
    def min(self) -> Value:
        return self._totals[0]

    @property
    def max(self) -> Value:
        return self._totals[-1]

    @property
    def median(self) -> Value:
        """The least total that half of all rolls do not exceed."""
        tail = self._scale - self._running[-1]  # it may lie at the low end, as for -1d2!
        return self._totals[bisect_left(self._running, (self._scale + 1) // 2 - tail) - 1]

    @cached_property
    def mean(self) -> Fraction:
        return self._moment(1)

    @cached_property
    def stdev(self) -> float:
        return math.sqrt(self._moment(2) - self.mean**2)

    @property
    def standard_error(self) -> float | None:
        """Of a simulation's mean."""
        return None if self.trials is None else self.stdev / math.sqrt(max(self.trials - 1, 1))

    def to_dict(self) -> dict[str, Any]:
        """The odds as they stand in the command's JSON."""
        weights, scale, verdicts = self._weights, self._scale, self.verdicts
        estimate = {"standard_error": self.standard_error, "seed": self.seed}
        return {
            **({"name": name} if (name := self._prepared.source.name) else {}),
            "expression": self.expression,
            "method": self.method,
            "trials": self.trials,
            **(estimate if self.trials else {}),
            "mean": float(self.mean),
            "stdev": self.stdev,
            "median": to_json(self.median),
            "min": to_json(self.min),
            "max": to_json(self.max),
            "tail": float(self.tail),
            "outcomes": [
                {"total": to_json(total), "probability": weights[total] / scale}
                for total in self._totals
            ],
            "verdicts": verdicts and {name: float(chance) for name, chance in verdicts.items()},
        }

    @cached_property
    def _weights(self) -> dict[Value, int]:
        return dict(self._table.items())

    @cached_property
    def _totals(self) -> list[Value]:
        return list(self._weights)

    @cached_property
    def _running(self) -> list[int]:
        return [0, *accumulate(self._weights.values())]

    def _moment(self, degree: int) -> Fraction:
        """The mean of the totals to that power, in whole units of a common denominator.

        Thousands of unlike denominators, as in 1/1d9999, have no common one of a workable size.
        Such totals are cut to 300 decimals.
        """
        totals, ways, unit = self._table.totals, self._table.ways, 1
        if not self._table.is_whole:
            for denominator in {total.denominator for total in totals}:
                unit = math.lcm(unit, denominator)
                if unit > _FINEST_UNIT:
                    unit = _FINEST_UNIT
                    break
            totals = [total.numerator * unit // total.denominator for total in totals]
        powers = totals if degree == 1 else [total**degree for total in totals]
        return Fraction(sum(map(mul, powers, ways)), sum(ways) * unit**degree)


def chances_of(odds: Odds) -> tuple[list[Value], list[float]]:
    """The totals that can occur, least first, and their chances. It is for this package alone."""
    return odds._totals, [weight / odds._scale for weight in odds._weights.values()]


def roll_of(odds: Odds) -> PreparedRoll:
    return odds._prepared
