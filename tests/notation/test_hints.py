"""Every spelling in backticks in any message of the source must parse."""

import ast
import re

import pytest

from dice_cli import ParseError, Scene, odds
from tests.support.advice import assert_advice_parses
from tests.support.command import PROJECT


def is_pattern(text):
    return "(?" in text


def messages_in(path):
    """A file's strings that hold advice, and its Suggestions' examples. Not its docstrings."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(text)) if (
                node not in docstrings and text.count("`") > 1 and not is_pattern(text)
            ):
                yield text
            case ast.Call(ast.Name("FixIt" | "_advice"), [_, ast.Constant(str(example)), *_]):
                yield f"`{example}`"


MESSAGES = [text for path in sorted(PROJECT.glob("dice_cli/**/*.py")) for text in messages_in(path)]


def test_the_search_finds_the_messages():
    assert len(MESSAGES) > 60


@pytest.mark.parametrize("message", MESSAGES)
def test_advice_parses(message):
    assert_advice_parses(message)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("4dF+2 > 4dF", "4dF+2 - 4dF vs 1"),
        ("d20+5 >= 2*d6", "d20+5 - 2*d6 vs 0"),
        ("d20+5 > 5*3", "d20 vs 11"),
        ("d20+5 < 10+2", "-d20 vs -6"),
        ("2d6>7", "2d6 vs 8"),
        ("3d6<=12", "-3d6 vs -12"),
        ("3d6<12", "-3d6 vs -11"),
        ("2d6=7", "size(d6 keep =1)"),
        ("2d6+3!", "2d6!+3"),
        ("4d6r{1,2}", "4d{3,4,5,6}"),
        ("3d6={2,4,6}", "3d2=1"),
        ("d4 drop ={1,2}", "d{0,0,3,4}"),
        ("d4!{3,4}", "d4!>=3"),
        ("2d6 + 1d6 ie + 2", "2d6+1d6!+2"),
        ("4d6 reroll 1", "4d{2..6}"),
        ("daggerheart 2 with advantage", "daggerheart 2+d6"),
    ],
)
def test_a_hint_has_the_odds_of_what_was_meant(line, meant):
    def chances(text):
        found = odds(text)
        likely = {total: float(p) for total, p in found.outcomes.items() if p > 1e-6}
        return {name: float(p) for name, p in found.verdicts.items()} if found.verdicts else likely

    with pytest.raises(ParseError) as caught:
        odds(line)
    assert chances(re.search("`([^`]+)`", caught.value.hint)[1]) == pytest.approx(chances(meant))


@pytest.mark.parametrize(
    "line", ["sword", "@str", "99999d6", "d1!", "d6r<7", "6x4d6", "choice[a,b]", "1..5", "--seed 1"]
)
def test_no_hint_in_a_scene_names_an_option(line):
    (answer,) = Scene().execute(line)
    assert not re.search(r"--[a-z]|roll -", answer.error.hint)
