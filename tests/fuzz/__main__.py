"""Fuzz the lexer, parser, evaluator, renderers and odds: `python -m tests.fuzz CORPUS`.

Further arguments go to libFuzzer, as -max_total_time=600 does. Anything but a result or a
RollError is a fault: mend its kind, and keep the input in tests/cases/faults.jsonl.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dice_cli"]):
    from tests.fuzz.target import exercise

from dice_cli.core.probability import budget, simulation
from dice_cli.core.syntax.tokens import KIND_OF
from tests.support.cases import load_cases

# A small budget reaches the same code, many times as often.
budget.STEPS = 150_000
simulation.STEPS = 5_000

corpus = Path(sys.argv[1])
corpus.mkdir(exist_ok=True)
starts = [
    case["notation"]
    for name in ("core", "table", "games", "rules", "odds")
    for case in load_cases(name)
]
for number, text in enumerate([*starts, *KIND_OF]):
    (corpus / f"start-{number}").write_bytes(b"0" + text.encode())

atheris.Setup([*sys.argv, "-max_len=96", "-timeout=30"], exercise)
atheris.Fuzz()
