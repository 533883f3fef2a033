"""A habit from another roller: how it is found in the typed text, and how it is rewritten."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from dice_cli.core.record import Record

# Labels, comments and variables' names, in which nothing is a habit.
_USERS_TEXT = r"(?<=(?<!\[)\[)[^][]+(?=])|(?<=\s#).+|(?<=@\{)[^}]+|(?<=@)\w+"
_OUTLINE = str.maketrans("123456789w", "000000000d", " \t")
HIDDEN = "\ue000"  # stands for each of their characters


class Habit(Record):
    """`example`, written by someone who knows `roller`, is meant as `ours`.

    In the `pattern`, a space is any space or none. A habit with no pattern is for the docs alone,
    since its text is as likely to be meant as it is read here. The `rewrite` is a template, or a
    function that may say with None that this is not the habit after all.
    """

    roller: str
    example: str
    meaning: str  # reads on from `ours`: "to explode"
    ours: str
    pattern: str = ""
    rewrite: str | Callable[[re.Match[str]], str | None] = r"\g<0>"  # by default, no such roll
    signs: tuple[str, ...] = ()  # if the text rolls here: one of these is in its `outline`

    def is_in(self, text: str) -> bool:
        return bool(self.pattern) and next(self._edits(text), None) is not None

    def rewritten(self, text: str) -> str:
        """The text with this habit put right, wherever it stands."""
        hidden = iter(re.findall(_USERS_TEXT, text))
        masked = _masked(text)
        for start, end, new in reversed(list(self._edits(text))):
            masked = masked[:start] + new + masked[end:]
        return re.sub(f"{HIDDEN}+", lambda _: next(hidden, ""), masked).strip()

    def _edits(self, text: str) -> Iterator[tuple[int, int, str]]:
        for found in re.finditer(self.pattern.replace(" ", r"\s*"), _masked(text), re.IGNORECASE):
            new = (
                found.expand(self.rewrite) if isinstance(self.rewrite, str) else self.rewrite(found)
            )
            if new is not None:
                yield *found.span(), new


def outline(text: str) -> str:
    """`2d6 r<2` is `^0d0r<0$`. A look at this spares compiling the patterns that cannot match."""
    characters = groupby(text.lower().translate(_OUTLINE))
    return f"^{''.join([character for character, _ in characters])}$"


def in_lower_case(text: str) -> str:
    """All but the user's labels, comment and names."""
    pairs = zip(text, _masked(text), strict=True)
    return "".join(letter if mask == HIDDEN else letter.lower() for letter, mask in pairs)


def _masked(text: str) -> str:
    return re.sub(_USERS_TEXT, lambda found: HIDDEN * len(found[0]), text)
