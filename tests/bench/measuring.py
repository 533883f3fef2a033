import math
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from tests.support.command import environment

# A child's peak starts from its parent's size, so the command gets a small parent of its own.
USAGE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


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


def in_turns(functions, rounds):
    """The times of each. They take turns, so that a busy moment costs them alike."""
    times = [[] for _ in functions]
    for _ in range(rounds):
        for own, function in zip(times, functions, strict=True):
            start = time.perf_counter()
            function()
            own.append(time.perf_counter() - start)
    return times


def best_times(functions, rounds):
    return list(map(min, in_turns(functions, rounds)))


def median_ratio(times, peer_times):
    """Of times from the same turn. It is steadier than a ratio of two best times."""
    return statistics.median(own / peer for own, peer in zip(times, peer_times, strict=True))


def usage(home, command, text):
    """The seconds of CPU time and the peak kilobytes of a command that is given this input."""
    arguments = [sys.executable, "-S", "-c", USAGE, *command]
    told = subprocess.check_output(arguments, input=text, text=True, env=environment(home))
    return list(map(float, told.split()))
