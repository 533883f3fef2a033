"""The grammar of dice and of success counts."""

from __future__ import annotations

from dice_cli.core.syntax import diagnostics, nodes
from dice_cli.core.syntax.cursor import Term
from dice_cli.core.syntax.nodes import Condition, Node, Selection
from dice_cli.core.syntax.parser import Parser
from dice_cli.core.syntax.precedence import OF_OPERATOR
from dice_cli.core.syntax.queries import is_group, is_pool, literal, names_in_pool
from dice_cli.core.syntax.tokens import LABEL, NUMBER, Token

_POOL_NODES = nodes.DiceTerm | nodes.Modifier


def dice(parser: Parser, left: Term, die: Token) -> Node:
    """What stands left of a `d` is the count, unless the `d` is short for `dl`."""
    if isinstance(left.bare, nodes.Label):
        raise diagnostics.mistakes.labelled_count(die)
    if isinstance(left.bare, nodes.SuccessCount):
        raise diagnostics.ambiguities.drop_or_dice(parser, left, die)
    if die.kind == "dF":
        return nodes.FateDice(left.node, _fate_signs(parser))
    if die.kind == "d%":
        return nodes.Dice(left.node, parser.place(nodes.Number(100), die))
    if parser.next.kind == "{":
        return nodes.ListedDice(left.node, _listed_faces(parser))
    if not parser.at_operand:
        raise diagnostics.mistakes.no_sides(parser, left)
    follows_pool = isinstance(left.bare, _POOL_NODES) or (
        isinstance(left.node, nodes.Group) and parser.peek(-2).kind == "}"
    )
    if not follows_pool or (parser.next.kind == "(" and parser.next.variable == die.variable):
        return nodes.Dice(left.node, parser.operand(levels=1))
    if not is_drop(left.node, parser.next):
        raise diagnostics.ambiguities.drop_or_dice(parser, left, die)
    return nodes.KeepDrop(left.node, (Selection("dl", parser.number()),))


def is_drop(pool: Node, number: Token) -> bool:
    """Is a `d` between these two the `dl` of `4d6d1`?"""
    while isinstance(pool, nodes.Reroll) or (
        isinstance(pool, nodes.Explode) and pool.threshold is None
    ):
        pool = pool.target
    if number.kind != NUMBER or not isinstance(pool, nodes.DiceTerm):
        return False
    count = literal(pool.count)
    # With no written count to go by, only a d1 is surely not a die.
    return float(number.text) == 1 if count is None else count > float(number.text)


def _fate_signs(parser: Parser) -> int:
    suffix = parser.next
    if suffix.kind != NUMBER or not suffix.text.startswith("."):
        return 2
    if suffix.text not in (".1", ".2"):
        raise diagnostics.mistakes.unknown_fate_die(suffix)
    return int(parser.advance().text[1])


def _listed_faces(parser: Parser) -> tuple[int, ...]:
    opener = parser.open()
    faces: list[int] = []
    while not faces or parser.accept(","):
        start, first = parser.next.start, _face(parser)
        if not parser.accept(".."):
            faces.append(first)
            continue
        last, end = _face(parser), parser.previous.end
        if last < first:
            raise diagnostics.mistakes.falling_run(start, end)
        parser.length.add(-len(f"{first}..{last},"), start, end)
        for face in range(first, last + 1):
            parser.length.add(len(f"{face},"), start, end)
            faces.append(face)
    parser.close(opener)
    return tuple(faces)


def _face(parser: Parser) -> int:
    sign = -1 if parser.accept("-") else 1
    if sign == 1:
        parser.accept("+")
    token = parser.next
    face = literal(parser.number()) if token.kind == NUMBER else None
    if not isinstance(face, int):
        raise diagnostics.mistakes.not_a_face(token)
    return sign * face


def require_new_dice(parser: Parser, left: Term, modifier: Token) -> None:
    """A pool that can still be changed, so one with no named result in it."""
    if not is_pool(left.node):
        raise diagnostics.mistakes.not_a_pool(left, modifier)
    if parser.pools and (names := names_in_pool(left.node)):
        raise diagnostics.misuses.modifier_on_a_name(names[0], modifier)


def require_pool_or_group(parser: Parser, left: Term, word: Token) -> None:
    if not (is_pool(left.node) or is_group(left.node)):
        raise diagnostics.mistakes.not_a_pool(left, word)
    require_named_pools(parser, left.node, word)


def require_named_pools(parser: Parser, pool: Node, word: Token) -> None:
    for name in names_in_pool(pool) if parser.pools else ():
        if not parser.pools[name]:
            raise diagnostics.misuses.name_is_no_pool(name, word)


def success_count(parser: Parser, left: Term, comparator: Token) -> Node:
    if isinstance(left.bare, nodes.Binary | nodes.Unary):
        success = Condition(comparator.kind, parser.operand())
        raise diagnostics.ambiguities.arithmetic_before_count(parser, left, comparator, success)
    require_pool_or_group(parser, left, comparator)
    success = Condition(comparator.kind, parser.operand())
    failure = parser.condition() if parser.accept("f") else None
    count = nodes.SuccessCount(left.node, success, failure)
    labels = int(parser.next.kind == LABEL)
    if parser.peek(labels).kind in OF_OPERATOR:
        raise diagnostics.ambiguities.arithmetic_after_count(
            parser, left, count, parser.peek(labels)
        )
    return count
