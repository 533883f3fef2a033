"""The nodes that the parser makes where the meaning depends on names.

The resolver replaces each with public nodes. A plain `Name` is unresolved too until then: it may be
a named result, a parameter, a macro, a game or a word of a ladder.
"""

from dice_cli.core import Record
from dice_cli.core.tree.nodes import Node, Selection, SignedTerm, Unresolved


class Argument(Record):
    """The tree that a call gives for a parameter, and whether it names that parameter."""

    parameter: str
    roll: Node
    is_named: bool


class Apply(Unresolved):
    """`smite(2)`, `blades 3 +1`: a call of a macro or a game."""

    name: str
    arguments: tuple[Argument, ...]
    bonuses: tuple[SignedTerm, ...]  # the signed words after a game's arguments
    are_words: bool  # the arguments follow the name without brackets


class EntryRoll(Unresolved):
    """`Zird Lore +2`: a sheet's entry that its game rolls, with the words that follow it.

    The first argument opens with the entry's `variable`.
    """

    variable: str
    arguments: tuple[Argument, ...]
    bonuses: tuple[SignedTerm, ...]


class WithSheet(Unresolved):
    """An entry that is itself a game's roll, as `Riding=savage d8` is, with what its sheet adds.

    The `arguments` fill the parameters that the entry leaves out.
    """

    roll: Node
    arguments: tuple[Argument, ...]
    bonuses: tuple[SignedTerm, ...]


class Copies(Unresolved):
    """`6 of 4d6kh3`."""

    count: Node
    roll: Node


class Rewrite(Unresolved):
    """`crit(2d6+4)`, `exploding(d8+d6)`: a roll with each of its pools rewritten."""

    function: str
    roll: Node


class SymbolCount(Unresolved):
    """`skull(Attack)`: how often a word shows on a named pool of symbol dice."""

    symbol: str
    pool: Node


class Advantage(Unresolved):
    """`adv` or `dis`, as the first of a keep/drop chain. It is for the single die before it.

    With `ends_roll` it is for the roll's one d20 instead, and with `ends_term` for that of a game.
    """

    roll: Node
    steps: tuple[Selection, ...]
    ends_term: bool
    ends_roll: bool
