"""Resolving a whole line: its named rolls, its copies, and macros that hold several rolls."""

from collections.abc import Sequence
from typing import Any

from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.macros import Definition, StandIns
from dice_cli.core.parse.grammar import Goal
from dice_cli.core.parse.statements import Statement, names_before_dice
from dice_cli.core.parse.unresolved import Advantage, Copies
from dice_cli.core.resolve import checks
from dice_cli.core.resolve.resolver import Resolver, StatementsOf, Usage
from dice_cli.core.resolve.scope import Environment, Local, NamedResult, Scope
from dice_cli.core.tokens import Token
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, Source

_TO_RESOLVE = {*kind.USES, *kind.KEEP_OF, kind.NAME, "if", "of", "{"}  # kinds of token
_AROUND_A_CALL = nodes.Versus | Advantage


class Roll:
    """One resolved roll of a line, while its `source` is still being completed."""

    def __init__(self, tree: Node, source: Source, tokens: list[Token], game: str | None) -> None:
        self.tree = tree
        self.source = source
        self.tokens = tokens  # with their spans in the line. The last one closes the roll
        self.game = game  # the first whose roll it holds, or reads by a name


def plain_roll(line: str, statement: Statement) -> Roll | None:
    """The roll of a line that has nothing to resolve, as most have. It only needs its checks."""
    if statement.name or not _TO_RESOLVE.isdisjoint([token.kind for token in statement.tokens]):
        return None
    tree = statement.tree()
    for node in statement.nodes:
        if type(node) in checks.ON_POOL:
            checks.checked_pool(node, node, {})  # type: ignore[arg-type]
    return Roll(tree, Source(line, statement.comment), statement.tokens, None)


class LineResolver(Resolver):
    """Turns the statements of a line into its rolls. One statement may give several."""

    def __init__(
        self, line: str, environment: Environment, statements_of: StatementsOf, goal: Goal
    ) -> None:
        super().__init__(line, environment, statements_of)
        self._line, self._goal = line, goal
        self._has_several = False
        self._names_before_dice: dict[int, str] = {}

    def rolls(self, statements: list[Statement]) -> list[Roll]:
        """Resolve the line's statements."""
        names: dict[str, Local] = {
            name: NamedResult(name, None, each.own_roll.game if each.own_roll else None)
            for name, each in self._environment.results.items()
        }
        if len(statements) > 1:
            self._names_before_dice = names_before_dice(statements)
        rolls = self._each(statements, Scope(names, self._environment.definitions), None)
        if len(rolls) > 1:
            _check_neighbours(rolls)
        return rolls

    def _each(self, statements: list[Statement], scope: Scope, comment: str | None) -> list[Roll]:
        """Resolve statements in turn, each with the names of those before it.

        A `comment` on a macro's use replaces the macro's own.
        """
        self._has_several |= len(statements) > 1
        resolved = []
        for statement in statements:
            self._usage = Usage()
            written = self.parsed(statement, scope, "roll" if scope.use else self._goal)
            # Under a name, a macro's own names become longer ones, and so may replace nothing.
            inner = scope._replace(protected=None) if statement.name else scope
            rolls = self._rolls_of(written, statement.tokens, comment or statement.comment, inner)
            for number, roll in enumerate(rolls, 1):
                if name := statement.name:
                    is_alone = len(rolls) == 1 and not isinstance(written, Copies)
                    self._name(
                        roll, name if is_alone else f"{name} {roll.source.name or number}", scope
                    )
                if roll.source.name and roll.source.key:
                    scope.names[roll.source.name] = NamedResult(
                        roll.source.key, roll.tree, roll.game
                    )
            resolved += rolls
        return resolved

    def _name(self, roll: Roll, name: str, scope: Scope) -> None:
        replaces = scope.protected is not None and name not in scope.protected
        key = roll.source.key or self.new_key(name, replaces=replaces)
        self._names[key], self._types[key] = name, queries.type_of(roll.tree, roll.source.reads)
        roll.source = roll.source._replace(name=name, key=key)

    def _rolls_of(
        self, written: Any, tokens: list[Token], comment: str | None, scope: Scope
    ) -> list[Roll]:
        """The rolls that one parsed statement stands for."""
        try:
            if isinstance(written, Copies):
                self._descend(tokens[0])
                count, rolls = self.count_of(written, scope), []
                self._length.add((count - 1) * (written.size + len(",")), written.span)
                self._has_several |= count > 1
                for _ in range(count):
                    rolls += self._rolls_of(written.roll, tokens[2:], comment, scope)
            elif (macro := self.definition_called(written, scope)) and not macro.game:
                inner = self.enter(macro, written, scope)
                rolls = self._each(self.statements(macro, macro.text, inner), inner, comment)
                for roll in rolls:
                    texts = (macro.text, *roll.source.variable_texts)
                    roll.source = roll.source._replace(
                        macro=macro.signature.name, variable_texts=texts
                    )
            else:
                return [self._one_roll(written, tokens, comment, scope)]
        except messages.NotationError as error:
            raise error.locate(scope.use) from None
        self._calls -= 1
        return rolls

    def _one_roll(
        self, written: Node, tokens: list[Token], comment: str | None, scope: Scope
    ) -> Roll:
        tokens = list(map(scope.in_line, tokens)) if scope.use else tokens
        start, end = (
            (tokens[0].start, tokens[-2].end) if self._has_several else (0, len(self._line))
        )
        self._offset, self._usage = start, (usage := Usage())
        usage.has_target = isinstance(_under_advantage(written), nodes.Versus)
        is_condition = self._goal == "condition"
        tree = self.condition(written, scope) if is_condition else self.whole(written, scope)
        reads = {name: self._types[name] for name in tree.free_names} if self._types else {}
        may_lack_dice = isinstance(self._environment.definitions, StandIns)
        if usage.unless_fate and not (may_lack_dice or queries.has_fate_dice(tree, reads)):
            raise usage.unless_fate
        called = self._called_first(written, scope)
        source = Source(
            self._line[start:end],
            comment,
            None,
            None,
            called.signature.name if called else None,
            tuple(usage.texts),
            next(filter(usage.tested.get, usage.tested), None),
            usage.has_games,
            reads,
            self._names_before_dice.get(start),
            start,
        )
        return Roll(tree, source, tokens, usage.games[0] if usage.games else None)

    def _called_first(self, written: Any, scope: Scope) -> Definition | None:
        """The macro or game that a roll is, apart from its target and its advantage."""
        while isinstance(written, _AROUND_A_CALL):
            written = written.roll
        return self.definition_called(written, scope)


def _under_advantage(written: Node | Advantage) -> Node:
    return written.roll if isinstance(written, Advantage) else written


def _check_neighbours(rolls: Sequence[Roll]) -> None:
    """Refuse a line of several rolls that were probably meant as one, such as `2d6*1,5`."""
    for index, roll in enumerate(rolls):
        before = rolls[max(index - 1, 0)]
        if queries.is_numbers_alone(roll.tree) and not roll.source.name:
            raise messages.roll_without_dice(
                roll.tokens, before.tokens, rolls[max(index, 1)].tokens
            )
        if index and before.tokens[-1].kind == kind.GAP and _may_be_drop(before, roll):
            raise messages.drop_or_roll(before.tokens[-1], roll.tokens[0])


def _may_be_drop(before: Roll, after: Roll) -> bool:
    """Whether two rolls would drop a die if no space stood between them, as in `4d6 d1`."""
    (die, number), tree = after.tokens[:2], before.tree
    if die.kind != "d" or number.kind != kind.NUMBER or die.variable != before.tokens[-1].variable:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus | nodes.If):
        tree = tree.children[-1]
    return checks.may_drop(tree, float(number.text)) or (
        number.text == "1" and queries.is_pool(tree)
    )
