"""The grammar of the modifiers: the table at the end of this file, and its rules.

The lexer takes its words from that table, the parser its rules, and the splitter the modifiers
that need an operand.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dice_cli.core.record import Record
from dice_cli.core.syntax import diagnostics, nodes
from dice_cli.core.syntax.cursor import Term
from dice_cli.core.syntax.nodes import Condition, Node, Selection, Variant, placed_like
from dice_cli.core.syntax.parser import Parser
from dice_cli.core.syntax.pools import require_new_dice, require_pool_or_group
from dice_cli.core.syntax.queries import is_numbers_alone, is_single_die
from dice_cli.core.syntax.tokens import Token

_VARIANTS: dict[tuple[bool, bool], Variant] = {  # by whether it compounds, and penetrates
    (False, False): "standard",
    (True, False): "compound",
    (False, True): "penetrating",
    (True, True): "compound_penetrating",
}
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


def _require_explodable(parser: Parser, left: Term, mark: Token) -> None:
    """A pool that does not explode yet, or something without dice, as in `(1+2)!`."""
    if isinstance(left.node, nodes.Explode):
        raise diagnostics.mistakes.second_explode(mark)
    if isinstance(left.bare, nodes.Label) or not is_numbers_alone(left.node):
        require_new_dice(parser, left, mark)


def _require_single_die(parser: Parser, left: Term, word: Token) -> None:
    if left.bare is None or not is_single_die(left.bare):
        raise diagnostics.mistakes.not_a_single_die(word)


def _no_operand(parser: Parser) -> None:
    return None


def _optional_condition(parser: Parser) -> Condition | None:
    return parser.condition() if parser.at_condition else None


def _count_or_one(parser: Parser) -> Node:
    if parser.at_operand:
        return parser.operand()
    return parser.place(nodes.Number(1), parser.previous)


def _explosion_options(parser: Parser) -> tuple[Variant, Condition | None, bool]:
    """The `p`, the `o` and the condition that may follow a `!` or a `!!`."""
    mark = parser.previous.kind
    variant = _VARIANTS[mark == "!!", mark == "penetrate" or parser.accept("p")]
    once = parser.accept("o")
    return variant, _optional_condition(parser), once


def _implied_one(parser: Parser) -> Node:
    return parser.place(nodes.Number(1), parser.previous)


def _explode(left: Term, mark: Token, options: tuple[Variant, Condition | None, bool]) -> Node:
    return nodes.Explode(left.node, *options)


def _keep_drop(left: Term, word: Token, count: Node) -> Node:
    step = Selection(word.kind, count)
    if not isinstance(left.bare, nodes.KeepDrop):
        return nodes.KeepDrop(left.node, (step,))
    if step.kind in _KEEPS and any(earlier.kind in _KEEPS for earlier in left.bare.steps):
        raise diagnostics.ambiguities.two_keeps(left, word)
    return nodes.KeepDrop(left.bare.target, (*left.bare.steps, step))


def _advantage(left: Term, word: Token, one: Node) -> Node:
    """`d20adv` is `2d20kh1`."""
    die = left.node
    two = placed_like(nodes.Number(2), die.children[0])
    pair = placed_like(die._replace(count=two), die)
    return nodes.KeepDrop(pair, (Selection("kh" if word.kind == "adv" else "kl", one),))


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
    ModifierSyntax(("r", "rr"), require_new_dice, Parser.condition, _reroll),
    ModifierSyntax(("ro",), require_new_dice, Parser.condition, _reroll),
    ModifierSyntax(("u",), require_new_dice, _no_operand, _unique),
    ModifierSyntax(("min", "mi"), require_new_dice, Parser.operand, _clamp),
    ModifierSyntax(("max", "ma"), require_new_dice, Parser.operand, _clamp),
    ModifierSyntax(("s", "sa"), require_new_dice, _no_operand, _sort),
    ModifierSyntax(("sd",), require_new_dice, _no_operand, _sort),
    ModifierSyntax(("cs",), require_new_dice, _optional_condition, _critical),
    ModifierSyntax(("cf",), require_new_dice, _optional_condition, _critical),
)
MODIFIERS = {syntax.spellings[0]: syntax for syntax in _TABLE}
