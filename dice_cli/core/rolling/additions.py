"""A term added to a roll that has been made, as when a Fate player invokes an aspect."""

from __future__ import annotations

from dice_cli.core.arithmetic import OPERATORS
from dice_cli.core.errors import ParseError
from dice_cli.core.limits import MAX_DEPTH
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.evaluator import roller_for
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult, workings_of
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import sides_of
from dice_cli.core.syntax.rewrites import placed_like
from dice_cli.core.syntax.spelling import spell


def with_addition(result: RollResult, addition: Node) -> PreparedRoll:
    """A roll with the result's dice, target and game, of which only the addition is rolled.

    The addition may bring a new target.
    """
    workings = workings_of(result)
    prepared, root = workings.prepared, workings.root
    old, old_target = root.children if sides_of(root.node)[1] else (root, None)
    term, new_target = sides_of(addition)
    sign, term = (term.operator, term.operand) if isinstance(term, nodes.Unary) else ("+", term)
    roll = _plus(old.node, sign, term, is_game=bool(old.node.origin.game))
    target = new_target or (old_target.node if old_target else None)
    tree = placed_like(nodes.Versus(roll, target), root.node) if target else roll
    if tree.origin.depth > MAX_DEPTH:
        raise ParseError("NOTATION_TOO_DEEP", "too much has been added to this roll", "roll anew")
    comment = (addition.origin.source and addition.origin.source.comment) or prepared.source.comment
    tree.origin.source = prepared.source._replace(
        notation=spell(tree), comment=comment, variable_texts=()
    )
    grown = prepared.for_tree(tree)

    def roller(context: RollContext) -> RolledNode:
        rolled = _rolled(roll, old, roller_for(term)(context))
        against = roller_for(new_target)(context) if new_target else old_target
        return RolledNode(tree, rolled.total, (rolled, against)) if against else rolled

    grown.roller = roller
    return grown


def _plus(roll: Node, sign: str, term: Node, is_game: bool) -> Node:
    """A game's own roll takes the term inside its blocks, where its rules look for its names."""
    if is_game and isinstance(roll, nodes.Block):
        grown = placed_like(nodes.Block(roll.bindings, _plus(roll.roll, sign, term, True)), roll)
    else:
        grown = placed_like(nodes.Binary(sign, roll, term), roll)
    grown.origin.game = roll.origin.game
    return grown


def _rolled(roll: Node, old: RolledNode, added: RolledNode) -> RolledNode:
    if isinstance(roll, nodes.Binary):
        return RolledNode(roll, OPERATORS[roll.operator](old.total, added.total), (old, added))
    last = _rolled(roll.children[-1], old.children[-1], added)
    return RolledNode(roll, last.total, (*old.children[:-1], last))
