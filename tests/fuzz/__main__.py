"""Fuzz the lexer, parser, evaluator, renderers and odds: `python -m tests.fuzz CORPUS`.

Further arguments go to libFuzzer, as -max_total_time=600 does. Anything but a result or a
RollError is a fault: mend its kind, and keep the input in tests/cases/faults.jsonl.
"""

import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dice_cli"]):
    from tests.fuzz.target import exercise

from dice_cli.core.probability import budget, simulation
from dice_cli.core.syntax.vocabulary import KIND_OF
from tests.support.cases import load_cases
from tests.support.notation import Writer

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


def mutate(data, max_size, seed):
    """Half of the time, splice in a piece of notation: bytes alone seldom get past the parser."""
    writer = Writer(random.Random(seed), sides=(1, 2, 6, 20, 1000, 10**40), depth=1)
    if seed % 2 or not data:
        return atheris.Mutate(data, max_size)
    piece = writer.pick(
        writer.modifier, writer.condition, writer.roll, lambda: writer.pick(*KIND_OF)
    )
    start = writer.pick(len(data), writer.random.randint(1, len(data)))
    return (data[:start] + piece.encode() + data[start + writer.pick(0, 0, 1, 99) :])[:max_size]


atheris.Setup([*sys.argv, "-max_len=96", "-timeout=30"], exercise, custom_mutator=mutate)
atheris.Fuzz()
