"""The command: its options, its help, and the exit status for every way that it can end."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import click

from dice_cli.cli import actions, shells
from dice_cli.cli.arguments import (
    RollCommand,
    read_faces,
    read_settings,
    read_text,
    read_words,
    usage_message,
)
from dice_cli.cli.output import Channel, Failure, ReaderGone, is_terminal
from dice_cli.cli.session import Session
from dice_cli.core.games.catalog import GAMES
from dice_cli.core.limits import DEFAULT_LIMITS, MAX_TRIALS

_Callback = Callable[..., int]

_EXAMPLES = """\b
Dice:
  roll 4dF+2               Fate dice
  roll -v '2d6!'           explode; '!!' compounds and '!p' penetrates
  roll 2d6 compound        '2d6!!' in words that need no quotes
  roll -n 6 4d6kh3         keep the highest three, six times
  roll d20adv+5 2d6ro1+3   two rolls: advantage, and 1s rerolled once
  roll '10d10>=6f1'        count successes, less the 1s
  roll -v '1d8[cut]+2d6[fire] # flame blade'

\b
Verdicts, odds and macros:
  roll 4dF+2 vs 3
  roll --game pf2e d20+7 vs 15
  roll attack 7 15 2d6+4
  roll blades 3
  roll --odds '2d6!' '1d12!'
  roll --odds --set n=1..6 blades n
  roll --save sword 'd20+5, d8+3'
  roll sword

\b
Running a game:
  roll --sort 'Ann: d20+3, Goblin: 4 of d20+2'
  roll --text 'Hit: 7 (1d8 + 3) slashing damage.'
  roll --pick Ann Bo Cy

\b
Rolls that depend on rolls:
  roll 'full: 8d6, half: full//2'
  roll '(die: d20, if die = 20 then crit(2d6) else if die >= 8 then 2d6)'
  roll 'width(10d10)' '6 of 4d6kh3'
  roll --save 'smite(level=1)' '(level+1)d8'
  roll smite 3

\b
Put notation in single quotes: a shell rewrites ! > < * ( ) { } [ ] and #.
The whole notation is in the manual: man roll
"""


_OPTION_GROUPS = {
    "Rolling": "verbose repeat sort seed faces game games",
    "Odds": "odds summary at_most csv trials",
    "Tables and prose": "table column pick text",
    "Macros": "variables save forget list config",
    "Output": "json log color quiet",
    "Limits": "max_dice max_explosions max_rerolls",
    "About": "completions version help",
}


def _limit(name: str, what: str) -> Callable[[_Callback], _Callback]:
    default = getattr(DEFAULT_LIMITS, f"max_{name}")
    text = f"Most {what} (default {default})."
    return click.option(
        f"--max-{name}", type=click.IntRange(0), default=default, metavar="N", help=text
    )


@click.command(
    "roll",
    cls=RollCommand,
    option_groups=_OPTION_GROUPS,
    epilog=_EXAMPLES,
    add_help_option=False,
    context_settings={"max_content_width": 100},
)
@click.argument("notation", nargs=-1, callback=read_words, shell_complete=shells.macro_names)
@click.option("-v", "--verbose", is_flag=True, help="Show the dice.")
@click.option("--json", is_flag=True, help="Print one JSON object for each roll.")
@click.option(
    "--seed", metavar="TEXT", callback=read_text, help="Roll the same dice for the same seed."
)
@click.option(
    "--faces", metavar="LIST", callback=read_faces, help="Use faces thrown by hand: 6,6,3."
)
@click.option("-n", "--repeat", type=click.IntRange(1), metavar="N", help="Roll the line N times.")
@click.option(
    "--set",
    "variables",
    multiple=True,
    metavar="NAME=VALUE",
    callback=read_settings,
    help="Define a variable. With --odds, N=1..8 sweeps it.",
)
@click.option(
    "--game",
    shell_complete=shells.game_names,
    metavar="NAME",
    help=f"Judge by a game's rules: {', '.join(GAMES)}.",
)
@click.option("--sort", is_flag=True, help="Print a line's rolls from the highest down.")
@click.option(
    "--table",
    metavar="FILE[#NAME]",
    shell_complete=shells.files,
    multiple=True,
    help="Roll on a Markdown, CSV or text table. It may be given many times.",
)
@click.option(
    "--column", metavar="NAME", callback=read_text, help="Print only this column of --table."
)
@click.option("--pick", is_flag=True, help="Pick one of the words, or of the piped lines.")
@click.option("--text", is_flag=True, help="Roll the dice in the words, or in piped prose.")
@click.option(
    "--log", metavar="FILE", shell_complete=shells.files, help="Append each result to a file."
)
@click.option("--games", is_flag=True, help="List the games, each with an example.")
@click.option("--odds", is_flag=True, help="Tell the chances instead of rolling.")
@click.option("--summary", is_flag=True, help="One row of figures for each roll, and no chart.")
@click.option("--at-most", is_flag=True, help="Chart 'at most' in place of 'at least'.")
@click.option("--csv", is_flag=True, help="Print the odds as CSV.")
@click.option(
    "--trials",
    type=click.IntRange(1, MAX_TRIALS),
    metavar="N",
    help="Simulate the odds with N rolls.",
)
@click.option(
    "--save",
    metavar="NAME",
    shell_complete=shells.macro_names,
    help="Keep the notation as a macro.",
)
@click.option("--forget", metavar="NAME", shell_complete=shells.macro_names, help="Remove a macro.")
@click.option("--list", is_flag=True, help="List the macros, or the tables of --table.")
@click.option(
    "--config",
    metavar="FILE",
    envvar="ROLL_CONFIG",
    shell_complete=shells.files,
    help="Use this macro file (or set ROLL_CONFIG).",
)
@_limit("dice", "dice in one roll")
@_limit("explosions", "explosions of one die")
@_limit("rerolls", "rerolls of one die")
@click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"], case_sensitive=False),
    default="auto",
    metavar="WHEN",
    help="Style the output: auto, always or never.",
)
@click.option("-q", "--quiet", is_flag=True, help="Print no notes.")
@click.option(
    "--completions",
    type=click.Choice(["bash", "zsh", "fish"]),
    metavar="SHELL",
    help="Print the completion script for bash, zsh or fish.",
)
# Not click's own two, which look for translations, and so slow every start.
@click.option("--version", is_flag=True, help="Print the version.")
@click.option("-h", "--help", is_flag=True, help="Print this help.")
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> int:
    """Roll dice. With no NOTATION, read rolls at a prompt, or line by line from a pipe."""
    out, err = ctx.obj
    out.color = err.color = options["color"]
    if about := actions.about(ctx, options):
        out.write(about)
        return 0
    session = Session(actions.checked(options), out, err)
    if any(actions.is_given(options[name]) for name in actions.ACTIONS):
        actions.perform(session)
    elif is_terminal(sys.stdin):
        from dice_cli.cli.prompt import Prompt

        Prompt(session, ctx.command).run()
    else:
        actions.answer_piped_lines(session)
    return int(session.has_failed)


def run(arguments: list[str]) -> int:
    out, err = Channel("stdout"), Channel("stderr")
    try:
        try:
            status = command.main(arguments, "roll", standalone_mode=False, obj=(out, err))
            return int(status or 0)
        finally:
            out.release_json()
            out.flush()
    except click.UsageError as error:
        err.say("error", usage_message(error), "`roll --help` lists the options, with examples")
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except Failure as failure:
        err.say("error", failure.message, failure.hint)
    except MemoryError:
        err.say("error", "the roll needs more memory than there is", "roll fewer dice")
    except ReaderGone:
        out.abandon()
        return 0
    except OSError as error:
        out.abandon()
        err.say("error", f"cannot write the output: {error.strerror}")
    return 1
