"""The grammar of the modifiers: the table at the end of this file, and its rules."""

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.parser import Infix, Operand, Parser, unbracketed
from dice_cli.core.parse.unresolved import Advantage
from dice_cli.core.tokens import Token
from dice_cli.core.tree import nodes, traits
from dice_cli.core.tree.nodes import Node, Selection, Variant

_VARIANTS: dict[str, Variant] = {
    "!": "standard",
    "!!": "compound",
    "!p": "penetrating",
    "!!p": "compound_penetrating",
}
_KEEPS = ("kh", "kl")

# The keywords that extend a modifier or a count, each with its operand.
SUFFIXES: dict[str, Operand] = {
    "p": "optional",
    "o": "optional",
    "cap": "required",
    "f": "required",
}


def _explode(parser: Parser, pool: Node, mark: Token) -> Node:
    """Read the `p`, `o`, condition and cap after a `!`."""
    penetrates = mark.kind == "penetrate" or parser.accept_suffix("p")
    variant = _VARIANTS[("!!" if mark.kind == "!!" else "!") + "p" * penetrates]
    once, threshold = parser.accept_suffix("o"), parser.optional_condition()
    cap = parser.operand() if parser.accept_suffix("cap") else None
    return nodes.Explode(pool, variant, threshold, once, cap)


def _keep_drop(parser: Parser, pool: Node, word: Token) -> Node | Advantage:
    count = parser.operand() if parser.at_operand else parser.number_at(1, word.start, word.end)
    step = Selection(word.kind, count)
    if not isinstance(chain := unbracketed(pool), nodes.KeepDrop | Advantage):
        return nodes.KeepDrop(pool, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in chain.steps):
        raise messages.two_keeps(chain, word)
    return chain._changed(steps=(*chain.steps, step))


def _filter(parser: Parser, pool: Node, word: Token) -> Node:
    if parser.next.kind not in COMPARATORS:
        raise messages.filter_without_sign(parser)
    return nodes.Filter(pool, word.kind, parser.condition())


def _advantage(parser: Parser, die: Node, word: Token) -> Node | Advantage:
    return parser.advantage(die, word, ends_roll=False)


def _reroll(parser: Parser, pool: Node, word: Token) -> Node:
    condition, once = parser.condition(), word.kind == "ro"
    if parser.next.kind == "cap" and not once:
        raise messages.cap_on_endless_reroll(word, parser.next)
    cap = parser.operand() if parser.accept_suffix("cap") else None
    earlier = unbracketed(pool)
    if isinstance(earlier, nodes.Reroll) and earlier.once == once and not earlier.cap:
        return earlier._changed(conditions=(*earlier.conditions, condition), cap=cap)
    return nodes.Reroll(pool, (condition,), once, cap)


def _unique(parser: Parser, pool: Node, word: Token) -> Node:
    return nodes.Unique(pool)


def _clamp(parser: Parser, pool: Node, word: Token) -> Node:
    return nodes.Clamp(pool, word.kind, parser.operand())


def _sort(parser: Parser, pool: Node, word: Token) -> Node:
    return nodes.Sort(pool, word.kind == "sd")


def _critical(parser: Parser, pool: Node, word: Token) -> Node:
    return nodes.Critical(pool, word.kind, parser.optional_condition())


MODIFIERS = {
    "!": Infix(traits.POOL, _explode, "optional", aliases=("explode",)),
    "!!": Infix(traits.POOL, _explode, "optional", aliases=("compound",)),
    "penetrate": Infix(traits.POOL, _explode, "optional"),
    "kh": Infix(traits.POOL, _keep_drop, "optional", aliases=("k",)),
    **dict.fromkeys(("kl", "dh", "dl"), Infix(traits.POOL, _keep_drop, "optional")),
    **dict.fromkeys(("adv", "dis"), Infix(traits.POOL, _advantage, "none")),
    **dict.fromkeys(("keep", "drop"), Infix(traits.POOL, _filter)),
    "r": Infix(traits.POOL, _reroll, aliases=("rr",)),
    "ro": Infix(traits.POOL, _reroll),
    "u": Infix(traits.POOL, _unique, "none"),
    "min": Infix(traits.POOL, _clamp, aliases=("mi",)),
    "max": Infix(traits.POOL, _clamp, aliases=("ma",)),
    "s": Infix(traits.POOL, _sort, "none", aliases=("sa",)),
    "sd": Infix(traits.POOL, _sort, "none"),
    **dict.fromkeys(("cs", "cf"), Infix(traits.POOL, _critical, "optional")),
}
