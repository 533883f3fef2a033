"""The prompt: an evening's rolls in one process."""

from __future__ import annotations

import io
import re
import select
import sys
from contextlib import suppress

from dice_cli.cli import history
from dice_cli.cli.arguments import as_text, bare_name, split_definition
from dice_cli.cli.macros.commands import is_sound, list_macros, objection_to
from dice_cli.cli.session import Session
from dice_cli.core.syntax.names import BARE_NAME
from dice_cli.core.syntax.reader import is_blank, is_notation
from dice_cli.core.syntax.signatures import signature_of
from dice_cli.core.syntax.vocabulary import DIE_WITH_SIDES
from dice_cli.core.text import visible

_PROMPT = "roll> "
_COMMANDS = ("help", "list", "odds", "quit")
_GREETING = "Type a roll, such as 4dF+2. Enter rolls again, help explains, Ctrl-D leaves.\n"
_HELP = """\
4dF+2 vs 3        roll; no quotes are needed here
2d6!  2d6!!       explode, compound
4d6kh3  d20adv    keep the highest, advantage
10d10>=6          count successes
Enter             roll the last line again
str = 3           set a variable for this run; use it as in d20+@str
f: 8d6, f//2      name a result, and use it
if d20>10 then d8 roll on a condition
odds 2d6! 1d12!   chart the chances
list              show the macros and variables
Tab, Up           complete a macro's name, recall a line
quit, Ctrl-D      leave
"""


class Prompt:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._last_roll: str | None = None
        session.shows_dice = True

    def run(self) -> None:
        session = self._session
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="surrogateescape")
        if session.out.is_terminal:
            self._start_line_editing()
        if not session.settings.quiet:
            session.err.tell(_GREETING)
        while True:
            try:
                line = self._read()
                if line is None or line.lower() in ("quit", "exit"):
                    break
                self._obey(line)
            except KeyboardInterrupt:
                session.err.tell("\n")
        session.has_failed = False  # each error was seen and dealt with as it came

    def _read(self) -> str | None:
        session = self._session
        session.out.flush()
        try:
            if session.out.is_terminal:
                typed: str | None = input(_PROMPT)
            else:  # input() would write the prompt among the results
                session.err.tell(_PROMPT)
                typed = sys.stdin.readline() or None
        except (EOFError, OSError):
            typed = None
        if typed is None:
            session.err.tell("\n")
            return None
        line = as_text(typed).strip()
        history.append(line)
        return line

    def _obey(self, line: str) -> None:
        session = self._session
        if habit := re.fullmatch(r"roll +('?)([^=].*)\1", line):  # typed as it would be in a shell
            line = habit[2]
        word, _, rest = line.partition(" ")
        name, equals, value = split_definition(line)
        if not line and self._last_roll:
            session.answer(self._last_roll)
        elif is_blank(line):
            pass
        elif line.lower() in ("help", "--help", "?"):
            session.out.write(_HELP)
        elif line.lower() in ("list", "--list"):
            list_macros(session)
        elif equals and _is_name(name.strip()) and not is_notation(line, session.variables):
            self._define(bare_name(name), value.strip())
        elif word.lower() == "odds":
            session.answer(rest.strip() or self._last_roll or "", as_odds=True)
        elif session.answer(line):
            self._last_roll = line

    def _define(self, name: str, notation: str) -> None:
        if objection := objection_to(name):
            self._session.err.say("error", *objection)
        elif is_sound(self._session, name, notation):
            self._session.define(name, notation)

    def _start_line_editing(self) -> None:
        with suppress(ImportError):
            import readline

            for line in history.load():
                with suppress(ValueError):  # a line that this locale cannot encode
                    readline.add_history(line)
            readline.set_completer(self._complete)
            readline.set_completer_delims(" \t,;+-*/%^(){}@<>=!")
            is_libedit = "libedit" in (readline.__doc__ or "")
            readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")

    def _complete(self, start: str, index: int) -> str | None:
        names = {*self._session.definitions.names, *_COMMANDS}
        matches = sorted(name for name in names if name.startswith(start) and visible(name) == name)
        # A tab that was pasted must keep two words apart, so one that completes nothing is a space.
        is_whole = start in names or not start[:1].isalpha() or re.match(DIE_WITH_SIDES, start)
        if not matches or (is_whole and _is_pasting()):
            matches = [start + " "]
        elif len(matches) == 1:
            matches[0] += " "
        return matches[index] if index < len(matches) else None


def _is_pasting() -> bool:
    """Has more been typed already?"""
    return sys.platform != "win32" and bool(select.select([sys.stdin], [], [], 0)[0])


def _is_name(text: str) -> bool:
    """Is it what stands left of the `=` in `str = 3`, and not of that in `d6r=x`?"""
    is_plain = re.fullmatch(rf"@?{BARE_NAME}|@\{{[^}}]+\}}", text) is not None
    return (is_plain or bool(signature_of(text).parameters)) and not re.match(DIE_WITH_SIDES, text)
