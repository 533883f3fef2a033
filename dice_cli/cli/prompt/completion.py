"""What Tab offers, by what stands before the cursor: from the grammar, the games and the scene."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dice_cli.cli.options import OPTIONS
from dice_cli.core import RollError, to_decimal, visible
from dice_cli.core.games.game import Game
from dice_cli.core.macros import as_notation, signature_of
from dice_cli.core.parse.grammar import FUNCTION_WORDS
from dice_cli.core.parse.lexer import KIND_OF
from dice_cli.core.parse.modifiers import MODIFIERS
from dice_cli.core.tokens import DIE_START, shortest_reference
from dice_cli.scene.context import Context
from dice_cli.scene.help import topics
from dice_cli.scene.sheet_rolls import SheetReader
from dice_cli.scene.sheets import CARDS, LONGEST_NAME

# The words that only the prompt has.
PROMPT_WORDS = {
    "save": "keep the sheets in a new campaign",
    "table": "roll on a table in a file",
    "games": "list the games",
    "clear": "clear the screen",
    "help": "explain a topic or a game",
    "quit": "leave",
}
_KEYWORDS = ("if", "then", "else", "not", "and", "or", "of", "for", "again", "with")
_PHRASE_WORDS = ("highest", "lowest", "the", "advantage", "disadvantage")
_NEED_MORE = ("with", "the", "for", "target", "forget", "deal")
_TAKES_A_FILE = (
    r"(?:^(?P<word>table|save)|(?:^|\s)--(?P<option>table|config|campaign|log|plot))[\s=]+"
)


class Offer(NamedTuple):
    """A text for the place of what is typed from `start` on, and a few words on it."""

    start: int
    text: str
    about: str
    is_whole: bool = True  # a space may follow it


Items = Iterable[tuple[str, str]]  # texts, each with a few words on it


def offers_for(typed: str, context: Context) -> list[Offer]:
    """The ways to go on from the text before the cursor."""
    offers: list[Offer] = []
    with suppress(RollError):  # from a faulty game or table
        offers += _files(typed) if _file_in(typed) else _words(typed, context)
    unique = {offer.text: offer for offer in reversed(offers) if offer.text.isprintable()}
    return [offer._replace(about=visible(offer.about)) for offer in reversed(unique.values())]


def is_start_of_a_word(typed: str, context: Context) -> bool:
    """Whether a text ends in the start of a longer word or name, or where an entry must come."""
    if _file_in(typed) or typed.lower().split()[-1] in _NEED_MORE:
        return True
    last = (re.findall(r"(?<![^\W\d])[^\W\d]+$", typed) or [" "])[0].lower()
    words = (*KIND_OF, *_KEYWORDS, *_PHRASE_WORDS, *FUNCTION_WORDS)
    if any(word.startswith(last) and word != last for word in words):
        return True
    sheets = [sheet.name.lower() for sheet in context.sheets.by_name.values()]
    if any(f" {typed.lower().rstrip()}".endswith(f" {name}") for name in sheets):
        return True
    rests = [
        (offer.text.lower(), typed[offer.start :].lower()) for offer in offers_for(typed, context)
    ]
    return any(rest and text != rest for text, rest in rests)


def _matching(items: Items, typed: str, start: int) -> Iterator[Offer]:
    rest = typed[start:].lower()
    for text, about in items:
        if text.lower().startswith(rest):
            yield Offer(start, text, about, is_whole=not text.endswith(("=", "(")))


def _words(typed: str, context: Context) -> Iterator[Offer]:
    if found := re.search(r"(?:^|\s)(--[-a-z]*)$", typed):
        options = [option for group in OPTIONS.values() for option in group]
        items = [(name, each.help or "") for each in options for name in each.opts]
        yield from _matching(items, typed, found.start(1))
    elif (argument := _argument_of_a_command(typed, context)) is not None:
        yield from argument
    elif entries := list(_entries(typed, context)):
        yield from entries
    elif found := re.search(rf"(?i)(?<![^\W\d]){DIE_START}[-\w!<>=%]*?(?<![a-z])([a-z]*)$", typed):
        yield from (
            each._replace(is_whole=False) for each in _matching(_modifiers(), typed, found.start(1))
        )
    else:
        start = len(re.sub(r"[\w.]*$", "", typed))
        yield from _matching(_at_a_word(typed[:start], typed[start:], context), typed, start)


def _argument_of_a_command(typed: str, context: Context) -> Iterator[Offer] | None:
    """The offers after a word such as `help` or `for`, or None if the text is in no such place."""
    sheets = [(sheet.name, "a sheet") for sheet in context.sheets.by_name.values()]
    rolls = [(name, f"a roll of {to_decimal(total)}") for name, total in context.totals.items()]
    places: dict[str, Callable[[], Items]] = {
        r"^help\s+": lambda: [
            *((name, each["about"]) for name, each in topics().items()),
            *_games(context),
        ],
        r"(?:^games?|--games?)\s+(?=\w*$)": lambda: _games(context),
        r"^(?:draw(?:\s+[0-9]+)?|shuffle)\s+": lambda: _tables(context),
        r"^sheet\s+(?!.*:)|^deal\s+(?:.*,\s*)?": lambda: sheets,
        r".*\sfor\s+": lambda: rolls,
    }
    for pattern, items in places.items():
        if found := re.search(f"(?i){pattern}", typed):
            return _matching(items(), typed, found.end())
    found = re.match(r"(?i)(?:odds\s+)?(?:target\s+)?(\w+)\s+(?:reroll\s+)?", typed)
    if found and any(found[1].lower() in game.spends for game in _games_in_play(context)):
        entries = [each for each in context.sheets.entries if " " in each.name and each.number]
        aspects = [(each.name, f"{each.number} on {each.sheet}") for each in entries]
        others = [("reroll", "throw the dice again"), ("for", "change another roll")]
        return _matching([*aspects, *others], typed, found.end())
    return None


def _entries(typed: str, context: Context) -> Iterator[Offer]:
    """Yield the entries of a sheet whose name stands shortly before the cursor."""
    reader, first = SheetReader(context), max(len(typed) - 2 * LONGEST_NAME, 0)
    for word in re.compile(r"(?<![\w.])\w").finditer(typed, first):
        if found := reader.sheet_at(typed, word.start()):
            yield from _matching(
                [(e.name, e.text) for e in found[0].entries.values()], typed, found[1]
            )


def _modifiers() -> Iterator[tuple[str, str]]:
    """Yield each modifier of the grammar, with the help for the first example that has it."""
    rows = [row for table in topics().values() for row in table["rows"]]
    for word in MODIFIERS:
        pattern = rf"[0-9] ?{re.escape(word)}(?![a-z!])"
        if about := next((text for example, text in rows if re.search(pattern, example)), None):
            yield word, about


def _at_a_word(before: str, start: str, context: Context) -> Iterator[tuple[str, str]]:
    """Yield what a word may be, given the text `before` it and its `start`."""
    games, environment = context.settings.games, context.environment
    is_first = re.fullmatch(r"(?i)\s*(odds\s+)?(target\s+)?", before)
    called = _game_called_in(before, context)
    if called and not re.search(r"(?i)\bvs\b|=$", before):
        for name, default in called.signature.parameters.items():
            if not re.search(rf"\b{name}=", before) and (default or not before.split()[1:]):
                yield f"{name}=", called.about(name)
        if not start:
            return
    if re.search(r"[\w)!]\s+$", before) and not is_first and not re.search(r"(?i)\bvs\b", before):
        yield "vs", "set a target"
    if is_first:
        for table in topics().values():
            for example, about in table["rows"]:
                if (word := example.split()[0]) in table["words"] and not re.match("if", word):
                    yield word, about
        for game in _games_in_play(context):
            yield from ((word, rule.reason or "a reroll") for word, rule in game.rerolls.items())
            yield from (
                (word, f"spend a point for {each.adds:+}") for word, each in game.spends.items()
            )
        yield from (*PROMPT_WORDS.items(), *_tables(context))
    yield from ((sheet.name, "a sheet") for sheet in context.sheets.by_name.values())
    variables = environment.definitions.variables if "." in start else context.listed
    for key, value in variables.items():
        name = signature_of(key).name
        yield name if not before.strip() else shortest_reference(name), as_notation(value)
    yield from ((name, to_decimal(result.total)) for name, result in context.results.items())
    if start or before.strip():
        for game in (
            [called]
            if called
            else _games_in_play(context) or [games[games.for_fate_dice]] * ("df" in before.lower())
        ):
            yield from ((word, number) for number, word in game.ladder.items() if not is_first)
    if start or is_first:
        yield from _games(context, start)
    if start:
        yield from ((f"{word}(", "a function") for word in FUNCTION_WORDS)


def _game_called_in(before: str, context: Context) -> Game | None:
    """The game whose arguments the text ends among."""
    games, roll = context.settings.games, re.split(r"[,;]", before)[-1]
    words = [word for word in re.findall(r"(?<![\w.@])\w+(?=[\s(])", roll) if word in games]
    return games[words[-1]] if words and not context.environment.has(words[-1]) else None


def _games_in_play(context: Context) -> list[Game]:
    """The game of the last roll, and the scene's."""
    last = context.snapshot.last
    own = [last.prepared.game] if last and last.prepared.game_for_words else []
    return [*own, *filter(None, [context.game])]


def _games(context: Context, start: str = "") -> Iterator[tuple[str, str]]:
    games = context.settings.games
    for name in games.names:
        with suppress(RollError):
            if name.startswith(start.lower()):  # so that no other game's file is read
                yield name, games[name].title


def _tables(context: Context) -> list[tuple[str, str]]:
    named = context.settings.tables.items()
    listed = [(name, ", ".join(map(os.path.basename, files))) for name, files in named]
    return [*listed, (CARDS, "54 playing cards")]


def _file_in(typed: str) -> re.Match[str] | None:
    """Where the text ends in a file's name: the word or the option before that."""
    *_, found = None, *re.finditer(_TAKES_A_FILE, typed)
    path = typed[found.end() :] if found else ""
    return (
        found
        if found and (found["word"] or re.fullmatch(r"""[^\s'"]*|'[^']*|"[^"]*""", path))
        else None
    )


def _files(typed: str) -> Iterator[Offer]:
    """Yield the files of a folder, or after a `#` the tables of a file."""
    from dice_cli.tables.files import read_tables  # which is slow to load
    from dice_cli.tables.finder import split_reference

    place = _file_in(typed)
    assert place
    path, items = typed[place.end() :].lstrip("'\""), list[tuple[str, str]]()
    takes_tables = "table" in (place["word"], place["option"])
    if takes_tables and "#" in path:
        file, written = split_reference(path)[0], path.rpartition("#")[0]
        items += [
            (f"{written}#{each.name}", each.die or "") for each in read_tables(file) if each.name
        ]
    else:
        folder = os.path.dirname(path)
        with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder) or ".") as files:
            for each in sorted(files, key=lambda file: file.name):
                if not each.name.startswith(".") or os.path.basename(path).startswith("."):
                    name = os.path.join(folder, each.name) + os.sep * each.is_dir()
                    items.append((name, "a folder" if each.is_dir() else "a file"))
    for text, about in items:
        if text.lower().startswith(path.lower()):
            is_whole = about != "a folder" and not (takes_tables and text.endswith(".md"))
            quote = "'" if " " in text and not place["word"] else ""
            yield Offer(place.end(), quote + text + quote * (about != "a folder"), about, is_whole)
