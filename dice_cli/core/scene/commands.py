"""Reading one line of a scene into the command that it gives."""

import re

from dice_cli.core import Record
from dice_cli.core.rolling import objections
from dice_cli.core.rolling.changes import Add, Amendment, Change, SetTarget, ThrowAgain
from dice_cli.core.rolling.replay import Side
from dice_cli.core.syntax import macros, queries, reader
from dice_cli.core.syntax.lexer import Lexer
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.picks import read_picks
from dice_cli.core.syntax.tokens import (
    BARE_NAME,
    CHANGE_WORDS,
    COMMENT,
    DIE_WITH_SIDES,
    NUMBER,
    WORD,
    Cursor,
    Token,
    kinds_of,
)

_SIGNS = ("+", "-")


class Roll(Record):
    """A line of notation."""

    text: str


class Define(Record):
    """`str = 3`: a variable. `start` is where its notation stands in the line."""

    key: str
    notation: str
    start: int


class Amend(Record):
    """`+2`, `reroll`: a change to the last roll."""

    amendment: Amendment


class TellOdds(Record):
    """`odds 2d6`: the odds of a line, or with None those of the last roll."""

    of: Roll | None


Command = Roll | Define | Amend | TellOdds


class LineReader:
    """Reads the lines of a scene, given what the names in force stand for."""

    def __init__(self, definitions: Definitions, for_changes: Definitions | None) -> None:
        """`for_changes` know the ladder of the last roll's game too. With no roll they are None."""
        self._definitions = definitions
        self._for_changes = for_changes or definitions
        self._has_rolled = for_changes is not None

    def read(self, line: str) -> Command:
        """The command of a line that is not blank. A faulty change raises a `ParseError`."""
        words = Cursor(Lexer(line).words())
        if definition := self._definition(line, words):
            return definition
        if _word(words.next) == "odds" and words.peek(1).spaced:
            words.advance()
            return TellOdds(None if words.at_end else Roll(line[words.next.start :]))
        if self._starts_a_change(line, words.next):
            return Amend(self._amendment(line, words))
        return Roll(line)

    def _definition(self, line: str, words: Cursor) -> Define | None:
        """The variable that a line defines, unless its `=` counts dice or picks them."""
        name, equals, value = macros.split_definition(line)
        if not (equals and _can_be_defined(name.strip())) or reader.is_notation(line):
            return None
        if line.lstrip()[0] == "@" and reader.read_line(line, self._definitions):  # `@pool=6`
            return None
        is_pick = words.peek(2).kind in (NUMBER, *_SIGNS) and not words.peek(2).spaced
        if self._has_rolled and _word(words.next) == "reroll" and is_pick:
            return None
        return Define(macros.bare_name(name), value.strip(), len(line) - len(value.lstrip()))

    def _starts_a_change(self, line: str, first: Token) -> bool:
        """Whether a line opens with a sign, or with a word like `reroll` that is no name."""
        if first.kind in _SIGNS:
            return self._has_rolled
        is_users = self._definitions.has(first.text) or first.text in self._definitions.results
        return _word(first) in CHANGE_WORDS and not (
            is_users or reader.read_line(line, self._definitions)
        )

    def _amendment(self, line: str, words: Cursor) -> Amendment:
        if not self._has_rolled:
            raise objections.no_roll_yet()
        side: Side = "target" if _accept(words, "target") else "roll"
        if _accept(words, "reroll"):
            *rest, _ = words.tokens[words.index :]
            comment = rest.pop().text if kinds_of(rest[-1:]) == [COMMENT] else None
            return Amendment((ThrowAgain(side, read_picks(rest)),), comment)
        if side == "roll" and _accept(words, "vs"):
            return self._terms(line, words.previous.end, None)
        if words.next.kind in _SIGNS:
            return self._terms(line, words.next.start, side)
        raise objections.no_change(line)

    def _terms(self, line: str, start: int, side: Side | None) -> Amendment:
        """The change that the rest of a line makes: terms for a side, or with None a target."""
        text = " " * start + line[start:]  # so that an error's span holds
        tree, *others = reader.parse_line(text, self._for_changes, goal="sum" if side else "roll")
        assert tree.source
        if others or tree.source.name:
            raise objections.several_terms()
        left, target = queries.sides_of(tree)
        if target and side != "roll":
            raise objections.two_targets()
        first: Change = Add(side, tuple(queries.split_sum(left)[1])) if side else SetTarget(left)
        return Amendment((first, SetTarget(target)) if target else (first,), tree.source.comment)


def _word(token: Token) -> str:
    """A token's text in lower case if it is a word, and else nothing."""
    return token.text.lower() if token.kind == WORD else ""


def _accept(words: Cursor, word: str) -> bool:
    return _word(words.next) == word and bool(words.advance())


def _can_be_defined(text: str) -> bool:
    """Whether a text is a name, as `str` is in `str = 3`. The `d6r` of `d6r=1` is none."""
    is_plain = re.fullmatch(rf"@?{BARE_NAME}|@\{{[^}}]+\}}", text) is not None
    has_parameters = bool(macros.signature_of(text).parameters)
    return (is_plain or has_parameters) and not re.match(DIE_WITH_SIDES, text)
