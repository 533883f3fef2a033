"""A new construct must reach every place that the architecture page lists."""

import random
import re
from typing import get_args

import pytest

import dice_cli
from dice_cli import Node, ParseError, RollError, parse
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.odds.maths.budget import BudgetExceeded
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import exact_odds
from dice_cli.core.parse.grammar import INFIX
from dice_cli.core.parse.lexer import tokenize
from dice_cli.core.parse.modifiers import MODIFIERS
from dice_cli.core.resolve import reader
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Modifier
from dice_cli.core.tree.queries import walk
from dice_cli.core.tree.traits import TRAITS
from tests.support.cases import roll_cases
from tests.support.lines import parse_line
from tests.support.notation import Writer
from tests.test_docs import column, man_section

LEAST_EXACT_SHARE = 0.6  # `u` is the worst, since it is simulated after a keep of unlike dice


def generated(count, **sizes):
    writer = Writer(random.Random(1), **sizes)
    return [writer.roll() for _ in range(count)]


def kinds_in(texts):
    lines = [reader.parse_tokens(text, tokenize(text), reader.EMPTY) for text in texts]
    return {token.kind for line in lines for token in line.tokens}


def test_every_node_is_in_the_union_has_a_row_and_is_public():
    defined = set(nodes.Number.__base__.__subclasses__()) - {nodes.Unresolved}
    assert set(get_args(Node)) == defined
    assert set(TRAITS) == defined
    assert [node for node in defined if node.__name__ not in dice_cli.__all__] == []


def test_every_construct_is_generated_and_has_a_case():
    cases = [each.values[0] for each in roll_cases()]
    assert set(INFIX) <= kinds_in(generated(1_000))
    assert set(INFIX) <= kinds_in(case["notation"] for case in cases if "total" in case)


def test_every_construct_is_in_the_docs_and_the_man_page():
    in_docs = column("Written", pages=["notation.md"])
    in_man_page = re.findall(r"(?m)^\.TP\n\.B (.*)", man_section("NOTATION"))
    constructs = INFIX.keys() - COMPARATORS.keys()  # those are listed in the text
    assert constructs <= kinds_in(in_docs)
    assert constructs <= kinds_in(in_man_page)


@pytest.mark.parametrize("kind", [kind + ">" * (kind in ("keep", "drop")) for kind in MODIFIERS])
def test_a_space_ends_a_roll_only_where_it_could_end(kind):
    def count_rolls(line):
        try:
            return len(parse_line(line, {"n": "1d4"}))
        except ParseError:
            return 0

    assert count_rolls(f"1d6{kind} @n") == (2 if count_rolls(f"1d6{kind}") else 1)


@pytest.mark.parametrize("modifier", get_args(Modifier))
def test_every_modifier_has_exact_odds(modifier):
    trees = map(parse, generated(1_500, sides=(2, 3, 4), most_dice=3, depth=1))
    trees = [tree for tree in trees if modifier in map(type, walk(tree))][:40]
    exact = 0
    for tree in trees:
        try:
            exact_odds(Query(PreparedRoll(tree)))
        except RollError:
            pass
        except BudgetExceeded:
            continue
        exact += 1
    assert len(trees) >= 10
    assert exact >= LEAST_EXACT_SHARE * len(trees)
