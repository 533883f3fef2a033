"""Text to tokens. Spans point into the text as it was typed."""

import re
from bisect import bisect_left

from dice_cli.core.errors import Code
from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.characters import fold, refuse_character
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion, too_long
from dice_cli.core.syntax.names import BARE_NAME
from dice_cli.core.syntax.tokens import END, LABEL, NUMBER, UNKNOWN, VARIABLE, Token
from dice_cli.core.syntax.vocabulary import KIND_OF

_TOKEN = re.compile(
    rf"""[ \t\r\n\f\v]*(?:
      (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | (?P<letters>[A-Za-z]+)
    | (?P<symbol>\*\*|//|!!|<>|<=|>=|\.\.|[-+*/%^(){{}},;!<>=])
    | (?P<label>\[[^][]*]?)
    | (?P<variable>@(?:{BARE_NAME}|\{{[^}}]*}}?))
    | (?P<comment>\#[^\r\n]*)
    | (?P<other>.)
    | \Z)""",
    re.VERBOSE,
)
_LONGEST_KEYWORD = max(map(len, KIND_OF))
_DIE_OF_SIDES = {"f": "dF", "%": "d%"}


class Lexer:
    """Reads the symbols and keywords of the notation. `WordLexer` adds whole words."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise too_long((MAX_LENGTH, len(text)))
        self._typed = text
        self._text, self._places = fold(text)
        self._tokens: list[Token] = []
        self._stop = len(self._text)

    def read(self, start: int = 0, stop: int | None = None) -> tuple[list[Token], str | None]:
        """The tokens of the text or of a slice of it, which close with an END, and the comment."""
        position = bisect_left(self._places, start)
        self._stop = len(self._text) if stop is None else bisect_left(self._places, stop)
        tokens = self._tokens = []
        comment = None
        while (found := _TOKEN.match(self._text, position, self._stop)) and found.lastgroup:
            start, end = found.span(group := found.lastgroup)
            if comment is not None:
                hint = "put the comment last, as in `1d20+5 # attack`"
                where = self._token(group, start, end, True)
                raise Refusal("UNEXPECTED_TOKEN", "text follows the comment's line", where, hint)
            if group == "comment":
                comment = self._comment(self._token(group, start, end, start > position))
                position = end
            else:
                position = self._add(group, start, end, start > position)
        last = tokens[-1].end if tokens else 0
        return [*tokens, Token(END, "", last, last)], comment or None

    def _add(self, group: str, start: int, end: int, spaced: bool) -> int:
        """Add the tokens of what the pattern of that `group` found, and say where they end."""
        token = self._token(NUMBER, start, end, spaced)
        if group == "number":
            self._tokens.append(token)
        elif kind := KIND_OF.get(token.text):
            token.kind = kind
            self._append(token)
        elif group == "letters":
            for kind, first, stop in keywords(token.text.lower()):
                keyword = self._token(kind, start + first, start + stop, spaced and not first)
                keyword.word = token.text
                self._append(keyword)
        else:
            token.kind, token.text = self._kind_and_text(group, token)
            self._tokens.append(token)
        return end

    def _token(self, kind: str, start: int, end: int, spaced: bool) -> Token:
        places = self._places
        return Token(kind, self._text[start:end], places[start], places[end - 1] + 1, spaced)

    def _append(self, token: Token) -> None:
        """After a `d`, `f` is no failure and `%` no remainder: they finish the die."""
        tokens = self._tokens
        if token.kind in _DIE_OF_SIDES and tokens and tokens[-1].kind == "d":
            die = tokens[-1]
            die.kind, die.end = _DIE_OF_SIDES[token.kind], token.end
            die.text = die.word = die.kind[0] + " " * token.spaced + die.kind[1]
        else:
            tokens.append(token)

    def _kind_and_text(self, group: str, token: Token) -> tuple[str, str]:
        if group == "label":
            return LABEL, self._enclosed(token, "label", "]", "`2d6[fire]`")
        if group != "variable":
            raise refuse_character(self._typed[token.start], token.start)
        if token.text[1] == "{":
            return VARIABLE, self._enclosed(token, "name", "}", "@{my name}")
        return VARIABLE, token.text[1:]

    def _enclosed(self, token: Token, what: str, closer: str, example: str) -> str:
        """The inside of a label or a braced name, as typed."""
        hint = f"write it as in {example}"
        if not token.text.endswith(closer):
            is_last = not self._typed[token.end :].strip()
            code: Code = "UNEXPECTED_END" if is_last else "UNEXPECTED_TOKEN"
            raise Refusal(code, f"this {what} is not closed with '{closer}'", token, hint)
        opener = 2 if token.text[0] == "@" else 1
        if inside := self._typed[token.start + opener : token.end - 1].strip():
            return inside
        raise Refusal("UNEXPECTED_TOKEN", f"this {what} is empty", token, hint)

    def _comment(self, token: Token) -> str:
        if self._tokens and not token.spaced:
            mark = token.start, token.start + 1
            message = "a '#' with no space before it repeats a roll in some rollers"
            comment = Suggestion("for a comment", "1d20 # attack", *mark, " # ")
            raise Refusal("AMBIGUOUS_NOTATION", message, mark, [comment])
        return self._typed[token.start + 1 : token.end].strip()


def keywords(letters: str) -> list[tuple[str, int, int]]:
    """Split a run of letters (`dfkh`) into keywords, each as its kind, start and end."""
    found: list[tuple[str, int, int]] = []
    start = 0
    while start < len(letters):
        # Longest first, except that `sdl` and `sdh` are a sort and then a drop.
        end = start + (1 if letters.startswith(("sdl", "sdh"), start) else _LONGEST_KEYWORD)
        end = min(end, len(letters))
        while end > start and letters[start:end] not in KIND_OF:
            end -= 1
        if end == start:
            known = found[:2] if letters.startswith("df") else []
            return [*known, (UNKNOWN, len(known), len(letters))]
        found.append((KIND_OF[letters[start:end]], start, end))
        start = end
    return found
