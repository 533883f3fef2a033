"""Other rollers' habits: each row of the table, held against the product and the docs."""

import re

import pytest

from dice_cli import ParseError, evaluate, roll
from dice_cli.core.diagnostics.foreign import FOREIGN_SYNTAX
from tests.support.advice import assert_advice_parses
from tests.support.command import PROJECT
from tests.support.lines import parse_line

EACH_ROW = pytest.mark.parametrize(
    "foreign", FOREIGN_SYNTAX, ids=[foreign.example for foreign in FOREIGN_SYNTAX]
)


def said_about(line, variables=None):
    """Whether a line rolls, and its notes or else its hint."""
    try:
        trees = parse_line(line, variables or {})
    except ParseError as error:
        return False, error.hint
    return True, " ".join(note.message for tree in trees for note in evaluate(tree).notes)


def offered(line, variables=None):
    return re.findall(r"`([^`]+)`", said_about(line, variables)[1])


@EACH_ROW
def test_the_product_says_what_the_row_does(foreign):
    rolls, said = said_about(foreign.example)
    assert_advice_parses(f"`{foreign.ours}` {said}")
    if foreign.pattern:
        assert rolls == (bool(foreign.signs) and not foreign.is_refused)
        assert f"`{foreign.ours}` {foreign.meaning}" in said
    if not foreign.ours.startswith("roll "):
        assert said_about(foreign.ours) == (True, "")


def test_the_docs_table_is_the_table_of_habits():
    page = (PROJECT / "docs" / "other-rollers.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (\w[\w ]*) \| `(.*?)` \| (.*?) \| `(.*?)` \| (\w+) \|$", page)

    def response(foreign):
        rolls, said = said_about(foreign.example)
        return "hint" if not rolls else "note" if said else "nothing"

    expected = [(h.roller, h.example, h.meaning, h.ours, response(h)) for h in FOREIGN_SYNTAX]
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("1d10 × 1,000 gp", ["1d10 * 1,000 # gp", "1d10 * 1,000[gp]"]),
        ("1,000*1d10", ["1000*1d10"]),
        ("d20,100", ["d20+100"]),
        ("1d20+5 to hit", ["1d20+5 # to hit", "1d20+5[to hit]"]),
        ("1d6 miles", ["1d6 # miles", "1d6[miles]"]),
        ("8d6[fire] x 2", ["8d6[fire] * 2", "2 of 8d6[fire]", "roll -n 2 '8d6[fire]'"]),
        ("7 (1d8 + 3) slashing", ["1d8 + 3 # slashing"]),
        ("8 (2d6)", ["8+(2d6)", "8*(2d6)"]),
        ("2d6 x 100", ["2d6 * 100"]),
        ("2d6 x 10 gp", ["2d6 * 10 # gp"]),
        ("5d10xcs>=8", ["(5d10!)>=8"]),
        ("6d10! t7", ["(6d10!)>=7"]),
        ("6d10 ie10 t7 f1", ["6d10!>=10>=7f<=1"]),
        ("6d6k=6", ["6d6 keep =6"]),
        ("6d6kh>3", ["6d6 keep >3"]),
        ("6d6k<3", ["6d6 keep <3"]),
        ("6d6d<2", ["6d6 drop <2"]),
        ("(1,2,3,4,5)k<3", ["{1, 2, 3, 4, 5} keep <3"]),
        ("3d8+1 until 12", ["(p: 3d8+1, if p < 12 then again else p)"]),
        ("5d8-H+2", ["5d8dh1+2"]),
        ("(1d4! 1d6!)k1", ["{1d4!, 1d6!}k1"]),
        ("1d20+5<=15", ["under 1d20 + 5 vs 15", "(1d20<=15) + 5"]),
        ("3d6<=12", ["under 3d6 vs 12"]),
        ("2d6>6", ["2d6 vs 7"]),
        ("5d4cs", ["5d4=4"]),
        ("10d20cf<10", ["10d20<10"]),
        ("1d20cs<=5", ["1d20<=5"]),
        ("2d6r<2", ["2d6r<=2"]),
        ("1-100", ["d100"]),
        ("3d6<(3d6)", ["3d6 vs 3d6"]),
    ],
)
def test_what_is_offered(line, offers):
    assert offered(line) == offers


@pytest.mark.parametrize(
    "line",
    [
        *("4dFcs", "4dFcf<0", "1d20cf<=2", "1d20cs20", "d20advcs>=19", "1d8cs8+3", "10d10r1>=6"),
        *("1d6[6d6df]", "d20 # 4d6kh3r1", "1d6>(1d6)", "d20+d20 adv", "4d6r1kh3", "1+1"),
        *("2d20kh>=15", "4d6!kh3", "2d6!>=5", "5-d20"),
    ],
)
def test_a_roll_that_is_likely_meant_gets_no_note(line):
    assert said_about(line) == (True, "")


def test_a_habit_in_a_variable_gets_its_note():
    assert offered("@test", {"test": "1d100cs<26"}) == ["1d100<26"]
    assert offered("@ac", {"ac": "20"}) == []


@pytest.mark.parametrize("line", ["4d6 best three", "4d6 keep three", "d20 plus five", "d20 str"])
def test_words_that_were_meant_to_count_are_not_offered_as_a_comment(line):
    rolls, hint = said_about(line, {"str": 3})
    assert not rolls
    assert f"{line.split()[0]} #" not in hint


def test_a_message_cites_a_keyword_and_not_its_neighbours():
    with pytest.raises(ParseError, match="after 'r', but found 'k'"):
        roll("2d5rk3")


@pytest.mark.parametrize(
    ("line", "expression"),
    [
        ("/roll 1d20+5", "1d20 + 5"),
        ("!R 2d6", "2d6"),
        ("/r [[1d6[fire]]] # hot", "1d6[fire]"),
        ("1d4*1,000,000", "1d4 * 1000000"),
        ("1d4*10,000+5", "1d4 * 10000 + 5"),
        ("d20+5 adv vs 15", "2d20kh1 + 5 vs 15"),
        ("d20+5 vs d12+2 with dis", "2d20kl1 + 5 vs 1d12 + 2"),
        ("d20+5+d4 dis", "2d20kl1 + 5 + 1d4"),
        ("d20+d4 Advantage", "2d20kh1 + 1d4"),
        ("5+d20 with disadvantage", "5 + 2d20kl1"),
        ("4d6 drop highest", "4d6dh1"),
        ("5d10 keep the lowest 2", "5d10kl2"),
        ("d{1..3,-1..0}", "1d{1,2,3,-1,0}"),
    ],
)
def test_what_is_accepted(line, expression):
    assert roll(line).expression == expression


@pytest.mark.parametrize(
    "line",
    [
        "[[1d6",
        "d20+2d20+1 adv",
        "d20!+1 adv",
        "d6 advantage",
        "d20 advantage + 1",
        "d{3..1}",
        "(d6*1,000)",
    ],
)
def test_what_stays_refused(line):
    with pytest.raises(ParseError):
        roll(line)


def test_a_run_of_faces_counts_as_written_out():
    assert roll("d{1..2200}").total <= 2200
    with pytest.raises(ParseError, match="expands to more than"):
        roll("{19 of d{1..2200}}")


@pytest.mark.parametrize("name", ["4d6 drop lowest", "d20+5 adv", "/r", "advantage"])
def test_a_macro_wins_over_a_phrase(name):
    assert [evaluate(tree).total for tree in parse_line(name, {name: "99"})] == [99]
