"""The cases in `tests/cases/`, whose README says what their keys mean."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"
FEATURES = sorted(path.stem for path in CASES.glob("*.jsonl"))


def all_cases(name):
    lines = (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def _parameters(names, is_wanted):
    return [
        pytest.param(case, id=f"{name}:{number}:{case.pop('why')}")
        for name in names
        for number, case in enumerate(all_cases(name), 1)
        if is_wanted(case)
    ]


def cases_in(*names):
    """The cases of some files that are calls of the library."""
    return _parameters(names, lambda case: "notation" in case)


def roll_cases():
    """All the cases that are rolls of the library."""
    return cases_in(*(name for name in FEATURES if name != "odds"))


def command_cases(at_the_prompt=False):
    """The cases of every file that are runs of the command, or else those of its prompt."""
    return _parameters(
        FEATURES, lambda case: "args" in case and ("prompt" in case) == at_the_prompt
    )
