"""`roll_table` and `roll_text` give what `--table` and `--text` give."""

import json

import pytest

from dice_cli import RollError, ScriptedRng, roll_table, roll_text

NOTE = "# Sky\n|d6|Day|Night|\n|-|-|-|\n|1-3|1d4 crows|Owl|\n|4-6|Sun|[[#Moon]]|\n"
NOTE += "\n# Moon\n- New\n- Full"


@pytest.fixture
def note(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "sky.md").write_text(NOTE)
    return folder / "sky.md"


@pytest.mark.parametrize("seed", range(4))
def test_both_give_the_commands_json(run, note, seed):
    text = "2d6 rats, [[4dF+2]] and `dice: [[sky#Moon]]`"
    for result, args in [
        (roll_table(note, "Sky", seed=seed), ["--table", "sky#Sky"]),
        (roll_table("sky#Moon", seed=seed), ["--table", "sky#Moon"]),
        (roll_text(text, seed=seed, folder="."), ["--text", text]),
    ]:
        printed = json.loads(run("--seed", str(seed), "--json", *args).stdout)
        assert (result.to_dict() | {"more": False}, result.text) == (printed, printed["text"])
        assert [each.to_dict() for each in result.rolls] == printed["rolls"]


def test_a_die_and_a_column_may_be_given(note):
    rng = ScriptedRng([2, 2])
    result = roll_table(note, rng=rng, die="d4+luck", variables={"luck": 2}, column="night")
    assert (result.text, result.table, result.roll.total) == ("Full", "Sky", 4)


def test_notes_are_returned():
    assert "left as it is" in roll_text("[[2d6 +]]").notes[0]


def test_a_strangers_text_reads_no_file(note):
    with pytest.raises(RollError, match="no folder"):
        roll_text("`dice: [[sky#Moon]]`")


@pytest.mark.parametrize(
    "path", ["missing.md", ".", "", "a\0b/c", "x" * 5000, "sky#Sea", "\ud800/a"], ids=repr
)
def test_a_bad_file_raises_a_roll_error(note, path):
    with pytest.raises(RollError):
        roll_table(path)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[[2d6>=7]]", "MISLEADING_NOTATION"),
        ("[[1d6/0]]", "DIVISION_BY_ZERO"),
        ("10000d6 " * 999, "LINE_LIMIT_EXCEEDED"),
        ("d6 " * 1001, "INVALID_TABLE"),
        ("a" * 1_000_001, "INVALID_TABLE"),
    ],
    ids=range(5),
)
def test_a_bad_text_raises_a_roll_error(text, code):
    with pytest.raises(RollError) as caught:
        roll_text(text)
    assert caught.value.code == code
