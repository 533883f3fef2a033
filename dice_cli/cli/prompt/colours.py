"""The style of each character of a line that is being typed, by what the parser took it for."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dice_cli.core import RollError, tokens
from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.parse.grammar import FUNCTION_WORDS
from dice_cli.core.parse.lexer import TypedLine
from dice_cli.core.parse.modifiers import MODIFIERS, SUFFIXES
from dice_cli.core.parse.statements import ParsedLine
from dice_cli.core.parse.words import KEYWORDS
from dice_cli.core.tokens import Token
from dice_cli.scene.commands.parser import Mark
from dice_cli.scene.commands.table import parse_command
from dice_cli.scene.context import Context

_LONGEST = 500  # characters that are coloured
_STYLE_OF = {
    **dict.fromkeys((*MODIFIERS, *SUFFIXES, *tokens.KEEP_OF), "modifier"),
    **dict.fromkeys((tokens.UNKNOWN, tokens.STRAY, "x", "e"), "unknown"),
    **dict.fromkeys((tokens.NAME, tokens.ENTRY), "name"),
    **dict.fromkeys(KEYWORDS, "keyword"),
    tokens.LABEL: "comment",
    "d": "dice",
}


def styles_of(line: str, context: Context) -> list[str]:
    """The style of each character, such as `dice`, `modifier`, `name`, `unknown` or none."""
    styles = [""] * len(line)
    with suppress(RollError):  # from a faulty game
        if parser := parse_command(TypedLine(line[:_LONGEST]), context).parser:
            marks = [mark for each in parser.notation for mark in _marks_of(each, context)]
            comment = [Mark(*parser.comment.span, "comment")] if parser.comment else []
            for start, stop, style in [*marks, *comment, *parser.marks]:
                styles[start:stop] = [style] * (stop - start)
    return styles


def _marks_of(parsed: ParsedLine, context: Context) -> Iterator[Mark]:
    declared = {token.text for token in parsed.tokens if token.kind == tokens.NAME}
    style = previous = ""
    for token, following in pairwise(parsed.tokens):
        if token.kind == tokens.NUMBER:  # it belongs to the die after it, or to what it follows
            is_joined = not token.spaced and style in ("dice", "modifier")
            style = "dice" if following.kind == "d" and not following.spaced else style * is_joined
        elif token.kind in (tokens.WORD, tokens.VARIABLE):
            is_known = token.text in declared or following.kind == "="
            style = "name" if is_known or _is_known(token, parsed, context) else "unknown"
        elif token.kind in FUNCTIONS and following.kind == "(":
            style = "keyword"
        else:
            is_sides = previous == "d" and token.kind in ("f", "%")
            style = "dice" if is_sides else _STYLE_OF.get(token.kind, "")
        previous = token.kind
        yield Mark(token.start, token.end, style)


def _is_known(word: Token, parsed: ParsedLine, context: Context) -> bool:
    """Whether a word is a name in force, a function, a game, or a word of a game in play."""
    games, name = context.settings.games, word.text.lower()
    if context.environment.has(word.text) or name in (*games.names, *FUNCTION_WORDS, "again"):
        return True
    if context.sheets.get(name):
        return True
    named = [games[each.text] for each in parsed.tokens if each.text in games]
    in_play = [*named, context.game or games[games.for_fate_dice]]
    return any(name in game.rungs or name in game.signature.parameters for game in in_play)
