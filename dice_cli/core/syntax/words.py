"""The lexer for text that is more than dice notation: names, conditions and phrases."""

import re
from collections.abc import Callable, Collection

from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.lexer import Lexer, keywords
from dice_cli.core.syntax.names import BARE_NAME, is_result_name
from dice_cli.core.syntax.shorthands import with_thousands
from dice_cli.core.syntax.tokens import (
    ARGUMENT,
    DIE,
    ENDS_ARGUMENTS,
    MACRO,
    NAME,
    NESTING,
    NUMBER,
    SEPARATOR,
    TRAILING,
    UNKNOWN,
    VARIABLE,
    Token,
)
from dice_cli.core.syntax.vocabulary import DIE_WITH_SIDES, KIND_OF, NEEDS_OPERAND

_WORD = re.compile(BARE_NAME)
# The rarer patterns are compiled by `re` when they are first needed.
_CHAT_COMMAND = r"(?i)[/!]r(?:oll)?(?=\s|[0-9])\s*"
_END_OF_INLINE_ROLL = r"]](?=\s*(?:[,;#]|$))"
_KEEP_OR_DROP = r"(?i)(keep|drop)\s+(?:the\s+)?(highest|lowest)\b"
_ADVANTAGE = r"(?i)(?:with\s+)?(?:(adv)antage|(dis)advantage)\b|with\s+(adv|dis)\b"
_DIGITS_TO_SPACES = str.maketrans(dict.fromkeys("0123456789.", " "))
_PHRASE_ENDERS = (",", ";", *(space + "#" for space in " \t\r\n"))
_BEFORE_A_NAME = {*SEPARATOR, "("}
_PHRASE_WORDS = ("keep", "drop", "with", "advantage", "disadvantage")


class WordLexer(Lexer):
    """A whole word or phrase that `is_macro` accepts is a macro's name, whatever it is made of.

    Where a term must come, any other word that is not notation is a MACRO token too.
    """

    def __init__(
        self,
        text: str,
        is_macro: Callable[[str], bool],
        parameters_of: Callable[[str], Collection[str]],
    ) -> None:
        super().__init__(text)
        self._is_macro = is_macro
        self._parameters_of = parameters_of
        self._inline_opener: Token | None = None  # a `[[` that is not closed yet
        self._depth = 0
        self._conditions = 0  # how many an `if` has opened and no `then` has closed
        self._has_if = False
        self._parameters: Collection[str] = ()  # of a macro that is taking words as arguments
        self._has_argument = False

    def read(self, start: int = 0, stop: int | None = None) -> tuple[list[Token], str | None]:
        self._parameters = ()
        tokens, comment = super().read(start, stop)
        if self._inline_opener:
            hint = "put it around a whole roll, as in `[[1d6+2]]`, or use round brackets"
            message = "this '[[' has no ']]' at the end of its roll"
            raise Refusal("UNEXPECTED_TOKEN", message, self._inline_opener, hint)
        return with_thousands(tokens), comment

    def _add(self, group: str, start: int, end: int, spaced: bool) -> int:
        found = _WORD.match(self._text, start, self._stop)
        is_whole = found and not (start and self._text[start - 1].isalnum())
        word = found[0] if found and is_whole else ""
        if spaced and self._starts_argument(group, start, word):
            self._add_word(ARGUMENT, start - 1, start, True)
            self._has_argument = True
        before = self._previous
        end = (
            self._add_name_or_macro(start, spaced, word)
            or self._skip_wrapper(start, spaced)
            or self._add_phrase(start, spaced, word)
            or super()._add(group, start, end, spaced)
        )
        self._depth += NESTING.get(self._previous, 0)
        if not self._depth:
            self._follow_arguments(before, end)
        return end

    def _follow_arguments(self, before: str, end: int) -> None:
        """A macro that opens a roll takes words, unless an operator or a bracket comes first."""
        token = self._tokens[-1] if self._tokens else None
        if token is None or token.kind in ENDS_ARGUMENTS:
            self._parameters = ()
        elif self._parameters:
            self._parameters = self._parameters if self._has_argument else ()
        elif token.kind in (MACRO, VARIABLE) and self._text[end : end + 1] != "(":
            opens_roll = before in (*SEPARATOR, NAME, "of", "vs") or before not in NEEDS_OPERAND
            self._parameters = self._parameters_of(token.text) if opens_roll else ()
            self._has_argument = False

    @property
    def _previous(self) -> str:
        """The kind of the last token. The start of the text is like a separator."""
        return self._tokens[-1].kind if self._tokens else ";"

    def _starts_argument(self, group: str, start: int, word: str) -> bool:
        """Does a new word start here? A modifier, or an operator between spaces, joins on."""
        if not self._parameters or self._depth or self._previous in NEEDS_OPERAND:
            return False
        if not word:
            return group in ("number", "variable") or bool(self._match(r"[({]|[-+]\S", start))
        if word.lower() in (*_PHRASE_WORDS, *ENDS_ARGUMENTS, "then", "else", "and", "or"):
            return False
        is_modifier = _are_keywords(word) and not self._is_notation(word, start)
        return not is_modifier or word in self._parameters or not self._has_argument

    def _add_name_or_macro(self, start: int, spaced: bool, word: str) -> int | None:
        previous = self._previous
        opens_roll = previous in SEPARATOR or previous in (NAME, "of")
        macro = (
            self._macro_at(start, opens_roll or previous == MACRO) if opens_roll or spaced else None
        )
        if word and previous in _BEFORE_A_NAME and (colon := self._end_of_name(start)):
            name = self._token(NAME, start, colon + 1, spaced)
            name.text = name.text[:-1].strip()
            self._tokens.append(name)
            return colon + 1
        if (macro is None or macro == word) and (keyword := self._keyword(word, start)):
            return self._add_word(keyword, start, start + len(word), spaced)
        at_term = opens_roll or previous in NEEDS_OPERAND
        if macro is None and word and at_term and not self._is_notation(word, start):
            macro = word
        return self._add_word(MACRO, start, start + len(macro), spaced) if macro else None

    def _end_of_name(self, start: int) -> int | None:
        """The colon of `full: 8d6`, unless it is in a macro's name, as in `dmg:fire`."""
        colon = self._text.find(":", start, self._stop)
        if colon < 0 or not is_result_name(self._text[start:colon].strip()):
            return None
        starts = [start, *(place for place in range(start, colon) if self._text[place - 1] == " ")]
        return (
            None if any(":" in (self._macro_at(place, True) or "") for place in starts) else colon
        )

    def _keyword(self, word: str, start: int) -> str | None:
        """`if` and its fellows are words of the notation only where they can be meant so."""
        keyword, previous = word.lower(), self._previous
        at_term = previous in NEEDS_OPERAND or previous in SEPARATOR
        if keyword == "if" and at_term:
            if not self._is_macro(word) or self._has_then(start):
                self._conditions, self._has_if = self._conditions + 1, True
                return keyword
        elif keyword == "not" and at_term and self._conditions and not self._is_macro(word):
            return keyword
        elif keyword == "then" and self._conditions:
            self._conditions -= 1
            return keyword
        elif (
            (keyword in ("and", "or") and self._conditions)
            or (keyword == "else" and self._has_if)
            or (
                keyword == "of"
                and previous in (NUMBER, MACRO, VARIABLE, ")")
                and not self._is_macro(word)
            )
        ):
            return keyword
        return None

    def _has_then(self, start: int) -> bool:
        return bool(re.search(r"(?i)\bthen\b", self._text[start:])) and not self._is_macro("then")

    def _is_notation(self, word: str, start: int) -> bool:
        """Is this word, where a term must come, a die or the name of a function?"""
        if self._previous == "d":  # its sides, or the F of `d F`
            return word[0] in "fF" and _are_keywords(word)
        if KIND_OF.get(word.lower()) in FUNCTIONS:
            return bool(self._match(r"\s*[(@]", start + len(word)))
        if KIND_OF.get(word.lower()) in DIE:
            return bool(self._match(rf"{DIE_WITH_SIDES}|.\s+(?i:f)", start))
        is_die = KIND_OF.get(word[0].lower()) in DIE and word[1].lower() in "0123456789f"
        return is_die and (_are_keywords(word) or (word[1].isdigit() and not self._is_macro(word)))

    def _skip_wrapper(self, start: int, spaced: bool) -> int | None:
        """`/r ` before a roll, and `[[ ]]` around one."""
        character, opens_roll = self._text[start], self._previous in SEPARATOR
        if opens_roll and character in "/!" and (found := self._match(_CHAT_COMMAND, start)):
            return found.end()
        if opens_roll and self._text.startswith("[[", start) and not self._inline_opener:
            self._inline_opener = self._token("[[", start, start + 2, spaced)
            return start + 2
        if self._inline_opener and (found := self._match(_END_OF_INLINE_ROLL, start)):
            self._inline_opener = None
            return found.end()
        return None

    def _add_phrase(self, start: int, spaced: bool, word: str) -> int | None:
        """`drop lowest`, `with advantage` and their like."""
        if word.lower() not in _PHRASE_WORDS:
            return None
        if found := self._match(_KEEP_OR_DROP, start):
            return self._add_word((found[1][0] + found[2][0]).lower(), start, found.end(), spaced)
        if found := self._match(_ADVANTAGE, start):
            kind = TRAILING[found[found.lastindex or 0].lower()]
            return self._add_word(kind, start, found.end(), spaced)
        return None

    def _match(self, pattern: str, start: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, start, self._stop)

    def _add_word(self, kind: str, start: int, end: int, spaced: bool) -> int:
        self._tokens.append(self._token(kind, start, end, spaced))
        return end

    def _macro_at(self, start: int, opens_roll: bool) -> str | None:
        """A name that fills the line up to the next separator, or one word of it."""
        phrase = self._text[start : self._stop]
        for ender in _PHRASE_ENDERS:
            phrase = phrase.partition(ender)[0]
        phrase = phrase.rstrip()
        for name in (phrase, *phrase.split(maxsplit=1)[:1]):
            if self._is_macro(name) and (opens_roll or name.lower() not in KIND_OF):
                return name
        return None


def _are_keywords(word: str) -> bool:
    """Is it all keywords and numbers, as `kh3r1` is?"""
    runs = word.lower().translate(_DIGITS_TO_SPACES).split()
    return all(kind != UNKNOWN for letters in runs for kind, _, _ in keywords(letters))
