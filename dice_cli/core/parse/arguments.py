"""The arguments of a call of a macro or a game, and which parameter each one is for."""

from dice_cli.core.diagnostics import messages
from dice_cli.core.macros import Definition
from dice_cli.core.parse.parser import Parser
from dice_cli.core.parse.unresolved import Apply, Argument
from dice_cli.core.tokens import (
    ARGUMENT,
    ENDS_ARGUMENTS,
    NUMBER,
    WORD,
    Token,
    depths_from,
    kinds_of,
    size_of,
)
from dice_cli.core.tree import queries
from dice_cli.core.tree.nodes import Node, SignedTerm


def read_call(parser: Parser, definition: Definition) -> Node:
    """Read a name and its arguments, as in `smite(level=2)` or `attack 7 15 2d6+4`."""
    name, are_words = parser.next, parser.peek(1).kind == ARGUMENT
    given, stop = _split(parser.tokens, parser.index + 1)
    call = _Call(parser, definition, name.through(parser.tokens[stop - 1]), are_words=are_words)
    for tokens in given:
        call.bind(tokens)
    arguments = []
    for parameter, tokens in call.arguments.items():
        inner = parser.inner(tokens)
        roll = inner.at_the_end(inner.with_last_word(inner.expression(), tokens[0]))
        arguments.append(Argument(parameter, roll, size_of(tokens[:-1])))
    bonuses: list[SignedTerm] = []
    for inner in map(parser.inner, call.bonuses):
        bonuses += queries.split_sum(inner.at_the_end(inner.signed_sum()))[1]
    while parser.index < stop:
        parser.advance()
    node = Apply(name.text, tuple(arguments), tuple(bonuses), are_words)
    return parser.place(node, name, call.token)


def _split(tokens: list[Token], start: int) -> tuple[list[list[Token]], int]:
    """The tokens of each argument with the one that closes it, and the index after the call.

    `start` is the index of the opening bracket, or of the space before the first word.
    """
    opener = tokens[start]
    are_words = opener.kind == ARGUMENT
    given: list[list[Token]] = [[]]
    for stop, depth in depths_from(tokens, start + 1):
        given[-1].append(token := tokens[stop])
        ends_words = are_words and not depth and token.spaced and token.kind in ENDS_ARGUMENTS
        if depth < 0 or ends_words or stop == len(tokens) - 1:
            break
        if not depth and token.kind == (ARGUMENT if are_words else ","):
            given.append([])
    if are_words:
        return given, stop
    if token.kind != ")" or stop == len(tokens) - 1:
        raise messages.unclosed_call(opener)
    return [] if given == [[token]] else given, stop + 1


class _Call:
    """Matches arguments to parameters. Each list of tokens ends with the one that closes it."""

    def __init__(
        self, parser: Parser, definition: Definition, token: Token, *, are_words: bool
    ) -> None:
        self.token = token  # spans the whole call
        self.arguments: dict[str, list[Token]] = {}
        self.bonuses: list[list[Token]] = []  # the signed words after a game's arguments
        self._parser, self._definition, self._are_words = parser, definition, are_words
        self._parameters = definition.signature.parameters
        self._passed_over: str | None = None  # the parameter that the first bonus may have meant

    def bind(self, tokens: list[Token]) -> None:
        """Take the next argument: by its name, as a bonus, or for the first parameter left."""
        if parameter := self._parameter_named_by(tokens):
            self._give(parameter, tokens[2:])
        elif self._is_bonus(tokens):
            self._passed_over = self._passed_over if self.bonuses else self._unfilled
            self.bonuses.append(tokens)
        elif self._passed_over:
            words = self.bonuses[0][:-1]
            raise messages.signed_before_argument(self.token, words, self._passed_over)
        else:
            self._give(self._parameter_in_turn(tokens[:-1]), tokens)

    def _parameter_named_by(self, tokens: list[Token]) -> str | None:
        """The parameter of an argument such as `level=3`. In `best(p=10)`, `p=10` counts dice."""
        if kinds_of(tokens[:2]) != [WORD, "="]:
            return None
        if (name := tokens[0].text) in self._parameters:
            return name
        symbols = self._parser.symbols
        if name in self._parser.declared or (
            symbols and (symbols.is_local(name) or symbols.has(name))
        ):
            return None
        raise messages.wrong_arguments(self.token, self._definition, "has no parameter", name)

    def _is_bonus(self, tokens: list[Token]) -> bool:
        """Whether an argument is a signed word that comes once a game has all that it needs."""
        game, is_signed = self._definition.game, self._are_words and tokens[0].kind in ("+", "-")
        has_enough = self._unfilled is None or self._parameters[self._unfilled] is not None
        return is_signed and has_enough and bool(game and game.bonus)

    @property
    def _unfilled(self) -> str | None:
        return next((name for name in self._parameters if name not in self.arguments), None)

    def _parameter_in_turn(self, words: list[Token]) -> str:
        """The parameter for an argument that names none, if it cannot be meant as anything else."""
        if (parameter := self._unfilled) is None:
            problem = "is given too many arguments"
            raise messages.wrong_arguments(self.token, self._definition, problem)
        is_optional_word = self._are_words and self._parameters[parameter] is not None
        if is_optional_word and words and not self._is_plain_number(words):
            raise messages.ambiguous_argument(self.token, words, self._definition, parameter)
        return parameter

    def _is_plain_number(self, words: list[Token]) -> bool:
        """Whether an argument is one number, in digits or as a word of the game's ladder."""
        rungs = self._definition.game.rungs if self._definition.game else {}
        is_rung = kinds_of(words) == [WORD] and words[0].text.lower() in rungs
        return is_rung or kinds_of(words) == [NUMBER]

    def _give(self, parameter: str, tokens: list[Token]) -> None:
        if parameter in self.arguments or len(tokens) == 1:
            problem = "is given twice:" if tokens[1:] else "needs a value for"
            raise messages.wrong_arguments(self.token, self._definition, problem, parameter)
        self.arguments[parameter] = tokens
