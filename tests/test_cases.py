"""The conformance cases. `cases/README.md` says what their keys mean."""

import pytest

from dice_cli import Limits, RollError, ScriptedRng, parse, roll
from tests.support.advice import assert_advice_parses
from tests.support.cases import roll_cases


def observed(result):
    verdict = result["verdict"] or {}
    return {
        **result,
        **{key: verdict.get(key) for key in ("outcome", "detail", "margin")},
        **{key: [die[key] for die in result["rolls"]] for key in ("sides", "critical", "fumble")},
        "dice": [" ".join([str(die["result"]), *die["modifiers"]]) for die in result["rolls"]],
        "notes": [note["code"] for note in result["notes"]],
    }


@pytest.mark.parametrize("case", roll_cases())
def test_roll(case):
    expected = dict(case)
    notation, variables = expected.pop("notation"), expected.pop("variables", None)
    rng = ScriptedRng(expected.pop("faces", []))
    options = {"limits": Limits(**expected.pop("limits", {})), "game": expected.pop("game", None)}

    if "error" in expected:
        with pytest.raises(RollError) as caught:
            roll(notation, rng=rng, variables=variables, **options)
        actual = {"error": caught.value.code, **caught.value.to_dict()}
        assert actual["hint"]
        assert_advice_parses(actual["hint"], variables)
    else:
        actual = observed(roll(notation, rng=rng, variables=variables, **options).to_dict())
        assert rng.remaining == []
        assert parse(actual["expression"]) == parse(notation, variables=variables)

    assert {key: actual[key] for key in expected} == expected
