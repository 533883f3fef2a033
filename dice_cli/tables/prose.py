"""Dice in a sentence: `2d4 goblins`, a stat block's `7 (1d8 + 3)`, and notation in `[[ ]]`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from dice_cli.core.errors import ParseError
from dice_cli.core.games.catalog import BUILT_IN, Catalog
from dice_cli.core.numbers import Value
from dice_cli.core.rolling.library import parse
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.queries import constant, function_of, has_dice
from dice_cli.core.syntax.reader import parse_line, read_line

_DICE = r"(?:[0-9]{0,9}[dD](?:[1-9][0-9]{0,8}|%)|[0-9]{1,9}[dD][fF])"
_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,9})"
_SPACE = r"[ \u00a0\u202f]?"
_WORD_ENDS = r"(?![\w%]|[.,][0-9]|\.[a-z]{2})"
# A number may lead, but not before a spaced dash, which is punctuation: `Level 3 - 2d6 fire`.
PLAIN_ROLL = (
    rf"(?:{_NUMBER}(?:{_SPACE}[+×x*]{_SPACE}|[-−]))?{_DICE}"
    rf"(?:{_SPACE}[-−–+×x*]{_SPACE}(?:{_DICE}|{_NUMBER})){{0,50}}"
)
_FOUND = re.compile(
    rf"""\[\[(?P<inline>(?:[^][]|\[[^][]{{0,200}}]){{1,1000}}+)]]
    | (?P<address>(?<![\w.-])[\w-]++(?:(?:\.[a-z]++)++/|://)\S*+)
    | (?<![\w.,@#=\\])(?<![^\W\d]/)(?<![^\W\d]-)(?<!\s/)(?<!^/)(?:
        (?P<mean>{_NUMBER})(?P<block>{_SPACE}\((?P<rolled>{PLAIN_ROLL})\))
      | (?P<plain>{PLAIN_ROLL}){_WORD_ENDS}(?!![!\w<>=]|!\s+[a-z+*-])
    )""",
    re.VERBOSE,
)


class Dice(NamedTuple):
    """Rolls in a text. Their totals stand in its place, followed by `after`."""

    rolls: list[PreparedRoll]
    after: str


class Bracketed(NamedTuple):
    """`[[ ]]` that holds no roll: a link, or with an `error` a roll gone wrong."""

    inside: str
    error: ParseError | None


def scan(text: str, definitions: Definitions) -> Iterator[str | Dice | Bracketed]:
    """The text, in order, as what passes unchanged and what is to be rolled."""
    done = position = 0
    while found := _FOUND.search(text, position):
        position = found.end()
        if found["inline"]:
            piece = _inline(found["inline"], definitions)
        elif found["plain"]:
            piece = Dice([prepare(found["plain"])], f" ({found['plain']})")
        elif found["mean"] and _is_mean(found["mean"], prepared := prepare(found["rolled"])):
            piece = Dice([prepared], found["block"])
        else:
            position = found.end("mean") if found["mean"] else position
            continue
        yield from (text[done : found.start()], piece)
        done = position
    yield text[done:]


def prepare(plain_roll: str) -> PreparedRoll:
    return PreparedRoll(parse(as_notation(plain_roll)))


def as_notation(plain_roll: str) -> str:
    return "".join(plain_roll.split()).replace(",", "").replace("x", "*")


def _inline(inside: str, definitions: Definitions) -> Dice | Bracketed:
    has_a_die = re.search(rf"(?<!\w){_DICE}", inside) and "#" not in inside
    try:
        trees = (parse_line if has_a_die else read_line)(inside, definitions)
    except ParseError as error:
        return Bracketed(inside, error if has_a_die else None)
    games = definitions.games if isinstance(definitions.games, Catalog) else BUILT_IN
    if not any(
        has_dice(tree) or (tree.origin.source and tree.origin.source.variable_texts)
        for tree in trees
    ):
        return Bracketed(inside, None)  # `[[1984]]` is a link
    return Dice([PreparedRoll(tree, None, games) for tree in trees], "")


def _is_mean(number: str, prepared: PreparedRoll) -> bool:
    written = int(number.replace(",", ""))
    return written - 1 < _mean(prepared.tree) < written + 1


def _mean(node: nodes.Node) -> Value:
    """Of a plain roll, whose terms are independent."""
    if isinstance(node, nodes.Binary):
        return function_of(node)(_mean(node.left), _mean(node.right))
    if isinstance(node, nodes.Dice):
        return Fraction(_mean(node.count) * (_mean(node.sides) + 1), 2)
    return constant(node) or 0
