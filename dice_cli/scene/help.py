"""The texts of `help` and `list`."""

from collections.abc import Mapping

from dice_cli.core import Value, to_decimal, visible
from dice_cli.core.macros import Variables, as_notation

HELP = """\
4dF+2 vs 3         roll; no quotes are needed here
2d6!  2d6!!        explode, compound
4d6kh3  d20adv     keep the highest, advantage
10d10>=6           count successes
Zird: 4dF+3        name a roll until you leave; the latest is named last too
Zird vs Guard      set two named rolls against each other
+2  -1d4           add to the last roll, keeping its dice and its target
vs 3  vs 4dF+1     give the last roll a target
reroll             roll its dice again: all, or some as in reroll 1 3, reroll - - or reroll <5
benny  push        reroll them by the game's own rule, as reroll does too
target +2          change its target: target reroll works too
+2 for Zird        change a named roll: reroll for Zird and the others work too
undo               take back the last line that rolled or changed
odds 2d6! 1d12!    chart the chances
odds reroll        chart those of a change, with the other dice as they lie: odds +2, odds benny
str = 3            set a variable until you leave; use it as in d20+str
list               show the macros, variables and named results
"""


def definition_lines(macros: Variables, totals: Mapping[str, Value]) -> str:
    """The list of macros, and below it that of the named results."""
    width = min(max(map(len, map(visible, macros)), default=0), 24)
    lines = [f"{visible(key):{width}} = {visible(as_notation(macros[key]))}" for key in macros]
    lines += [f"{visible(name)}: {to_decimal(total)}" for name, total in totals.items()]
    return "".join(line + "\n" for line in lines)
