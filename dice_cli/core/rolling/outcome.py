"""What each node of a rolled tree came to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from dice_cli.core.numbers import Value
from dice_cli.core.rolling.table import Item, ThrownDie, dice_showing
from dice_cli.core.syntax.nodes import Node

# What the evaluator leaves: total, node, children, dice and members, as a bare tuple, which costs
# a tenth of an object. Dice that no modifier touched are still a tuple of their shape and faces.
Trace: TypeAlias = "tuple[Value, Node, Sequence[Trace], Any, Sequence[Item]]"


class Outcome:
    """A trace unfolded, for those who want more than the total.

    A pool has `dice`. A group has `members`, one for each child.
    """

    __slots__ = ("children", "dice", "members", "node", "total")

    def __init__(self, trace: Trace, children: list[Outcome]) -> None:
        self.total, self.node, _, dice, self.members = trace
        self.dice: Sequence[ThrownDie] = (
            dice_showing(*dice) if dice and type(dice) is tuple else dice
        )
        self.children = children


def unfold(trace: Trace) -> Outcome:
    return Outcome(trace, [unfold(child) for child in trace[2]])
