"""Users' text made safe to show, and counts and chances in words."""

_JOINERS = "\u200c\u200d"  # emoji and several scripts need them, and they move no cursor
_UNSAFE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_LONGEST_QUOTE = 40


def visible(text: str) -> str:
    """Write control characters as escapes (`\\x1b`), so that no terminal acts on them."""
    return text if text.isprintable() else "".join(map(_visible_character, text))


def quote(text: str) -> str:
    """A user's text as a message cites it: made safe, cut short, and in quotes."""
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return f"'{visible(text)}'"


def plural(count: int, one: str, many: str = "") -> str:
    """A count and its noun, as in `1 face` and `2 faces`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(chance: float | None, *, is_certain: bool) -> str:
    """A chance as a percentage, never so rounded that it looks impossible or certain."""
    if chance is None:
        return "-"
    if is_certain:
        return "100%"
    return "<0.01%" if chance < 0.00005 else "~100%" if chance >= 0.99995 else f"{chance:.2%}"


def _visible_character(character: str) -> str:
    from unicodedata import category

    if character == "\t":
        return " "
    if character not in _JOINERS and category(character) in _UNSAFE_CATEGORIES:
        return character.encode("unicode_escape").decode()
    return character
