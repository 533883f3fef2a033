"""Runs the checks on a roll: for errors while its line is read, and for notes when they are shown.

The checks look at the resolved tree, so brackets, arithmetic and macros hide nothing from them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from dice_cli.core import EvaluationError
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.lint import bounds, node_checks, text_checks
from dice_cli.core.lint.findings import Finding, Note, Subject
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node, Source

_MOST_NOTES = 10  # on nodes. Nobody reads more, and each unparses its part of the roll
# Sums of dice with keeps and rerolls, as most rolls are, need only these and hold no error.
_HARMLESS = frozenset("0123456789dFkhlrvs+* ")

# A check takes a node of the type under which it is listed.
_Checks = Mapping[type, Sequence[Callable[[Any, Subject], Finding | None]]]
# Only these can find an error, so only these cost time while a line is read.
_MAY_REFUSE: _Checks = {
    nodes.Critical: [node_checks.faces_in_braces],
    nodes.Explode: [node_checks.faces_in_braces, node_checks.explosion_on_number],
    nodes.Filter: [node_checks.faces_in_braces],
    nodes.Reroll: [node_checks.faces_in_braces],
    nodes.SuccessCount: [node_checks.faces_in_braces, node_checks.constant_count],
}
_NOTES_ONLY: _Checks = {
    nodes.Dice: [node_checks.mistaken_sides],
    nodes.Explode: [node_checks.useless_explosion],
    nodes.Filter: [node_checks.useless_filter],
    nodes.KeepDrop: [node_checks.useless_keep],
    nodes.Reroll: [node_checks.useless_reroll],
}
_ALL: _Checks = {
    kind: [*_MAY_REFUSE.get(kind, ()), *_NOTES_ONLY.get(kind, ())]
    for kind in {*_MAY_REFUSE, *_NOTES_ONLY}
}
_OF_TEXT = (
    text_checks.foreign_syntax,
    text_checks.name_before_dice,
    text_checks.macro_tested_and_rolled_again,
    text_checks.roll_in_comment,
)


def check(tree: Node, source: Source, *, is_whole_line: bool) -> None:
    """Raise a `NotationError` if nobody could want a roll's result, as with `2d6>=7`."""
    if _HARMLESS.issuperset(source.notation) and not source.clues.macro_texts:
        return
    roll = Subject(tree, source, may_refuse=True, is_whole_line=is_whole_line)
    suspects = _nodes_to_check(tree, _MAY_REFUSE, in_arguments=True)
    for finding in chain(
        [text_checks.foreign_syntax(roll)], _on_nodes(suspects, _MAY_REFUSE, roll)
    ):
        if isinstance(finding, NotationError):
            raise finding


def notes_on(
    tree: Node, source: Source, parses: Callable[[str], bool], fold: Callable[[Node], Node]
) -> list[Note]:
    """The notes on a roll, innermost first and without repeats.

    The front end runs this linter, and so lends it two functions: `parses` says whether a text is
    a roll, and `fold` folds a tree's constants. A tree that was built by hand has no text to check.
    """
    roll = Subject(tree, source, may_refuse=False, parses=parses, fold=fold)
    suspects = reversed(_nodes_to_check(tree, _ALL, in_arguments=False))
    findings = [
        *islice(_on_nodes(suspects, _ALL, roll), _MOST_NOTES),
        *(check_text(roll) for check_text in (_OF_TEXT if tree.source else ())),
    ]
    return list(dict.fromkeys(each for each in findings if isinstance(each, Note)))


def _nodes_to_check(tree: Node, checks: _Checks, *, in_arguments: bool) -> list[Node]:
    """The nodes that have checks, parents first and from right to left.

    A game knows its own roll, so at most its arguments are searched.
    """
    found, pending = [], [tree]
    while pending:
        node = pending.pop()
        if type(node) in checks:
            found.append(node)
        if type(node) is not nodes.GameRoll:
            pending += node.children
        elif in_arguments:
            pending += nodes.written_parts(node)
    return found


def _on_nodes(suspects: Iterable[Node], checks: _Checks, roll: Subject) -> Iterator[Finding]:
    for node in suspects:
        for check_node in checks[type(node)]:
            try:
                finding = check_node(node, roll)
            except (bounds.Unknown, EvaluationError):  # only rolling can tell
                continue
            if finding:
                yield finding
