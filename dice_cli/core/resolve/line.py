"""The resolver's entry for a whole line. A plain roll passes without the rules being imported."""

from collections.abc import Sequence
from typing import Any

from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.grammar import Goal
from dice_cli.core.parse.statements import Statement
from dice_cli.core.resolve import checks
from dice_cli.core.resolve.resolved import ResolvedRoll
from dice_cli.core.resolve.scope import Environment, StatementsOf
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Source

Roll = ResolvedRoll

_TO_RESOLVE = {*kind.USES, *kind.KEEP_OF, kind.NAME, "if", "of", "{"}  # kinds of token
_WRITTEN_ENDS = (",", ";", kind.END)  # of a roll. Any other is a space


def plain_roll(line: str, statement: Statement) -> ResolvedRoll | None:
    """The roll of a line that has nothing to resolve, as most have. It only needs its checks."""
    if statement.name or not _TO_RESOLVE.isdisjoint([token.kind for token in statement.tokens]):
        return None
    tree = statement.tree()
    pending: list[Any] = [tree]
    on_pools = []
    while pending:
        pending += (node := pending.pop()).children
        if type(node) in checks.ON_POOL:
            on_pools.append(node)
    for node in reversed(on_pools):  # children first, and from the left
        checks.checked_pool(node, node, {})
    return ResolvedRoll(tree, Source(line, statement.comment), statement.tokens)


class LineResolver:
    """Turns the statements of a line into its rolls."""

    def __init__(
        self, line: str, environment: Environment, statements_of: StatementsOf, goal: Goal
    ) -> None:
        self._line, self._environment = line, environment
        self._statements_of, self._goal = statements_of, goal

    def rolls(self, statements: list[Statement]) -> list[ResolvedRoll]:
        """The resolved rolls, of which one statement may give several, or a `NotationError`."""
        from dice_cli.core.resolve.rolls import rolls_of_line

        rolls = rolls_of_line(
            self._line, statements, self._environment, self._statements_of, self._goal
        )
        if len(rolls) > 1:
            _check_neighbours(rolls)
        return rolls


def _check_neighbours(rolls: Sequence[ResolvedRoll]) -> None:
    """Refuse a line of several rolls that were probably meant as one, such as `2d6*1,5`."""
    for index, roll in enumerate(rolls):
        before, after = rolls[max(index - 1, 0)], rolls[max(index, 1)]
        if queries.is_numbers_alone(roll.tree) and not roll.source.name:
            error = messages.roll_without_dice(roll.tokens, before.tokens, after.tokens)
            raise error.surely() if roll.use else error
        if index and before.tokens[-1].kind not in _WRITTEN_ENDS and _may_be_drop(before, roll):
            raise messages.drop_or_roll(before.tokens[-1], roll.tokens[0]).locate(roll.use)


def _may_be_drop(before: ResolvedRoll, after: ResolvedRoll) -> bool:
    """Whether two rolls would drop a die if no space stood between them, as in `4d6 d1`."""
    (die, number), tree = after.tokens[:2], before.tree
    if die.kind != "d" or number.kind != kind.NUMBER or before.use is not after.use:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus | nodes.If):
        tree = tree.children[-1]
    return checks.may_drop(tree, float(number.text)) or (
        number.text == "1" and queries.is_pool(tree)
    )
