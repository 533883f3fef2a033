"""The fuzzer's checks, on the kept cases, so that the harness cannot rot."""

import pytest

from tests.fuzz.target import exercise
from tests.support.cases import cases_in


@pytest.mark.parametrize("case", cases_in("table", "faults"))
def test_the_fuzzers_checks_hold(case):
    exercise(b"0" + case["notation"].encode(errors="surrogateescape"))
