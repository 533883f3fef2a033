"""Notes on a roll that its game cannot read, or reads otherwise than was meant."""

from __future__ import annotations

from collections.abc import Iterator

from dice_cli.core.games.game import Game
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.queries import has_dice, sides_of, walk
from dice_cli.core.text import quote, visible


def misreadings(tree: Node, game: Game, can_read: bool) -> Iterator[str]:
    """Yield a message for a roll that does not suit its game. `can_read` is the judge's."""
    roll, target = sides_of(tree)
    name, below = quote(game.name), list(walk(roll))
    is_ours = game.path is None and game.roll
    its_own = f"`roll {game.example}`" if is_ours else f"{game.name}({game.parameters})"
    if roll.origin.game == game.name:
        if game.path is None and _has_rolled_count(below):
            yield f"dice were given where {name} takes a number, as in {its_own}"
        default = game.target.tree if game.target else None
        is_parameter = isinstance(default, nodes.Name) and default.name in game.signature.parameters
        if isinstance(default, nodes.Name) and is_parameter and target and has_dice(target):
            what = f"in {name} the target stands for the {visible(default.name)}"
            yield f"{what}, so this is no opposed roll; roll each side by itself"
    elif not can_read:
        yield f"{name} judges only its own roll, so this has no verdict; roll it as in {its_own}"
    elif game.counts_hits and has_dice(roll) and nodes.SuccessCount not in map(type, below):
        advice = its_own if game.roll else "`8d6>=5`"
        yield f"{name} takes the total for hits, and this is a sum; count them, as in {advice}"
    elif game.rolls_under and any(map(_is_advantage, below)):
        advice = its_own if game.roll else "`2d100kl1`"
        yield f"in {name} low is good, so advantage keeps the worse roll; write it as in {advice}"


def _is_advantage(node: Node) -> bool:
    match node:
        case nodes.KeepDrop(nodes.Dice(nodes.Number(2)), (nodes.Selection("kh", nodes.Number(1)),)):
            return True
    return False


def _has_rolled_count(below: list[Node]) -> bool:
    """Whether a count or a number of sides is itself rolled, as in `blades 3d6`."""
    blocks = [node for node in below if isinstance(node, nodes.Block)]
    rolled = {each.name for block in blocks for each in block.bindings if has_dice(each.roll)}
    terms = [node for node in below if isinstance(node, nodes.DiceTerm)]
    return any(has_dice(each) or each.free_names & rolled for die in terms for each in die.children)
