"""The fuzzer's checks, on a sample of its starts and on every fault, so that they cannot rot."""

import pytest

from tests.fuzz.corpus import starts
from tests.fuzz.target import exercise
from tests.support.cases import cases_in

STARTS = list(dict.fromkeys(starts()))


@pytest.mark.parametrize("case", cases_in("modifiers", "counts", "notes"))
def test_the_fuzzers_checks_hold(case):
    exercise(
        b"\0\0" + (case.get("args") or [case["notation"]])[-1].encode(errors="surrogateescape")
    )


@pytest.mark.parametrize(
    "data", [data for data in STARTS if data[0]], ids=lambda data: str(data[:20])
)
def test_they_hold_for_games_tables_and_prose(data):
    exercise(data)
