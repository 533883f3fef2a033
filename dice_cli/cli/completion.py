"""Tab completion in the shells."""

import re
from typing import Any

import click

from dice_cli.cli.channels import Failure
from dice_cli.cli.macros.file import load_macros
from dice_cli.core.syntax.definitions import Definitions
from dice_cli.core.syntax.names import BARE_NAME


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
    try:
        macros = load_macros(ctx.params.get("config"), may_be_missing=True).macros
    except Failure:
        return []
    before, at_sign, start = incomplete.rpartition("@")
    pattern = BARE_NAME if at_sign else r"\w[\w.-]*"
    names = [
        name
        for name in Definitions(macros).names
        if name.startswith(start) and re.fullmatch(pattern, name)
    ]
    return [before + at_sign + name for name in names]
