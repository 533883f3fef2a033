"""Every spelling in backticks in any message of the source must parse."""

import ast

import pytest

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
