"""The prompt: an evening's rolls in one process."""

import copy
import io
import re
import sys
from collections.abc import Sequence

import click
from click.core import ParameterSource

from dice_cli.cli import actions, rolls
from dice_cli.cli.arguments import as_text, bare_name, is_option, split_definition, usage_message
from dice_cli.cli.line_editing import add_to_history, start_line_editing
from dice_cli.cli.macros import check_name, is_sound
from dice_cli.cli.options import ask_for_action, checked
from dice_cli.cli.session import Memory, Session
from dice_cli.cli.streams import IS_WINDOWS, Failure
from dice_cli.core import RollError, quote, visible
from dice_cli.core.rolling.changes import Change
from dice_cli.core.rolling.result import workings_of
from dice_cli.core.syntax.macros import Definitions, signature_of
from dice_cli.core.syntax.reader import is_blank, is_notation, read_line
from dice_cli.core.syntax.tokens import BARE_NAME, CHANGE_WORDS, DIE_WITH_SIDES

_PROMPT = "roll> "
_COMMANDS = ("help", "list", "odds", "quit", *CHANGE_WORDS)
_END_KEY = "Ctrl-Z" if IS_WINDOWS else "Ctrl-D"
_LEAVING = f"{_END_KEY} and Enter" if IS_WINDOWS else _END_KEY
_GREETING = f"Type a roll, such as 4dF+2. Enter rolls again, help explains, {_LEAVING} leaves.\n"
_HELP = f"""\
4dF+2 vs 3         roll; no quotes are needed here
2d6!  2d6!!        explode, compound
4d6kh3  d20adv     keep the highest, advantage
10d10>=6           count successes
+2  -1d4           add to the last roll, keeping its dice and its target
vs 3  vs 4dF+1     give the last roll a target
reroll             throw its dice again: all, or some as in reroll 1 3, reroll - - or reroll <5
target +2          change its target: target reroll works too
Enter              roll the last line again
hp: 3d8            name a result until you leave; the latest is named last
str = 3            set a variable until you leave; use it as in d20+str
odds 2d6! 1d12!    chart the chances
-n 6 4d6kh3        use any option of the command, such as --table loot.md; --help lists them
--game savage      options by themselves hold from then on
list               show the macros, variables and named results
Tab, Up            complete a macro's name, recall a line
quit, {_END_KEY}       leave
"""
# A word in quotes, perhaps after its `name=`, or else whatever stands between spaces.
_WORD = r"""([^\s'"]+=)?(['"])(.*?)\2(?=\s|$)|\S+"""


class Prompt:
    def __init__(self, session: Session, command: click.Command) -> None:
        self._session = session
        self._command = command
        self._last_line: list[str] = []  # the words of the last line that rolled
        session.memory = self._memory = Memory()
        session.take({})

    def run(self) -> None:
        out, err = self._session.out, self._session.err
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="surrogateescape")
        if out.is_terminal:
            start_line_editing(self._names)
        if not self._session.options.quiet:
            err.tell(_GREETING)
        while True:
            try:
                line = self._read()
                if line is None or line.lower() in ("quit", "exit"):
                    return
                self._obey(line)
            except KeyboardInterrupt:
                err.tell("\n")
            except click.UsageError as error:
                err.say("error", usage_message(error), "--help lists the options")
            except Failure as failure:
                err.say("error", *failure.args)

    def _names(self) -> set[str]:
        session = self._session
        games = session.macros.games.names
        return {*session.definitions.names, *session.results, *games, *_COMMANDS}

    def _read(self) -> str | None:
        session = self._session
        session.out.release_json()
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
        add_to_history(line)
        return line

    def _obey(self, line: str) -> None:
        name, equals, value = split_definition(line)
        words = _words_of(line)
        is_reroll = self._memory.last and re.fullmatch(r"(?i)reroll\s*=[-+]?\d+(\s.*)?", line)
        defines = equals and _is_name(name.strip()) and not (is_reroll or self._is_count(line))
        is_signed = words == ["--", line] and line[0] in "+-−"
        if not line:
            self._perform(self._last_line)
        elif is_blank(line):
            pass
        elif line.lower() in ("help", "?"):
            self._session.out.write(_HELP)
        elif line.lower() == "list":
            self._perform(["--list"])
        elif defines:
            self._define(bare_name(name), value.strip())
        elif _starts_a_change(line, self._session.definitions) or (is_signed and self._memory.last):
            self._change_last_roll(line)
        elif line.split()[0].lower() == "odds":
            self._perform(["--odds", *(_words_of(line[len("odds") :].strip()) or self._last_line)])
        else:
            self._perform(words)

    def _is_count(self, line: str) -> bool:
        """Whether a line such as `dF=1` or `@pool=6` counts dice, and so defines nothing."""
        definitions = self._session.definitions
        return is_notation(line) or (line[0] == "@" and bool(read_line(line, definitions)))

    def _perform(self, words: Sequence[str]) -> None:
        """Act on words as the command would. Options that stand alone hold from then on."""
        ctx = self._command.make_context("roll", list(words))
        source_of = ctx.get_parameter_source
        typed = [name for name in ctx.params if source_of(name) is ParameterSource.COMMANDLINE]
        given = checked({name: ctx.params[name] for name in typed})
        if about := actions.about(ctx, given):
            self._session.out.write(about)
            return
        session = copy.copy(self._session)
        session.take(given)
        if not ask_for_action(given):
            if words == ["--odds"]:
                raise click.UsageError("odds needs a roll, as in odds 2d6")
            self._session = session
            return
        actions.perform(session)
        if "save" in given or "forget" in given:
            self._session.take({"config": self._session.options.config})
        elif not (session.has_failed or given.keys() & {"odds", "list", "games"}):
            self._last_line = list(words)

    def _change_last_roll(self, line: str) -> None:
        if not (last := self._memory.last):
            raise Failure("there is no roll to change yet", "roll first, as in 4dF+2")
        session = copy.copy(self._session)
        session.take({"repeat": None})
        session.definitions.game = workings_of(last).prepared.game.name  # for its ladder's words
        try:
            change = Change(last, session.definitions, self._memory.results)
            changed = change.read(line, session.game_for)
        except RollError as error:
            session.fail(error, line)
            return
        rolls.roll(session, [changed])
        if changed.is_unchanged:
            session.note("no die meets that, so none was thrown again")
        for note in changed.notes:
            if note not in last.notes:
                session.note(note.message)

    def _define(self, name: str, notation: str) -> None:
        check_name(name)
        if name in self._memory.results and name in re.findall(BARE_NAME, notation):
            hint = f"a result is named with a colon: {visible(name)}: {visible(notation)}"
            raise Failure(f"{quote(name)} is a result, and = would define it by itself", hint)
        if is_sound(copy.copy(self._session), name, notation):
            self._memory.results.pop(name, None)
            self._memory.kinds.pop(name, None)
            self._session.take({"set": [(name, notation)]})


def _words_of(line: str) -> list[str]:
    """The arguments that a line at the prompt stands for. Only one with options is split."""
    found = list(re.finditer(_WORD, line))
    words = [(each[1] or "") + each[3] if each[2] else each[0] for each in found]
    comment = next((index for index, each in enumerate(found) if each[0][0] == "#"), len(words))
    words[comment:] = [line[each.start() :] for each in found[comment : comment + 1]]
    if len(words) > 1 and words[0] == "roll":
        return words[1:]
    return words if any(map(is_option, words[:comment])) else ["--", line] if line else []


def _is_name(text: str) -> bool:
    """Whether a text could be defined, as `str` is in `str = 3`. The `d6r` of `d6r=1` cannot."""
    is_plain = re.fullmatch(rf"@?{BARE_NAME}|@\{{[^}}]+\}}", text) is not None
    return (is_plain or bool(signature_of(text).parameters)) and not re.match(DIE_WITH_SIDES, text)


def _starts_a_change(line: str, definitions: Definitions) -> bool:
    """Whether a line starts with `vs`, `reroll` or `target`, as no name of the user's."""
    word = found[0] if (found := re.match(BARE_NAME, line)) else ""
    is_name = definitions.has(word) or word in definitions.results
    return word.lower() in CHANGE_WORDS and not (is_name or read_line(line, definitions))
