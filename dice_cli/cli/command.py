"""The command: its options, its help, and the exit status for every way that it can end."""

import sys
from typing import Any

import click

from dice_cli.cli import actions, shells
from dice_cli.cli.arguments import RollCommand, as_text, usage_message
from dice_cli.cli.options import OPTIONS, ask_for_action, checked
from dice_cli.cli.printer import Printer
from dice_cli.cli.setup import set_up
from dice_cli.cli.streams import Output, ReaderGone, is_terminal
from dice_cli.core.errors import OperationalError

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
  roll pf2e 7 vs 15
  roll attack 7 15 2d6+4
  roll blades 3
  roll l5r 7k3 vs 25
  roll --odds '2d6!' '1d12!'
  roll --odds --set n=1..6 blades n
  roll --odds 'wins(3d6, 2d6)'
  roll --save sword 'd20+5, d8+3'
  roll sword

\b
Running a game:
  roll --sort 'Ann: d20+3, Goblin: 4 of d20+2'
  roll --text 'Hit: 7 (1d8 + 3) slashing damage.'
  roll --pick Ann Bo Cy
  roll --campaign tower.toml sheet Zird: Lore 4, stress 0/3
  roll --campaign tower.toml Zird stress += 1
  roll deal Red, Ann, Orcs
  printf '4dF+3 vs 4\\nodds reroll\\n+2\\n' | roll --scene

\b
Rolls that depend on rolls:
  roll 'full: 8d6, half: full//2'
  roll '(die: d20, if die = 20 then crit(2d6) else if die >= 8 then 2d6)'
  roll '(p: 2d6, p + (if width(p) = 2 then again))'
  roll 'width(10d10)' '6 of 4d6kh3' '6d6 keep >3'
  roll --save 'smite(level=1)' '(level+1)d8'
  roll smite 3

\b
Put notation in single quotes: a shell rewrites ! > < * ( ) { } [ ] and #.
The whole notation is in the manual: man roll
"""


@click.command("roll", cls=RollCommand, options=OPTIONS, epilog=_EXAMPLES)
@click.argument("notation", nargs=-1, type=as_text, shell_complete=shells.macro_names)
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> int:
    """Roll dice. With no NOTATION, read rolls at a prompt, or line by line from a pipe."""
    output: Output = ctx.obj
    output.out.color = output.err.color = options["color"]
    if about := actions.about(ctx, options):
        output.out.write(about)
        return 0
    setup = set_up(checked(options), output)
    if ask_for_action(options):
        actions.perform(Printer(output, setup), actions.scene_for(setup))
    elif is_terminal(sys.stdin):
        from dice_cli.cli.prompt.loop import Prompt

        Prompt(output, setup, ctx.command).run()
        return 0
    elif scene := actions.scene_for(setup):
        actions.answer_piped_lines(Printer(output, setup.held_by(scene)), scene)
    else:
        actions.answer_piped_lines(Printer(output, setup), None)
    return int(output.has_failed)


def run(arguments: list[str]) -> int:
    """Run the command with these arguments, and return its exit status."""
    output = Output()
    out, err = output.out, output.err
    try:
        try:
            status = command.main(arguments, "roll", standalone_mode=False, obj=output)
            return int(status or 0)
        finally:
            output.end_line()
            out.flush()
    except click.UsageError as error:
        err.say("error", usage_message(error), "`roll --help` lists the options, with examples")
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except OperationalError as failure:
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
