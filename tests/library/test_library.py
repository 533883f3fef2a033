import ast
import inspect
import pickle
import subprocess
import sys
from fractions import Fraction

import pytest

import dice_cli
from dice_cli import (
    Binary,
    Call,
    Dice,
    EvaluationError,
    Group,
    KeepDrop,
    Limits,
    Number,
    ParseError,
    RollError,
    ScriptedRng,
    SeededRng,
    Selection,
    evaluate,
    odds,
    parse,
    roll,
)


def test_a_result_has_an_attribute_for_each_key_of_the_json():
    result = roll("1d6!![fire] vs 4 # x", rng=ScriptedRng([6, 6, 3]))
    data = result.to_dict()
    assert list(data) == [
        *("total", "notation", "expression", "rendered", "seed", "rolls", "parts"),
        *("successes", "failures", "verdict", "labels", "comment", "notes", "name"),
        *("ladder", "symbols", "replaced", "attempt"),
    ]
    assert all(hasattr(result, key) for key in data)
    assert data["rolls"] == [
        {
            "sides": 6,
            "result": 15,
            "faces": [6, 6, 3],
            "modifiers": ["exploded", "kept"],
            "critical": True,
            "fumble": False,
        }
    ]
    assert data["verdict"] == {
        "game": None,
        "outcome": "Success",
        "target": 4,
        "margin": 11,
        "detail": None,
    }
    assert (result.rolls[0].modifiers, result.verdict.margin) == (["exploded", "kept"], 11)


def test_parts_mirror_the_tree():
    def outline(part):
        return (part.type, part.total, part.start, part.end, part.dice), *map(
            outline, part.children
        )

    assert outline(roll("2dFkh1+3", rng=ScriptedRng([-1, 1])).parts) == (
        ("binary", 4, 0, 8, [0, 1]),
        (
            ("keep_drop", 1, 0, 6, [0, 1]),
            (("fate_dice", 0, 0, 3, [0, 1]), (("number", 2, 0, 1, []),)),
            (("number", 1, 5, 6, []),),
        ),
        (("number", 3, 7, 8, []),),
    )


def test_a_total_is_an_int_or_a_fraction():
    assert [repr(roll(text).total) for text in ("7/2", "7/2*2", "{0.5,0.5}")] == [
        "Fraction(7, 2)",
        "7",
        "1",
    ]
    assert roll("@third*3", variables={"third": Fraction(1, 3)}).total == 1


def test_a_tree_rolls_as_its_text_does():
    text = "2d6!! + @str # hit"
    by_tree = evaluate(parse(text, variables={"str": 3}), SeededRng(42))
    assert by_tree.to_dict() == roll(text, seed=42, variables={"str": 3}).to_dict()
    assert evaluate(Dice(Number(2), Number(6)), ScriptedRng([1, 2])).notation == "2d6"


def test_results_of_one_notation_share_nothing():
    first = roll("{1d6,1d6}kh1+1d6", rng=ScriptedRng([1, 6, 2]))
    second = roll("{1d6,1d6}kh1+1d6", rng=ScriptedRng([6, 1, 3]))
    assert first.rendered == "{~~1d6[1]~~, 1d6[6]}kh1 + 1d6[2] = 8"
    assert second.rendered == "{1d6[6], ~~1d6[1]~~}kh1 + 1d6[3] = 9"


def test_a_result_can_cross_to_another_process():
    result = roll("4d6kh3[x] vs 3", seed=1)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize(("text", "stage"), [("1d", ParseError), ("1d0", EvaluationError)])
def test_an_error_names_its_stage_and_can_cross_to_another_process(text, stage):
    with pytest.raises(stage) as caught:
        roll(text)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, RollError)
    assert (copy.to_dict(), str(copy)) == (caught.value.to_dict(), caught.value.message)


def test_a_callers_own_mistakes_are_not_roll_errors():
    with pytest.raises(ValueError, match="not both"):
        roll("1d6", seed=1, rng=SeededRng(1))
    with pytest.raises(ValueError, match="unknown game"):
        roll("1d6", game="chess")
    with pytest.raises(ValueError, match="whole numbers"):
        Limits(max_dice=-1)
    with pytest.raises(TypeError, match="number or notation"):
        roll("@a", variables={"a": None})


def test_every_public_name_is_what_a_type_checker_takes_it_for():
    tree = ast.parse(inspect.getsource(dice_cli))
    (for_checkers,) = [node.body for node in tree.body if isinstance(node, ast.If)]
    imported = {}
    exec(ast.unparse(for_checkers), {}, imported)
    assert [n for n in dice_cli.__all__ if getattr(dice_cli, n) is not imported[n]] == []
    assert imported.keys() == set(dice_cli.__all__)
    assert not hasattr(dice_cli, "PreparedRoll")


def test_the_library_loads_neither_click_nor_rich():
    program = "import sys; from dice_cli import *; odds('2d6'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"click", "rich"} & set(loaded)


def test_a_text_that_comes_again_follows_its_variables():
    sheets = [{"a": 1}, {"a": 2}, {"a": "@b", "b": 3}, {"a": "@b", "b": 4}, {"a": 1, "list": []}]
    assert [roll("@a+0", variables=schema).total for schema in sheets * 2] == [1, 2, 3, 4, 1] * 2
    with pytest.raises(TypeError, match="number or notation"):
        roll("@a+0", variables={"a": True})
    with pytest.raises(ParseError, match="no variable"):
        roll("@a+0", variables={"b": 1})


@pytest.mark.parametrize(
    "call",
    [
        lambda: evaluate("1d6"),
        lambda: evaluate(parse("1d6"), 42),
        lambda: roll("1d6", limits=100),
        lambda: roll("1d6", game=3),
        lambda: roll("@a", variables=["a"]),
        lambda: roll(["1d6"]),
        lambda: odds("1d6", limits=100),
        lambda: evaluate(Dice(2, 6)),
        lambda: evaluate(Group([Number(1), Number(2)])),
        lambda: evaluate(Number(1.5)),
    ],
)
def test_an_argument_of_the_wrong_type_is_a_type_error(call):
    for _ in range(3):  # with and without the cache
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize(
    "tree",
    [
        KeepDrop(parse("4d6"), (Selection("highest", Number(3)),)),
        KeepDrop(parse("4d6+1"), (Selection("kh", Number(3)),)),
        Binary("plus", Number(1), Number(2)),
        Binary("+", parse("d6 vs 3"), Number(2)),
        Call("max", (Number(1),)),
        Group(()),
    ],
)
def test_a_tree_that_no_text_could_give_is_a_value_error(tree):
    with pytest.raises(ValueError, match=r"^[A-Z]\w+[.:]"):
        evaluate(tree)


def test_the_markdown_holds_no_mention_bold_or_entity():
    rendered = roll("1d1^2+1d1**2[@here] # @everyone <@1> &amp;").rendered
    assert rendered.replace("\u200b", "|") == (
        "1d1[1] ^ 2 + 1d1[1] ^ 2[@|here] = 2 # @|everyone \\<@|1\\> \\&amp;"
    )


def test_a_caller_may_bring_its_own_games():
    outcomes = [{"name": "Low", "when": "total < 2"}, {"name": "High"}]
    games = {"coin": {"roll": "d2", "needs_target": False, "outcomes": outcomes}}
    result = dice_cli.roll("coin", games=games, rng=dice_cli.ScriptedRng([2]))
    assert pickle.loads(pickle.dumps(result)).verdict.outcome == "High"
    assert dice_cli.roll_line("d1, d1", game="coin", games=games)[1].verdict.outcome == "Low"
    assert dice_cli.odds("coin", games=games).verdicts == {"Low": 0.5, "High": 0.5}
    with pytest.raises(dice_cli.ParseError, match="game 'coin', outcomes"):
        dice_cli.roll("coin", games={"coin": {}})


def test_a_sum_of_any_length_that_a_program_built_can_be_read():
    tree = term = parse("d1=@n", variables={"n": 1})
    for _ in range(2_000):
        tree = dice_cli.Binary("+", tree, term)
    result = evaluate(tree)
    assert result.total == result.successes == len(result.rolls) == len(result.parts.dice) == 2_001
