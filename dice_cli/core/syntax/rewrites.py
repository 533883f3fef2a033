"""Notation that stands for other notation, as functions from tree to tree."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from dice_cli.core.syntax import nodes, queries
from dice_cli.core.syntax.kinds import meta_children
from dice_cli.core.syntax.nodes import Node, ResultKind

_ON_DICE = nodes.Modifier | nodes.DiceTerm


def placed_like(node: Node, model: Node) -> Node:
    """Give a new node the span of the one that it stands for, and work out its depth."""
    new, old = node.origin, model.origin
    new.span, new.is_bracketed = old.span, old.is_bracketed
    new.is_from_game, new.faces = old.is_from_game, new.faces or old.faces
    new.die = new.die or old.die
    new.depth = queries.depth_of(node) if node.children else 1
    return node


def best_of_two(die: Node, keep: str, one: Node) -> Node:
    """A single die with advantage, as `2d20kh1`. `one` is the node for the keep's count."""
    pair = die._replace(count=placed_like(nodes.Number(2), die.children[0]))
    return nodes.KeepDrop(placed_like(pair, die), (nodes.Selection(keep, one),))


def with_advantage(tree: Node, keep: str) -> Node | None:
    """The roll with advantage on its one plain d20 left of any `vs`, or None if it has no such."""
    below = list(queries.walk(queries.sides_of(tree)[0]))
    d20s = {id(node): node for node in below if _is_d20(node)}  # copies are one node
    if len(d20s) != 1:
        return None
    (d20,) = d20s.values()
    stand_on = [node.children[0] for node in below if isinstance(node, _ON_DICE)]
    is_modified = any(node is d20 for node in stand_on) and not d20.origin.is_bracketed
    if is_modified or not queries.is_single_die(d20):
        return None
    one = placed_like(nodes.Number(1), d20.children[1])
    return _replaced(tree, d20, placed_like(best_of_two(d20, keep, one), d20), keep)


def _is_d20(node: Node) -> bool:
    sides = node.sides if isinstance(node, nodes.Dice) else None
    return isinstance(sides, nodes.Number) and sides.value == 20 and not sides.origin.is_bracketed


def _replaced(tree: Node, old: Node, new: Node, keep: str) -> Node:
    children = list(map(partial(_replaced, old=old, new=new, keep=keep), tree.children))
    changed = new if tree is old else _with_children(tree, children)
    if changed is not tree and (written := tree.origin.written):
        changed.origin.game, changed.origin.written = written.game, written._replace(keep=keep)
    return changed


def _with_children(node: Node, children: Sequence[Node]) -> Node:
    """The node itself if these are its children already, and else a new one in its place."""
    if all(map(operator.is_, children, node.children)):
        return node
    return placed_like(nodes.with_children(node, children), node)


def doubled(node: Node, pay_for: Callable[[Node], None]) -> Node:
    """What `crit` makes of a roll: each pool twice, but for those that only steer it.

    `pay_for` is called with each pool before it is copied, and may refuse the copy.
    """
    if queries.holds_dice(node) and not queries.names_in_pool(node):
        pay_for(node)
        return placed_like(nodes.Binary("+", node, node), node)
    if not node.children:
        return node
    children, steering = [], _steering_children(node)
    for index, child in enumerate(node.children):
        children.append(child if index in steering else doubled(child, pay_for))
    return placed_like(nodes.with_children(node, children), node)


def _steering_children(node: Node) -> Collection[int]:
    """The indexes of a node's operands, or of a block's named rolls that only operands read."""
    if not isinstance(node, nodes.Block):
        return meta_children(node)
    steering = set().union(*[child.free_names for child in node.children]) - _counted_names(node)
    return [index for index, binding in enumerate(node.bindings) if binding.name in steering]


def _counted_names(node: Node) -> set[str]:
    """The names that a tree reads outside its operands and conditions, at first hand or not."""
    if isinstance(node, nodes.Name):
        return {node.name}
    bindings = node.bindings if isinstance(node, nodes.Block) else ()
    counted: set[str] = set()
    read: set[str] = set()
    for index, child in reversed(list(enumerate(node.children))):
        only_steers = index < len(bindings) and bindings[index].name in read - counted
        if not only_steers and index not in meta_children(node):
            counted |= _counted_names(child)
        read |= child.free_names
    return counted


def symbols_counted(symbol: str, pool: Node, known: Mapping[str, ResultKind]) -> Node | None:
    """`skull(Attack)` as `{Attack=1, 2*(Attack=3)}`, or None if it is given no symbol dice."""
    if isinstance(pool, nodes.Binary):
        left, right = (symbols_counted(symbol, each, known) for each in pool.children)
        return left and right and placed_like(nodes.Binary("+", left, right), pool)
    kinds = {known[name].faces for name in queries.names_in_pool(pool)}
    rolls_more = any(isinstance(node, nodes.DiceTerm) for node in queries.walk(pool))
    if len(kinds) != 1 or (faces := kinds.pop()) is None or rolls_more:
        return None

    def placed(node: Node) -> Node:
        return placed_like(node, pool)

    counts = []
    for face, words in enumerate(faces.words, 1):
        count = placed(nodes.SuccessCount(pool, nodes.Condition("=", placed(nodes.Number(face)))))
        if (times := words.count(symbol)) > 1:
            count = placed(nodes.Binary("*", placed(nodes.Number(times)), count))
        counts += [count] if times else []
    return placed(nodes.Group(tuple(counts)) if counts else nodes.Number(0))


def folded(node: Node, numbers: Mapping[str, Node]) -> Node:
    """A game's own roll with all that no die decides worked out, so that `blades 3` reads `3d6`.

    `numbers` has the names that are known to stand for plain numbers.
    """
    if isinstance(node, nodes.Name):
        return numbers.get(node.name, node)
    if not node.children:
        return node
    children, numbers = [], dict(numbers)
    names = [binding.name for binding in node.bindings] if isinstance(node, nodes.Block) else []
    for index, child in enumerate(node.children):
        children.append(child := folded(child, numbers))
        if index < len(names) and queries.literal(child) is not None:
            numbers[names[index]] = child
    return placed_like(_simplified(_with_children(node, children)), node)


def _simplified(node: Node) -> Node:
    match node:
        case nodes.If(nodes.Comparison() as test, then, otherwise):
            if None not in (sides := list(map(queries.literal, test.children))):
                return then if queries.function_of(test)(*sides) else otherwise or nodes.Number(0)
        case _ if isinstance(value := queries.constant(node), int):
            number = placed_like(nodes.Number(abs(value)), node)
            return number if value >= 0 else nodes.Unary("-", number)
        case nodes.Binary("+", left, nodes.Number(0)):
            return left
        case nodes.Binary("+", left, nodes.Unary("-", nodes.Number() as number)):
            return nodes.Binary("-", left, number)
        case nodes.Binary("+", left, nodes.Binary("+" | "-" as sign, nodes.Number(0), right)):
            return nodes.Binary(sign, left, right)
    return node
