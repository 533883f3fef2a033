"""The lexer for text that is more than dice notation: macros' names, phrases and chat commands."""

import re
from collections.abc import Callable

from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.lexer import Lexer
from dice_cli.core.syntax.shorthands import with_thousands
from dice_cli.core.syntax.tokens import MACRO, SEPARATOR, TRAILING, Token
from dice_cli.core.syntax.vocabulary import KIND_OF

_CHAT_COMMAND = re.compile(r"(?i)[/!]r(?:oll)?(?=\s|[0-9])\s*")
_END_OF_INLINE_ROLL = re.compile(r"]](?=\s*(?:[,;#]|$))")
_END_OF_PHRASE = re.compile(r"[,;]|\s#|$")
_KEEP_OR_DROP = re.compile(r"(?i)(keep|drop)\s+(?:the\s+)?(highest|lowest)\b")
_ADVANTAGE = re.compile(
    r"(?i)(?:with\s+(?=adv|dis))?(?:(adv)antage|(dis)advantage)\b|with\s+(adv|dis)\b"
)


class WordLexer(Lexer):
    """A whole word or phrase that `is_macro` accepts is a macro's name, whatever it is made of."""

    def __init__(self, text: str, is_macro: Callable[[str], bool]) -> None:
        super().__init__(text)
        self._is_macro = is_macro
        self._inline_opener: Token | None = None  # a `[[` that is not closed yet

    def read(self, start: int = 0, stop: int | None = None) -> tuple[list[Token], str | None]:
        tokens, comment = super().read(start, stop)
        if self._inline_opener:
            hint = "put it around a whole roll, as in `[[1d6+2]]`, or use round brackets"
            message = "this '[[' has no ']]' at the end of its roll"
            raise Refusal("UNEXPECTED_TOKEN", message, self._inline_opener, hint)
        return with_thousands(tokens), comment

    def _add(self, group: str, start: int, end: int, spaced: bool) -> int:
        opens_roll = not self._tokens or self._tokens[-1].kind in SEPARATOR
        if name := self._macro_at(start, spaced, opens_roll or self._tokens[-1].kind == MACRO):
            return self._add_word(MACRO, start, start + len(name), spaced)
        if opens_roll and (found := self._match(_CHAT_COMMAND, start)):
            return found.end()
        if opens_roll and self._text.startswith("[[", start) and not self._inline_opener:
            self._inline_opener = self._token("[[", start, start + 2, spaced)
            return start + 2
        if self._inline_opener and (found := self._match(_END_OF_INLINE_ROLL, start)):
            self._inline_opener = None
            return found.end()
        if found := self._match(_KEEP_OR_DROP, start):
            return self._add_word((found[1][0] + found[2][0]).lower(), start, found.end(), spaced)
        if found := self._match(_ADVANTAGE, start):
            return self._add_word(
                TRAILING[found[found.lastindex or 0].lower()], *found.span(), spaced
            )
        return super()._add(group, start, end, spaced)

    def _match(self, pattern: re.Pattern[str], start: int) -> re.Match[str] | None:
        return pattern.match(self._text, start, self._stop)

    def _add_word(self, kind: str, start: int, end: int, spaced: bool) -> int:
        self._tokens.append(self._token(kind, start, end, spaced))
        return end

    def _macro_at(self, start: int, spaced: bool, opens_roll: bool) -> str | None:
        """A name that fills the line up to the next separator, or one word of it."""
        if not (opens_roll or spaced):
            return None
        end = _END_OF_PHRASE.search(self._text, start, self._stop)
        phrase = self._text[start : end.start() if end else self._stop].rstrip()
        for name in (phrase, *phrase.split(maxsplit=1)[:1]):
            if self._is_macro(name) and (opens_roll or name.lower() not in KIND_OF):
                return name
        return None
