"""`sheet` and `game`, and a line that is just the name of a sheet or of a counter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dice_cli.core import ParseError, macros, quote, visible
from dice_cli.core.resolve import defining, reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tokens import PLAIN_DIE, fold, reference
from dice_cli.scene import errors
from dice_cli.scene.answers import CounterAnswer, MessageAnswer, Remark, SheetAnswer
from dice_cli.scene.commands.command import Command, Effect, Update
from dice_cli.scene.commands.help import games_in
from dice_cli.scene.commands.parser import Choices, LineParser, Phrase
from dice_cli.scene.context import Context
from dice_cli.scene.sheets.model import LONGEST_NAME, Entry, Sheet, name_key
from dice_cli.storage.entries import CounterEntry, EntryValue, RollEntry, WholeEntry, entry_value
from dice_cli.storage.keys import EntryKey, GameKey, Key

_EXAMPLE = "sheet Zird: Lore 4, stress 0/3, sword=d8+d6"


def sheets_in(context: Context) -> Choices:
    return [(sheet.name, "a sheet") for sheet in context.sheets.by_name.values()]


# Showing


class ShowSheets(Command):
    """`sheet Zird`, or with no name `sheet`."""

    name: str

    def effects(self, context: Context) -> Iterator[Effect]:
        sheets = list(context.sheets.by_name.values())
        if self.name and (sheet := context.sheets.get(self.name)):
            sheets = [sheet]
        elif self.name:
            names = [each.name for each in sheets]
            raise errors.unknown("sheet", self.name, names, f"make one as in {_EXAMPLE}")
        none_yet = MessageAnswer(f"no sheets yet; make one as in {_EXAMPLE}")
        yield Effect([SheetAnswer(sheets) if sheets else none_yet])

    def check(self, context: Context) -> None:
        """An unknown name may still become `sheet Name: ...`."""


class ShowCounter(Command):
    """`Zird stress`: an entry that is not rolled."""

    key: EntryKey
    value: WholeEntry | CounterEntry

    def effects(self, context: Context) -> Iterator[Effect]:
        number = self.value.number
        maximum = self.value.maximum if isinstance(self.value, CounterEntry) else None
        yield Effect([CounterAnswer(self.key.names, number, number, maximum)])


def parse_name(parser: LineParser) -> Command | None:
    """The command of a line that is just a sheet, or an entry that is shown and not rolled."""
    context, tokens, name = parser.context, parser.tokens, parser.between(0).text
    if not context.sheets.by_name:
        return None
    entry, stop = context.view.entry_at(tokens, 0, may_be_own=True) or (None, 0)
    command: Command | None = None
    if context.sheets.get(name) and not (
        context.environment.has(name) or context.view.is_taken(name)
    ):
        command = ShowSheets(name)
    if entry and stop == len(tokens) - 1 and not isinstance(value := entry.value, RollEntry):
        is_variable = isinstance(value, WholeEntry) and not context.view.sheet_at(tokens, 0)
        if context.entries.is_shown(entry) and not is_variable:
            command = ShowCounter(entry.key, value)
    if command:
        parser.name()
    return command


# Setting entries


class NewEntry(NamedTuple):
    """An entry as a line gives it. Its name may have parameters."""

    name: str
    value: Phrase


class SetEntries(Update):
    """`sheet Zird: Lore 4, stress 0/3`, `Zird Notice = 2`: entries to add or to replace."""

    sheet: str
    entries: Sequence[NewEntry]
    keeps_spelling: bool = True  # of an entry that the sheet has already

    def effects(self, context: Context) -> Iterator[Effect]:
        sheet = context.sheets.get(self.sheet) or Sheet(self.sheet, {})
        entries: dict[str, Entry] = {}
        writes: dict[Key[Any], object] = {}
        for name, value in self.entries:
            defining.check_name(name)
            new = Entry(EntryKey(sheet.name, name), _value_of(name, value.text, context))
            if len(new.name) > LONGEST_NAME or name_key(new.name) in entries:
                problem = "is too long a name" if len(new.name) > LONGEST_NAME else "stands twice"
                raise errors.bad_entry(f"{quote(new.name)} {problem}", f"type it as in {_EXAMPLE}")
            if old := sheet.get(new.name):
                name = old.name + name[len(new.name) :] if self.keeps_spelling else name
                new = new._replace(key=EntryKey(old.sheet, name))
                writes |= old.key.to(None)
            entries[name_key(new.name)] = new
            writes |= new.key.to(new.value)
        values = [each.value for each in self.entries]
        notes = _notes_on_entries(list(zip(entries.values(), values, strict=True)), context)
        yield Effect([SheetAnswer([Sheet(sheet.name, entries)]), *map(Remark, notes)], writes)


def parse_sheet(parser: LineParser) -> Command:
    """What follows `sheet`: nothing, a name, or a name with a colon and entries."""
    context, last = parser.context, len(parser.tokens) - 1
    colon = next((at for at, each in enumerate(parser.tokens) if each.kind == ":"), last)
    name = " ".join(parser.name(sheets_in, colon).text.split())
    if parser.at_end:
        return ShowSheets(name)
    if not (context.sheets.get(name) or name_key(name) == name_key(context.own_sheet_name or "")):
        is_clean = name.isprintable() and re.fullmatch(r"\w[^{}@#,;]*", name)
        if not is_clean or len(name) > LONGEST_NAME or context.view.is_taken(name):
            hint = "choose a name that is no notation, game or word of the scene, such as Zird"
            raise errors.bad_entry(f"{quote(name)} cannot name a sheet", hint)
    entries = []
    while not parser.at_end:
        parser.advance()
        if (stop := parser.find([","])) > parser.index:
            entries.append(_parse_entry(parser, stop))
    if not entries:
        raise errors.malformed("sheet", _EXAMPLE, is_unfinished=True)
    return SetEntries(name, entries)


def _parse_entry(parser: LineParser, stop: int) -> NewEntry:
    """The name and the value in `Spot Hidden 65` or `sword=wounds d8+d6`, up to an index."""
    start, equals = parser.index, parser.find(["=", ","])
    if equals < stop and _is_entry_name(parser.between(start, equals).text):
        name_stop, value_start = equals, equals + 1
    else:
        spaced = [at for at in range(start + 1, stop) if parser.tokens[at].spaced]
        name_stop = value_start = spaced[-1] if spaced else start
        name = fold(parser.between(start, name_stop).text)[0]
        if re.search(r"(?<!\S)[-+]?[0-9/]+\s+\S", name) or not _is_entry_name(name):
            hint = f"put commas between entries, and = before a value of several words: {_EXAMPLE}"
            whole, is_last = parser.between(start, stop), stop == len(parser.tokens) - 1
            problem = f"{quote(whole.text)} is not one name and its value"
            raise errors.bad_entry(problem, hint, is_unfinished=is_last).at(whole[1:])
    name = " ".join(parser.name(stop=name_stop).text.removesuffix(":").split())
    parser.go_to(stop)
    return NewEntry(name, parser.between(value_start, stop))


def _is_entry_name(text: str) -> bool:
    name = macros.signature_of(text.removesuffix(":")).name
    has_dice = re.search(rf"\b\d*{PLAIN_DIE}(?<![fF](?=\w))", name)
    return bool(re.fullmatch(r"\w[^=<>*]*(?<![-+/])", name)) and not has_dice


def _value_of(name: str, text: str, context: Context) -> EntryValue:
    """A typed value as it is kept: a word of the ladder, or `+2`, is its plain number."""
    if context.game and text.lower() in context.game.rungs:
        return WholeEntry(context.game.rungs[text.lower()])
    value = entry_value(fold(text)[0])
    if isinstance(value, CounterEntry) and not 0 <= value.number <= value.maximum:
        problem = f"the counter {quote(name)} is {value.number}, and runs from 0 to {value.maximum}"
        raise errors.bad_entry(problem, "write its value and then its maximum, as in stress 0/3")
    return RollEntry(text) if isinstance(value, RollEntry) else value


def notes_on_value(key: str, value: Phrase, definitions: macros.Definitions) -> list[str]:
    """Check the text of a new variable, and return a note on each variable that it lacks."""
    try:
        return defining.notes_on_macro(key, value.text, definitions)
    except defining.InvalidMacro as invalid:
        start = value.start if invalid.text == value.text else None
        raise errors.moved(invalid.error, start) from None


def _notes_on_entries(entries: Sequence[tuple[Entry, Phrase]], context: Context) -> Iterable[str]:
    """Parse new entries, which may use each other, and tell of any variables that they lack."""
    if not (unread := [(entry, value) for entry, value in entries if entry.number is None]):
        return ()
    games, sheet = context.settings.games, entries[0][0].sheet
    new = {f"{sheet}.{entry.key.name}": entry.notation for entry, _ in entries}
    new |= {entry.key.name: entry.notation for entry, _ in entries if entry.name not in games}
    known = macros.StandIns({**context.scopes.of(sheet).variables, **new}, games)
    notes = []
    for entry, value in unread:
        if entry.key.name != entry.name:
            notes += notes_on_value(entry.key.name, value, known)
            continue
        try:
            reader.parse_line(value.text, Environment(known))
        except ParseError as error:
            if games.rung(games.for_fate_dice, value.text) is not None:
                error.hint = "set the game whose ladder has that word first, as in game fate"
            elif re.fullmatch(r"[^\W\d]+(?:[ '][^\W\d]+)+", value.text):
                example = visible(f"sheet {sheet}: {value.text[:LONGEST_NAME]} 1")
                error.hint = f"an entry holds a number or a roll, so make words its name: {example}"
            raise errors.moved(error, value.start) from None
    return [*notes, *(f"{reference(name)} is not defined yet" for name in known.undefined)]


# The game


class ShowGame(Command):
    """`game`."""

    def effects(self, context: Context) -> Iterator[Effect]:
        told = f"the game is {context.game.name}" if context.game else "no game is set"
        yield Effect([MessageAnswer(visible(told))])


class SetGame(Update):
    """`game fate`: the game that rolls the sheets, and judges rolls with a target."""

    name: str

    def effects(self, context: Context) -> Iterator[Effect]:
        games, name = context.settings.games, self.name
        if name not in games:
            known = [each for each in games.sound_games() if name.lower() in each.aliases]
            hint = (
                f"its name is {known[0].name}" if known else f"choose from {', '.join(games.names)}"
            )
            raise errors.unknown("game", name, [] if known else games.names, visible(hint))
        game, forced = games[name], context.settings.game
        notes = [Remark(f"--game {forced} still wins")] if forced and forced != game.name else []
        answer = MessageAnswer(visible(f"the game is {game.name}: {game.title}"))
        yield Effect([answer, *notes], GameKey().to(game.name))


def parse_game(parser: LineParser) -> Command:
    name = parser.name(games_in).text
    return SetGame(name) if name else ShowGame()
