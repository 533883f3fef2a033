"""The commands that set, show and forget variables, sheets and the game."""

import re
from collections.abc import Iterable, Sequence

from dice_cli.core import ParseError, Record, macros, quote, visible
from dice_cli.core.resolve import defining, reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tokens import BARE_NAME, PLAIN_DIE, depths, fold, reference
from dice_cli.scene import errors
from dice_cli.scene.answers import (
    CounterAnswer,
    DefinitionAnswer,
    MessageAnswer,
    Remark,
    SheetAnswer,
)
from dice_cli.scene.context import Context, Effect
from dice_cli.scene.counters import counter_in
from dice_cli.scene.sheet_rolls import SheetReader
from dice_cli.scene.sheets import COMMAND_WORDS, LONGEST_NAME, Entry, Sheet, plain_name
from dice_cli.scene.store import Cell

MOST_NAMES = 1_000  # of named rolls, and again of variables
_EXAMPLE = "sheet Zird: Lore 4, stress 0/3, sword=d8+d6"


class Define(Record):
    """`str = 3`: a variable, or an entry of a `sheet`. `start` is where its notation stands."""

    key: str
    notation: str
    start: int
    sheet: str | None = None


class SetSheet(Record):
    """`sheet Zird: Lore 4, stress 0/3`. The entries stand in the line from `start` on."""

    name: str
    line: str
    start: int


class ShowSheets(Record):
    """`sheet Zird`, or with None `sheet`."""

    name: str | None


class ShowEntry(Record):
    """`Zird stress`: an entry that is not rolled."""

    entry: Entry


class Forget(Record):
    """`forget Zird`, `forget Zird Lore`, `forget hp`."""

    name: str


class SetGame(Record):
    """`game fate`, or with None `game`, which tells it."""

    name: str | None


def check_not_a_command(name: str) -> None:
    """Raise an error if a new variable or result would hide one of the scene's words."""
    if name.lower() in COMMAND_WORDS:
        raise errors.hides_a_command(name)


# Variables


def define(variable: Define, context: Context) -> Effect:
    """Check a new variable. It replaces any result of its name.

    A player's is an entry of their sheet. Only that, or a new number for a counter, can be undone.
    """
    key, notation, store = variable.key, variable.notation, context.store
    defining.check_name(key)
    if variable.sheet is None:
        check_not_a_command(macros.signature_of(key).name)
    if sheet := variable.sheet or context.own_sheet_name:
        effect = _set_entries(sheet, [variable], context, keeps_spelling=bool(variable.sheet))
        confirmed = DefinitionAnswer(visible(f"{key} = {notation}"))
        return (
            effect if variable.sheet else effect._replace(answers=[confirmed, *effect.answers[1:]])
        )
    own = [cell[1] for cell in store.data if cell[0] == "macros"]
    if len(own) >= MOST_NAMES and key not in own:
        raise errors.too_many_names(MOST_NAMES)
    if key in context.snapshot.named and key in re.findall(BARE_NAME, notation):
        raise errors.defined_by_itself(key, notation)
    notes = _notes_on(variable, key, context.environment.definitions)
    replaced = macros.replaced_keys(context.variables, key, notation)
    writes: dict[Cell, object] = {(t, old): None for old in replaced for t in ("macros", "given")}
    writes |= {("macros", key): notation, ("given", key): None, ("rolls", key): None}
    old = counter_in(("macros", key), context.variables.get(key))
    if old and key not in store.rolls and (new := counter_in(("macros", key), notation)):
        return Effect([CounterAnswer((key,), old.value, new.value, None, "=")], writes)
    answer = DefinitionAnswer(visible(f"{key} = {notation}"))
    return Effect([answer, *map(Remark, notes)], writes, is_undoable=False)


def _notes_on(variable: Define, key: str, definitions: macros.Definitions) -> list[str]:
    try:
        return defining.notes_on_macro(key, variable.notation, definitions)
    except defining.InvalidMacro as invalid:
        start = variable.start if invalid.text == variable.notation else None
        raise _moved(invalid.error, start) from None


def _moved(error: ParseError, start: int | None) -> ParseError:
    """An error in a value, with its span in the line in which that value has this `start`."""
    span = (0, 0) if start is None else (start + error.start, start + error.end)
    return ParseError(error.code, error.message, error.hint, *span)


# Sheets


def set_sheet(command: SetSheet, context: Context) -> Effect:
    """Add or replace the entries that a `sheet` line lists."""
    name, line = " ".join(command.name.split()), command.line.partition(" #")[0]
    is_own = plain_name(name) == plain_name(context.own_sheet_name or "")
    if not (context.sheets.get(name) or is_own):
        is_clean = name.isprintable() and re.fullmatch(r"\w[^{}@#,;]*", name)
        if not is_clean or len(name) > LONGEST_NAME or SheetReader(context).is_taken(name):
            hint = "choose a name that is no notation, game or word of the scene, such as Zird"
            raise errors.bad_entry(f"{quote(name)} cannot name a sheet", hint)
    nested = depths(line.replace("[", "(").replace("]", ")"))
    cuts = [at for at, depth in enumerate(nested) if line[at] == "," and not depth]
    starts, stops = [command.start, *(at + 1 for at in cuts)], [*cuts, len(line)]
    spans = [span for span in zip(starts, stops, strict=True) if line[slice(*span)].strip()]
    if not spans:
        raise errors.malformed("sheet", _EXAMPLE)
    return _set_entries(name, [_read_entry(line, *span, context) for span in spans], context)


def _read_entry(line: str, start: int, stop: int, context: Context) -> Define:
    """The name and the value in `Spot Hidden 65` or `sword=wounds d8+d6`."""
    text = line[start:stop].rstrip()
    name, equals, value = macros.split_definition(text)
    if not (equals and _is_entry_name(name)):
        name, _, value = fold(text)[0].rpartition(" ")
        lacks_a_comma = re.search(r"(?<!\S)[-+]?[0-9/]+\s+\S", name)
        if lacks_a_comma or not _is_entry_name(name):
            hint = f"put commas between entries, and = before a value of several words: {_EXAMPLE}"
            problem = f"{quote(text.strip())} is not one name and its value"
            raise errors.bad_entry(problem, hint).at((stop - len(line[start:stop].lstrip()), stop))
    name = " ".join(name.strip().removesuffix(":").split())
    return Define(name, value.strip(), start + len(text) - len(value.lstrip()))


def _is_entry_name(text: str) -> bool:
    name = macros.signature_of(text.strip().removesuffix(":")).name
    has_dice = re.search(rf"\b\d*{PLAIN_DIE}(?<![fF](?=\w))", name)
    return bool(re.fullmatch(r"\w[^=<>*]*(?<![-+/])", name)) and not has_dice


def _set_entries(
    name: str, given: Sequence[Define], context: Context, *, keeps_spelling: bool = True
) -> Effect:
    sheet = context.sheets.get(name) or Sheet(name, {})
    entries: dict[str, Entry] = {}
    writes: dict[Cell, object] = {}
    for each in given:
        defining.check_name(each.key)
        new = Entry.of(sheet.name, each.key, _value_of(each, context))
        if len(new.name) > LONGEST_NAME or plain_name(new.name) in entries:
            problem = "is too long a name" if len(new.name) > LONGEST_NAME else "stands twice"
            raise errors.bad_entry(f"{quote(new.name)} {problem}", f"type it as in {_EXAMPLE}")
        if old := sheet.get(new.name):
            key = old.name + new.key[len(new.name) :] if keeps_spelling else new.key
            writes[old.path], new = None, new._replace(sheet=old.sheet, key=key)
        entries[plain_name(new.name)], writes[new.path] = new, new.text
    notes = _notes_on_entries(list(zip(given, entries.values(), strict=True)), context)
    answer = SheetAnswer([Sheet(sheet.name, entries)])
    return Effect([answer, *map(Remark, notes)], writes)


def _value_of(given: Define, context: Context) -> str:
    """An entry's value as it is stored: a word of the ladder, or `+2`, is its plain number."""
    game, entry = context.game, Entry.of("", "", fold(given.notation)[0])
    if game and given.notation.lower() in game.rungs:
        return str(game.rungs[given.notation.lower()])
    if entry.number is None:
        return given.notation
    if entry.maximum is None:
        return str(entry.number)
    if not 0 <= entry.number <= entry.maximum:
        problem = (
            f"the counter {quote(given.key)} is {entry.number}, and runs from 0 to {entry.maximum}"
        )
        raise errors.bad_entry(problem, "write its value and then its maximum, as in stress 0/3")
    return f"{entry.number}/{entry.maximum}"


def _notes_on_entries(entries: Sequence[tuple[Define, Entry]], context: Context) -> Iterable[str]:
    """Parse new entries, which may use each other, and tell of any variables that they lack."""
    if not (unread := [(given, entry) for given, entry in entries if entry.number is None]):
        return ()
    games, sheet = context.settings.games, entries[0][1].sheet
    new = {f"{sheet}.{entry.key}": entry.notation for _, entry in entries}
    new |= {entry.key: entry.notation for _, entry in entries if entry.name not in games}
    known = macros.StandIns({**context.scopes.of(sheet).variables, **new}, games)
    notes = []
    for given, entry in unread:
        if entry.key != entry.name:
            notes += _notes_on(given, entry.key, known)
            continue
        try:
            reader.parse_line(entry.text, Environment(known))
        except ParseError as error:
            if games.rung(games.for_fate_dice, entry.text) is not None:
                error.hint = "set the game whose ladder has that word first, as in game fate"
            elif re.fullmatch(r"[^\W\d]+(?:[ '][^\W\d]+)+", entry.text):
                example = visible(f"sheet {sheet}: {entry.text[:LONGEST_NAME]} 1")
                error.hint = f"an entry holds a number or a roll, so make words its name: {example}"
            raise _moved(error, given.start) from None
    return [*notes, *(f"{reference(name)} is not defined yet" for name in known.undefined)]


def show_sheets(command: ShowSheets, context: Context) -> Effect:
    """Show one sheet, or all."""
    sheets = list(context.sheets.by_name.values())
    if command.name is None and not sheets:
        return Effect([MessageAnswer(f"no sheets yet; make one as in {_EXAMPLE}")])
    if command.name is not None:
        if not (sheet := context.sheets.get(command.name)):
            names = [each.name for each in sheets]
            raise errors.unknown("sheet", command.name, names, f"make one as in {_EXAMPLE}")
        sheets = [sheet]
    return Effect([SheetAnswer(sheets)])


def show_entry(command: ShowEntry) -> Effect:
    entry = command.entry
    assert entry.number is not None
    return Effect([CounterAnswer(entry.path[1:], entry.number, entry.number, entry.maximum)])


def entry_named(name: str, context: Context) -> Entry | None:
    """The entry that all of a text names: `Zird Lore`, `Zird.Lore`, or a player's own `Lore`."""
    own = context.own_sheet
    if own and (entry := own.get(name)):
        return entry
    for cut in re.finditer(r"[.\s]", name[: LONGEST_NAME + 1]):
        sheet = context.sheets.get(name[: cut.start()])
        if sheet and (entry := sheet.get(name[cut.end() :])):
            return entry
    return None


def forget(command: Forget, context: Context) -> Effect:
    """Remove an entry, a sheet, or a variable or a result."""
    name, store = macros.bare_name(command.name), context.store
    entry, sheet = entry_named(name, context), context.sheets.get(name)
    key = macros.Definitions(context.variables).key_of(name)
    cells: list[Cell]
    if entry or (sheet and not key):
        entries = sheet.entries.values() if sheet else ()
        cells = [entry.path] if entry else [each.path for each in entries]
        is_stored = bool(_folded_paths(cells) & _folded_paths(context.settings.entries))
        cells += [("rolls", sheet.name)] if sheet and not entry else []
    elif key or name in store.rolls:
        cells = [("macros", key), ("given", key), ("rolls", name)]
        is_stored = key in context.settings.macros.variables
    else:
        sheets = [each.name for each in context.sheets.by_name.values()]
        names = [*context.variables, *store.rolls, *sheets]
        raise errors.unknown("sheet, entry or variable", name, names, "sheet and list show them")
    held = [cell for cell in cells if store.get(cell) is not None]
    if is_stored and not [cell for cell in held if cell[0] != "rolls"]:
        raise errors.refused(
            f"{quote(name)} is in the macro file, which no line changes", "remove it there"
        )
    rest = ", apart from what the macro file holds" * is_stored
    return Effect([MessageAnswer(visible(f"forgot {name}{rest}"))], dict.fromkeys(held))


def _folded_paths(paths: Iterable[Cell]) -> set[Cell]:
    return {tuple(map(plain_name, path)) for path in paths}


def set_game(command: SetGame, context: Context) -> Effect:
    """Set the game that rolls the sheets and judges rolls with a target, or tell which it is."""
    games, name = context.settings.games, command.name
    if name is None:
        told = f"the game is {context.game.name}" if context.game else "no game is set"
        return Effect([MessageAnswer(visible(told))])
    if name not in games:
        known = [each for each in games.sound_games() if name.lower() in each.aliases]
        hint = f"its name is {known[0].name}" if known else f"choose from {', '.join(games.names)}"
        raise errors.unknown("game", name, [] if known else games.names, visible(hint))
    game, forced = games[name], context.settings.game
    notes = [Remark(f"--game {forced} still wins")] if forced and forced != game.name else []
    answer = MessageAnswer(visible(f"the game is {game.name}: {game.title}"))
    return Effect([answer, *notes], {("game",): game.name})
