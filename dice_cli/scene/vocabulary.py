"""The words of a line that are no notation: options, and what is known of each command."""

import re
from collections.abc import Sequence

from dice_cli.core import Record
from dice_cli.core.tokens import DIE_START

CARDS = "cards"  # a table of ours
# After its dashes: a number, a bracket, a variable, a sign, a die, a call, or nothing at all.
_NEGATED = rf"(?i)-$|-+(\s|[\d.({{@+=]|{DIE_START}|[a-z]+\(|[^\x00-\x7f])"


def is_option(word: str) -> bool:
    """Whether a word is an option, and not notation that starts with a minus."""
    return word.startswith("-") and not re.match(_NEGATED, word)


class Usage(Record):
    """How a command is typed. Each of its `examples` is a line, and what that line does."""

    word: str  # that opens it, if one does
    topic: str  # of `help`
    examples: Sequence[tuple[str, str]]
    changes_a_roll: bool = False
    is_reserved: bool = True  # else a variable, a roll or a sheet may have its word as a name

    @property
    def is_for_prompt(self) -> bool:
        """Whether only the prompt has it. Its word is then not reserved."""
        return self.topic == "prompt"
