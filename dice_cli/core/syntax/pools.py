"""The grammar of dice, their modifiers and success counts: one rule for each."""

from __future__ import annotations

from dice_cli.core.syntax import ambiguities, mistakes, nodes
from dice_cli.core.syntax.cursor import Term
from dice_cli.core.syntax.nodes import Condition, Node, Selection, Variant
from dice_cli.core.syntax.parser import Infix, Parser
from dice_cli.core.syntax.precedence import OF_OPERATOR
from dice_cli.core.syntax.queries import has_dice, is_group, is_pool, is_single_die, literal
from dice_cli.core.syntax.tokens import LABEL, NUMBER, Token

_VARIANTS: dict[tuple[bool, bool], Variant] = {  # by whether it compounds, and penetrates
    (False, False): "standard",
    (True, False): "compound",
    (False, True): "penetrating",
    (True, True): "compound_penetrating",
}
_KEEPS = ("kh", "kl")


def dice(parser: Parser, left: Term, die: Token) -> Node:
    """What stands left of a `d` is the count, unless the `d` is short for `dl`."""
    if isinstance(left.bare, nodes.Label):
        raise mistakes.labelled_count(die)
    if isinstance(left.bare, nodes.SuccessCount):
        raise ambiguities.drop_or_dice(parser, left, die)
    if die.kind == "dF":
        return nodes.FateDice(left.node, _fate_signs(parser))
    if die.kind == "d%":
        return nodes.Dice(left.node, parser.place(nodes.Number(100), die))
    if parser.next.kind == "{":
        return nodes.ListedDice(left.node, _listed_faces(parser))
    if not parser.at_operand:
        raise mistakes.no_sides(parser, left)
    follows_pool = isinstance(left.bare, nodes.DiceTerm | nodes.Modifier) or (
        isinstance(left.node, nodes.Group) and parser.peek(-2).kind == "}"
    )
    if not follows_pool or (parser.next.kind == "(" and parser.next.variable == die.variable):
        return nodes.Dice(left.node, parser.operand(levels=1))
    if not is_drop(left.node, parser.next):
        raise ambiguities.drop_or_dice(parser, left, die)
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
        raise mistakes.unknown_fate_die(suffix)
    return int(parser.advance().text[1])


def _listed_faces(parser: Parser) -> tuple[int, ...]:
    opener = parser.open()
    faces: list[int] = []
    while not faces or parser.accept(","):
        sign = -1 if parser.accept("-") else 1
        if sign == 1:
            parser.accept("+")
        token = parser.next
        face = literal(parser.number()) if token.kind == NUMBER else None
        if not isinstance(face, int):
            raise mistakes.not_a_face(token)
        faces.append(sign * face)
    parser.close(opener)
    return tuple(faces)


def _pool(left: Term, modifier: Token, or_group: bool = False) -> Node:
    """The target of a modifier or count, where it can be one."""
    if is_pool(left.node) or (or_group and is_group(left.node)):
        return left.node
    raise mistakes.not_a_pool(left, modifier)


def _explode(parser: Parser, left: Term, mark: Token) -> Node:
    if isinstance(left.node, nodes.Explode):
        raise mistakes.second_explode(mark)
    is_harmless = not isinstance(left.bare, nodes.Label) and not has_dice(left.node)
    target = left.node if is_harmless else _pool(left, mark)
    variant = _VARIANTS[mark.kind == "!!", mark.kind == "penetrate" or parser.accept("p")]
    once = parser.accept("o")
    return nodes.Explode(target, variant, parser.condition() if parser.at_condition else None, once)


def _keep_drop(parser: Parser, left: Term, word: Token) -> Node:
    target = _pool(left, word, or_group=True)
    count = parser.operand() if parser.at_operand else parser.place(nodes.Number(1), word)
    step = Selection(word.kind, count)
    if not isinstance(left.bare, nodes.KeepDrop):
        return nodes.KeepDrop(target, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in left.bare.steps):
        raise ambiguities.two_keeps(left, word)
    return nodes.KeepDrop(left.bare.target, (*left.bare.steps, step))


def _advantage(parser: Parser, left: Term, word: Token) -> Node:
    if left.bare is None or not is_single_die(left.bare):
        raise mistakes.not_a_single_die(word)
    _, *rest = left.bare._values()
    two = nodes.annotate(parser.place(nodes.Number(2), word), span=left.bare.count.span)
    pair = nodes.annotate(parser.place(type(left.bare)(two, *rest), word), span=left.bare.span)
    keep = Selection("kh" if word.kind == "adv" else "kl", parser.place(nodes.Number(1), word))
    return nodes.KeepDrop(pair, (keep,))


def _reroll(parser: Parser, left: Term, word: Token) -> Node:
    target, condition, once = _pool(left, word), parser.condition(), word.kind == "ro"
    if isinstance(left.bare, nodes.Reroll) and left.bare.once == once:
        return nodes.Reroll(left.bare.target, (*left.bare.conditions, condition), once)
    return nodes.Reroll(target, (condition,), once)


def _unique(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Unique(_pool(left, word))


def _clamp(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Clamp(_pool(left, word), word.kind, parser.operand())


def _sort(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Sort(_pool(left, word), word.kind == "sd")


def _critical(parser: Parser, left: Term, word: Token) -> Node:
    target = _pool(left, word)
    return nodes.Critical(target, word.kind, parser.condition() if parser.at_condition else None)


def success_count(parser: Parser, left: Term, comparator: Token) -> Node:
    if isinstance(left.bare, nodes.Binary | nodes.Unary):
        success = Condition(comparator.kind, parser.operand())
        raise ambiguities.arithmetic_before_count(parser, left, comparator, success)
    target = _pool(left, comparator, or_group=True)
    success = Condition(comparator.kind, parser.operand())
    count = nodes.SuccessCount(target, success, parser.condition() if parser.accept("f") else None)
    labels = int(parser.next.kind == LABEL)
    if parser.peek(labels).kind in OF_OPERATOR:
        raise ambiguities.arithmetic_after_count(parser, left, count, parser.peek(labels))
    return count


MODIFIERS: dict[str, Infix] = {
    **dict.fromkeys(("!", "!!", "penetrate"), _explode),
    **dict.fromkeys(("kh", "kl", "dh", "dl"), _keep_drop),
    **dict.fromkeys(("adv", "dis"), _advantage),
    **dict.fromkeys(("r", "ro"), _reroll),
    "u": _unique,
    **dict.fromkeys(("min", "max"), _clamp),
    **dict.fromkeys(("s", "sd"), _sort),
    **dict.fromkeys(("cs", "cf"), _critical),
}
