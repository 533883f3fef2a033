"""The prompt's history: a UTF-8 file with one line for each line typed, oldest first.

It is ours and not readline's, whose format differs between builds. It is only ever appended to,
so prompts that are open at once lose nothing. Without a writable home there is just no history.
"""

import os
from contextlib import suppress
from itertools import groupby

from dice_cli.cli.macros.file import app_folder


def _path() -> str:
    return os.path.join(app_folder(), "history")


def load() -> list[str]:
    with suppress(OSError), open(_path(), encoding="utf-8-sig", errors="replace") as file:
        return [line for line, _ in groupby(map(str.strip, file)) if line]
    return []


def append(line: str) -> None:
    if line:
        with suppress(OSError):
            os.makedirs(app_folder(), exist_ok=True)
            with open(_path(), "a", encoding="utf-8") as file:
                file.write(line + "\n")
