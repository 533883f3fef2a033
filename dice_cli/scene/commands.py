"""Reading one line of a scene into the command that it gives."""

import re
from collections.abc import Sequence

from dice_cli.core import MAX_LENGTH, Record, macros
from dice_cli.core.evaluate.replay import Side
from dice_cli.core.parse.lexer import Lexer
from dice_cli.core.parse.picks import read_picks
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tokens import (
    BARE_NAME,
    CHANGE_WORDS,
    COMMENT,
    DIE_WITH_SIDES,
    END,
    NUMBER,
    PLAIN_DIE,
    WORD,
    Cursor,
    Token,
    kinds_of,
)
from dice_cli.core.tree import queries
from dice_cli.scene import errors
from dice_cli.scene.changes import Add, Change, Edit, RerollDice, SetTarget
from dice_cli.scene.snapshot import Snapshot

COMMAND_WORDS = (*CHANGE_WORDS, "undo", "odds", "help", "list")
_MOST_PICKED = 100  # words, each of which searches all the dice
_SIGNS = ("+", "-")
_OPTION = r"(?:^|\s)--[A-Za-z]{3}"


class Roll(Record):
    """A line of notation. At each of the `breaks`, a roll and its comment end."""

    text: str
    breaks: Sequence[int] = ()


class Define(Record):
    """`str = 3`: a variable. `start` is where its notation stands in the line."""

    key: str
    notation: str
    start: int


class Undo(Record):
    """`undo`."""


class AskOdds(Record):
    """`odds 2d6`, `odds reroll`: the odds of a line, or with None those of the last roll."""

    of: Roll | Change | None


class Help(Record):
    """`help`."""


class List(Record):
    """`list`."""


Command = Roll | Define | Change | Undo | AskOdds | Help | List
_ALONE: dict[str, Command] = {"undo": Undo(), "help": Help(), "list": List()}


class LineReader:
    """Reads the lines of a scene, given what the names in force stand for and what it remembers."""

    def __init__(
        self,
        environment: Environment,
        snapshot: Snapshot,
        breaks: Sequence[int],
        *,
        allows_changes: bool,
    ) -> None:
        self._environment = environment
        self._snapshot = snapshot
        self._breaks = breaks
        self._allows_changes = allows_changes

    def read(self, line: str) -> Command:
        """The command of a line that is not blank. A faulty change raises a `ParseError`."""
        if len(line) > MAX_LENGTH:
            return Roll(line)  # for the reader of notation to refuse
        if re.search(_OPTION, line.partition(" #")[0]):
            raise errors.no_options()
        words = Cursor(Lexer(line).words())
        if definition := self._definition(line, words):
            return definition
        word, is_alone = _word(words.next), words.peek(1).kind in (COMMENT, END)
        if is_alone and word in _ALONE and self._is_own_word(words.next, word):
            return _ALONE[word]
        if word == "odds" and words.peek(1).spaced:
            return AskOdds(None if is_alone else self._roll_or_change(line, words.peek(1).start))
        return self._roll_or_change(line, 0)

    def _roll_or_change(self, line: str, start: int) -> Roll | Change:
        """The command that a line gives from `start` on."""
        text = _blanked(line, 0, start)
        words = Lexer(text).words()
        if not (self._allows_changes and self._starts_a_change(text, words)):
            return Roll(line[start:], [at - start for at in self._breaks if at > start])
        if self._snapshot.last is None and self._snapshot.latest.is_after_table:
            raise errors.after_a_table()
        if self._snapshot.last is None:
            raise errors.no_roll_yet(is_plain_word=words[1].kind != "=" and words[0].kind == WORD)
        end = next(word.start for word in words if word.kind in (COMMENT, END))
        name, name_start = self._subject(text, words, end)
        if self._snapshot.latest.is_after_table and name is None:
            raise errors.after_a_table()
        known = (
            self._snapshot.named[name] if name else self._snapshot.last
        ).prepared.game_for_words
        environment = self._environment._replace(game=known or self._environment.game)
        change = _change(_blanked(text, name_start, end), environment)
        return change._replace(name=name, text=line[start:end].strip())

    def _subject(self, line: str, words: list[Token], end: int) -> tuple[str | None, int]:
        """The name of the roll that a change is for, or None, and where that part starts."""
        for word in words[1:]:
            if word.spaced and self._is_own_word(word, "for"):
                name = macros.bare_name(line[word.end : end])
                if name not in self._snapshot.named:
                    raise errors.no_such_name(name, self._snapshot.named, (word.start, end))
                return name, word.start
        is_reroll = _word(words[0]) not in ("", "vs", "target")  # `reroll Zird` needs no `for`
        name = macros.bare_name(line[words[0].end : end])
        return (name, words[0].end) if is_reroll and name in self._snapshot.named else (None, end)

    def _definition(self, line: str, words: Cursor) -> Define | None:
        """The variable that a line defines, unless its `=` counts dice or picks them."""
        name, equals, value = macros.split_definition(line)
        if not (equals and _can_be_defined(name.strip())) or reader.is_notation(line):
            return None
        if line.lstrip()[0] == "@" and reader.read_line(line, self._environment):  # `@pool=6`
            return None
        is_pick = words.peek(2).kind in (NUMBER, *_SIGNS) and not words.peek(2).spaced
        if _word(words.next) == "reroll" and is_pick:
            return None
        return Define(macros.bare_name(name), value.strip(), len(line) - len(value.lstrip()))

    def _starts_a_change(self, line: str, words: list[Token]) -> bool:
        """Whether a line opens with a sign, or with a word like `reroll` or `benny`."""
        first, games = words[0], self._environment.definitions.games
        if first.kind in _SIGNS:
            if self._snapshot.last or self._snapshot.latest.is_after_table:
                return True
            trees = reader.read_line(line, self._environment)  # `-1d4` may be the first roll
            return len(trees) == 1 and not queries.has_dice(trees[0]) and not trees[0].free_names
        word = _word(first)
        if not word.isidentifier() or not self._is_own_word(first, word) or word in (games or ()):
            return False
        if re.match(PLAIN_DIE, word) and not word.isalpha():  # most lines end here, unread
            return False
        if words[1].text == ":" or reader.read_line(line, self._environment):
            return False
        return word in CHANGE_WORDS or bool(games and games.with_reroll(word))

    def _is_own_word(self, token: Token, word: str) -> bool:
        """Whether a token is this word of the scene's, and no macro or result has its name."""
        return _word(token) == word and not self._environment.has(token.text)


def _change(line: str, environment: Environment) -> Change:
    """The changes that a line makes, once any name of their roll is taken out of it."""
    words = Cursor(Lexer(line).words())
    side: Side = "target" if _accept(words, "target") else "roll"
    if words.next.kind in _SIGNS:
        return _terms(_blanked(line, 0, words.next.start), side, environment)
    if side == "roll" and _accept(words, "vs"):
        return _terms(_blanked(line, 0, words.previous.end), None, environment)
    word, games = _word(words.next), environment.definitions.games
    if word != "reroll" and not (word and games and games.with_reroll(word)):
        raise errors.no_change(line.strip())
    _, *rest, _ = words.tokens[words.index :]
    comment = rest.pop().text if kinds_of(rest[-1:]) == [COMMENT] else None
    if len(rest) > _MOST_PICKED:
        raise errors.too_many_picks(_MOST_PICKED)
    is_signed = bool(rest) and rest[0].kind in _SIGNS
    sums = reader.read_line(line[rest[0].start :], environment, "sum") if is_signed else []
    bonus = queries.constant(sums[0]) if len(sums) == 1 else None
    edit = RerollDice(side, read_picks(rest), None if word == "reroll" else word, bonus)
    return Change((edit,), comment)


def _terms(text: str, side: Side | None, environment: Environment) -> Change:
    """The change that some notation makes: terms for a side, or with None a new target."""
    tree, *others = reader.parse_line(text, environment, goal="sum" if side else "roll")
    assert tree.source
    if others or tree.source.name:
        raise errors.several_terms()
    left, target = queries.sides_of(tree)
    if target and side != "roll":
        raise errors.two_targets()
    first: Edit = Add(side, tuple(queries.split_sum(left)[1])) if side else SetTarget(left)
    return Change((first, SetTarget(target)) if target else (first,), tree.source.comment)


def check_not_a_command(name: str) -> None:
    """Raise an error if a new variable or result would hide one of the scene's words."""
    if name.lower() in COMMAND_WORDS:
        raise errors.hides_a_command(name)


def _blanked(line: str, start: int, end: int) -> str:
    """A line with spaces in the place of one part, so that the spans of errors in the rest hold."""
    return line[:start] + " " * (end - start) + line[end:]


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
