"""A line is read once, so a macro means the same wherever it stands and however it is named."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dice_cli import ParseError, ScriptedRng, odds, roll, roll_line
from dice_cli.core.diagnostics import hints
from dice_cli.core.resolve import reader
from dice_cli.core.tree.unparser import unparse
from tests.support.lines import parse_line

AWKWARD = {"r1": "d20+4", "k3": "d4", "x": "d4", "n": 3, "bow": "2d6", "atk": "d20+5", "dex": 2}
AWKWARD |= {"gs": "2d6 r1", "drop": "d8", "keep": "d8", "with": "d8", "smite(level=1)": "level*d8"}


def reading(line):
    try:
        return [unparse(tree) for tree in parse_line(line, AWKWARD)]
    except ParseError as error:
        return error.code


@pytest.mark.parametrize(
    ("line", "rolls"),
    [
        ("gs", ["2d6r=1"]),
        ("bow r1 + n", ["2d6r=1 + 3"]),
        ("d20+5 r1", ["1d20 + 5", "1d20 + 4"]),  # no modifier could stand there
        ("atk r1", ["1d20 + 5", "1d20 + 4"]),
        ("r1 k3", ["1d20 + 4", "1d4"]),
        ("d20 bow+1", ["1d20", "2d6 + 1"]),
        ("d6*2,100+x", ["1d6 * 2", "100 + 1d4"]),
        ("d6*2,100+n", ["1d6 * 2100 + 3"]),
        ("d6*1,000 bow", ["1d6 * 1000", "2d6"]),
        ("4d6 drop lowest", ["4d6dl1"]),
        ("4d6 keep highest 3", ["4d6kh3"]),
        ("d20+1 with advantage", ["2d20kh1 + 1"]),
        ("4d6 drop", "UNEXPECTED_END"),  # after dice, the modifier wins
        ("4d6 @drop", ["4d6", "1d8"]),
        ("d6! max(1 of 3)", ["1d6!max3"]),
        ("d6! max(2 of 3)", "UNEXPECTED_TOKEN"),
        ("crit((a: d6, if a = 6 then d8))", ["(a: 1d6, if a = 6 then 1d8 + 1d8)"]),
        ("crit((a: d6, b: a+1, (b)d8))", ["(a: 1d6, b: a + 1, (b)d8 + (b)d8)"]),
        ("crit((a: d6, if a = 6 then a))", ["(a: 1d6 + 1d6, if a = 6 then a)"]),
    ],
)
def test_what_is_read(line, rolls):
    assert reading(line) == rolls


_NAMES = st.sampled_from(["n", "bow", "atk", "gs", "smite"])
_BETWEEN = ["d6", "d20", "2", " ", " ", "+", " +", "*1,000+", ", ", " r1", " adv", " vs ", " of "]


@given(st.lists(st.tuples(st.lists(st.sampled_from(_BETWEEN), max_size=3), _NAMES), max_size=3))
def test_a_name_reads_the_same_with_or_without_its_at_sign(parts):
    lines = [
        "".join(f"{''.join(before)} {at}{name} " for before, name in parts) for at in ("", "@")
    ]
    assert reading(lines[0]) == reading(lines[1])


def test_a_macro_that_is_all_keywords_may_be_an_argument():
    assert reading("attack 7 15 dex") == reading("attack 7 15 2")


def test_a_critical_attack_rolls_one_d20():
    result = roll("crit(attack(7,15,2d6))", rng=ScriptedRng([10, 1, 2, 3, 4]))
    assert (result.total, [die.sides for die in result.rolls]) == (10, [20, 6, 6, 6, 6])


@pytest.mark.parametrize(
    ("line", "last", "total"),
    [
        ("hp: 3d1, hp: hp-2, hp-1", "hp - 1", 0),
        ("two, two", "hit + 1", 2),
        ("hit: 5, Orc: two, hit", "hit", 5),
        ("2 of two, hit", "hit", 1),
    ],
)
def test_a_name_that_is_given_again_keeps_its_spelling(line, last, total):
    *_, result = roll_line(line, variables={"two": "hit: d1, hit+1"})
    assert (result.expression, result.total) == (last, total)


def test_a_name_that_is_given_again_has_the_odds_and_the_failure_of_its_last_roll(run):
    line = "hp: 2d6, hp: hp-2, hp-1"
    assert f'"mean": {float(odds("2d6-3").mean)}' in run("--odds", "--json", line).stdout
    assert run("a: 1, a: 1/0, a+1").stdout == "a: 1\n"


def test_the_last_word_of_a_roll_is_part_of_its_notation():
    assert [each.notation for each in roll_line("d20+5 adv, d6")] == ["d20+5 adv", "d6"]


def test_a_refusal_that_nobody_reads_builds_no_hint(monkeypatch):
    monkeypatch.delattr(hints, "explain")
    monkeypatch.delattr(hints, "guess_name")
    assert reader.try_parse_line("8d6 fire", reader.EMPTY) == []
    with pytest.raises(ImportError):
        parse_line("8d6 fire", {})


@pytest.mark.parametrize("game", ["wounds", "savage", "l5r"])
def test_a_parameter_may_have_the_name_of_a_game(game):
    assert roll("hit(3)", variables={f"hit({game})": f"{game} +2 -1"}).total == 4


@pytest.mark.parametrize(
    ("line", "rolls"),
    [
        ("(a: d6, a) + (a: d8, a)", ["(a: 1d6, a) + (a: 1d8, a)"]),
        ("(a: d6, a), a: d8, a+1", ["(a: 1d6, a)", "1d8", "a + 1"]),
        ("(a: d6, (a: d8, a) + (a: d4, a))", ["(a: 1d6, (a_2: 1d8, a_2) + (a_2: 1d4, a_2))"]),
        ("(a: (a: d8, a), a)", ["(a: (a_2: 1d8, a_2), a)"]),
    ],
)
def test_a_blocks_names_are_in_use_until_it_ends_and_no_longer(line, rolls):
    assert reading(line) == rolls


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("(a: 5, plus(a))", 6),
        ("a: 5, plus(a)", 6),
        ("a: 5, sets_a(a)", 6),
        ("(Hope: 3d1, daggerheart(100*Hope))//100", 3),
    ],
)
def test_no_name_of_a_macro_or_a_game_captures_an_argument(line, total):
    macros = {"plus(x)": "(a: d1, a + x)", "sets_a(x)": "a: d1, a + x"}
    assert roll_line(line, variables=macros)[-1].total == total


def with_game(line, text, parameters="n"):
    game = {"roll": text, "parameters": parameters, "outcomes": [{"name": "Done"}]}
    return roll(line, games={"mine": game}, variables={"one": "d1"})


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("(3d1 + n)kh2", 2),
        ("(if n = 0 then 3d1 else 4)kh2", 2),
        ("(k: n + 1, if k > 1 then (n)kh1 else d1)", 1),
        ("{2 of (n + 3)d1}kh1", 3),
    ],
)
def test_a_games_roll_is_folded_before_it_is_checked(text, total):
    assert with_game("mine 0", text).total == total


def test_copies_of_a_die_stay_one_die_for_advantage_when_they_are_folded():
    assert len(with_game("mine 0 adv", "max(2 of d20 + n + 1)").rolls) == 4


def test_a_default_reads_the_parameters_before_it_in_a_macro_and_in_a_game():
    assert roll("m(2)", variables={"m(n, k=n+1)": "(k)d1"}).total == 3
    assert with_game("mine(2)", "(k)d1", "n, k=n+1").total == 3
