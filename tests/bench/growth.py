"""Two rolls, from the text to the JSON's data, of which the second is ten times the first.

It prints the ratio of their times, the larger time, the ratio of their peaks and the larger peak.
"""

import gc
import sys
import tracemalloc

from dice_cli import evaluate, parse
from tests.bench.measuring import in_turns, median_ratio


def work(text, repeats=1):
    for _ in range(repeats):
        evaluate(parse(text)).to_dict()


def peak(text):
    gc.collect()  # empties the free lists, whose objects tracemalloc would not see
    tracemalloc.start()
    work(text)
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


small, large = sys.argv[1:]
one_large, ten_small = in_turns([lambda: work(large), lambda: work(small, 10)], rounds=121)
size = peak(large)
print(10 * median_ratio(one_large, ten_small), min(one_large), size / peak(small), size)
