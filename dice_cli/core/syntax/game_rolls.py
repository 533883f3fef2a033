"""A game's own roll: its text as a macro, and its tree with the plain arguments worked in."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from dice_cli.core.arithmetic import comparison
from dice_cli.core.games.game import Game
from dice_cli.core.numbers import Value
from dice_cli.core.record import Record
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.cursor import depth_of
from dice_cli.core.syntax.diagnostics.refusal import Refusal
from dice_cli.core.syntax.names import BARE_NAME
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import constant, literal
from dice_cli.core.syntax.signatures import Signature, signature_of
from dice_cli.core.syntax.tokens import NAME, NESTING
from dice_cli.core.syntax.words import WordLexer


class GameRoll(Record):
    """The parameters that the game's rules read are rolled once, in a block around its roll."""

    signature: Signature
    text: str
    blocks: tuple[tuple[str, ...], ...]  # the names that the rules see, in each block from outside


@lru_cache(64)
def roll_of(game: Game) -> GameRoll:
    assert game.roll is not None
    parameters = signature_of(f"game({game.parameters})").parameters
    if game.parameters.strip() and not parameters:
        raise game.fault("parameters", "they cannot be read", 'list them as in "skill, edge=0"')
    rules = [game.target or "", *game.names.values(), *(each.text for each in game.details)]
    rules += [row.when or "" for rows in (game.outcomes, game.details) for row in rows]
    words = set(re.findall(BARE_NAME, " ".join(rules)))
    read = tuple(name for name in parameters if name in words)
    text = game.roll.strip()
    blocks = tuple(names for names in (read, _names_of_outer_block(text)) if names)
    if read:
        text = f"({''.join(f'{name}: @{name}, ' for name in read)}{text})"
    return GameRoll(Signature(game.name, parameters), text, blocks)


def _names_of_outer_block(text: str) -> tuple[str, ...]:
    try:
        tokens, _ = WordLexer(text, lambda name: False, lambda name: ()).read()
    except Refusal:  # reading the roll will say why
        return ()
    names, depth = [], 0
    for token in tokens[:-2]:
        if not (depth := depth + NESTING.get(token.kind, 0)):
            return ()
        if depth == 1 and token.kind == NAME:
            names.append(token.text)
    return tuple(names)


def settled(node: Node, numbers: Mapping[str, Node]) -> Node:
    """Work out what no die decides, so that `blades 3` reads `3d6` and not as its rule does."""
    if isinstance(node, nodes.Name) and node.name in numbers:
        return numbers[node.name]
    if not node.children:
        return node
    children, numbers = [], dict(numbers)
    names = [binding.name for binding in node.bindings] if isinstance(node, nodes.Block) else []
    for index, child in enumerate(node.children):
        children.append(child := settled(child, numbers))
        if index < len(names) and literal(child) is not None:
            numbers[names[index]] = child
    simple = _simplified(nodes.with_children(node, children), node)
    return nodes.placed_like(simple, node, depth_of(simple) if simple.children else 1)


def _simplified(node: Node, place: Node) -> Node:
    match node:
        case nodes.If(condition, then, otherwise) if (holds := _truth(condition)) is not None:
            return then if holds else otherwise or nodes.Number(0)
        case _ if isinstance(value := constant(node), int):
            number = nodes.placed_like(nodes.Number(abs(value)), place, 1)
            return number if value >= 0 else nodes.Unary("-", number)
        case nodes.Binary("+", left, nodes.Number(0)):
            return left
        case nodes.Binary("+", left, nodes.Unary("-", nodes.Number() as number)):
            return nodes.Binary("-", left, number)
    return node


def _truth(condition: Node) -> Value | None:
    if not isinstance(condition, nodes.Comparison):
        return None
    left, right = literal(condition.left), literal(condition.right)
    return None if left is None or right is None else comparison(condition.comparator)(left, right)
