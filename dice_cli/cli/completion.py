"""Tab completion in the shells."""

import re
from contextlib import suppress
from typing import Any

import click

from dice_cli.cli.channels import Failure
from dice_cli.cli.macros.file import MacroFile, load_macros
from dice_cli.core.errors import ParseError
from dice_cli.core.syntax.definitions import Definitions
from dice_cli.core.syntax.names import BARE_NAME

_PLAIN_WORD = r"\w[\w.-]*"


def script(command: click.Command, shell: str) -> str:
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    completer = kind(command, {}, "roll", "_ROLL_COMPLETE")
    # Not source(), which would look for a bash on this machine, and complain of an old one.
    source = completer.source_template % completer.source_vars()
    # Autoloaded, click's zsh script would spend the second Tab on registering itself.
    call = '    _roll_completion "$@"\n'
    return source.replace(call, f"    compdef _roll_completion roll\n{call}")


def files(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
    """`click.Path` as the option's type would look for translations at every start."""
    return click.Path().shell_complete(ctx, param, incomplete)


def macro_names(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    """Whole words, and names after an `@`. Only names that a shell takes without quotes."""
    before, at_sign, start = incomplete.rpartition("@")
    file = _macro_file(ctx)
    names = Definitions(file.macros).names
    if param.name == "notation":
        names += _games_with_a_roll(file, start)
    pattern = BARE_NAME if at_sign else _PLAIN_WORD
    matches = [name for name in names if name.startswith(start) and re.fullmatch(pattern, name)]
    return [before + at_sign + name for name in matches]


def game_names(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    names = _macro_file(ctx).games.names
    return [
        name for name in names if name.startswith(incomplete) and re.fullmatch(_PLAIN_WORD, name)
    ]


def _games_with_a_roll(file: MacroFile, start: str) -> list[str]:
    names = []
    for name in file.games.names:
        with suppress(ParseError):
            names += [name] if name.startswith(start) and file.games[name].roll else []
    return names


def _macro_file(ctx: click.Context) -> MacroFile:
    try:
        return load_macros(ctx.params.get("config"), may_be_missing=True)
    except Failure:
        return MacroFile("")
