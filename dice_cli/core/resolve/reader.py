"""The front end's entry points: text to resolved trees, by way of the lexer and the parser.

The functions named `parse` raise a `ParseError` with its hint. The others build no hint.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from dice_cli.core import ParseError
from dice_cli.core.diagnostics.messages import NotationError, too_deep
from dice_cli.core.dice import Faces
from dice_cli.core.lint import linter
from dice_cli.core.macros import Definition, Definitions
from dice_cli.core.parse.grammar import Goal
from dice_cli.core.parse.lexer import Lexer
from dice_cli.core.parse.statements import Statement, statements_of
from dice_cli.core.resolve.line import LineResolver, Roll, plain_roll
from dice_cli.core.resolve.resolver import Resolver
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tokens import END, NAME, Token, depths_from, reference
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, ResultType, Source

EMPTY = Environment(Definitions({}))
_MOST_RETRIES = 3


def parse_line(
    line: str, environment: Environment, breaks: Sequence[int] = (), goal: Goal = "roll"
) -> list[Node]:
    """The tree of each roll of a line. At each of the `breaks`, a roll and its comment end."""
    return [with_source(roll.tree, roll.source) for roll in _parse(line, environment, breaks, goal)]


def parse_one(notation: str, environment: Environment) -> Node:
    """The tree of a text that must be a single roll."""
    first, *others = _parse(notation, environment, (), "roll")
    if others:
        tokens = others[0].tokens
        message = "a second roll starts here, and one was expected"
        hint = "roll them with roll_line, or join them, as in `1d20+1d4`"
        raise ParseError("UNEXPECTED_TOKEN", message, hint, tokens[0].start, tokens[-2].end)
    return with_source(first.tree, first.source)


def parse_rule(text: str, results: Mapping[str, ResultType], goal: Goal) -> Node:
    """The tree of a game's condition or term. It may read the named `results`."""
    environment = Environment(EMPTY.definitions, results, is_lenient=True)
    try:
        first, *others = _read(text, environment, goal)
    except NotationError as error:
        raise explained(error, "", environment) from None
    if others or isinstance(first.tree, nodes.Versus):
        raise ParseError("UNEXPECTED_TOKEN", "it must be one condition or term, with no 'vs'")
    return first.tree


def read_line(line: str, environment: Environment, goal: Goal = "roll") -> list[Node]:
    """The tree of each roll of a line, or none at all if it is refused."""
    try:
        return [with_source(roll.tree, roll.source) for roll in _read(line, environment, goal)]
    except NotationError:
        return []


@lru_cache(256)
def is_notation(text: str) -> bool:
    """Whether a text is dice notation with no words, as `d20` is. No macro can take its place."""
    return _error_without_words(text) is None


def is_blank(line: str) -> bool:
    """Whether a line holds nothing but space and a comment."""
    try:
        return not line[:1].isalnum() and Lexer(line).read()[0][0].kind == END
    except NotationError:
        return False


def is_no_line(line: str) -> bool:
    """Whether a scene gives a line no answer. One of only invisible characters gets one."""
    return is_blank(line) and ("#" in line or not line.strip())


def tokens_of(line: str, environment: Environment) -> list[Token]:
    """The tokens of a line, as far as it has any. The last is an END."""
    symbols = _SymbolTable(environment.definitions, environment.results)
    for _ in range(_MOST_RETRIES):
        try:
            return Lexer(line, symbols).read()[0]
        except NotationError as error:
            line = line[: error.start]
        except ParseError:  # a faulty game
            break
    return Lexer("").read()[0]


def names_of_block(text: str) -> tuple[str, ...]:
    """The names that a text defines, if it is one block, or an `if` whose branches are blocks.

    The text is only lexed, since it may use macros that are not known here.
    """
    try:
        tokens, _ = Lexer(text, _SymbolTable(EMPTY.definitions)).read()
    except NotationError:  # reading the roll will say why
        return ()
    inside = list(depths_from(tokens[:-2]))
    names = [tokens[at].text for at, depth in inside if tokens[at].kind == NAME and depth == 1]
    is_outermost = tokens[0].kind == "if" or all(depth for _, depth in inside)
    return tuple(dict.fromkeys(names)) if is_outermost else ()


def resolver_for(environment: Environment) -> Resolver:
    """A resolver with which to give a game's roll a bonus or another argument."""
    return Resolver("", environment, _statements_of)


def explained(error: NotationError, line: str, environment: Environment) -> ParseError:
    """The error to show for a refused line. Finding its hint may take many more readings."""
    from dice_cli.core.diagnostics.hints import explain, guess_name

    if error.undefined:
        guess_name(error, *error.undefined)
        is_unknown_word = error.code == "UNEXPECTED_TOKEN" and not error.is_sure
        other = _error_without_words(line) if is_unknown_word else None
        # A word such as `d` or `d²` is notation gone wrong, and has a more exact cause.
        if other and error.start <= other.start <= error.end and other.code != error.code:
            error = other
    definitions = environment.definitions
    return explain(
        error,
        line,
        definitions,
        lambda text: bool(read_line(text, environment)),
        has_options=environment.has_options,
    )


def with_source(tree: Node, source: Source) -> Node:
    """A tree as the root of a whole roll, which knows the text that it was read from."""
    return tree._with_origin(nodes.Origin(*tree.origin[:-1], source))


def _parse(line: str, environment: Environment, breaks: Sequence[int], goal: Goal) -> list[Roll]:
    if not isinstance(line, str):
        raise TypeError(f"notation is text, not {type(line).__name__}")
    try:
        return _read(line, environment, goal, breaks)
    except NotationError as error:
        raise explained(error, line, environment) from None


def _read(
    line: str,
    environment: Environment,
    goal: Goal,
    breaks: Sequence[int] = (),
    *,
    looks_inside: bool = True,
) -> list[Roll]:
    """Lex, parse and resolve a line. This is the one reading that every line gets."""
    results = environment.results
    faces = [each.faces for each in results.values() if each.faces] if results else ()
    symbols = _SymbolTable(environment.definitions, results, faces, looks_inside=looks_inside)
    of_definitions = _statements_of if looks_inside else partial(_statements_of, looks_inside=False)
    try:
        statements = statements_of(line, symbols, goal, breaks)
        if len(statements) == 1 and goal == "roll" and (roll := plain_roll(line, statements[0])):
            rolls = [roll]
        else:
            rolls = LineResolver(line, environment, of_definitions, goal).rolls(statements)
        for roll in () if environment.is_lenient else rolls:
            linter.check(roll.tree, roll.source, is_whole_line=len(rolls) == 1 and goal == "roll")
        return rolls
    except RecursionError:  # calls within calls, each of which is as deep as a roll may be
        raise too_deep((0, len(line))) from None


def _statements_of(
    definition: Definition, text: str, *, looks_inside: bool = True
) -> list[Statement]:
    """The statements of a definition's text or default. Each text is lexed and parsed only once."""
    parsed, key = definition.definitions.parsed, (definition.key, text, looks_inside)
    if key not in parsed:
        faces = definition.game.faces.values() if definition.game else ()
        parameters = definition.signature.parameters
        symbols = _SymbolTable(definition.definitions, parameters, faces, looks_inside=looks_inside)
        parsed[key] = statements_of(text, symbols)
    statements: list[Statement] = parsed[key]
    return statements


def _error_without_words(text: str) -> NotationError | None:
    """Why a text is not dice notation, where no word or name counts as such."""
    try:
        LineResolver(text, EMPTY, _statements_of, "roll").rolls(statements_of(text, None))
    except NotationError as error:
        return error
    except RecursionError:
        return too_deep((0, len(text)))
    return None


class _SymbolTable:
    """The symbol table of one text. `parse/symbols.py` says what each of its methods answers.

    To tell what a macro holds, it reads that macro by itself. That reading looks inside no further
    macro, so that it cannot go round in a circle.
    """

    def __init__(
        self,
        definitions: Definitions,
        local_names: Collection[str] = (),
        faces: Iterable[Faces] = (),
        *,
        looks_inside: bool = True,
    ) -> None:
        self._definitions, self._local_names, self._faces = definitions, local_names, faces
        self._looks_inside = looks_inside
        self._trees: dict[str, list[Node]] = {}
        self.has_macros = bool(definitions.variables)

    def has(self, name: str) -> bool:
        return self._definitions.has(name)

    def parameters_of(self, name: str) -> Mapping[str, str | None]:
        return {} if name in self._local_names else self._definitions.parameters_of(name)

    def counts_dice(self, name: str) -> bool:
        return self._definitions.counts_dice(name)

    def long_names(self, word: str) -> Sequence[str]:
        names = [name for name in self._local_names if name.startswith(word + " ")]
        return sorted(names, key=len, reverse=True)

    def typed_for(self, name: str) -> tuple[str, ...]:
        return self._definitions.typed_for(name)

    def find(self, name: str) -> Definition | None:
        return self._definitions.find(name)

    def is_local(self, name: str) -> bool:
        return name in self._local_names

    def is_symbol(self, name: str) -> bool:
        return any(name in each.symbols for each in self._faces)

    def is_notation(self, name: str) -> bool:
        return is_notation(name)

    def has_dice(self, name: str) -> bool:
        return any(map(queries.has_dice, self._trees_of(name)))

    def is_pool(self, name: str) -> bool:
        """Whether a macro is one pool or group. Any other name is taken for one."""
        trees = list(map(queries.unwrapped, self._trees_of(name)))
        return len(trees) < 2 and all(
            queries.is_pool(each) or queries.is_group(each) for each in trees
        )

    def _trees_of(self, name: str) -> list[Node]:
        if name not in self._trees and self._looks_inside:
            self._trees[name] = []
            with suppress(NotationError):
                environment = Environment(self._definitions, is_lenient=True)
                rolls = _read(reference(name), environment, "roll", looks_inside=False)
                self._trees[name] = [roll.tree for roll in rolls]
        return self._trees.get(name, [])
