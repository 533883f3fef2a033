"""The kind of each word of a line that is being typed, by the lexer that will read it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dice_cli.cli.prompt.completion import PROMPT_WORDS
from dice_cli.core import RollError, tokens
from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.parse.grammar import FUNCTION_WORDS
from dice_cli.core.parse.modifiers import MODIFIERS, SUFFIXES
from dice_cli.core.resolve import reader
from dice_cli.core.tokens import Token
from dice_cli.scene.context import Context
from dice_cli.scene.sheet_rolls import SheetReader
from dice_cli.scene.sheets import CARDS, COMMAND_WORDS

_LONGEST = 500  # characters that are coloured
_LEAD_TO_NOTATION = ("odds", "target", "vs")
_KEYWORDS = ("vs", "if", "then", "else", "not", "and", "or", "of")
Span = tuple[int, int, str]  # and its style


def styles_of(line: str, context: Context) -> list[str]:
    """The style of each character, such as `dice`, `modifier`, `name`, `unknown` or none."""
    styles, text = [""] * len(line), line[:_LONGEST]
    with suppress(RollError):  # from a faulty game
        spans, notation = _scene_words(text, context)
        for start, stop, style in [*_notation(notation, context), *spans]:
            styles[start:stop] = [style] * (stop - start)
    return styles


def _scene_words(line: str, context: Context) -> tuple[list[Span], str]:
    """The spans of a line that are no notation, and the line with those blanked."""
    spans: list[Span] = []
    end, environment = len(line), context.environment
    if comment := re.search(r"(?:^|(?<=\s))#", line):
        spans.append((end := comment.start(), len(line), "comment"))
    if option := re.search(r"(?<!\S)(--[a-z][-a-z]*|-[nvq]\b)", line[:end]):
        return [
            *spans,
            *((*each.span(), "keyword") for each in re.compile(option.re).finditer(line, 0, end)),
        ], ""
    for word in re.finditer(r"\S+", line[:end]):
        if not _is_command(word[0].lower(), context) or environment.has(word[0]):
            break
        spans.append((*word.span(), "keyword"))
        if word[0].lower() not in _LEAD_TO_NOTATION:
            return spans, ""
    if subject := re.compile(r"(?<=\s)for\s").search(line, 0, end):
        spans += (subject.start(), subject.end(), "keyword"), (subject.end(), end, "name")
    sheets, done = SheetReader(context), 0
    for word in re.compile(r"(?<![\w.@])\w").finditer(line, 0, end):
        found = sheets.entry_at(line, word.start(), may_be_own=True) or context.sheets.sheet_at(
            line, word.start()
        )
        if found and word.start() >= done and not line[found[1] :].startswith((".", ":")):
            spans.append((word.start(), done := found[1], "name"))
    defined = re.match(r"\s*(?!\d*d\d)[^\W\d][\w. ]*?(?=\s*[-+]?=)", line[:end])
    if defined and not any(map(environment.definitions.parameters_of, defined[0].split()[:-1])):
        spans.append((*defined.span(), "name"))
        line = re.sub(r"[-+]?=", lambda sign: "+".ljust(len(sign[0])), line, count=1)
    for start, stop, style in spans:
        line = (
            line[:start]
            + ("1" * (style == "name")).ljust(stop - start)[: stop - start]
            + line[stop:]
        )
    return spans, line


def _is_command(word: str, context: Context) -> bool:
    games, last = context.settings.games, context.snapshot.last
    in_play = [
        context.game,
        games[last.prepared.game_for_words] if last and last.prepared.game_for_words else None,
    ]
    own = [each for game in in_play if game for each in game.change_words]
    return word in (*COMMAND_WORDS, *PROMPT_WORDS, *own, CARDS, *context.settings.tables)


def _notation(text: str, context: Context) -> Iterator[Span]:
    found = reader.tokens_of(text, context.environment)
    declared = {token.text for token in found if token.kind == tokens.NAME}
    style = ""
    for token, following in pairwise(found):
        if token.kind == tokens.NUMBER:  # it belongs to the die after it, or to what it follows
            is_count = following.kind in tokens.DIE and not following.spaced
            style = (
                "dice"
                if is_count
                else ""
                if token.spaced or style not in ("dice", "modifier")
                else style
            )
        elif token.kind in tokens.USES:
            is_known = (
                token.text in declared or following.kind == "=" or _is_known(token, text, context)
            )
            style = "name" if is_known else "unknown"
        else:
            style = _style_of(token, following)
        yield token.start, token.end, style
    if rest := re.compile(r"[^\s\[]").search(text, found[-1].end):  # which the lexer refuses
        yield rest.start(), rest.end(), "" if "[" in text[found[-1].end :] else "unknown"


def _style_of(token: Token, following: Token) -> str:
    if token.kind in _KEYWORDS or (token.kind in FUNCTIONS and following.kind == "("):
        return "keyword"
    if token.kind in (*MODIFIERS, *SUFFIXES, *tokens.KEEP_OF):
        return "modifier"
    if token.kind in tokens.DIE:
        return "dice"
    others = {tokens.NAME: "name", tokens.LABEL: "comment"}
    return (others | dict.fromkeys((tokens.UNKNOWN, "x", "e"), "unknown")).get(token.kind, "")


def _is_known(word: Token, text: str, context: Context) -> bool:
    """Whether a word is a name in force, a function, a game, or a word of a game in play."""
    games, name = context.settings.games, word.text.lower()
    if context.environment.has(word.text) or name in (*games.names, *FUNCTION_WORDS, "again"):
        return True
    named = [games[each] for each in re.findall(r"\w+", text) if each in games]
    in_play = [*named, context.game or games[games.for_fate_dice]]
    return any(name in game.rungs or name in game.signature.parameters for game in in_play)
