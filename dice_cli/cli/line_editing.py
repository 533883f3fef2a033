"""History and Tab at the prompt, where Python has readline.

The history is a UTF-8 file with one line for each line typed, oldest first. It is ours and not
readline's, whose format differs between builds. It is only ever appended to, so prompts that are
open at once lose nothing. Without a writable home there is no history.
"""

import os
import re
import select
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import groupby

from dice_cli.cli.config import app_folder
from dice_cli.core import visible
from dice_cli.core.tokens import DIE_WITH_SIDES

_HISTORY = os.path.join(app_folder(), "history")


def _history() -> list[str]:
    with suppress(OSError), open(_HISTORY, encoding="utf-8-sig", errors="replace") as file:
        return [line for line, _ in groupby(map(str.strip, file)) if line]
    return []


def add_to_history(line: str) -> None:
    """Keep a line for later prompts. A history that cannot be written stops no game."""
    if line:
        with suppress(OSError):
            os.makedirs(app_folder(), exist_ok=True)
            with open(_HISTORY, "a", encoding="utf-8") as file:
                file.write(line + "\n")


def start_line_editing(names: Callable[[], Iterable[str]]) -> None:
    """Turn on the arrow keys, the history and Tab, which completes the `names`."""

    def complete(start: str, index: int) -> str | None:
        matches = _completions(start, set(names()))
        return matches[index] if index < len(matches) else None

    with suppress(ImportError):
        import readline

        for line in _history():
            with suppress(ValueError):  # a line that this locale cannot encode
                readline.add_history(line)
        readline.set_completer(complete)
        readline.set_completer_delims(" \t,;+-*/%^(){}@<>=!")
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")


def _completions(start: str, names: set[str]) -> list[str]:
    """The names that a word may be completed to. If there are none, Tab gives a space.

    That keeps two words apart where the tab between them was pasted.
    """
    matches = sorted(name for name in names if name.startswith(start) and visible(name) == name)
    is_whole = start in names or not start[:1].isalpha() or re.match(DIE_WITH_SIDES, start)
    if not matches or (is_whole and _is_pasting()):
        return [start + " "]
    return [matches[0] + " "] if len(matches) == 1 else matches


def _is_pasting() -> bool:
    """Whether more input is waiting already, as it is while text is pasted."""
    return sys.platform != "win32" and bool(select.select([sys.stdin], [], [], 0)[0])
