"""Pasted characters, read as the ones that they look like."""

from collections.abc import Sequence

from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.text import visible

_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"
_SPACES = "\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

# One character for one, so that spans hold. NFKC would not do: it reads 2d6² as 2d62.
_PLAIN = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **{ord(space): " " for space in _SPACES},
    **dict(zip(map(ord, "−–×÷"), "--*/", strict=True)),
}

_HINTS = {
    "²³": "write a power as in `2d6**2`",
    "≠": "write 'not equal' as in `1d6r<>6`",
    "—‐‑‒": "write a minus as in `1d6-1`",
    "'\"‘’“”`": "leave out the quotes: they are for the shell alone",
    ":": "a name opens its roll, starts with a letter and holds no dice: `Ann: d20, Orc 1: d20`",
    "]": "a label opens with '[', as in `2d6[fire]`",
    "@": "a variable's name follows it, as in @str or @{sneak attack}",
    ".": "a point needs digits after it, as in `1.5`",
    "\\": "leave out the backslash: inside single quotes a shell needs none",
    "\ufffd": "it stands for bytes that are not UTF-8: save or send the text as UTF-8",
}


def fold(text: str) -> tuple[str, Sequence[int]]:
    """The text as it looks, and where each of its characters, and its end, stands as typed."""
    if text.isascii():
        return text, range(len(text) + 1)
    places = [place for place, character in enumerate(text) if character not in _INVISIBLE]
    return "".join([text[place] for place in places]).translate(_PLAIN), [*places, len(text)]


def refuse_character(character: str, place: int) -> Refusal:
    from unicodedata import name

    described = f"U+{ord(character):04X} {name(character, '')}".rstrip()
    hints = (hint for characters, hint in _HINTS.items() if character in characters)
    return Refusal(
        "UNEXPECTED_CHARACTER",
        f"'{visible(character)}' ({described}) is not part of the notation",
        (place, place + 1),
        next(hints, "remove it, or put it in a label or comment, as in `2d6[fire] # blade`"),
    )
