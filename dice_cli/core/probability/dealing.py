"""Dice that all differ, as cards and lottery balls do: `5d52u` and what is read from it.

Every set of n of the S faces is as likely as any other, at 1 / C(S, n). So go through the faces
from the highest down, and take each one or leave it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from dice_cli.core.errors import EvaluationError
from dice_cli.core.facts import Values
from dice_cli.core.limits import Limits
from dice_cli.core.probability.budget import pay_for_cases
from dice_cli.core.probability.counting import choose
from dice_cli.core.probability.distribution import JointArithmetic
from dice_cli.core.probability.extra_draws import most_rerolls
from dice_cli.core.probability.face_by_face import Possibility, collected, stepped
from dice_cli.core.probability.questions import Facts, of_its_pool
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import constant, die_type_of


class Deal(NamedTuple):
    possibilities: list[Possibility]  # whose witnesses are all the dice, before any keep
    scale: int
    draws: int


def deal(node: Node, facts: Facts, arithmetic: JointArithmetic, limits: Limits) -> Deal | None:
    """Those facts of a node, if it is a `u` on plain dice, under plain counts, keeps and sorts."""
    readings = []
    while isinstance(node, nodes.KeepDrop | nodes.SuccessCount | nodes.PoolCall | nodes.Sort):
        readings += [] if isinstance(node, nodes.Sort) else [node]
        node = node.target
    if not (isinstance(node, nodes.Unique) and isinstance(node.target, nodes.Dice)):
        return None
    for reading in readings:
        facts = of_its_pool(reading, facts)
        if Values() in facts or (arithmetic.reads_dice and isinstance(reading, nodes.KeepDrop)):
            return None
    size, sides = map(constant, node.target.children)
    if not (isinstance(size, int) and isinstance(sides, int) and 2 <= size <= sides):
        return None
    try:
        draws = size + most_rerolls(size - 1, 1, (size - 1) / sides, limits)
    except EvaluationError:  # only an upper bound is past the limit, so the general method decides
        return None
    pay_for_cases(sides * size, 0, 0)
    die_type = die_type_of(node.target, sides)
    # By the dice still to deal, the facts' states and the summaries: the ways, and a witness.
    table: dict[Any, list[Any]] = {
        (size, tuple(fact.start(size) for fact in facts), None): [1, None]
    }
    for face in range(sides, 0, -1):
        grown: dict[Any, list[Any]] = {}
        more = arithmetic.summarize(die_type, face, False)
        pay_for_cases(2 * len(table) * (1 + len(facts)), 0, sides)
        for (left, states, summaries), (ways, dealt) in table.items():
            for count in range(left >= face, min(left, 1) + 1):
                merged = arithmetic.merge(summaries, more) if count else summaries
                key = left - count, stepped(facts, states, face, count), merged
                grown.setdefault(key, [0, (face, 1, dealt) if count else dealt])[0] += ways
        table = grown
    ends = [(states, summaries, *entry) for (_, states, summaries), entry in table.items()]
    return Deal(collected(facts, ends), choose(sides, size), draws)
