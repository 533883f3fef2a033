import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"


def load_cases(name):
    lines = (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def cases_in(*names):
    return [
        pytest.param(case, id=f"{name}:{number}:{case['notation'][:40]}")
        for name in names
        for number, case in enumerate(load_cases(name), 1)
    ]
