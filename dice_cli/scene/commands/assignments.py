"""A line with `=`, `+=` or `-=`, which may be for a counter, an entry or a variable."""

import re

from dice_cli.core import macros
from dice_cli.core.resolve import reader
from dice_cli.core.tokens import BARE_NAME, DIE_WITH_SIDES, NUMBER, PLAIN_DIE, VARIABLE
from dice_cli.scene.commands.command import Command
from dice_cli.scene.commands.counters import ChangeCounter
from dice_cli.scene.commands.parser import LineParser, Phrase
from dice_cli.scene.commands.rolls import no_entry
from dice_cli.scene.commands.sheets import NewEntry, SetEntries
from dice_cli.scene.commands.variables import Define
from dice_cli.scene.sheets.model import name_key
from dice_cli.storage.entries import CounterEntry, RollEntry, entry_value

_SIGNS = ("+", "-")


def parse(parser: LineParser) -> Command | None:
    """The command of an assignment, or None if the line has no `=`, or its `=` counts dice."""
    context, equals = parser.context, parser.find(["="])
    if parser.tokens[equals].kind != "=" or not equals:
        return None
    sign = parser.tokens[equals - 1].kind
    is_signed = sign in _SIGNS and not parser.tokens[equals].spaced
    stop, typed = equals - is_signed, parser.between(equals + 1)
    name = macros.bare_name(parser.between(0, stop).text)
    entry, value = context.entry_named(name), entry_value(typed.text)
    if is_signed:
        sheet = None if entry else context.view.sheet_at(parser.tokens, 0)
        if sheet and sheet[1] < stop:
            raise no_entry(parser, *sheet)
        return _counter(parser, name, sign, equals)
    is_bare = entry is not None and name_key(name) == name_key(entry.name)
    if entry is None or (is_bare and type(entry.value) is not CounterEntry and _is_roll(value)):
        return _new_entry(parser, equals) or _definition(parser, equals)
    if entry.number is None or isinstance(value, CounterEntry):
        return SetEntries(entry.sheet, (NewEntry(entry.name, _value(parser, equals)),))
    return _counter(parser, name, "=", equals)


def _is_roll(value: object) -> bool:
    return isinstance(value, RollEntry)


def _counter(parser: LineParser, name: str, operator: str, equals: int) -> Command:
    parser.name(stop=equals - (operator in _SIGNS))
    parser.go_to(equals + 1)
    return ChangeCounter(name, operator, parser.terms(parser.context.for_amounts))


def _value(parser: LineParser, equals: int) -> Phrase:
    """Read a name, its `=`, and the value to store. A roll keeps its comment; a number drops it."""
    parser.name(stop=equals)
    parser.go_to(equals + 1)
    parser.terms(parser.context.for_terms)
    if not _is_roll(entry_value((value := parser.between(equals + 1)).text)):
        return value
    start = parser.tokens[equals].end
    text = parser.line[start:].strip()
    start = len(parser.line.rstrip()) - len(text)
    return Phrase(text, start, start + len(text))


def _new_entry(parser: LineParser, equals: int) -> Command | None:
    """The entry that `Zird Notice = 2` or `Zird.Notice = 2` adds to a sheet that exists."""
    view, name = parser.context.view, macros.bare_name(parser.between(0, equals).text)
    for cut in reversed([each.start() for each in re.finditer(r"[.\s]", name)]):
        sheet, key = view.sheets.get(name[:cut]), name[cut + 1 :].strip()
        if sheet is None:
            continue
        words = key.split(" ")
        is_words = all(re.fullmatch(r"[^\W\d]+", word) and word.lower() != "vs" for word in words)
        is_roll = any(sheet.get(" ".join(words[:count])) for count in range(1, len(words) + 1))
        if is_roll or not is_words or view.is_taken(sheet.name):
            return None
        return SetEntries(sheet.name, (NewEntry(key, _value(parser, equals)),))
    return None


def _definition(parser: LineParser, equals: int) -> Command | None:
    """The variable that a line defines, unless its `=` counts dice or picks them."""
    first, name = parser.tokens[0], parser.between(0, equals).text
    is_plain = equals == 1 and (first.kind == VARIABLE or re.fullmatch(BARE_NAME, name))
    if not (is_plain or macros.signature_of(name).parameters) or re.match(DIE_WITH_SIDES, name):
        return None
    may_be_pool = first.kind == VARIABLE or re.match(PLAIN_DIE, name)  # `@pool=6`, `dF=1`
    if may_be_pool and reader.resolve_if_sound(parser.ahead(), parser.context.environment):
        return None
    face = parser.tokens[equals + 1]
    if parser.word == "reroll" and face.kind in (NUMBER, *_SIGNS) and not face.spaced:
        return None
    return Define(macros.bare_name(name), _value(parser, equals))
