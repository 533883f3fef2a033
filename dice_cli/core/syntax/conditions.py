"""The grammar of `if`. In a condition, a comparison is about totals and counts no dice."""

from __future__ import annotations

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.syntax import diagnostics, nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.parser import Parser
from dice_cli.core.syntax.precedence import COUNT, NOT, OF_CONNECTIVE, VERSUS
from dice_cli.core.syntax.tokens import END, NESTING

_AFTER_A_CONDITION = ("then", "and", "or", ")", END)


def conditional(parser: Parser) -> Node:
    word = parser.advance()
    test = condition(parser)
    if not parser.accept("then"):
        raise diagnostics.misuses.no_then(parser)
    then = parser.expression(VERSUS)
    otherwise = parser.expression(VERSUS) if parser.accept("else") else None
    return parser.place(nodes.If(test, then, otherwise), word)


def condition(parser: Parser, looser: int = 0) -> Node:
    """Read comparisons, and the `not`, `and` and `or` that bind tighter than `looser`."""
    first = parser.next
    if parser.accept("not"):
        parser.descend(1)
        node = parser.place(nodes.Not(condition(parser, NOT)), first)
        parser.descend(-1)
    elif _is_bracketed_condition(parser):
        opener = parser.open()
        node = condition(parser)
        parser.close(opener)
    else:
        node = _comparison(parser)
    while (level := OF_CONNECTIVE.get(parser.next.kind, 0)) > looser:
        node = parser.place(
            nodes.Logic(parser.advance().kind, node, condition(parser, level)), first
        )
    return node


def _comparison(parser: Parser) -> Node:
    first = parser.next
    left = parser.expression(COUNT, levels=2)
    if parser.next.kind not in COMPARATORS:
        raise diagnostics.misuses.no_comparison(parser, first, left)
    comparator = parser.advance().kind
    return parser.place(
        nodes.Comparison(comparator, left, parser.expression(COUNT, levels=2)), first
    )


def _is_bracketed_condition(parser: Parser) -> bool:
    """Is the next bracket a whole condition, and not the start of one side of a comparison?"""
    if parser.next.kind != "(":
        return False
    depth = 0
    for offset in range(parser.tokens_left):
        if not (depth := depth + NESTING.get(parser.peek(offset).kind, 0)):
            return parser.peek(offset + 1).kind in _AFTER_A_CONDITION
    return False
