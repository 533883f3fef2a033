"""How a file that someone saved is encoded."""

import codecs

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
BYTE_ORDER_MARK = "\ufeff"


def is_undecided(start: bytes) -> bool:
    """Could more bytes change what `encoding_of` says?"""
    if len(start) < 2:
        return start != b"\n"
    return any(mark != start and mark.startswith(start) for mark in _MARKS)


def encoding_of(start: bytes) -> str:
    """By the byte-order mark, which is left in the text, or else by UTF-16's zero bytes."""
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if start[:2].count(0) == 1 and len(start) > 1:
        return "utf-16-le" if start[0] else "utf-16-be"
    return "utf-8"
