"""How names are written."""

import re

BARE_NAME = r"[^\W\d]\w*(?:\.\w+)*"

_NOT_IN_A_NAME = frozenset("()[]{},;:#@")
_A_DIE = r"(?i)\b\d*[dw](?:\d|%|f\b)"
# A bare word that could be read as a die, or as a word of a condition.
_NEEDS_AT_SIGN = r"(?i)[dw](?:$|[\df])|(?:if|then|else|not|and|or)$"


def reference(name: str) -> str:
    """How notation refers to a variable."""
    return f"@{name}" if re.fullmatch(BARE_NAME, name) else f"@{{{name}}}"


def shortest_reference(name: str) -> str:
    """The same without its `@`, where that cannot be misread."""
    is_plain = re.fullmatch(BARE_NAME, name) and not re.match(_NEEDS_AT_SIGN, name)
    return name if is_plain else reference(name)


def is_result_name(name: str) -> bool:
    """May it stand before the `:` of a named roll?"""
    is_clean = _NOT_IN_A_NAME.isdisjoint(name) and name.isprintable()
    may_hold_dice = not name.isalpha() or name.lower() in ("df", "wf")
    return name[:1].isalpha() and is_clean and not (may_hold_dice and re.search(_A_DIE, name))
