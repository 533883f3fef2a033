"""The prompt's history: a UTF-8 file with one line for each line typed, oldest first.

It is only ever appended to, so prompts that are open at once lose nothing. Without a writable home
there is no history.
"""

import os
from contextlib import suppress
from itertools import groupby

from dice_cli.cli.config import app_folder
from dice_cli.core import MAX_LENGTH

_HISTORY = os.path.join(app_folder(), "history")


def read_history() -> list[str]:
    """The lines of earlier prompts, without any that repeat the one before."""
    with suppress(OSError), open(_HISTORY, encoding="utf-8-sig", errors="replace") as file:
        return [line for line, _ in groupby(map(str.strip, file)) if line]
    return []


def add_to_history(line: str) -> None:
    """Keep a line for later prompts. A history that cannot be written stops no game."""
    if 0 < len(line) <= MAX_LENGTH:
        with suppress(OSError):
            os.makedirs(app_folder(), exist_ok=True)
            with open(_HISTORY, "a", encoding="utf-8", opener=_for_its_owner) as file:
                file.write(line + "\n")


def _for_its_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
