"""The grammar of the modifiers: the table at the end of this file, and its rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from dice_cli.core.record import Record
from dice_cli.core.syntax import errors, nodes, rewrites
from dice_cli.core.syntax.nodes import Condition, Node, Selection, Variant
from dice_cli.core.syntax.parser import Parser, Term
from dice_cli.core.syntax.queries import (
    is_group,
    is_numbers_alone,
    is_pool,
    is_single_die,
    names_in_pool,
)
from dice_cli.core.syntax.tokens import KEEP_OF, Token

_VARIANTS: dict[tuple[bool, bool], Variant] = {  # by whether it compounds, and penetrates
    (False, False): "standard",
    (True, False): "compound",
    (False, True): "penetrating",
    (True, True): "compound_penetrating",
}
_Explosion: TypeAlias = tuple[Variant, Condition | None, bool, Node | None]
_KEEPS = ("kh", "kl")


class ModifierSyntax(Record):
    """How one modifier is written. Its first spelling is the kind of its token."""

    spellings: tuple[str, ...]
    check_pool: Callable[[Parser, Term, Token], None]  # refuses what the modifier cannot stand on
    read_operand: Callable[[Parser], Any]
    build: Callable[[Term, Token, Any], Node]  # from the pool, the word and the operand

    @property
    def needs_operand(self) -> bool:
        return self.read_operand in (Parser.operand, Parser.condition)

    def parse(self, parser: Parser, left: Term, word: Token) -> Node:
        self.check_pool(parser, left, word)
        return self.build(left, word, self.read_operand(parser))


def _require_new_dice(parser: Parser, left: Term, modifier: Token) -> None:
    """Refuse a modifier unless it stands on a pool that can still change, so on no name."""
    if not is_pool(left.node):
        raise errors.messages.not_a_pool(left.node, modifier)
    if parser.results and (names := names_in_pool(left.node)):
        raise errors.messages.modifier_on_a_name(names[0], modifier)


def require_pool_or_group(parser: Parser, left: Term, word: Token) -> None:
    if not (is_pool(left.node) or is_group(left.node)):
        raise errors.messages.not_a_pool(left.node, word)
    require_named_pools(parser, left.node, word)


def require_named_pools(parser: Parser, pool: Node, word: Token) -> None:
    for name in names_in_pool(pool) if parser.results else ():
        if not parser.results[name].is_pool:
            raise errors.messages.name_is_no_pool(name, word)


def _require_explodable(parser: Parser, left: Term, mark: Token) -> None:
    """Refuse a second explosion, or one on anything but new dice or plain numbers."""
    if isinstance(left.node, nodes.Explode):
        raise errors.messages.second_explode(mark)
    if isinstance(left.bare, nodes.Label) or not is_numbers_alone(left.node):
        _require_new_dice(parser, left, mark)


def _require_single_die(parser: Parser, left: Term, word: Token) -> None:
    if not is_single_die(left.bare):
        raise errors.messages.no_die_for_advantage(word)


def _no_operand(parser: Parser) -> None:
    return None


def _optional_condition(parser: Parser) -> Condition | None:
    return parser.condition() if parser.at_condition else None


def _count_or_one(parser: Parser) -> Node:
    if parser.at_operand:
        return parser.operand()
    return parser.place(nodes.Number(1), parser.previous)


def _explosion_options(parser: Parser) -> _Explosion:
    """Read the `p`, the `o`, the condition and the cap that may follow a `!` or a `!!`."""
    mark = parser.previous.kind
    variant = _VARIANTS[mark == "!!", mark == "penetrate" or parser.accept("p")]
    once = parser.accept("o")
    threshold = _optional_condition(parser)
    return variant, threshold, once, parser.operand() if parser.accept("cap") else None


def _implied_one(parser: Parser) -> Node:
    return parser.place(nodes.Number(1), parser.previous)


def _explode(left: Term, mark: Token, options: _Explosion) -> Node:
    return nodes.Explode(left.node, *options)


def _keep_drop(left: Term, word: Token, count: Node) -> Node:
    step = Selection(word.kind, count)
    if not isinstance(left.bare, nodes.KeepDrop):
        return nodes.KeepDrop(left.node, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in left.bare.steps):
        raise errors.messages.two_keeps(left.node, left.first, word)
    return nodes.KeepDrop(left.bare.target, (*left.bare.steps, step))


def _advantage(left: Term, word: Token, one: Node) -> Node:
    return rewrites.best_of_two(left.node, KEEP_OF[word.kind], one)


def _reroll(left: Term, word: Token, condition: Condition) -> Node:
    once = word.kind == "ro"
    if isinstance(left.bare, nodes.Reroll) and left.bare.once == once:
        return nodes.Reroll(left.bare.target, (*left.bare.conditions, condition), once)
    return nodes.Reroll(left.node, (condition,), once)


def _unique(left: Term, word: Token, _: None) -> Node:
    return nodes.Unique(left.node)


def _clamp(left: Term, word: Token, bound: Node) -> Node:
    return nodes.Clamp(left.node, word.kind, bound)


def _sort(left: Term, word: Token, _: None) -> Node:
    return nodes.Sort(left.node, word.kind == "sd")


def _critical(left: Term, word: Token, condition: Condition | None) -> Node:
    return nodes.Critical(left.node, word.kind, condition)


_TABLE = (
    ModifierSyntax(("!", "explode"), _require_explodable, _explosion_options, _explode),
    ModifierSyntax(("!!", "compound"), _require_explodable, _explosion_options, _explode),
    ModifierSyntax(("penetrate",), _require_explodable, _explosion_options, _explode),
    ModifierSyntax(("kh", "k"), require_pool_or_group, _count_or_one, _keep_drop),
    ModifierSyntax(("kl",), require_pool_or_group, _count_or_one, _keep_drop),
    ModifierSyntax(("dh",), require_pool_or_group, _count_or_one, _keep_drop),
    ModifierSyntax(("dl",), require_pool_or_group, _count_or_one, _keep_drop),
    ModifierSyntax(("adv",), _require_single_die, _implied_one, _advantage),
    ModifierSyntax(("dis",), _require_single_die, _implied_one, _advantage),
    ModifierSyntax(("r", "rr"), _require_new_dice, Parser.condition, _reroll),
    ModifierSyntax(("ro",), _require_new_dice, Parser.condition, _reroll),
    ModifierSyntax(("u",), _require_new_dice, _no_operand, _unique),
    ModifierSyntax(("min", "mi"), _require_new_dice, Parser.operand, _clamp),
    ModifierSyntax(("max", "ma"), _require_new_dice, Parser.operand, _clamp),
    ModifierSyntax(("s", "sa"), _require_new_dice, _no_operand, _sort),
    ModifierSyntax(("sd",), _require_new_dice, _no_operand, _sort),
    ModifierSyntax(("cs",), _require_new_dice, _optional_condition, _critical),
    ModifierSyntax(("cf",), _require_new_dice, _optional_condition, _critical),
)
MODIFIERS = {syntax.spellings[0]: syntax for syntax in _TABLE}
