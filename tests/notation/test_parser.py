import pickle

import pytest

from dice_cli import (
    Binary,
    Condition,
    Dice,
    Explode,
    FateDice,
    KeepDrop,
    ListedDice,
    Number,
    ParseError,
    Reroll,
    Selection,
    SuccessCount,
    Unary,
    parse,
)
from dice_cli.core.tree.queries import walk
from dice_cli.core.tree.unparser import unparse
from tests.support.lines import parse_line

ONE, TWO, THREE, FOUR, FIVE, SIX = map(Number, range(1, 7))
D6, FOUR_D6 = Dice(ONE, SIX), Dice(FOUR, SIX)
KH3 = (Selection("kh", THREE),)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("dF", FateDice(ONE)),
        ("4dF.1", FateDice(FOUR, signs=1)),
        ("(2+2)dF", FateDice(Binary("+", TWO, TWO))),
        ("dFdF", FateDice(FateDice(ONE))),
        ("4dFkh3", KeepDrop(FateDice(FOUR), KH3)),
        ("4dFr=-1", Reroll(FateDice(FOUR), (Condition("=", Unary("-", ONE)),))),
        ("2d{1,-3}", ListedDice(TWO, (1, -3))),
        ("1d6!", Explode(D6, "standard", None, False)),
        ("1d6!!", Explode(D6, "compound", None, False)),
        ("1d6!p", Explode(D6, "penetrating", None, False)),
        ("1d6!!po", Explode(D6, "compound_penetrating", None, True)),
        ("1d6!>5", Explode(D6, "standard", Condition(">", FIVE))),
        ("1d6!!>=5", Explode(D6, "compound", Condition(">=", FIVE))),
        ("1d6!p3", Explode(D6, "penetrating", Condition("=", THREE))),
        ("1d6!>5+2", Binary("+", Explode(D6, "standard", Condition(">", FIVE)), TWO)),
        ("4d6!kh3", KeepDrop(Explode(FOUR_D6), KH3)),
        ("4d6kh3!", Explode(KeepDrop(FOUR_D6, KH3))),
        ("4d6kh3dl1", KeepDrop(FOUR_D6, (*KH3, Selection("dl", ONE)))),
        ("(4d6kh3)dl1", KeepDrop(KeepDrop(FOUR_D6, KH3), (Selection("dl", ONE),))),
        ("(4d6!)>=5", SuccessCount(Explode(FOUR_D6), Condition(">=", FIVE))),
        ("-2**2", Unary("-", Binary("**", TWO, TWO))),
    ],
)
def test_shape_of_the_tree(text, tree):
    assert parse(text) == tree


def test_nodes_of_different_kinds_or_fields_differ():
    assert len({parse(text) for text in ("1d6!", "d6 explode", "1d6!!", "1d6s", "1d6u")}) == 4


def test_nodes_suit_match_and_are_frozen():
    tree = parse("2d6!!")
    match tree:
        case Explode(Dice(Number(count), Number(sides)), variant, None, False):
            assert (count, sides, variant) == (2, 6, "compound")
        case _:
            pytest.fail(repr(tree))
    with pytest.raises(AttributeError):
        tree.once = True
    with pytest.raises(TypeError):
        Dice(ONE)
    assert pickle.loads(pickle.dumps(tree)) == tree


def test_spans_point_into_the_text_as_typed():
    text = "\ufeff(２d6 + @a) × 3"
    spans = [text[slice(*node.span)] for node in walk(parse(text, variables={"a": "1d4"}))]
    assert spans == ["(２d6 + @a) × 3", "２d6 + @a", "２d6", "２", "6", "@a", "@a", "@a", "3"]


MACROS = {"sword": "1d20+@str, 1d8", "str": 3, "bow": "1d6", "big axe": "1d12", "both": "sword bow"}
MACROS |= {"d4": "9d9", "adv": "2d20"}


@pytest.mark.parametrize(
    ("line", "rolls"),
    [
        ("d20+5 d8+3", ["1d20 + 5", "1d8 + 3"]),
        ("2d20kh 1d6", ["2d20kh1", "1d6"]),
        ("2 d6; 4dF, d% d%", ["2d6", "4dF", "1d100", "1d100"]),
        ("1d20 vs 10 1d8", None),
        ("@bow @bow", ["1d6", "1d6"]),
        ("sword", ["1d20 + 3", "1d8"]),
        ("d4 sword bow", ["1d4", "1d20 + 3", "1d8", "1d6"]),
        ("big axe, bow # go", ["1d12", "1d6"]),
        ("both", ["1d20 + 3", "1d8", "1d6"]),
        ("d20 adv bow", ["2d20kh1", "1d6"]),
        ("adv", ["2d20"]),
        ("str", ["3"]),
        ("1d20 str", None),
        ("bow + 1", ["1d6 + 1"]),
        ("1d6,", None),
    ],
)
def test_a_line_holds_rolls_and_macros(line, rolls):
    if rolls is None:
        with pytest.raises(ParseError):
            parse_line(line, MACROS)
    else:
        assert [unparse(tree) for tree in parse_line(line, MACROS)] == rolls


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("1d20+5>=15", ["`1d20+5 vs 15`", "`(1d20>=15) + 5`"]),
        ("1d20 + 5 > 15", ["`1d20 + 5 vs 16`"]),
        ("10d10>=6+2", ["`(10d10>=6)+2`", "`10d10>=(6+2)`"]),
        ("3d6x5", ["`3d6!5`", "`3d6*5`"]),
        ("3d6x10", ["`3d6*10`", "`roll -n 10 '3d6'`"]),
        ("6x4d8", ["`6 of 4d8`", "`roll -n 6 '4d8'`", "`6*4d8`"]),
        ("3#4d8", ["`roll -n 3 '4d8'`", "`3 # 4d8`"]),
        ("4d8e8", ["`4d8!8`"]),
        ("1d4d8", ["`(1d4)d8`", "`1d4dl8`"]),
        ("4d20kh2kl1", ["`(4d20kh2)kl1`", "`4d20kl1`"]),
        ("1d20 + 3 d8", ["`1d20 + 3, d8`", "`1d20 + 3d8`"]),
        ("2d8*1,5", ["`2d8*1.5`"]),
        ("1d20+@Str", ["@str"]),
        ("1d20+Str", ["@str"]),
        ("swrod", ["@sword"]),
        ("@strd6", ["(@str)d6"]),
    ],
)
def test_a_hint_mends_the_roll_that_was_typed(text, advice):
    with pytest.raises(ParseError) as caught:
        parse_line(text, MACROS)
    assert [each for each in advice if each not in caught.value.hint] == []


def test_a_strange_character_is_named():
    with pytest.raises(ParseError, match=r"U\+00B2 SUPERSCRIPT TWO"):
        parse("2d6²")
