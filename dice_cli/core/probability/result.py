"""The odds of a roll, as they are handed out."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from dice_cli.core.numbers import TOO_LARGE, Value, to_json
from dice_cli.core.rolling.result import Plan

_FINEST_UNIT: int = TOO_LARGE**3


class Odds:
    """The chances of a roll's totals and outcomes. Chances and the mean are Fractions."""

    def __init__(
        self,
        plan: Plan,
        totals: Mapping[Value, int],
        scale: int,
        verdicts: Mapping[str, int],
        verdict_scale: int,
        seed: str | None = None,
    ) -> None:
        """Weights over their scales. With a seed they are the counts of a simulation."""
        self._plan = plan
        self._weights = totals
        self._scale = scale
        self.seed = seed
        self.method: Literal["exact", "simulated"] = "exact" if seed is None else "simulated"
        self.trials = None if seed is None else scale
        self.verdicts: dict[str, Fraction] | None = None
        if verdicts:
            outcomes = [outcome for outcome in plan.game.outcomes if outcome in verdicts]
            self.verdicts = {name: Fraction(verdicts[name], verdict_scale) for name in outcomes}

    def __repr__(self) -> str:
        return f"<Odds {self.expression!r}: {self.method}, mean {float(self.mean):g}>"

    @property
    def expression(self) -> str:
        return self._plan.expression

    @property
    def outcomes(self) -> dict[Value, Fraction]:
        """Each total, least first, and its chance."""
        return {total: self.probability(total) for total in self._totals}

    def probability(self, total: Value | float) -> Fraction:
        return Fraction(self._weights.get(total, 0), self._scale)  # type: ignore[arg-type]

    def at_least(self, total: Value | float) -> Fraction:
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

    @property
    def mean(self) -> Fraction:
        return self._moments[0]

    @property
    def stdev(self) -> float:
        mean, mean_square = self._moments
        return math.sqrt(mean_square - mean * mean)

    @property
    def standard_error(self) -> float | None:
        """Of a simulation's mean."""
        return None if self.trials is None else self.stdev / math.sqrt(max(self.trials - 1, 1))

    def to_dict(self) -> dict[str, Any]:
        """The odds as they stand in the command's JSON."""
        weights, scale, verdicts = self._weights, self._scale, self.verdicts
        estimate = {"standard_error": self.standard_error, "seed": self.seed}
        return {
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
    def _totals(self) -> list[Value]:
        return sorted(sorted(self._weights, key=float))  # floats first: Fractions compare slowly

    @cached_property
    def _running(self) -> list[int]:
        return [0, *accumulate(map(self._weights.__getitem__, self._totals))]

    @cached_property
    def _moments(self) -> tuple[Fraction, Fraction]:
        """The means of the totals and of their squares, in whole units of a common denominator.

        Thousands of unlike denominators, as in 1/1d9999, have no common one of a workable size.
        Such totals are cut to 300 decimals.
        """
        unit = 1
        for denominator in {total.denominator for total in self._weights}:
            if (unit := math.lcm(unit, denominator)) > _FINEST_UNIT:
                unit = _FINEST_UNIT
                break
        first = second = covered = 0
        for total, weight in self._weights.items():
            units = total.numerator * unit // total.denominator
            covered += weight
            first += (weighted := units * weight)
            second += units * weighted
        return Fraction(first, covered * unit), Fraction(second, covered * unit * unit)
