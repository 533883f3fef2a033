"""The grammar of the modifiers: the table at the end of this file, and its rules."""

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.parser import Infix, Parser, Term
from dice_cli.core.resolve import rewrites
from dice_cli.core.tokens import KEEP_OF, Token
from dice_cli.core.tree import nodes, queries, traits
from dice_cli.core.tree.nodes import Node, Selection, Variant

_VARIANTS: dict[str, Variant] = {
    "!": "standard",
    "!!": "compound",
    "!p": "penetrating",
    "!!p": "compound_penetrating",
}
_KEEPS = ("kh", "kl")


def _new_dice(parser: Parser, left: Term, modifier: Token) -> Node:
    """The pool that a modifier stands on. It must still be able to change, so it is no name."""
    if not queries.is_pool(pool := queries.unwrapped(left.node)):
        raise messages.not_a_pool(pool, modifier)
    for name in queries.names_in_pool(pool) if parser.results else ():
        if not parser.results[name].is_parameter:
            raise messages.modifier_on_a_name(modifier, name)
    return pool


def pool_or_group(parser: Parser, term: Node, word: Token) -> Node:
    """The pool or the group that a keep, a count or a function reads, or else an error."""
    pool = queries.unwrapped(term)
    if not (queries.is_pool(pool) or queries.is_group(pool)):
        raise messages.not_a_pool(pool, word)
    for name in queries.names_in_pool(pool) if parser.results else ():
        if not parser.results[name].is_pool:
            raise messages.name_is_no_pool(word, name)
    return pool


def _explode(parser: Parser, left: Term, mark: Token) -> Node:
    """Read the `p`, `o`, condition and cap after a `!`. It may stand on plain numbers too."""
    if isinstance(left.node, nodes.Explode):
        raise messages.second_explode(mark)
    is_idle = queries.is_numbers_alone(left.node) and not isinstance(left.bare, nodes.Label)
    pool = left.node if is_idle else _new_dice(parser, left, mark)
    penetrates = mark.kind == "penetrate" or parser.accept("p")
    variant = _VARIANTS[("!!" if mark.kind == "!!" else "!") + "p" * penetrates]
    once, threshold = parser.accept("o"), parser.optional_condition()
    cap = parser.operand() if parser.accept("cap") else None
    return nodes.Explode(pool, variant, threshold, once, cap)


def _keep_drop(parser: Parser, left: Term, word: Token) -> Node:
    pool = pool_or_group(parser, left.node, word)
    count = parser.operand() if parser.at_operand else parser.number_at(1, *word.span)
    step = Selection(word.kind, count)
    if not isinstance(left.bare, nodes.KeepDrop):
        return nodes.KeepDrop(pool, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in left.bare.steps):
        raise messages.two_keeps(left.bare, left.first, word)
    return nodes.KeepDrop(left.bare.target, (*left.bare.steps, step))


def _filter(parser: Parser, left: Term, word: Token) -> Node:
    pool = pool_or_group(parser, left.node, word)
    if parser.next.kind not in COMPARATORS:
        raise messages.filter_without_sign(parser)
    return nodes.Filter(pool, word.kind, parser.condition())


def _advantage(parser: Parser, left: Term, word: Token) -> Node:
    keep = KEEP_OF[word.kind]
    is_whole_game = left.node.game and parser.next.kind not in traits.OPERATOR_PRECEDENCE
    if is_whole_game and (roll := rewrites.with_advantage(left.node, keep)):
        return roll
    if not queries.is_single_die(left.bare):
        raise messages.no_die_for_advantage(word)
    return rewrites.best_of_two(left.node, keep, parser.number_at(1, *word.span))


def _reroll(parser: Parser, left: Term, word: Token) -> Node:
    pool, condition, once = _new_dice(parser, left, word), parser.condition(), word.kind == "ro"
    if parser.next.kind == "cap" and not once:
        raise messages.cap_on_endless_reroll(word, parser.next)
    cap = parser.operand() if parser.accept("cap") else None
    if isinstance(left.bare, nodes.Reroll) and left.bare.once == once and not left.bare.cap:
        return nodes.Reroll(left.bare.target, (*left.bare.conditions, condition), once, cap)
    return nodes.Reroll(pool, (condition,), once, cap)


def _unique(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Unique(_new_dice(parser, left, word))


def _clamp(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Clamp(_new_dice(parser, left, word), word.kind, parser.operand())


def _sort(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Sort(_new_dice(parser, left, word), word.kind == "sd")


def _critical(parser: Parser, left: Term, word: Token) -> Node:
    return nodes.Critical(_new_dice(parser, left, word), word.kind, parser.optional_condition())


MODIFIERS = {
    "!": Infix(traits.POOL, _explode, may_end_roll=True, aliases=("explode",)),
    "!!": Infix(traits.POOL, _explode, may_end_roll=True, aliases=("compound",)),
    "penetrate": Infix(traits.POOL, _explode, may_end_roll=True),
    "kh": Infix(traits.POOL, _keep_drop, may_end_roll=True, aliases=("k",)),
    **dict.fromkeys(("kl", "dh", "dl"), Infix(traits.POOL, _keep_drop, may_end_roll=True)),
    **dict.fromkeys(("adv", "dis"), Infix(traits.POOL, _advantage, may_end_roll=True)),
    **dict.fromkeys(("keep", "drop"), Infix(traits.POOL, _filter)),
    "r": Infix(traits.POOL, _reroll, aliases=("rr",)),
    "ro": Infix(traits.POOL, _reroll),
    "u": Infix(traits.POOL, _unique, may_end_roll=True),
    "min": Infix(traits.POOL, _clamp, aliases=("mi",)),
    "max": Infix(traits.POOL, _clamp, aliases=("ma",)),
    "s": Infix(traits.POOL, _sort, may_end_roll=True, aliases=("sa",)),
    "sd": Infix(traits.POOL, _sort, may_end_roll=True),
    **dict.fromkeys(("cs", "cf"), Infix(traits.POOL, _critical, may_end_roll=True)),
}
