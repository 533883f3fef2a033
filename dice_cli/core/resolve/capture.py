"""Avoids name capture, so that no macro or game hides a result that its caller still reads.

A resolved tree refers to a result by a key. That is the result's name, with a suffix as in `a_2`
where the plain name is in use. A game's rules read its names, so there the caller's result gets the
suffix instead.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from dice_cli.core.macros import Definition
from dice_cli.core.resolve.scope import Scope
from dice_cli.core.tokens import keys_for
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, ResultType

RESERVED = ResultType()  # for a key that is in use before it has a roll
Protected = frozenset[str] | None  # the names that a roll of a line may not replace; None is all


def _first_key(name: str, is_taken: Callable[[str], bool]) -> str:
    return next(key for key in keys_for(name) if not is_taken(key)) if is_taken(name) else name


def key_in_block(name: str, scope: Scope) -> str:
    """The key for a name that a block binds."""
    definition = scope.frame.definition
    return name if definition and definition.game else _first_key(name, scope.results.__contains__)


def key_in_line(name: str, names: Mapping[str, str], protected: Protected) -> str:
    """The key for a named roll of a line, given the name behind each key that is in use.

    It is that of an older result of the same name, unless that name is `protected`.
    """
    if protected is None or name in protected:
        return _first_key(name, names.__contains__)
    return _first_key(name, lambda key: names.get(key, name) != name)


def protected_in(macro: Definition, call: Any, outer: Protected) -> Protected:
    """The names that a macro's rolls may not replace, because its arguments may read them."""
    if outer is None or not macro.signature.parameters:
        return outer
    passed = [each.name for each in queries.walk(call) if isinstance(each, nodes.Name)]
    return outer.union(passed, macro.signature.parameters)


def aliases_in_game(read: set[str], body: Node, named_first: Collection[str]) -> dict[str, str]:
    """A new key for each result that a game's arguments `read`, and that the game would hide.

    The game's names are those of the blocks in its parsed `body`, and those `named_first`.
    """
    blocks = [node for node in queries.walk(body) if isinstance(node, nodes.Block)] if read else []
    own = {*named_first, *(each.name for block in blocks for each in block.bindings)}
    return {key: _first_key(key, (read | own).__contains__) for key in sorted(read & own)}
