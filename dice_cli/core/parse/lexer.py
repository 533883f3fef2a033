"""Text to tokens, in one pass. Spans point into the text as it was typed."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import TYPE_CHECKING

from dice_cli.core import MAX_LENGTH, tokens
from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.grammar import INFIX
from dice_cli.core.parse.modifiers import MODIFIERS, SUFFIXES
from dice_cli.core.tokens import ARGUMENT, DIE, LABEL, NAME, NUMBER, USES, Token

if TYPE_CHECKING:
    from dice_cli.core.parse.symbols import Vocabulary

# Every spelling, in lower case, and the kind of token that it makes.
KIND_OF = {
    **{kind: kind for kind in INFIX if kind not in (LABEL, *DIE)},
    **{kind: kind for kind in (*FUNCTIONS, *"(){},;", "..", "vs", *SUFFIXES)},
    **dict.fromkeys(tokens.DIE_LETTERS, "d"),
    **{alias: kind for kind, rule in MODIFIERS.items() for alias in rule.aliases},
}
KIND_OF |= {"^": "**", "≥": ">=", "≤": "<="}
KIND_OF |= {"gt": ">", "ge": ">=", "lt": "<", "le": "<=", "times": "*"}  # no shell rewrites these
KIND_OF |= {"x": "x", "e": "e"}  # other rollers' spellings, known so that they can be explained

# The kinds of token after which a roll cannot end.
NEEDS_OPERAND = {
    *(kind for kind, rule in INFIX.items() if rule.operand == "required"),
    *tokens.CLOSER_OF,
    *(",", "vs", "f", "cap", "if", "then", "else", "not", "and", "or", "of", NAME, ARGUMENT),
}

_TOKEN = re.compile(
    rf"""[ \t\r\n\f\v]*(?:
      (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | (?P<letters>[A-Za-z]+)
    | (?P<symbol>\*\*|//|!!|<>|<=|>=|\.\.|[-+*/%^(){{}},;!<>=])
    | (?P<label>\[[^][]*]?)
    | (?P<variable>@(?:{tokens.BARE_NAME}|\{{[^}}]*}}?))
    | (?P<comment>\#[^\r\n]*)
    | (?P<other>.)
    | \Z)""",
    re.VERBOSE,
)
# `re` compiles the other patterns when they are first needed.
_CHAT_COMMAND = r"(?i)[/!]r(?:oll)?(?=\s|[0-9])\s*"
_END_OF_INLINE_ROLL = r"]](?=\s*(?:[,;#]|$))"
_KEEP_OR_DROP = r"(keep|drop)\s+(?:the\s+)?(highest|lowest)\b"
_LONG_ADVANTAGE = r"(?:with\s+)?(?:(adv)antage|(dis)advantage)\b|with\s+(adv|dis)\b"
PHRASE = rf"(?i)\b(?:{_KEEP_OR_DROP}|{_LONG_ADVANTAGE})"
_AFTER_TYPED = r"(?=\s*(?:[-+,;#)}]|$)|\s+(?![*/%^]))"
_PHRASE_WORDS = ("keep", "drop", "with", "advantage", "disadvantage")
_PHRASE_ENDERS = (",", ";", *(space + "#" for space in " \t\r\n"))

_LONGEST_KEYWORD = max(map(len, KIND_OF))
_KIND_OF_GROUP = {"number": NUMBER, "comment": tokens.COMMENT}
_BETWEEN_ROLLS = frozenset(",; \t\r\n\f\v")
_WORD_GROUPS = frozenset({"letters", "other"})
_DIE_OF_SIDES = {"f": "dF", "%": "d%"}
_DIGITS_TO_SPACES = str.maketrans(dict.fromkeys("0123456789.", " "))
_BEFORE_A_ROLL = {*tokens.SEPARATOR, NAME, "of"}
_BEFORE_A_CALL = {*_BEFORE_A_ROLL, *tokens.CLOSER_OF, "vs"}
BEFORE_A_TERM = NEEDS_OPERAND | _BEFORE_A_ROLL


class _OpenCall:
    """A macro or a game whose arguments are being read, as words or in brackets."""

    arguments = 0  # the words that it has been given

    def __init__(self, name: Token, depth: int, *, takes_words: bool) -> None:
        self.name = name
        self.depth = depth  # of the brackets around its arguments
        self.takes_words = takes_words


class Lexer:
    """Reads a text. Without `macros` it knows no words, only the notation's symbols and keywords.

    What a word is depends on its place. Where a term must come, it is a name unless it is a die or
    a function. After a term it is keywords, unless it is a macro's name and no keyword by itself.
    Such a name may still spell modifiers, as `r1` does, which `statements.py` decides.
    """

    def __init__(
        self, text: str, macros: Vocabulary | None = None, *, is_condition: bool = False
    ) -> None:
        if len(text) > MAX_LENGTH:
            raise messages.too_long((MAX_LENGTH, len(text)))
        self._typed = text
        self._text, self._places = tokens.fold(text)
        self.has_comma, self.has_colon = "," in self._text, ":" in self._text
        self.may_have_several = not _BETWEEN_ROLLS.isdisjoint(self._text)
        self._macros = macros
        self._has_if = is_condition
        self._conditions = int(is_condition)  # that an `if` has opened and no `then` has closed

    def read(self, start: int = 0, stop: int | None = None) -> tuple[list[Token], str | None]:
        """The tokens of the text or of a slice of it, which close with an END, and its comment."""
        self._stop = len(self._text) if stop is None else bisect_left(self._places, stop)
        self._tokens: list[Token] = []
        self._previous = ";"  # the kind of the last token. A text starts as after a separator
        self._spaced = False  # whether a space stands before what is being read
        self._depth = 0
        self._inline_opener: Token | None = None  # a `[[` that is not closed yet
        self._calls: list[_OpenCall] = []  # whose arguments are being read, the innermost last
        places, comment = self._places, None
        position = bisect_left(places, start) if start else 0
        while (found := _TOKEN.match(self._text, position, self._stop)) and (
            group := found.lastgroup
        ):
            start, end = found.span(group)
            spaced = self._spaced = start > position
            if comment is not None:
                raise messages.text_after_comment(self._token(group, start, end))
            is_word = group in _WORD_GROUPS and not self._text[start - 1 : start].isalnum()
            may_be_name = is_word or spaced or self._previous in _BEFORE_A_ROLL
            macros = self._macros if may_be_name or self._inline_opener else None
            if group == "comment":
                mark = self._token(group, start, end)
                if self._tokens and not spaced:
                    raise messages.comment_without_space(mark.start)
                comment = self._typed[mark.start + 1 : mark.end].strip()
            elif macros and (stop := self._add_words(macros, start, is_word=is_word)):
                end = stop
            elif kind := NUMBER if group == "number" else KIND_OF.get(found[group]):
                self._add(Token(kind, found[group], places[start], places[end - 1] + 1, spaced))
            else:
                self._add_symbols(group, start, end)
            position = end
        if self._inline_opener:
            raise messages.unclosed_inline_roll(self._inline_opener)
        last = self._tokens[-1].end if self._tokens else 0
        return [*self._tokens, Token(tokens.END, "", last, last)], comment or None

    def words(self) -> list[Token]:
        """The text as whole words, numbers, signs and a comment, for a line that is no notation.

        Nothing is refused here, and the list closes with an END.
        """
        words, position, self._stop = [], 0, len(self._text)
        while (found := _TOKEN.match(self._text, position)) and (group := found.lastgroup):
            start, end = found.span(group)
            self._spaced, kind = start > position, KIND_OF.get(found[group], tokens.UNKNOWN)
            if word := self._match(tokens.BARE_NAME, start):
                kind, end = tokens.WORD, word.end()
            words.append(self._token(_KIND_OF_GROUP.get(group, kind), start, position := end))
            if group == "comment":
                words[-1].text = self._typed[words[-1].start + 1 : words[-1].end].strip()
        last = Token(tokens.END, "", len(self._typed), len(self._typed))
        last.spaced = True
        return [*words, last]

    def _token(self, kind: str, start: int, end: int) -> Token:
        places = self._places
        return Token(kind, self._text[start:end], places[start], places[end - 1] + 1, self._spaced)

    def _add(self, token: Token) -> None:
        kind = token.kind
        if kind in _DIE_OF_SIDES and self._previous == "d":  # no failure, and no remainder
            die = self._tokens[-1]
            die.kind, die.end = _DIE_OF_SIDES[kind], token.end
            die.text = die.word = die.kind[0] + " " * token.spaced + die.kind[1]
            self._previous = die.kind
            return
        if kind in tokens.NESTING:
            self._depth += tokens.NESTING[kind]
        if kind == "d" and self._calls and self._ends_a_count(token):
            self._tokens[-1].end = token.end
            return
        if self._calls or kind in USES:
            self._follow_arguments(token)
        self._tokens.append(token)
        self._previous = kind

    def _add_text(self, kind: str, start: int, end: int) -> int:
        self._add(self._token(kind, start, end))
        return end

    def _match(self, pattern: str, start: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, start, self._stop)

    # Symbols and keywords

    def _add_symbols(self, group: str, start: int, end: int) -> None:
        """Add a run of keywords, a label or a variable, or refuse a stray character."""
        token = self._token(group, start, end)
        if group == "letters":
            for kind, first, stop in _keywords(token.text.lower()):
                keyword = self._token(kind, start + first, start + stop)
                keyword.word, self._spaced = token.text, False
                self._add(keyword)
            return
        if group == "label":
            token.kind, token.text = LABEL, self._enclosed(token, "[", "]")
        elif group == "variable":
            name = self._enclosed(token, "@{", "}") if token.text[1] == "{" else token.text[1:]
            token.kind, token.text = tokens.VARIABLE, name
        else:
            raise messages.stray_character(self._typed[token.start], token.start)
        self._add(token)

    def _enclosed(self, token: Token, opener: str, closer: str) -> str:
        """The inside of a label or of a name in braces, as typed."""
        inside = self._typed[token.start + len(opener) : token.end - 1].strip()
        if not (inside and token.text.endswith(closer)):
            raise messages.badly_enclosed(token, closer, self._typed[token.end :])
        return inside

    # Words

    def _add_words(self, macros: Vocabulary, start: int, *, is_word: bool) -> int | None:
        """Add the name, macro or phrase that starts here, if one does, and return where it ends."""
        if not (is_word or self._calls or macros.has_macros):
            return self._skip_wrapper(start)
        word = self._word_at(start) if is_word else ""
        call = self._calls[-1] if self._calls and self._spaced else None
        if call and self._starts_argument(macros, call, start, word):
            if not call.arguments and (end := self._add_typed(macros, call.name, start)):
                return end
            self._add_text(ARGUMENT, start - 1, start)
        if word and (end := self._add_results_name(macros, start)):
            return end
        if (
            word
            and self._previous in BEFORE_A_TERM
            and (end := self._add_long_name(macros, start, word))
        ):
            return end
        is_set_apart = self._spaced or self._previous in _BEFORE_A_ROLL
        macro = self._macro_at(macros, start, word) if is_set_apart and macros.has_macros else None
        if not (macro or word):
            return self._skip_wrapper(start)
        return (
            self._add_keyword(macros, start, word, macro)
            or self._add_phrase(start, word, macro)
            or self._add_use(macros, start, word, macro)
        )

    def _word_at(self, start: int) -> str:
        """The `BARE_NAME` that starts here, if any. Only one with a dot needs that slow pattern."""
        text, end = self._text, start
        while end < self._stop and (text[end].isalnum() or text[end] == "_"):
            end += 1
        if text[end : end + 1] == "." and (found := self._match(tokens.BARE_NAME, start)):
            return found[0]
        return "" if text[start].isdecimal() else text[start:end]

    def _add_results_name(self, macros: Vocabulary, start: int) -> int | None:
        """Add the `full:` of `full: 8d6` if it starts here, and return where it ends."""
        if (colon := self._end_of_name(macros, start)) is None:
            return None
        name = self._token(NAME, start, colon + 1)
        name.text = name.text[:-1].strip()
        self._add(name)
        return colon + 1

    def _add_long_name(self, macros: Vocabulary, start: int, word: str) -> int | None:
        """Add a result's name of several words, such as `Thug 1`, and return where it ends."""
        for name in macros.long_names(word):
            if found := self._match(rf"{re.escape(name)}(?![\w.])", start):
                return self._add_text(tokens.WORD, start, found.end())
        return None

    def _add_keyword(
        self, macros: Vocabulary, start: int, word: str, macro: str | None
    ) -> int | None:
        """Add a word such as `if`, unless it only opens the longer name of a macro."""
        keyword = self._keyword(macros, word, start) if macro in (None, word) else None
        return self._add_text(keyword, start, start + len(word)) if keyword else None

    def _add_phrase(self, start: int, word: str, macro: str | None) -> int | None:
        """Add a phrase such as `drop lowest`, if it reaches further than a macro's name here."""
        kind, end = self._phrase(word, start) or ("", start)
        return self._add_text(kind, start, end) if end > start + len(macro or "") else None

    def _add_use(self, macros: Vocabulary, start: int, word: str, macro: str | None) -> int | None:
        """Add a macro's name, or any other word that stands for a term and is not notation."""
        if macro is None and self._previous in BEFORE_A_TERM:
            macro = None if self._is_die_or_function(macros, word, start) else word
        return self._add_text(tokens.WORD, start, start + len(macro)) if macro else None

    def _end_of_name(self, macros: Vocabulary, start: int) -> int | None:
        """The index of the colon of a name such as `full:` that starts here, or None.

        A colon inside a macro's name, as in `dmg:fire`, does not count.
        """
        colon = self._text.find(":", start, self._stop) if self._previous in ",;(" else -1
        if colon < 0 or not tokens.is_result_name(self._text[start:colon].strip()):
            return None
        starts = [start, *(place for place in range(start, colon) if self._text[place - 1] == " ")]
        names = [name for place in starts for name in self._names_at(place) if ":" in name]
        return None if any(map(macros.has, names)) else colon

    def _names_at(self, start: int) -> list[str]:
        """The texts that may name a macro here: up to the next separator, or the next space."""
        phrase = self._text[start : self._stop]
        for ender in _PHRASE_ENDERS:
            phrase = phrase.partition(ender)[0]
        return [phrase.rstrip(), *phrase.split(maxsplit=1)[:1]]

    def _macro_at(self, macros: Vocabulary, start: int, word: str) -> str | None:
        """The longest name of a macro that starts here, unless it is a keyword here."""
        name = next(filter(macros.has, [*self._names_at(start), word]), None)
        may_be_keyword = name == word and (word.lower() in KIND_OF or self._previous == "d")
        if not name or (may_be_keyword and self._is_die_or_function(macros, word, start)):
            return None
        if self._previous in BEFORE_A_TERM:
            return name
        keywords = tokens.ENDS_ARGUMENTS if self._previous in USES else KIND_OF
        return None if name.lower() in keywords else name

    def _is_die_or_function(self, macros: Vocabulary, word: str, start: int) -> bool:
        if self._previous == "d":  # the word is its sides, or the F of `d F`
            return word[0] in "fF" and _are_keywords(word)
        if KIND_OF.get(word.lower()) in FUNCTIONS:
            return bool(self._match(r"\s*[(@]", start + len(word)))
        if word.lower() in tokens.DIE_LETTERS and len(word) == 1:
            return bool(self._match(rf"{tokens.DIE_WITH_SIDES}|.\s+[fF]", start))
        is_die = word[0].lower() in tokens.DIE_LETTERS and word[1].lower() in "0123456789f"
        return is_die and (_are_keywords(word) or (word[1].isdigit() and not macros.has(word)))

    def _has_then(self, macros: Vocabulary, start: int) -> bool:
        return not macros.has("then") and bool(re.search(r"(?i)\bthen\b", self._text[start:]))

    def _keyword(self, macros: Vocabulary, word: str, start: int) -> str | None:
        """The kind of token for a word such as `if` or `of`, or None where it is no keyword."""
        keyword, at_term = word.lower(), self._previous in BEFORE_A_TERM
        if keyword == "if":
            is_keyword = at_term and (not macros.has(word) or self._has_then(macros, start))
            self._has_if |= is_keyword
            self._conditions += is_keyword
        elif keyword in ("then", "and", "or"):
            is_modifiers = keyword == "or" and self._text[start + 2 : start + 3] in ("<", "=", ">")
            is_keyword = self._conditions > 0 and not is_modifiers  # as in `d6!or=1`
            self._conditions -= is_keyword and keyword == "then"
        elif keyword == "not":
            is_keyword = self._conditions > 0 and at_term and not macros.has(word)
        elif keyword == "of":
            is_keyword = self._previous in (NUMBER, *USES, ")") and not macros.has(word)
        else:
            is_keyword = keyword == "else" and self._has_if
        return keyword if is_keyword else None

    def _phrase(self, word: str, start: int) -> tuple[str, int] | None:
        """The kind and the end of `drop lowest`, `with advantage` and their like, after a term."""
        may_be = word.lower() in _PHRASE_WORDS and self._previous not in BEFORE_A_TERM
        if not (may_be and (found := self._match(PHRASE, start))):
            return None
        initials = "".join(group[0] for group in found.groups() if group).lower()
        long_words = {"a": tokens.ADVANTAGE, "d": tokens.DISADVANTAGE}
        return long_words.get(initials, initials), found.end()

    def _skip_wrapper(self, start: int) -> int | None:
        """Pass over a `/r ` before a roll, or a `[[` or `]]` around one, and return its end."""
        character, opens_roll = self._text[start], self._previous in tokens.SEPARATOR
        if opens_roll and character in "/!" and (found := self._match(_CHAT_COMMAND, start)):
            return found.end()
        if opens_roll and self._text.startswith("[[", start) and not self._inline_opener:
            self._inline_opener = self._token("[[", start, start + 2)
            return start + 2
        if self._inline_opener and (found := self._match(_END_OF_INLINE_ROLL, start)):
            self._inline_opener = None
            return found.end()
        return None

    # A macro's arguments as words, as in `attack 7 15 2d6+4`

    def _follow_arguments(self, token: Token) -> None:
        """Keep track of the open calls, as each token is added.

        A macro takes words where it opens a roll or an item, unless an operator comes first.
        """
        while self._calls and self._ends(self._calls[-1], token):
            self._calls.pop()
        if token.kind == ARGUMENT:
            self._calls[-1].arguments += 1
        if token.kind not in USES or not (self._macros and self._macros.parameters_of(token.text)):
            return
        named = [each.text for each in self._tokens if each.kind == NAME]
        is_result = token.text in named[: -1 if self._previous == NAME else None]
        is_free = self._previous in _BEFORE_A_CALL or self._previous not in NEEDS_OPERAND
        is_argument = bool(self._calls) and self._calls[-1].takes_words
        if self._typed[token.end : token.end + 1] in ("(", "（"):
            self._calls.append(_OpenCall(token, self._depth + 1, takes_words=False))
        elif (
            is_free and not is_result and not (is_argument and self._calls[-1].depth == self._depth)
        ):
            self._calls.append(_OpenCall(token, self._depth, takes_words=True))

    def _ends(self, call: _OpenCall, token: Token) -> bool:
        """Whether a call's arguments are over at this token."""
        if not call.takes_words or self._depth != call.depth:
            return self._depth < call.depth or (call.takes_words and not call.arguments)
        return token.kind in tokens.ENDS_ARGUMENTS or not (call.arguments or token.kind == ARGUMENT)

    def _ends_a_count(self, die: Token) -> bool:
        """Whether a `d` only ends a count, as in `blades 3d`, since no sides follow it at once."""
        has_sides = re.match(r"[\w({%@]", tokens.fold(self._typed[die.end : die.end + 1])[0])
        follows_number = self._previous == NUMBER and not die.spaced
        counts = self._macros is not None and self._macros.counts_dice(self._calls[-1].name.text)
        return follows_number and counts and not has_sides

    def _add_typed(self, macros: Vocabulary, game: Token, start: int) -> int | None:
        """Add the arguments in a word such as the `7k3` of `l5r 7k3+2`, and return where it ends.

        A sign after it starts a bonus.
        """
        patterns = [f"(?i){pattern}{_AFTER_TYPED}" for pattern in macros.typed_for(game.text)]
        if not (found := next(filter(None, [self._match(each, start) for each in patterns]), None)):
            return None
        for group in range(1, len(found.groups()) + 1):
            self._add_text(ARGUMENT, found.start(group) - 1, found.start(group))
            self._add_text(NUMBER, *found.span(group))
        self._tokens[-1].end = self._places[found.end() - 1] + 1
        if self._match(r"\s*[-+]", found.end()):
            self._add_text(ARGUMENT, found.end(), found.end() + 1)
        return found.end()

    def _starts_argument(self, macros: Vocabulary, call: _OpenCall, start: int, word: str) -> bool:
        """Whether a macro's next argument starts here, after a space.

        A modifier does not start one, and nor does an operator between spaces.
        """
        if not call.takes_words or self._depth != call.depth or self._previous in NEEDS_OPERAND:
            return False
        parameters = macros.parameters_of(call.name.text)
        if not word:
            return bool(self._match(r"[0-9@({]|\.[0-9]|[-+]\S", start))
        if word.lower() in (*tokens.ENDS_ARGUMENTS, "then", "else", "and", "or"):
            return False
        if word in parameters and self._match(r"\w+=", start):
            return True
        if word.lower() in _PHRASE_WORDS and (self._phrase(word, start) or not macros.has(word)):
            return False
        is_first_or_named = not call.arguments or word in parameters
        if is_first_or_named or self._is_die_or_function(macros, word, start):
            return True
        # A word such as `dex` is all keywords, but it may be the macro that is still needed.
        is_needed = None in [*parameters.values()][call.arguments :]
        return not _are_keywords(word) or (is_needed and bool(self._macro_at(macros, start, word)))


def _keywords(letters: str) -> list[tuple[str, int, int]]:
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
            return [*known, (tokens.UNKNOWN, len(known), len(letters))]
        found.append((KIND_OF[letters[start:end]], start, end))
        start = end
    return found


def _are_keywords(word: str) -> bool:
    """Whether a word is all keywords and numbers, as `kh3r1` is."""
    runs = word.lower().translate(_DIGITS_TO_SPACES).split()
    return all(kind != tokens.UNKNOWN for letters in runs for kind, _, _ in _keywords(letters))
