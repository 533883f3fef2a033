"""The command: its options, its help, and the exit status for every way that it can end."""

from __future__ import annotations

import sys
from typing import Any

import click

from dice_cli.cli import actions, shells
from dice_cli.cli.arguments import RollCommand, as_faces, as_setting, as_text, usage_message
from dice_cli.cli.output import Channel, Failure, ReaderGone, is_terminal
from dice_cli.cli.session import Session
from dice_cli.core.games.catalog import GAMES
from dice_cli.core.limits import DEFAULT_LIMITS, MAX_TRIALS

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


def _option(names: str, text: str, **settings: Any) -> click.Option:
    """An option from its line in the help, such as `-n --repeat N`. With no value it is a flag."""
    *spellings, last = names.split()
    if last.startswith("-"):
        return click.Option([*spellings, last], is_flag=True, help=text)
    return click.Option(spellings, metavar=last, help=text, **settings)


def _limit(name: str, what: str) -> click.Option:
    most = getattr(DEFAULT_LIMITS, f"max_{name}")
    text = f"Most {what} (default {most})."
    return _option(f"--max-{name} N", text, type=click.IntRange(0), default=most)


# fmt: off
_OPTIONS = {
    "Rolling": [
        _option("-v --verbose", "Show the dice."),
        _option("-n --repeat N", "Roll the line N times.", type=click.IntRange(1)),
        _option("--sort", "Print a line's rolls from the highest down."),
        _option("--seed TEXT", "Roll the same dice for the same seed.", type=as_text),
        _option("--faces LIST", "Use faces thrown by hand: 6,6,3.", type=as_faces),
        _option("--game NAME", f"Judge by a game's rules: {', '.join(GAMES)}.",
                shell_complete=shells.game_names),
        _option("--games", "List the games, each with an example."),
    ],
    "Odds": [
        _option("--odds", "Tell the chances instead of rolling."),
        _option("--summary", "One row of figures for each roll, and no chart."),
        _option("--at-most", "Chart 'at most' in place of 'at least'."),
        _option("--csv", "Print the odds as CSV."),
        _option("--trials N", "Simulate the odds with N rolls.",
                type=click.IntRange(1, MAX_TRIALS)),
    ],
    "Tables and prose": [
        _option("--table FILE[#NAME]",
                "Roll on a Markdown, CSV or text table. It may be given many times.",
                multiple=True, shell_complete=shells.files),
        _option("--column NAME", "Print only this column of --table.", type=as_text),
        _option("--pick", "Pick one of the words, or of the piped lines."),
        _option("--text", "Roll the dice in the words, or in piped prose."),
    ],
    "Macros": [
        _option("--set NAME=VALUE", "Define a variable. With --odds, N=1..8 sweeps it.",
                multiple=True, type=as_setting),
        _option("--save NAME", "Keep the notation as a macro.", shell_complete=shells.macro_names),
        _option("--forget NAME", "Remove a macro.", shell_complete=shells.macro_names),
        _option("--list", "List the macros, or the tables of --table."),
        _option("--config FILE", "Use this macro file (or set ROLL_CONFIG).",
                envvar="ROLL_CONFIG", shell_complete=shells.files),
    ],
    "Output": [
        _option("--json", "Print one JSON object for each roll."),
        _option("--log FILE", "Append each result to a file.", shell_complete=shells.files),
        _option("--color WHEN", "Style the output: auto, always or never.", default="auto",
                type=click.Choice(["auto", "always", "never"], case_sensitive=False)),
        _option("-q --quiet", "Print no notes."),
    ],
    "Limits": [
        _limit("dice", "dice in one roll"),
        _limit("explosions", "explosions of one die"),
        _limit("rerolls", "rerolls of one die"),
    ],
    "About": [
        _option("--completions SHELL", "Print the completion script for bash, zsh or fish.",
                type=click.Choice(["bash", "zsh", "fish"])),
        # Not click's own two, which look for translations, and so slow every start.
        _option("--version", "Print the version."),
        _option("-h --help", "Print this help."),
    ],
}
# fmt: on


@click.command("roll", cls=RollCommand, options=_OPTIONS, epilog=_EXAMPLES, add_help_option=False)
@click.argument("notation", nargs=-1, type=as_text, shell_complete=shells.macro_names)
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
