"""Run the benchmarks, or those named. The status is 1 if a figure misses its bound."""

import compileall
import platform
import sys
from pathlib import Path

import dice_cli
from tests.bench import (
    campaign,
    hostile,
    odds,
    prompt,
    scaling,
    startup,
    tables,
    throughput,
    waiting,
)

BENCHMARKS = {
    "startup": startup,
    "throughput": throughput,
    "odds": odds,
    "scaling": scaling,
    "tables": tables,
    "waiting": waiting,
    "hostile": hostile,
    "campaign": campaign,
    "prompt": prompt,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")

compileall.compile_dir(Path(dice_cli.__file__).parent, quiet=1)  # as an install does
print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
missed = False
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{BENCHMARKS[name].__doc__.splitlines()[0]}")
    for figure in BENCHMARKS[name].figures():
        print(figure, flush=True)
        missed |= not figure.holds
sys.exit(missed)
