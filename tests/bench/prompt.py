"""The prompt: its start beside `python -c 'import prompt_toolkit'`, and the echo of a key"""

import select
import subprocess
import sys
import tempfile
import time
from functools import partial

from tests.bench.measuring import Figure, in_turns, median_ratio
from tests.support.command import ROLL, environment
from tests.support.terminal import Terminal

MOST_MILLISECONDS = 50


def opened(home):
    prompt = Terminal([ROLL, "--quiet"], environment(home), home, 80)
    return prompt.wait_for(lambda: b"roll>" in prompt.raw)


def longest_echo(home, line):
    """The most seconds that a key takes to come back, at pauses that catch the preview at work."""
    prompt, waits = opened(home), []
    prompt.type(f"{line} #")
    for number, key in enumerate("XYZ" * 10):
        time.sleep(0.035 + number / 200)
        prompt.wait_for(lambda: not select.select([prompt._master], [], [], 0)[0])
        seen, start = len(prompt.raw), time.perf_counter()
        prompt.type(key)
        prompt.wait_for(lambda key=key, seen=seen: key.encode() in prompt.raw[seen:])
        waits.append(time.perf_counter() - start)
    prompt.close()
    return max(waits)


def figures():
    with tempfile.TemporaryDirectory() as home:
        floor = partial(subprocess.run, [sys.executable, "-c", "import prompt_toolkit"], check=True)
        floors, starts = in_turns([floor, lambda: opened(home).close()], rounds=30)
        yield Figure(
            "to the first prompt",
            median_ratio(starts, floors),
            f"{min(starts) * 1e3:.0f} ms",
            at_most=2.5,
        )
        for line in ("1000d6!", "savage d12 dice=6"):
            wait = longest_echo(home, line) * 1e3
            name = f"a key beside {line}, of {MOST_MILLISECONDS} ms"
            yield Figure(name, wait / MOST_MILLISECONDS, f"{wait:.0f} ms", at_most=1)
