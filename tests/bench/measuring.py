import math
import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    ratio: float
    detail: str = ""
    at_least: float = 0
    at_most: float = math.inf

    @property
    def holds(self):
        return self.at_least <= self.ratio <= self.at_most

    def __str__(self):
        bound = f">= {self.at_least}" if self.at_least else f"<= {self.at_most}"
        verdict = "ok" if self.holds else "MISSED"
        return f"  {self.name:42} {self.ratio:7.2f}x  {bound:8} {verdict:6} {self.detail}"


def paired_ratio(function, peer, rounds):
    """The median ratio of two times taken back to back, which a busy machine slows alike."""
    pairs = [best_times([function, peer], rounds=1) for _ in range(rounds)]
    return statistics.median(own / other for own, other in pairs), min(own for own, _ in pairs)


def best_times(functions, rounds):
    """The least time of each. They take turns, so that a busy moment costs them alike."""
    best = [math.inf] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            function()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
