"""Reading one line of a scene into the command that it gives."""

import re
from collections.abc import Sequence
from itertools import takewhile

from dice_cli.core import MAX_LENGTH, Record, macros, quote, visible
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.evaluate.replay import Side
from dice_cli.core.parse.lexer import Lexer
from dice_cli.core.parse.picks import read_picks
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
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
    fold,
    kinds_of,
)
from dice_cli.core.tree import queries
from dice_cli.scene import errors
from dice_cli.scene.changes import Add, Change, Edit, RerollDice, SetTarget, SpendPoint
from dice_cli.scene.context import Context
from dice_cli.scene.counters import CounterUpdate, counter_of, find_counter, no_counter
from dice_cli.scene.definitions import (
    Define,
    Forget,
    SetGame,
    SetSheet,
    ShowEntry,
    ShowSheets,
    entry_named,
)
from dice_cli.scene.sheet_rolls import Expansion, SheetReader
from dice_cli.scene.sheets import CARDS, DATA_WORDS, Entry, Sheet, plain_name

_MOST_PICKED = 100  # words, each of which searches all the dice
_SIGNS = ("+", "-")
_OPTION = r"(?:^|\s)--[A-Za-z]{3}"


class Roll(Record):
    """A line of notation. At each of the `breaks`, a roll and its comment end."""

    text: str
    breaks: Sequence[int] = ()
    expansion: Expansion | None = None  # that gave the text, if the line named entries in words

    def prepared(self, context: Context) -> list[PreparedRoll]:
        """Its rolls, or a `ParseError`."""
        rolls = context.settings.prepare(self.text, context.environment, self.breaks)
        return list(map(self.expansion.titled, rolls)) if self.expansion else rolls


class Undo(Record):
    """`undo`."""


class AskOdds(Record):
    """`odds 2d6`, `odds reroll`: the odds of a line, or with None those of the last roll."""

    of: Roll | Change | None


class Help(Record):
    """`help`, `help savage`."""

    topic: str | None = None


class List(Record):
    """`list`."""


class RollTable(Record):
    """`oracle`: a roll on a named table."""

    table: str


class Draw(Record):
    """`draw 3 loot`."""

    table: str
    count: int


class Shuffle(Record):
    """`shuffle loot`."""

    table: str


class Deal(Record):
    """`deal Red, Ann`."""

    names: tuple[str, ...]
    table: str = CARDS


# The commands that read a scene's data, and those that may write to it.
Query = AskOdds | Help | List | ShowSheets | ShowEntry | RollTable
Update = Define | SetSheet | Forget | SetGame | CounterUpdate | Draw | Shuffle | Deal
Command = Roll | Change | Undo | Query | Update
_ALONE: dict[str, Command] = {"undo": Undo(), "list": List()}


def read_command(line: str, context: Context, breaks: Sequence[int] = ()) -> Command:
    """The command of a line that is not blank. A faulty one raises a `ParseError`."""
    command = _LineReader(context, breaks).read(line)
    if context.settings.odds and isinstance(command, RollTable | Draw | Deal | CounterUpdate):
        raise errors.malformed("odds", "odds 2d6, odds Zird Lore or odds reroll")
    is_asked = context.settings.odds and isinstance(command, Roll | Change)
    return AskOdds(command) if is_asked else command  # type: ignore[arg-type]


class _LineReader:
    def __init__(self, context: Context, breaks: Sequence[int]) -> None:
        self._context, self._breaks = context, breaks
        self._environment, self._snapshot = context.environment, context.snapshot
        self._sheets = SheetReader(context)

    def read(self, line: str) -> Command:
        if len(line) > MAX_LENGTH:
            return Roll(line)  # for the reader of notation to refuse
        if re.search(_OPTION, line.partition(" #")[0]):
            raise errors.no_options()
        words = Cursor(Lexer(line).words())
        word, is_alone = _word(words.next), words.peek(1).kind in (COMMENT, END)
        is_own = self._is_own_word(words.next, word) and words.peek(1).spaced
        if is_own and word in DATA_WORDS and words.peek(1).text not in ("=", ":"):
            return self._on_data(word, line, words.peek(1).start)
        if is_own and word == "help" and words.peek(1).text not in ("=", ":"):
            return Help(
                None if is_alone else line[words.peek(1).start :].partition(" #")[0].strip()
            )
        if command := self._counter_update(line) or self._definition(line, words):
            return command
        if is_alone and word in _ALONE and is_own:
            return _ALONE[word]
        if word == "odds" and words.peek(1).spaced:
            return AskOdds(None if is_alone else self._roll_or_change(line, words.peek(1).start))
        return self._by_name(line) or self._roll_or_change(line, 0)

    # Sheets, counters and tables

    def _on_data(self, word: str, line: str, start: int) -> Command:
        """The command of a line that opens with one of the `DATA_WORDS`, up to `start`."""
        rest = re.split(r"(?:^|\s)#", line[start:])[0].strip()
        match word, rest:
            case "sheet", _:
                name, *entries = re.split("[:：]", rest, maxsplit=1)
                if entries:
                    return SetSheet(name.strip(), line, start + len(name) + 1)
                return ShowSheets(rest or None)
            case "game", _:
                return SetGame(rest or None)
            case "forget", "":
                raise errors.malformed(word, "forget Zird, forget Zird Lore or forget hp")
            case "forget", _:
                return Forget(rest)
            case "shuffle", _:
                return Shuffle(self._table(rest or CARDS))
            case "draw", _:
                counted = re.fullmatch(r"([0-9]{1,9})(?:\s+(.*))?", rest, re.DOTALL)
                if not counted or self._table_named(rest):
                    return Draw(self._table(rest or CARDS), 1)
                if int(counted[1]):
                    return Draw(self._table(counted[2] or CARDS), int(counted[1]))
                raise errors.malformed(word, "draw 3 cards")
        if not (names := tuple(filter(None, map(str.strip, re.split("[,，]", rest))))):
            raise errors.malformed(word, "deal Red, Ann, Orcs")
        return Deal(names)

    def _table_named(self, name: str) -> str | None:
        names = [CARDS, *self._context.settings.tables]
        return {plain_name(each): each for each in names}.get(plain_name(name))

    def _table(self, name: str) -> str:
        if table := self._table_named(name):
            return table
        names = [CARDS, *self._context.settings.tables]
        raise errors.unknown("table", name, names, "name it under [tables] in the macro file")

    def _by_name(self, line: str) -> Command | None:
        """The command of a line that is just the name of a table, a sheet or a counter."""
        name = line.partition(" #")[0].strip()
        if entry := self._sheets.shown_by(line):
            return ShowEntry(entry)
        if self._environment.has(name):
            return None
        if table := self._table_named(name):
            return RollTable(table)
        is_sheet = self._context.sheets.get(name) and not self._sheets.is_taken(name)
        return ShowSheets(name) if is_sheet else None

    def _counter_update(self, line: str) -> CounterUpdate | Define | None:
        """The command of a line with `+=` or `-=`, or with `=` after an entry."""
        if not (found := re.match(r"([^=#]*?)([-+−]?)=(\s*)", line)):
            return None
        name, operator = macros.bare_name(found[1]), fold(found[2])[0] or "="
        entry, value = entry_named(name, self._context), line[found.end() :].strip()
        if operator == "=":
            is_own = entry is not None and plain_name(name) == plain_name(entry.name)
            is_number = Entry.of("", "", value).number is not None
            if entry is None or (is_own and entry.maximum is None and not is_number):
                return self._new_entry(name, value, found.end())
            if entry.number is None or Entry.of("", "", value).maximum is not None:
                return Define(entry.name, value, found.end(), entry.sheet)
        if entry is None and (sheet := self._sheets.sheet_at(name, 0)):
            raise self._no_entry(name, *sheet)
        if (counter := counter_of(entry) if entry else find_counter(name, self._context)) is None:
            raise no_counter(name)
        return CounterUpdate(
            counter, operator, self._sheets.with_references(_blanked(line, 0, found.end()))
        )

    def _new_entry(self, name: str, value: str, start: int) -> Define | None:
        """The entry that `Zird Notice = 2` or `Zird.Notice = 2` adds to a sheet that exists."""
        found = self._context.sheets.sheet_at(name, 0)
        if not found or not re.fullmatch(r"[.\s]\s*[^\W\d]+(?: [^\W\d]+)*", name[found[1] :]):
            return None
        key = name[found[1] + 1 :].strip()
        is_roll = "vs" in key.lower().split() or found[0].entry_at(key, 0)
        if is_roll or self._sheets.is_taken(found[0].name):
            return None
        return Define(key, value, start, found[0].name)

    def _no_entry(self, text: str, sheet: Sheet, start: int) -> errors.CommandError:
        name = re.split(r"(?i)\s+vs\b|[-+#,=]", text[start:])[0].strip()
        names = [entry.name for entry in sheet.entries.values()]
        advice = visible(f"add it, as in sheet {sheet.name}: {name[:40]} 1")
        return errors.unknown(f"entry of {quote(sheet.name)}", name, names, advice)

    # Rolls and changes

    def _roll_or_change(self, line: str, start: int) -> Roll | Change:
        """The command that a line gives from `start` on."""
        text = _blanked(line, 0, start)
        words, last = Lexer(text).words(), self._snapshot.last
        is_entry = self._sheets.opens_with_entry(line[start:])
        if is_entry or not (
            self._context.settings.allows_changes and self._starts_a_change(text, words)
        ):
            return self._roll(line[start:], [at - start for at in self._breaks if at > start])
        end = next(word.start for word in words if word.kind in (COMMENT, END))
        name, name_start = self._subject(text, words, end) if self._snapshot.named else (None, end)
        if self._snapshot.latest.is_after_table and name is None:
            raise errors.after_a_table()
        if (state := self._snapshot.named[name] if name else last) is None:
            raise errors.no_roll_yet(is_plain_word=words[1].kind != "=" and words[0].kind == WORD)
        subject = state.prepared
        text = _blanked(text, name_start, end)
        if (
            _word(words[0]) == "vs"
            and self._sheets.opponent_in(text)
            and self._sheets.is_a_side(subject.source.name)
        ):
            return self._roll(f"{subject.source.name} {text.strip()}", ())
        environment = self._environment._replace(
            game=subject.game_for_words or self._environment.game
        )
        return self._change(text, environment)._replace(name=name, text=line[start:end].strip())

    def _roll(self, text: str, breaks: Sequence[int]) -> Roll:
        if expansion := self._sheets.expanded(text):
            return Roll(expansion.text, (), expansion)
        sheet = self._sheets.sheet_at(text, 0)
        has_word = sheet and re.match(r"(?i)(?!vs\b)[^\W\d]", text[sheet[1] :])
        if sheet and has_word and not reader.read_line(text, self._environment):
            raise self._no_entry(text, *sheet)
        return Roll(text, breaks)

    def _subject(self, line: str, words: list[Token], end: int) -> tuple[str | None, int]:
        """The name of the roll that a change is for, or None, and where that part starts."""
        named = {name.lower(): name for name in self._snapshot.named}
        is_spend = self._is_spend(_word(words[_word(words[0]) == "target"]))
        for word in words[1:]:
            if word.spaced and self._is_own_word(word, "for"):
                name = macros.bare_name(line[word.end : end])
                if name in self._snapshot.named or name.lower() in named:
                    return name if name in self._snapshot.named else named[name.lower()], word.start
                # An aspect may hold a `for`.
                if not is_spend or (word is words[1] and self._context.sheets.get(name)):
                    raise errors.no_such_name(name, self._snapshot.named, (word.start, end))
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
            is_for_another = self._snapshot.named and "for" in map(_word, words)
            if self._snapshot.last or self._snapshot.latest.is_after_table or is_for_another:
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
        return word in CHANGE_WORDS or bool(games and games.with_word(word))

    def _is_own_word(self, token: Token, word: str) -> bool:
        """Whether a token is this word of the scene's, and no macro or result has its name."""
        return _word(token) == word and not self._environment.has(token.text)

    def _is_spend(self, word: str) -> bool:
        """Whether a word spends a point in some game, as `invoke` does."""
        games = self._context.settings.games
        if word in ("", *CHANGE_WORDS):
            return False
        last = self._snapshot.last
        own = last and last.prepared.game_for_words
        names = [own] if own and word in games[own].change_words else games.with_word(word)
        return any(word in games[name].spends for name in names)

    def _change(self, line: str, environment: Environment) -> Change:
        """The changes that a line makes, once any name of their roll is taken out of it."""
        words = Cursor(Lexer(line).words())
        side: Side = "target" if _accept(words, "target") else "roll"
        is_term = words.next.kind in _SIGNS
        if is_term or (side == "roll" and _accept(words, "vs")):
            text = self._sheets.with_references(_blanked(line, 0, words.next.start))
            return _terms(text, side if is_term else None, environment)
        word, games = _word(words.next), environment.definitions.games
        if word != "reroll" and not (word and games and games.with_word(word)):
            raise errors.no_change(line.strip())
        _, *rest, _ = words.tokens[words.index :]
        comment = rest.pop().text if kinds_of(rest[-1:]) == [COMMENT] else None
        if len(rest) > _MOST_PICKED:
            raise errors.too_many_picks(_MOST_PICKED)
        if self._is_spend(word):
            return Change((_spend(line, side, word, rest),), comment)
        is_signed = bool(rest) and rest[0].kind in _SIGNS
        sums = reader.read_line(line[rest[0].start :], environment, "sum") if is_signed else []
        bonus = queries.constant(sums[0]) if len(sums) == 1 else None
        edit = RerollDice(side, read_picks(rest), None if word == "reroll" else word, bonus)
        return Change((edit,), comment)


def _spend(line: str, side: Side, word: str, rest: list[Token]) -> SpendPoint:
    """What follows a word like `invoke`: an aspect, with any `reroll` before it or after it."""
    picks = None
    if rest and _word(rest[0]) == "reroll":
        faces = list(
            takewhile(lambda each: each.kind in (NUMBER, *_SIGNS, *COMPARATORS, ".."), rest[1:])
        )
        picks, rest = read_picks(faces), rest[1 + len(faces) :]
    elif rest and _word(rest[-1]) == "reroll":
        picks, rest = (), rest[:-1]
    if rest and rest[0].kind in _SIGNS:
        raise errors.malformed(word, f"{word}, {word} reroll or {word} In the Shadows")
    aspect = " ".join(line[rest[0].start : rest[-1].end].split()) if rest else None
    return SpendPoint(side, word, aspect, picks)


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
