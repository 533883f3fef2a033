"""Recognising what a shell has done to the notation before `roll` saw it."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress

from dice_cli.cli.channels import Channel
from dice_cli.core.syntax.reader import is_notation
from dice_cli.core.syntax.vocabulary import DIE_START
from dice_cli.core.text import quote


def for_redirection(line: str, out: Channel) -> str | None:
    """`roll 10d10>=6` rolls 10d10 into a file named `=6`."""
    name = _output_file(out)
    if name is None:
        return None
    readings = (f"{line}>{name}", f"{line} vs {name[1:]}" if name[0] == "=" else "")
    meant = next(
        (text for text in readings if is_notation(text) and not set(text) & set("'#")), None
    )
    if meant is None and not re.fullmatch(r"=?-?[0-9]+|=[0-9].*", name):
        return None
    return (
        f"the shell took '>' for a redirection, so {quote(line)} was rolled into the file "
        f"{quote(name)}, which is still there; use quotes, as in `roll '{meant or '10d10>=6'}'`"
    )


def for_parse_error(words: Sequence[str]) -> str | None:
    with suppress(OSError):
        files = {name for name in os.listdir() if not name.startswith(".")}
        if files and len(words) > 1 and files <= set(words[1:]):
            return (
                "the shell put this folder's file names in the place of '*': "
                "use single quotes, as in `roll '4dF * 2'`, or a word, as in `roll 4dF times 2`"
            )
    return for_history_expansion(words)


def for_history_expansion(words: Sequence[str]) -> str | None:
    """After `ls -l`, `roll 2d6!!` arrives as `roll 2d6ls -l`: unknown letters stuck to a die."""
    after_die = rf"(?i)(?<![a-z]){DIE_START}[0-9]*(?<![({{@])([a-z]{{2,}})"
    for letters in re.findall(after_die, " ".join(words))[:9]:
        if not (is_notation(f"1d6{letters}") or is_notation(f"9d6{letters}1")):
            return (
                "if you typed '!!' or '!p', the shell put an earlier command in its place: "
                "use single quotes, as in `roll '2d6!!'`, or words, as in `roll 2d6 compound`"
            )
    return None


def _output_file(out: Channel) -> str | None:
    """The name of the file here that stdout writes to, if it starts as an operand would."""
    if out.stream is None:
        return None
    with suppress(OSError):
        output = os.fstat(out.stream.fileno())
        for name in os.listdir() if stat.S_ISREG(output.st_mode) else ():
            if name[0] in "=-0123456789" and os.path.samestat(os.lstat(name), output):
                return name
    return None
