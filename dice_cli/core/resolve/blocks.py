"""Resolves blocks, their `again`s, and `if` with its conditions."""

from typing import Any

from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.macros import Definition
from dice_cli.core.resolve import calls, capture, checks, folding, rewrites
from dice_cli.core.resolve.expansion import (
    count_copies,
    count_nodes,
    folded_in,
    in_place_of,
    placed,
    rebuilt,
    resolve,
)
from dice_cli.core.resolve.names import Use, meaning_of
from dice_cli.core.resolve.scope import Inlined, Local, NamedResult, Scope, Thunk
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Binding, Node


def block(written: nodes.Block, scope: Scope) -> Node:
    """Resolve a block, in which each roll sees the names before it. An `again` makes it a loop."""
    agains: list[nodes.Again] = []
    inner, bindings = scope._replace(agains=agains), []
    for each in written.bindings:
        key = capture.key_in_block(each.name, inner)
        reserved = inner._replace(results={key: capture.RESERVED, **inner.results})
        binding, inner = named(key, folded_in(scope, resolve(each.roll, reserved)), reserved)
        is_constant = scope.game and folding.is_constant(each.name, binding.roll, written)
        local: Local = Inlined(binding.roll) if is_constant else NamedResult(key, binding.roll)
        inner = inner._replace(names={**inner.names, each.name: local})
        bindings.append(binding)
    node = placed(nodes.Block(tuple(bindings), resolve(written.roll, inner)), written, scope)
    if agains:
        checks.check_loop(node, agains, scope.offset)
        return placed(nodes.Loop(node), written, scope)
    game = scope.frame.game
    return folding.without_constants(node, game.named_rolls) if game else node


def named(key: str, roll: Node, scope: Scope) -> tuple[Binding, Scope]:
    """Bind a resolved roll to a key, and give the scope that knows its type.

    In a game, its dice get any symbols that the game has under that name.
    """
    if scope.frame.game and (faces := scope.frame.game.faces.get(key)):
        roll = rewrites.with_faces(roll, faces)
    results = {**scope.results, key: queries.type_of(roll, scope.results)}
    return Binding(key, roll), scope._replace(results=results)


def again(written: nodes.Again, scope: Scope) -> Node:
    """Resolve an `again`, and hand it to the innermost block to check."""
    if scope.agains is None:
        raise messages.again_without_block(checks.word_of(written))
    settings = []
    for setting in written.settings:
        local = scope.names.get(setting.name)
        key = local.key if isinstance(local, NamedResult) else setting.name
        settings.append(Binding(key, resolve(setting.roll, scope)))
    scope.agains.append(node := placed(nodes.Again(tuple(settings)), written, scope))
    return node


def conditional(written: nodes.If, scope: Scope) -> Node:
    """Resolve an `if`. In a game, a branch that a constant condition rules out is not resolved."""
    test = folded_in(scope, condition(written.condition, scope._replace(is_in_condition=True)))
    if scope.game and (holds := folding.truth_of(test)) is not None:
        taken = written.then if holds else written.otherwise
        node = folding.folded(resolve(taken, scope)) if taken else nodes.Number(0)
        return in_place_of(node, written, scope)
    children = [test]
    for branch in written.children[1:]:  # a comprehension's frame would overflow a deep tree
        children.append(resolve(branch, scope))
    return rebuilt(written, children, scope)


def condition(written: Any, scope: Scope) -> Node:
    """Resolve a node that stands where a condition must.

    A name may stand for one. A macro or an argument such as `2d6>=7` then compares the total.
    """
    if isinstance(written, nodes.Comparison):
        return resolve(written, scope)
    try:
        count_nodes(1, written, scope)
        if isinstance(written, nodes.Logic | nodes.Not):
            children = []
            for child in written.children:
                children.append(condition(child, scope))
            return rebuilt(written, children, scope)
        if isinstance(written, nodes.SuccessCount) and not written.failure:
            sides = [resolve(side, scope) for side in written.children]
            return placed(nodes.Comparison(written.success.comparator, *sides), written, scope)
        if isinstance(written, Use) and (test := _named_condition(written, scope)):
            return test
        term = folded_in(scope, resolve(written, scope))
        raise messages.no_comparison(checks.whole_of(written), term)
    except NotationError as error:
        raise error.locate(scope.frame.use) from None


def _named_condition(use: Use, scope: Scope) -> Node | None:
    """The condition that a name stands for, or None if it stands for a plain term."""
    match meaning_of(use, scope):
        case NamedResult(key) if test := scope.results[key].condition:
            count_copies(test, 1, use, scope)
            return test
        case Thunk() | Definition(game=None) as meaning:
            body, inner = calls.body_of(meaning, use, scope)
            if isinstance(body, nodes.SuccessCount | Use):
                notice_retest(use.name, test := condition(body, inner), scope)
                return test
    return None


def notice_retest(name: str, node: Node, scope: Scope) -> None:
    """Record a macro with dice that a condition tests, and whether it then comes again."""
    tested = scope.noticed.tested
    if scope.frame.game:
        return
    if name in tested:
        tested[name] = True
    elif scope.is_in_condition and queries.has_dice(node):
        tested[name] = False
