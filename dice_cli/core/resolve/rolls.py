"""Resolves statements to rolls: named rolls, copies, and macros that hold several rolls."""

from collections.abc import Sequence
from typing import Any

from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.limits import MAX_NODES
from dice_cli.core.macros import Definition, StandIns
from dice_cli.core.parse.statements import ParsedLine, Statement, names_before_dice
from dice_cli.core.parse.unresolved import Advantage, Copies
from dice_cli.core.resolve import blocks, calls, capture, checks, expansion, game_rolls, rules
from dice_cli.core.resolve.capture import Protected
from dice_cli.core.resolve.environment import Environment
from dice_cli.core.resolve.names import definition_called
from dice_cli.core.resolve.resolved import Noticed, ResolvedRoll
from dice_cli.core.resolve.scope import NamedResult, Scope, StatementsOf
from dice_cli.core.tokens import GAP, NUMBER, Token
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Clues, Node, Source

_AROUND_A_CALL = nodes.Versus | Advantage
_TOKENS_IN_A_NODE = 4  # each roll's tokens are searched, even those that expand to nothing


def rolls_of_line(
    parsed: ParsedLine, environment: Environment, statements_of: StatementsOf
) -> list[ResolvedRoll]:
    """The rolls of a line, or a `NotationError`. One statement may give several."""
    if entries := environment.entries:
        environment = environment._replace(
            definitions=entries.with_defaults(environment.definitions)
        )
    statements, scope = parsed.statements, rules.scope_of_line(environment, statements_of)
    if entries:
        statements = entries.lowered(statements, lambda copies: rules.count_of(copies, scope))
    rolls = _Rolls(parsed, scope).of_each(statements, None, scope, frozenset())
    if len(rolls) > 1:
        _check_neighbours(rolls)
    return rolls


class _Rolls:
    """Resolves the rolls of one line in turn, and keeps the results that they name."""

    def __init__(self, parsed: ParsedLine, scope: Scope) -> None:
        self._line, self._goal = parsed.line, parsed.goal
        self._names_before_dice = names_before_dice(parsed.statements)
        self._has_several = parsed.part != "line"
        # By their keys. Each stays to the end of the line, whichever macro named it.
        self._results = dict(scope.results)
        self._names = {name: name for name in scope.results}

    def of_each(
        self, statements: list[Statement], comment: str | None, scope: Scope, protected: Protected
    ) -> list[ResolvedRoll]:
        """Resolve statements in turn, each with the names of those before it.

        A `comment` on a macro's use replaces the macro's own.
        """
        self._has_several |= len(statements) > 1
        resolved = []
        for statement in statements:
            scope = scope._replace(noticed=Noticed(), results=self._results)
            written, name = calls.tree_of(statement, scope), statement.name
            # Under a name, a macro's own names become longer ones, and so may replace nothing.
            inside = None if name else protected
            rolls = self._of(written, statement.tokens, comment or statement.comment, scope, inside)
            is_one = len(rolls) == 1 and not isinstance(written, Copies)
            for number, roll in enumerate(rolls, 1) if name else ():
                suffix = "" if is_one else f" {roll.source.name or number}"
                self._name(roll, f"{name}{suffix}", protected)
            for roll in rolls if statement.entry else ():
                roll.source = roll.source._replace(entry=statement.entry)
            if named := _named_results(rolls):
                scope = scope._replace(names={**scope.names, **named})
            resolved += rolls
        return resolved

    def _name(self, roll: ResolvedRoll, name: str, protected: Protected) -> None:
        key = roll.source.key or capture.key_in_line(name, self._names, protected)
        self._names[key], self._results[key] = name, queries.type_of(roll.tree, roll.source.reads)
        roll.source = roll.source._replace(name=name, key=key)

    def _of(
        self,
        written: Any,
        tokens: list[Token],
        comment: str | None,
        scope: Scope,
        protected: Protected,
    ) -> list[ResolvedRoll]:
        """The rolls that one parsed statement stands for."""
        try:
            if isinstance(written, Copies):
                inner = scope._replace(depth=expansion.depth_inside(written, scope))
                count, before = rules.count_of(written, inner), scope.line.nodes
                self._has_several |= count > 1
                rolls = self._of(written.roll, tokens := tokens[2:], comment, inner, protected)
                if before + count * (scope.line.nodes - before) > MAX_NODES:
                    raise expansion.too_many_nodes(written)
                for _ in range(count - 1):
                    rolls += self._of(written.roll, tokens, comment, inner, protected)
                return rolls
            expansion.count_nodes(1 + len(tokens) // _TOKENS_IN_A_NODE, written, scope)
            if not (macro := definition_called(written, scope)) or macro.game:
                return [self._one_roll(written, tokens, comment, scope)]
            inner = calls.enter_macro(macro, written, scope)
            statements = calls.statements_of(macro, macro.text, inner)
            protected = capture.protected_in(macro, written, protected)
            rolls = self.of_each(statements, comment, inner, protected)
        except NotationError as error:
            raise error.locate(scope.frame.use) from None
        for roll in rolls:
            clues = roll.source.clues
            clues = clues._replace(macro_texts=(macro.text, *clues.macro_texts))
            roll.source = roll.source._replace(macro=macro.signature.name, clues=clues)
        return rolls

    def _one_roll(
        self, written: Any, tokens: list[Token], comment: str | None, scope: Scope
    ) -> ResolvedRoll:
        if use := scope.frame.use:
            tokens = [Token(each.kind, each.text, use.start, use.end) for each in tokens]
        whole_line = 0, len(self._line)
        start, end = (tokens[0].start, tokens[-2].end) if self._has_several else whole_line
        sides = written.roll if isinstance(written, Advantage) else written
        noticed = Noticed(has_target=isinstance(sides, nodes.Versus))
        scope = scope._replace(noticed=noticed, offset=start)
        tree = (blocks.condition if self._goal == "condition" else game_rolls.whole)(written, scope)
        reads = {key: self._results[key] for key in tree.free_names} if self._results else {}
        may_lack_dice = isinstance(scope.line.environment.definitions, StandIns)
        if noticed.unless_fate and not (may_lack_dice or queries.has_fate_dice(tree, reads)):
            raise noticed.unless_fate
        called = _called_first(written, scope)
        retested = next(filter(noticed.tested.get, noticed.tested), None)
        clues = Clues(tuple(noticed.texts), retested, self._names_before_dice.get(start))
        macro = called.signature.name if called else None
        source = Source(
            self._line[start:end],
            comment,
            None,
            None,
            start,
            reads,
            noticed.has_games,
            macro,
            clues,
        )
        return ResolvedRoll(tree, source, tokens, noticed.games[0] if noticed.games else None, use)


def _named_results(rolls: list[ResolvedRoll]) -> dict[str, NamedResult]:
    return {
        roll.source.name: NamedResult(roll.source.key, roll.tree, roll.game)
        for roll in rolls
        if roll.source.name and roll.source.key
    }


def _called_first(written: Node | Advantage, scope: Scope) -> Definition | None:
    """The macro or game that a roll is, apart from its target and its advantage."""
    while isinstance(written, _AROUND_A_CALL):
        written = written.roll
    return definition_called(written, scope)


def _check_neighbours(rolls: Sequence[ResolvedRoll]) -> None:
    """Refuse a line of several rolls that were probably meant as one, such as `2d6*1,5`."""
    for index, roll in enumerate(rolls):
        before, after = rolls[max(index - 1, 0)], rolls[max(index, 1)]
        if queries.is_numbers_alone(roll.tree) and not roll.source.name:
            error = messages.roll_without_dice(roll.tokens, before.tokens, after.tokens)
            raise error.with_final_hint() if roll.use else error
        if index and before.tokens[-1].kind == GAP and _may_be_drop(before, roll):
            raise messages.drop_or_roll(before.tokens[-1], roll.tokens[0]).locate(roll.use)


def _may_be_drop(before: ResolvedRoll, after: ResolvedRoll) -> bool:
    """Whether two rolls would drop a die if no space stood between them, as in `4d6 d1`."""
    (die, number), tree = after.tokens[:2], before.tree
    if die.kind != "d" or number.kind != NUMBER or before.use is not after.use:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus | nodes.If):
        tree = tree.children[-1]
    return checks.may_drop(tree, float(number.text)) or (
        number.text == "1" and queries.is_pool(tree)
    )
