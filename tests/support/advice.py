"""In a hint or a note, what stands in backticks is for typing, and so must parse."""

import re
import shlex

from tests.support.lines import parse_line

_TAKE_A_VALUE = ("-n", "--save", "--game", "--plot")


def assert_advice_parses(message, variables=None):
    for advice in re.findall(r"`([^`]+)`", message):
        if advice.startswith("roll "):
            words = shlex.split(advice)[1:]
            words = words[2:] if words[0] in _TAKE_A_VALUE else words
            advice = "1d6" if words[0] in ("--help", "--list", "--pick") else " ".join(words)
        assert parse_line(advice, variables or {})
