"""The rules for names, copies and `adv`, and at the end the table of all the resolver's rules."""

from collections.abc import Callable, Sequence
from typing import Any

from dice_cli.core.diagnostics import messages
from dice_cli.core.macros import Definition
from dice_cli.core.parse.parser import unbracketed
from dice_cli.core.parse.unresolved import Advantage, Apply, Copies, Rewrite, SymbolCount, WithSheet
from dice_cli.core.resolve import blocks, calls, game_rolls, rewrites
from dice_cli.core.resolve.checks import whole_of, word_of
from dice_cli.core.resolve.environment import Environment
from dice_cli.core.resolve.expansion import (
    count_copies,
    folded_in,
    in_place_of,
    placed,
    rebuilt,
    resolve,
    within_depth,
)
from dice_cli.core.resolve.names import Use, meaning_of
from dice_cli.core.resolve.resolved import Noticed
from dice_cli.core.resolve.rewrites import bracketed
from dice_cli.core.resolve.scope import (
    Frame,
    Inlined,
    Line,
    NamedResult,
    Scope,
    StatementsOf,
    Thunk,
)
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node


def scope_of_line(environment: Environment, statements_of: StatementsOf) -> Scope:
    """The scope in which a line starts: it has the results that earlier lines named."""
    names = {
        name: NamedResult(name, None, each.own_roll.game if each.own_roll else None)
        for name, each in environment.results.items()
    }
    line = Line(environment, statements_of, _RULES)
    return Scope(line, Noticed(), Frame(environment.definitions), names, environment.results)


def _reference(use: Use, scope: Scope) -> Node:
    """The tree that a name or a call stands for."""
    meaning = meaning_of(use, scope)
    if isinstance(meaning, NamedResult):
        scope.noticed.games += [meaning.game] if meaning.game else []
        count_copies(name := nodes.Name(meaning.key), 1, use, scope)
        return placed(name, use, scope)
    if isinstance(meaning, Inlined):
        count_copies(meaning.roll, 1, use, scope)
        return bracketed(meaning.roll)
    if isinstance(meaning, nodes.Again):
        return blocks.again(meaning, scope)
    if isinstance(meaning, Definition) and meaning.game:
        node: Node = game_rolls.game_roll(meaning, use, scope)
    elif isinstance(meaning, Thunk):
        node = folded_in(scope, resolve(*calls.body_of(meaning, use, scope)))
    else:
        node = game_rolls.whole(*calls.body_of(meaning, use, scope))
    blocks.notice_retest(use.name, node, scope)
    may_be_constant = not (scope.frame.game or node._is_variable or queries.has_dice(node))
    if may_be_constant and queries.constant(node) is not None:
        node = node._annotated(_is_variable=True)
    return node if node.game and not use.origin.is_bracketed else bracketed(node)


# Copies


def count_of(copies: Copies, scope: Scope) -> int:
    """The number of copies, which must be a whole number from 1 up that no die decides."""
    count: Node | None = resolve(copies.count, scope)
    if isinstance(count, nodes.Name) and isinstance(copies.count, nodes.Name):
        local = scope.names.get(copies.count.name)
        count = local.roll if isinstance(local, NamedResult) else None
    number = queries.constant(count) if count else None
    if not isinstance(number, int) or number < 1:
        raise messages.not_a_number_of_copies(word_of(copies)).locate(scope.frame.use)
    return number


def _items(written: Sequence[Any], scope: Scope) -> list[Node]:
    """A group's members, or the arguments of `min` or `max`. Copies share one node."""
    items = []
    for item in written:
        count, roll = 1, item
        while isinstance(roll, Copies):
            count, roll = count * count_of(roll, scope), roll.roll
        node = resolve(roll, scope)
        count_copies(node, count - 1, item, scope)
        items += [node] * count
    return items


def _list(written: nodes.Group | nodes.Call, scope: Scope) -> Node:
    items = _items(written.children, scope)
    if not any(isinstance(child, Copies) for child in written.children):
        return rebuilt(written, items, scope)
    if isinstance(written, nodes.Group):
        return placed(nodes.Group(tuple(items)), written, scope)
    if len(items) == 1:  # the greatest of one copy is that copy
        return bracketed(items[0])
    return placed(nodes.Call(written.function, tuple(items)), written, scope)


def _copies(written: Copies, scope: Scope) -> Node:
    """Copies outside a list, where only a single one can stand: `4d6max(1 of 3)`."""
    first, *others = _items([written], scope)
    if others or not written.origin.is_bracketed:
        raise messages.misplaced_copies(whole_of(written))
    return bracketed(first)


# Notation that stands for other notation


def _rewrite(written: Rewrite, scope: Scope) -> Node:
    rewrite, plain = rewrites.OF_POOLS[written.function], resolve(written.roll, scope)
    roll = rewrite(folded_in(scope, plain), lambda pool: count_copies(pool, 1, written, scope))
    node = in_place_of(roll, written, scope)
    return bracketed(node) if roll.origin.is_bracketed else node


def _symbol_count(written: SymbolCount, scope: Scope) -> Node:
    pool = folded_in(scope, resolve(written.pool, scope))
    counted = queries.is_pool(pool) and rewrites.symbols_counted(
        written.symbol, pool, scope.results
    )
    if not counted:
        raise messages.no_symbol_dice(word_of(written))
    count_copies(counted, 1, written, scope)
    return in_place_of(counted, written, scope)


def _advantage(written: Advantage, scope: Scope) -> Node:
    word, resolved = word_of(written), game_rolls.whole if written.ends_roll else resolve
    roll = folded_in(scope, resolved(written.roll, scope))
    game = roll.recipe.game if isinstance(roll, nodes.GameRoll) else None
    is_for_game = game and (written.ends_term or game.first_bonus) and not written.steps[1:]
    reaches_d20 = written.ends_roll or is_for_game
    if reaches_d20 and (changed := rewrites.with_advantage(roll, written.steps[0].kind)):
        _check_advantage(written, roll, scope)
        within_depth(changed, word)
        return changed if written.ends_roll else in_place_of(changed, written, scope)
    if written.ends_roll and (moved := _on_last_die(written)):
        return resolve(moved, scope)
    if not (queries.is_single_die(unbracketed(roll)) and word.kind in ("adv", "dis")):
        raise messages.no_die_for_advantage(word)
    steps = [step._replace(count=resolve(step.count, scope)) for step in written.steps]
    return placed(rewrites.best_of_two(roll, *steps), written, scope)


def _check_advantage(written: Advantage, roll: Node, scope: Scope) -> None:
    """Refuse an `adv` that ends a roll, if it may be for the target or for the lower die."""
    environment, (left, target) = scope.line.environment, queries.sides_of(roll)
    games, word = environment.definitions.games, word_of(written)
    game = left.game or environment.game or (environment.versus_game if target else None)
    if games and game and games.rolls_under(game):
        raise messages.advantage_rolling_under(word, written.roll)
    if target and isinstance(written.roll, nodes.Versus) and rewrites.with_advantage(target, "kh"):
        raise messages.advantage_for_either_side(word, written.roll)


def _on_last_die(advantage: Advantage) -> Node | None:
    """A parsed roll with its last `adv` moved onto the die before that, if one stands there."""
    path = [advantage.roll]
    while isinstance(unbracketed(path[-1]), nodes.Binary | nodes.Unary | nodes.If):
        path.append(path[-1].children[-1])
    if len(path) == 1 or not queries.is_single_die(unbracketed(die := path.pop())):
        return None
    moved: Any = advantage._changed(roll=die, ends_roll=False)
    moved = moved._with_origin(moved.origin._replace(span=(die.span.start, advantage.span.end)))
    for parent in reversed(path):
        moved = nodes.with_children(parent, [*parent.children[:-1], moved])
    return moved  # type: ignore[no-any-return]


# How each type of node is resolved, unless it only has its children resolved.
_RULES: dict[type, Callable[[Any, Scope], Node]] = {
    nodes.Name: _reference,
    Apply: _reference,
    nodes.Versus: game_rolls.versus,
    nodes.Block: blocks.block,
    nodes.Again: blocks.again,
    nodes.If: blocks.conditional,
    nodes.Group: _list,
    nodes.Call: _list,
    WithSheet: game_rolls.with_sheet,
    Copies: _copies,
    Rewrite: _rewrite,
    SymbolCount: _symbol_count,
    Advantage: _advantage,
}
