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
    arguments, bonuses = [], list[SignedTerm]()
    try:
        call.bind_all(given)
        for parameter, tokens in call.arguments.items():
            inner = parser.inner(tokens)
            roll = inner.at_the_end(inner.with_last_word(inner.expression(), tokens[0]))
            arguments.append(
                Argument(parameter, roll, size_of(tokens[:-1]), parameter in call.named)
            )
        for inner in map(parser.inner, call.bonuses):
            bonuses += queries.split_sum(inner.at_the_end(inner.signed_sum()))[1]
    except messages.NotationError as error:
        raise error.in_call_of(definition.game) from None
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
        is_apart = token.spaced or token.kind == ","
        ends_words = are_words and not depth and is_apart and token.kind in ENDS_ARGUMENTS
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
        self.named: set[str] = set()  # the parameters that were given by name
        self.bonuses: list[list[Token]] = []  # the signed words after a game's arguments
        self._parser, self._definition, self._are_words = parser, definition, are_words
        self._parameters = definition.signature.parameters
        self._passed_over: str | None = None  # the parameter that the first bonus may have meant

    def bind_all(self, given: list[list[Token]]) -> None:
        """Take the arguments in turn."""
        pending = given[::-1]
        while pending:
            if self._is_bare_name(tokens := pending.pop()):
                self.named.add(tokens[0].text)
                self._give(tokens[0].text, self._value_of_bare_name(tokens, pending))
            else:
                self._bind(tokens)

    def _is_bare_name(self, tokens: list[Token]) -> bool:
        """Whether an argument is just the name of a game's parameter, as in `cofd 3 rote`.

        A variable of that name may still fill a parameter that must be given.
        """
        name, turn = tokens[0].text, self._unfilled
        if not (
            self._definition.game and kinds_of(tokens[:-1]) == [WORD] and name in self._parameters
        ):
            return False
        return not (turn and self._parameters[turn] is None and self._is_defined(name))

    def _value_of_bare_name(self, tokens: list[Token], pending: list[list[Token]]) -> list[Token]:
        """The number after a parameter's name, or the variable of that name, or 1 for a flag."""
        name, closer = tokens
        following = pending[-1][:-1] if pending and self._are_words else []
        if following and self._is_plain_number(following):
            return pending.pop()
        if self._is_defined(name.text):
            return tokens
        if self._kind_of(name.text) == "flag":
            return [name.like(NUMBER, "1"), closer]
        if following and following[0].text not in self._parameters:
            return pending.pop()
        raise messages.parameter_without_value(name, self._definition)

    def _kind_of(self, parameter: str) -> str | None:
        game = self._definition.game
        return game.types[parameter].kind if game and parameter in game.types else None

    def _is_defined(self, name: str) -> bool:
        symbols = self._parser.symbols
        is_known = symbols is not None and (symbols.is_local(name) or symbols.has(name))
        return is_known or name in self._parser.declared

    def _bind(self, tokens: list[Token]) -> None:
        """Take one argument: by its name, as a bonus, or for the first parameter left."""
        if parameter := self._parameter_named_by(tokens):
            self.named.add(parameter)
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
        if self._is_defined(name):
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
        signature, game = self._definition.signature, self._definition.game
        is_optional = signature.is_optional(parameter) if game else self._parameters[parameter]
        is_optional_word = self._are_words and is_optional
        # The resolver checks the value of a typed parameter. A sign may still be arithmetic.
        is_checked = words and self._kind_of(parameter) and words[0].kind not in ("+", "-")
        if is_optional_word and words and not (is_checked or self._is_plain_number(words)):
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
