"""Every public name and attribute is a promise, so none may come or go unnoticed."""

import inspect

import pytest

import dice_cli
from dice_cli import ScriptedRng, SeededRng, odds, parse, roll
from dice_cli.core.tree.traits import TRAITS

OF_EVERY_NODE = "children depth free_names game origin source span"
OF_AN_ERROR = "at code end hint message start to_dict"
NODES = {
    "Number": "value",
    "Unary": "operand operator",
    "Binary": "left operator right",
    "Call": "arguments function",
    "Group": "members",
    "Label": "target text",
    "Versus": "roll target",
    "Dice": "count sides",
    "FateDice": "count signs",
    "ListedDice": "count faces",
    "Explode": "cap compounds once penalty target threshold variant",
    "KeepDrop": "steps target",
    "Filter": "condition kind target",
    "Loop": "round",
    "Again": "settings",
    "Reroll": "cap conditions once target",
    "Unique": "target",
    "Clamp": "bound kind target",
    "Sort": "descending target",
    "Critical": "condition kind target",
    "SuccessCount": "failure success target",
    "Difference": "function other target",
    "Contest": "function other target",
    "PoolCall": "function least target",
    "Name": "name",
    "Block": "bindings roll",
    "If": "condition otherwise then",
    "Comparison": "comparator left right",
    "Logic": "left operator right",
    "Not": "operand",
    "GameRoll": "added advantage arguments recipe roll",
}
CLASSES = {
    **{name: f"{own} {OF_EVERY_NODE}" for name, own in NODES.items()},
    **dict.fromkeys(("RollError", "ParseError", "EvaluationError"), OF_AN_ERROR),
    "Binding": "name roll",
    "Condition": "comparator operand",
    "Selection": "count kind",
    "RollResult": "attempt ladder replaced symbols "
    "comment expression failures labels name notation notes parts rendered rolls "
    "seed successes to_dict total verdict",
    "Die": "critical faces fumble modifiers result sides",
    "Part": "children dice end start total type",
    "Verdict": "detail game margin outcome target to_dict",
    "Note": "code message to_dict",
    "Odds": "at_least at_most expression max mean median method min outcomes percentile "
    "probability seed standard_error stdev tail to_dict trials verdicts",
    "TextResult": "notes roll rolls table text to_dict",
    "Scene": "execute odds play",
    "Limits": "max_dice max_explosions max_rerolls",
    "Rng": "choice randint",
    "SeededRng": "choice randint seed",
    "ScriptedRng": "choice randint remaining",
}
# Each with a line that gives one, and its documented attributes.
ANSWERS = {
    "RollAnswer": ("d6", "result"),
    "OddsAnswer": ("odds d6", "odds"),
    "MessageAnswer": ("list", "message"),
    "DefinitionAnswer": ("n = 1", "message"),
    "CounterAnswer": ("A b += 9", "counter before value max over message amount"),
    "SheetAnswer": ("sheet A: b 1", "message"),
    "TextAnswer": ("cards", "text"),
    "ErrorAnswer": ("d0", "error notation"),
}
FUNCTIONS = {
    "roll": "notation seed rng variables limits game games",
    "roll_line": "notation seed rng variables limits game games",
    "roll_table": "path name seed rng variables limits games die column",
    "roll_text": "text seed rng variables limits games folder",
    "parse": "notation variables",
    "evaluate": "tree rng limits game",
    "odds": "notation variables limits game trials seed games",
}
# Of the classes whose instances get attributes that the class does not show.
INSTANCES = {
    "RollResult": lambda: roll("d6"),
    "Odds": lambda: odds("d6"),
    "TextResult": lambda: dice_cli.roll_text("d6"),
    "SeededRng": lambda: SeededRng(1),
    "ScriptedRng": lambda: ScriptedRng([]),
    **{
        name: lambda name=name: getattr(dice_cli, name)("", "")
        for name in CLASSES
        if "Error" in name
    },
}


def test_these_are_all_the_public_names():
    assert set(dice_cli.__all__) == {*CLASSES, *FUNCTIONS, *ANSWERS, "Node", "Answer"}
    assert {node.__name__ for node in TRAITS} == NODES.keys()


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_exactly_its_attributes(name):
    cls = getattr(dice_cli, name)
    names = {*dir(INSTANCES[name]() if name in INSTANCES else cls), *getattr(cls, "_fields", ())}
    public = {each for each in names - set(dir(Exception)) if not each.startswith("_")}
    assert public == set(CLASSES[name].split())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_line_gives_its_type_of_answer(name):
    line, attributes = ANSWERS[name]
    (scene := dice_cli.Scene()).execute("sheet A: b 1/2")
    (answer,) = scene.execute(line)
    assert type(answer) is getattr(dice_cli, name)
    assert all(getattr(answer, each) for each in attributes.split())
    assert answer.to_dict()
    assert answer.markdown


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_exactly_its_parameters(name):
    assert list(inspect.signature(getattr(dice_cli, name)).parameters) == FUNCTIONS[name].split()


def test_a_node_tells_its_depth_game_and_source_and_cannot_be_written_to():
    tree = parse("blades 3 vs 1d6+1 # fast")
    assert (tree.source.notation, tree.source.comment) == ("blades 3 vs 1d6+1 # fast", "fast")
    assert (tree.game, tree.roll.game, tree.target.depth, tree.target.source) == (
        None,
        "blades",
        2,
        None,
    )
    for owner, name in [(tree, "depth"), (tree, "game"), (tree, "source"), (tree.origin, "span")]:
        with pytest.raises(AttributeError):
            setattr(owner, name, None)
