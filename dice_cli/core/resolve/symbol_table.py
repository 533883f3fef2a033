"""The parser's symbol table, and the cache in which each definition's text is parsed once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from dice_cli.core.diagnostics.messages import NotationError, too_deep
from dice_cli.core.dice import Faces
from dice_cli.core.macros import Definition, Definitions
from dice_cli.core.parse.lexer import tokenize
from dice_cli.core.parse.statements import ParsedLine, Statement, chart_statement
from dice_cli.core.parse.unresolved import Advantage
from dice_cli.core.resolve.environment import Environment
from dice_cli.core.resolve.plain import plain_roll
from dice_cli.core.resolve.resolved import ResolvedRoll
from dice_cli.core.tokens import USES
from dice_cli.core.tree import nodes, queries

if TYPE_CHECKING:
    from dice_cli.core.parse.symbols import EntryNames

EMPTY = Environment(Definitions({}))


class Symbols:
    """The names that one text may use. `parse/symbols.py` says what each method answers."""

    outer: Sequence[str] = ()  # the keys of the definitions whose texts are being parsed

    def __init__(
        self,
        definitions: Definitions,
        local_names: Collection[str] = (),
        faces: Iterable[Faces] = (),
        entries: EntryNames | None = None,
    ) -> None:
        self._definitions, self._local_names, self._faces = definitions, local_names, faces
        self.has_macros = bool(definitions.variables or definitions.charts)
        self.entries = entries

    def has(self, name: str) -> bool:
        return self._definitions.has(name)

    def find(self, name: str) -> Definition | None:
        return self._definitions.find(name)

    def takes_words(self, name: str) -> bool:
        return name not in self._local_names and bool(self._definitions.parameters_of(name))

    def is_local(self, name: str) -> bool:
        return name in self._local_names

    def long_names(self, word: str) -> Sequence[str]:
        names = [name for name in self._local_names if name.startswith(word + " ")]
        return sorted(names, key=len, reverse=True)

    def is_symbol(self, name: str) -> bool:
        return any(name in each.symbols for each in self._faces)

    def is_notation(self, name: str) -> bool:
        return is_notation(name)

    def has_dice(self, name: str) -> bool:
        names = [name]
        for each in names:
            tokens = [token for statement in self._text_of(each) for token in statement.tokens]
            used = dict.fromkeys(token.text for token in tokens if token.kind in USES)
            if any(token.kind == "d" for token in tokens) or each in (
                self._definitions.games or ()
            ):
                return True
            names += [other for other in used if other not in names]
        return False

    def is_pool(self, name: str) -> bool:
        """Whether a macro is one pool or group. Any other name is taken for one."""
        tree: nodes.Node | Advantage = nodes.Name(name)
        seen = set()
        while isinstance(tree, nodes.Name) and tree.name not in seen:
            seen.add(tree.name)
            statements = self._text_of(tree.name)
            if len(statements) != 1 or statements[0].error:
                return len(statements) < 2
            tree = statements[0].tree()
        return isinstance(tree, Advantage) or queries.is_pool(tree) or queries.is_group(tree)

    def _text_of(self, name: str) -> list[Statement]:
        macro = self.find(name) if self.has(name) else None
        try:
            return (
                statements_of(macro, macro.text, self.outer)
                if macro and macro.key not in self.outer
                else []
            )
        except NotationError:
            return []


def statements_of(definition: Definition, text: str, outer: Sequence[str] = ()) -> list[Statement]:
    """The statements of a definition's text or default. `outer` are those being parsed."""
    parsed, key = definition.definitions.parsed, (definition.key, text)
    if key not in parsed:
        faces = definition.game.faces.values() if definition.game else ()
        symbols = Symbols(definition.definitions, definition.signature.parameters, faces)
        symbols.outer = (*outer, definition.key)
        chart = definition.chart
        parsed[key] = (
            [chart_statement(chart, symbols)]
            if chart
            else ParsedLine(text, tokenize(text), symbols).statements
        )
    found: list[Statement] = parsed[key]
    return found


@lru_cache(256)
def is_notation(text: str) -> bool:
    """Whether a text is dice notation with no words, as `d20` is. No macro can take its place."""
    return error_without_words(text) is None


def error_without_words(text: str) -> NotationError | None:
    """Why a text is not dice notation, where no word or name counts as such."""
    try:
        rolls_of(ParsedLine(text, tokenize(text), None), EMPTY)
    except NotationError as error:
        return error
    return None


def rolls_of(parsed: ParsedLine, environment: Environment) -> list[ResolvedRoll]:
    """The resolved rolls of a parsed line, or a `NotationError`."""
    first, *others = parsed.statements
    is_plain = not others and parsed.goal == "roll" and parsed.part == "line"
    if is_plain and (roll := plain_roll(parsed.line, first)):
        return [roll]
    from dice_cli.core.resolve.rolls import rolls_of_line  # a plain roll starts sooner without it

    try:
        return rolls_of_line(parsed, environment, statements_of)
    except RecursionError:  # calls within calls, each of which is as deep as a roll may be
        raise too_deep((0, len(parsed.line))) from None
