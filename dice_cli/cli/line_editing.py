"""History and Tab at the prompt, where Python has readline."""

import re
import select
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

from dice_cli.cli import history
from dice_cli.core.syntax.vocabulary import DIE_WITH_SIDES
from dice_cli.core.text import visible


def start_line_editing(names: Callable[[], Iterable[str]]) -> None:
    def complete(start: str, index: int) -> str | None:
        matches = _completions(start, set(names()))
        return matches[index] if index < len(matches) else None

    with suppress(ImportError):
        import readline

        for line in history.load():
            with suppress(ValueError):  # a line that this locale cannot encode
                readline.add_history(line)
        readline.set_completer(complete)
        readline.set_completer_delims(" \t,;+-*/%^(){}@<>=!")
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")


def _completions(start: str, names: set[str]) -> list[str]:
    """A tab that was pasted must keep two words apart, so one that completes nothing is a space."""
    matches = sorted(name for name in names if name.startswith(start) and visible(name) == name)
    is_whole = start in names or not start[:1].isalpha() or re.match(DIE_WITH_SIDES, start)
    if not matches or (is_whole and _is_pasting()):
        return [start + " "]
    return [matches[0] + " "] if len(matches) == 1 else matches


def _is_pasting() -> bool:
    """Has more been typed already?"""
    return sys.platform != "win32" and bool(select.select([sys.stdin], [], [], 0)[0])
