"""A stranger's worst lines in a piped scene, beside `roll --summary 10000d10000`"""

import subprocess
import tempfile
import time
from functools import partial

from tests.bench.measuring import Figure, best_times, usage
from tests.support.command import ROLL, environment, set_limit

MEGABYTES = 400
SCENES = {
    "999 of 9999d6": ["999 of 9999d6"],
    "900 of p kh1": ["p: 10000d6", "900 of p kh1"],
    "200 loops of 999 rounds": ["200 of (n:999, if n>0 then again(n=n-1))"],
    "odds a: 1000d6!, 20 of a+d6": ["odds a: 1000d6!, 20 of a+d6"],
    "odds d1000000": ["odds d1000000"],
    "100 rerolls of 10000d6": ["10000d6", *["reroll"] * 100],
    "20 of 10000d6, three times": ["a: 20 of 10000d6", "b: 20 of 10000d6", "c: 20 of 10000d6"],
    "2400 of d2, twenty times": ["2400 of d2"] * 20,
    "1000 names, twenty times": [f"x{number}: 1000 of d2" for number in range(20)],
}


def longest_wait(home, lines, options):
    """The most seconds that a line waits for its answer, under the cap on memory."""
    cap = partial(set_limit, "AS", MEGABYTES * 10**6)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command, waits = [ROLL, "--scene", *options], []
    with subprocess.Popen(command, env=environment(home), preexec_fn=cap, **streams) as bot:
        for number, line in enumerate(lines):
            start, mark = time.perf_counter(), f"mark = {number}"
            bot.stdin.write(f"{line}\n{mark}\n".encode())
            bot.stdin.flush()
            assert any(mark.encode() in answer for answer in bot.stdout), "the scene has ended"
            waits.append(time.perf_counter() - start)
        bot.stdin.close()
    return max(waits)


def figures():
    with tempfile.TemporaryDirectory() as home:
        yardstick = [ROLL, "--summary", "10000d10000"]
        run = partial(subprocess.check_output, yardstick, env=environment(home))
        (seconds,) = best_times([run], rounds=3)
        for name, lines in SCENES.items():
            wait = max(longest_wait(home, lines, options) for options in ([], ["--json"]))
            yield Figure(name, wait / seconds, f"{wait:.2f} s against {seconds:.2f} s", at_most=3)
            piped = ["sh", "-c", f"'{ROLL}' --scene --json 2>/dev/null; true"]
            peak = usage(home, piped, "\n".join(lines))[1] / 1000
            yield Figure("  its memory, of the cap", peak / MEGABYTES, f"{peak:.0f} MB", at_most=1)
