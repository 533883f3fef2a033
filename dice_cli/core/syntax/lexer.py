"""Text to tokens. Spans point into the text as it was typed."""

import re
from collections.abc import Callable

from dice_cli.core.errors import Code
from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.characters import fold, refuse_character
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion, repeated, too_long
from dice_cli.core.syntax.tokens import (
    END,
    LABEL,
    MACRO,
    NUMBER,
    SEPARATOR,
    UNKNOWN,
    VARIABLE,
    Token,
)
from dice_cli.core.syntax.vocabulary import KIND_OF

SPACE = " \t\r\n\f\v"
BARE_NAME = r"[^\W\d]\w*"

_TOKEN = re.compile(
    rf"""[{SPACE}]*(?:
      (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | (?P<letters>[A-Za-z]+)
    | (?P<symbol>\*\*|//|!!|<>|<=|>=|[-+*/%^(){{}},;!<>=])
    | (?P<label>\[[^][]*]?)
    | (?P<variable>@(?:{BARE_NAME}|\{{[^}}]*}}?))
    | (?P<comment>\#[^\r\n]*)
    | (?P<other>.)
    | \Z)""",
    re.VERBOSE,
)
_SYMBOL_KINDS = {"≥": ">=", "≤": "<="}
# Longest first, except that `sdl` and `sdh` are a sort and then a drop.
_KEYWORD = re.compile(
    "|".join(["s(?=d[lh])", *sorted(filter(str.isalpha, KIND_OF), key=len)[::-1]])
)
_DIE_OF_SIDES = {"f": "dF", "%": "d%"}


def tokenize(
    text: str, is_macro: Callable[[str], bool] | None = None
) -> tuple[list[Token], str | None]:
    """The tokens, which close with an END, and the comment.

    A whole word that `is_macro` accepts is a macro's name, whatever it is made of.
    """
    if len(text) > MAX_LENGTH:
        raise too_long((MAX_LENGTH, len(text)))
    plain, places = fold(text)
    tokens: list[Token] = []
    comment = None
    position = 0
    while (found := _TOKEN.match(plain, position)) and (group := found.lastgroup):
        start, end = found.span(group)
        spaced = start > position
        if is_macro and (name := _macro_at(plain, start, spaced, tokens, is_macro)):
            group, end = "macro", start + len(name)
        token = Token(group, plain[start:end], places[start], places[end - 1] + 1, spaced)
        position = end
        if comment is not None:
            hint = "put the comment last, as in `1d20+5 # attack`"
            raise Refusal("UNEXPECTED_TOKEN", "text follows the comment's line", token, hint)
        if group == "number":
            token.kind = NUMBER
            tokens.append(token)
        elif group == "comment":
            comment = _comment(token, text, after_roll=bool(tokens))
        elif kind := KIND_OF.get(token.text) if group != "macro" else None:
            token.kind = kind
            _append(tokens, token)
        elif group == "letters":
            for kind, first, stop in _keywords(token.text.lower()):
                span = places[start + first], places[start + stop - 1] + 1
                _append(tokens, Token(kind, token.text, *span, spaced and not first))
        else:
            tokens.append(_classify(token, text))
    last = tokens[-1].end if tokens else 0
    return [*tokens, Token(END, "", last, last)], comment or None


def _classify(token: Token, text: str) -> Token:
    """Give a token, whose kind is still the name of its pattern, its real kind and text."""
    match token.kind:
        case "macro":
            token.kind = MACRO
        case "label":
            token.kind, token.text = LABEL, _enclosed(token, text, "label", "]", "`2d6[fire]`")
        case "variable" if token.text[1] == "{":
            token.kind, token.text = VARIABLE, _enclosed(token, text, "name", "}", "@{my name}")
        case "variable":
            token.kind, token.text = VARIABLE, token.text[1:]
        case _ if token.text in _SYMBOL_KINDS:
            token.kind = _SYMBOL_KINDS[token.text]
        case _:
            raise refuse_character(text[token.start], token.start)
    return token


def _enclosed(token: Token, text: str, what: str, closer: str, example: str) -> str:
    """The inside of a label or a braced name, as typed."""
    hint = f"write it as in {example}"
    if not token.text.endswith(closer):
        code: Code = "UNEXPECTED_TOKEN" if text[token.end :].strip() else "UNEXPECTED_END"
        raise Refusal(code, f"this {what} is not closed with '{closer}'", token, hint)
    opener = 2 if token.text[0] == "@" else 1
    if inside := text[token.start + opener : token.end - 1].strip():
        return inside
    raise Refusal("UNEXPECTED_TOKEN", f"this {what} is empty", token, hint)


def _comment(token: Token, text: str, after_roll: bool) -> str:
    if after_roll and not token.spaced:
        mark = token.start, token.start + 1
        suggestions = [
            repeated(text[: token.start].strip(), 0, token.start + 1),
            Suggestion("for a comment", "1d20 # attack", *mark, " # "),
        ]
        message = "a '#' with no space before it repeats a roll in some rollers"
        raise Refusal("AMBIGUOUS_NOTATION", message, mark, suggestions)
    return text[token.start + 1 : token.end].strip()


def _keywords(letters: str) -> list[tuple[str, int, int]]:
    """Split a run of letters (`dfkh`) into keywords, each as its kind, start and end."""
    keywords: list[tuple[str, int, int]] = []
    start = 0
    while start < len(letters):
        keyword = _KEYWORD.match(letters, start)
        if keyword is None:
            known = keywords[:2] if letters.startswith("df") else []
            return [*known, (UNKNOWN, len(known), len(letters))]
        keywords.append((KIND_OF[keyword[0]], start, keyword.end()))
        start = keyword.end()
    return keywords


def _append(tokens: list[Token], token: Token) -> None:
    """After a `d`, `f` is no failure and `%` no remainder: they finish the die."""
    if token.kind in _DIE_OF_SIDES and tokens and tokens[-1].kind == "d":
        die = tokens[-1]
        die.kind, die.end = _DIE_OF_SIDES[token.kind], token.end
        die.text = die.kind[0] + " " * token.spaced + die.kind[1]
    else:
        tokens.append(token)


def _macro_at(
    plain: str, start: int, spaced: bool, tokens: list[Token], is_macro: Callable[[str], bool]
) -> str | None:
    """A name that fills the line up to the next separator, or one word of it."""
    opens_roll = not tokens or tokens[-1].kind in SEPARATOR | {MACRO}
    if not (opens_roll or spaced):
        return None
    phrase = re.split(r"[,;]|\s#", plain[start:], maxsplit=1)[0].rstrip()
    for name in (phrase, *phrase.split(maxsplit=1)[:1]):
        if is_macro(name) and (opens_roll or name.lower() not in KIND_OF):
            return name
    return None
