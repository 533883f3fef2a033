"""The prompt: the terminal, the history, the help and the options. The scene does the rest."""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
from click.core import ParameterSource

from dice_cli.cli import actions, scene
from dice_cli.cli.arguments import as_text, is_option, usage_message
from dice_cli.cli.line_editing import add_to_history, start_line_editing
from dice_cli.cli.options import ask_for_action, checked
from dice_cli.cli.session import Session
from dice_cli.cli.streams import IS_WINDOWS
from dice_cli.core.errors import OperationalError
from dice_cli.core.resolve.reader import is_blank
from dice_cli.core.tokens import BARE_NAME, CHANGE_WORDS
from dice_cli.scene.commands import Roll
from dice_cli.scene.interpreter import Interpreter

_PROMPT = "roll> "
_COMMANDS = ("help", "list", "odds", "quit", "undo", *CHANGE_WORDS)
_END_KEY = "Ctrl-Z" if IS_WINDOWS else "Ctrl-D"
_LEAVING = f"{_END_KEY} and Enter" if IS_WINDOWS else _END_KEY
_GREETING = f"Type a roll, such as 4dF+2. Enter rolls again, help explains, {_LEAVING} leaves.\n"
_HELP = f"""\
{scene.HELP}\
Enter              roll the last line again
-n 6 4d6kh3        use any option of the command, such as --table loot.md; --help lists them
--game savage      options by themselves hold from then on
Tab, Up            complete a macro's name, recall a line
quit, {_END_KEY}       leave
"""
# A word in quotes, perhaps after its `name=`, or else whatever stands between spaces.
_WORD = r"""([^\s'"]+=)?(['"])(.*?)\2(?=\s|$)|\S+"""


class Prompt:
    """Reads lines from a player until they leave."""

    def __init__(self, session: Session, command: click.Command) -> None:
        self._session = session
        self._command = command
        self._option_names = {name for option in command.params for name in option.opts}
        self._last_line: list[str] = []  # the arguments of the last line that rolled, for Enter
        self._is_on_a_table = False  # that line rolled on a table, and nothing was changed since
        session.interpreter = self._interpreter = Interpreter()
        session.is_at_prompt = True

    def run(self) -> None:
        """Greet the player, and answer each line."""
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
            except OperationalError as failure:
                err.say("error", failure.message, failure.hint)

    def _names(self) -> set[str]:
        session = self._session
        games = session.macros.games
        rerolls = [word for game in games.sound_games() for word in game.reroll_words]
        return {*session.definitions.names, *session.results, *games.names, *rerolls, *_COMMANDS}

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
        words = self._words_of(line)
        asks_odds = line.lower().split()[:1] == ["odds"] and "=" not in line.split()[1:2]
        if not line:
            self._perform(self._last_line)
        elif is_blank(line):
            pass
        elif line.lower() in ("help", "?"):
            self._session.out.write(_HELP)
        elif line.lower() == "list":
            self._perform(["--list"])
        elif asks_odds:
            self._tell_odds(self._words_of(line[len("odds") :].strip()))
        elif words == ["--", line]:
            self._play(line)
        else:
            self._perform(words)

    def _play(self, line: str) -> None:
        """Give the scene a line that has no options."""
        session, before = self._session, self._interpreter.snapshot.latest
        command = scene.obey(session, self._interpreter, line)
        if isinstance(command, Roll) and not session.has_failed:
            self._last_line = ["--", line]
        session.has_failed = False  # a slip at the prompt is no failure of the command
        self._is_on_a_table &= self._interpreter.snapshot.latest is before

    def _tell_odds(self, words: Sequence[str]) -> None:
        """Tell the odds of what follows the word `odds`, under any options among it."""
        given = self._options_in(["--odds", *words])
        notation = " ".join(given.get("notation", ()))
        if self._is_on_a_table and not ask_for_action(given):
            self._perform(["--odds", *words, *self._last_line])
        elif given.keys() & {"table", "pick", "help"} or words[:1] == ["roll"]:
            self._perform(["--odds", *words])
        else:
            scene.obey(
                self._session.with_options(given), self._interpreter, f"odds {notation}".strip()
            )

    def _options_in(self, words: Sequence[str]) -> Mapping[str, Any]:
        """The options and the notation that some arguments give, without any defaults."""
        ctx = self._command.make_context("roll", list(words))
        source_of = ctx.get_parameter_source
        typed = [name for name in ctx.params if source_of(name) is ParameterSource.COMMANDLINE]
        return checked({name: ctx.params[name] for name in typed})

    def _perform(self, words: Sequence[str]) -> None:
        """Act on words as the command would. Options that stand alone hold from then on."""
        given = self._options_in(words)
        if about := actions.about(self._command.make_context("roll", []), given):
            self._session.out.write(about)
            return
        session = self._session.with_options(given)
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
            self._is_on_a_table = not given.keys().isdisjoint({"table", "pick"})

    def _words_of(self, line: str) -> list[str]:
        """The arguments that a line stands for. Only one with options is split."""
        found = list(re.finditer(_WORD, line))
        words = [(each[1] or "") + each[3] if each[2] else each[0] for each in found]
        comment = next((at for at, each in enumerate(found) if each[0][0] == "#"), len(words))
        words[comment:] = [line[each.start() :] for each in found[comment : comment + 1]]
        if len(words) > 1 and words[0] == "roll":
            return words[1:]
        return words if any(map(self._is_option, words[:comment])) else ["--", line] if line else []

    def _is_option(self, word: str) -> bool:
        """Whether a word is an option. `-str` subtracts a variable, if one has that name."""
        name, known = re.match(f"-({BARE_NAME})", word), self._session.definitions
        subtracts = name is not None and (known.has(name[1]) or name[1] in known.results)
        return word in self._option_names or (is_option(word) and not subtracts)
