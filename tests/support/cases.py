import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"


def all_cases(name):
    lines = (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def load_cases(name):
    """The cases of a file that are calls of the library."""
    return [case for case in all_cases(name) if "notation" in case]


def cases_in(*names):
    return [
        pytest.param(case, id=f"{name}:{number}:{case['notation'][:40]}")
        for name in names
        for number, case in enumerate(load_cases(name), 1)
    ]


def command_cases(at_the_prompt=False):
    """The cases of every file that are runs of the command, or else those of its prompt."""
    return [
        pytest.param(case, id=f"{path.stem}:{number}:{' '.join(case['args'])[-50:]}")
        for path in sorted(CASES.glob("*.jsonl"))
        for number, case in enumerate(all_cases(path.stem), 1)
        if "args" in case and ("prompt" in case) == at_the_prompt
    ]
