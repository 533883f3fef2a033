"""The texts of `help` and `list`."""

from collections.abc import Iterable, Mapping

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
str = 3            set a variable; use it as in d20+str
game fate          set the game that rolls the sheets
sheet Og: Will 2   set entries, such as stress 0/3; sheet shows them, and forget removes them
Og Will vs Fair    roll an entry, against a target or another entry
Og stress += 1     change a counter: -= and = work too, and margin is the last verdict's
invoke             spend a fate point: invoke reroll and invoke In the Shadows work too
draw 3 loot        take rows out of a named table or cards, until shuffle loot
deal Red, Orcs     give each a card, from the highest down
list               show the macros, variables and named results
"""


def definition_lines(macros: Variables, totals: Mapping[str, Value], tables: Iterable[str]) -> str:
    """The list of macros, and below it those of the named results and the named tables."""
    width = min(max(map(len, map(visible, macros)), default=0), 24)
    lines = [f"{visible(key):{width}} = {visible(as_notation(macros[key]))}" for key in macros]
    lines += [f"{visible(name)}: {to_decimal(total)}" for name, total in totals.items()]
    lines += [f"{visible(name)} (table)" for name in tables]
    return "".join(line + "\n" for line in lines)
