"""The grammar of the modifiers: the table at the end of this file, and its rules."""

from dice_cli.core import quote
from dice_cli.core.syntax import kinds, nodes, queries, rewrites
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.nodes import Node, Selection, Variant
from dice_cli.core.syntax.parser import Infix, Parser, Term
from dice_cli.core.syntax.tokens import KEEP_OF, Token

_VARIANTS: dict[tuple[bool, bool], Variant] = {  # by whether it compounds, and penetrates
    (False, False): "standard",
    (True, False): "compound",
    (False, True): "penetrating",
    (True, True): "compound_penetrating",
}
_KEEPS = ("kh", "kl")


def _new_dice(parser: Parser, left: Term, modifier: Token) -> Node:
    """What a modifier stands on, if that is a pool that can still change, and so no name."""
    if not queries.is_pool(left.node):
        raise messages.not_a_pool(left.node, modifier)
    if parser.results and (names := queries.names_in_pool(left.node)):
        raise messages.modifier_on_a_name(modifier, quote(names[0]))
    return left.node


def require_pool_or_group(parser: Parser, pool: Node, word: Token) -> None:
    if not (queries.is_pool(pool) or queries.is_group(pool)):
        raise messages.not_a_pool(pool, word)
    for name in queries.names_in_pool(pool) if parser.results else ():
        if not parser.results[name].is_pool:
            raise messages.name_is_no_pool(word, quote(name))


def _explode(parser: Parser, left: Term, mark: Token) -> Node:
    """Read the `p`, `o`, condition and cap after a `!`. It may stand on plain numbers too."""
    if isinstance(left.node, nodes.Explode):
        raise messages.second_explode(mark)
    if isinstance(left.bare, nodes.Label) or not queries.is_numbers_alone(left.node):
        _new_dice(parser, left, mark)
    variant = _VARIANTS[mark.kind == "!!", mark.kind == "penetrate" or parser.accept("p")]
    once, threshold = parser.accept("o"), parser.optional_condition()
    cap = parser.operand() if parser.accept("cap") else None
    return nodes.Explode(left.node, variant, threshold, once, cap)


def _keep_drop(parser: Parser, left: Term, word: Token) -> Node:
    require_pool_or_group(parser, left.node, word)
    count = parser.operand() if parser.at_operand else parser.place(nodes.Number(1), word)
    step = Selection(word.kind, count)
    if not isinstance(left.bare, nodes.KeepDrop):
        return nodes.KeepDrop(left.node, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in left.bare.steps):
        raise messages.two_keeps(left.bare, left.first, word)
    return nodes.KeepDrop(left.bare.target, (*left.bare.steps, step))


def _advantage(parser: Parser, left: Term, word: Token) -> Node:
    if not queries.is_single_die(left.bare):
        raise messages.no_die_for_advantage(word)
    return rewrites.best_of_two(left.node, KEEP_OF[word.kind], parser.place(nodes.Number(1), word))


def _reroll(parser: Parser, left: Term, word: Token) -> Node:
    pool, condition, once = _new_dice(parser, left, word), parser.condition(), word.kind == "ro"
    if isinstance(left.bare, nodes.Reroll) and left.bare.once == once:
        return nodes.Reroll(left.bare.target, (*left.bare.conditions, condition), once)
    return nodes.Reroll(pool, (condition,), once)


def _unique(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Unique(_new_dice(parser, left, word))


def _clamp(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Clamp(_new_dice(parser, left, word), word.kind, parser.operand())


def _sort(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Sort(_new_dice(parser, left, word), word.kind == "sd")


def _critical(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Critical(_new_dice(parser, left, word), word.kind, parser.optional_condition())


# Each modifier's rule, whether it needs an operand, and its other spellings.
MODIFIERS = {
    "!": Infix(kinds.POOL, _explode, False, ("explode",)),
    "!!": Infix(kinds.POOL, _explode, False, ("compound",)),
    "penetrate": Infix(kinds.POOL, _explode, False),
    "kh": Infix(kinds.POOL, _keep_drop, False, ("k",)),
    **dict.fromkeys(("kl", "dh", "dl"), Infix(kinds.POOL, _keep_drop, False)),
    **dict.fromkeys(("adv", "dis"), Infix(kinds.POOL, _advantage, False)),
    "r": Infix(kinds.POOL, _reroll, True, ("rr",)),
    "ro": Infix(kinds.POOL, _reroll, True),
    "u": Infix(kinds.POOL, _unique, False),
    "min": Infix(kinds.POOL, _clamp, True, ("mi",)),
    "max": Infix(kinds.POOL, _clamp, True, ("ma",)),
    "s": Infix(kinds.POOL, _sort, False, ("sa",)),
    "sd": Infix(kinds.POOL, _sort, False),
    **dict.fromkeys(("cs", "cf"), Infix(kinds.POOL, _critical, False)),
}
