"""One use of a macro or a game: which tokens are given for which parameter."""

from collections.abc import Callable

from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.macros import Macro
from dice_cli.core.tokens import Token, depths_from, kinds_of


class Use:
    """A macro's name and the arguments that follow it, in brackets or as words."""

    def __init__(
        self, macro: Macro, tokens: list[Token], index: int, is_name: Callable[[str], bool]
    ) -> None:
        """Read the use at `index`. `is_name` tells whether a word has a meaning in that text."""
        self.macro = macro
        self._is_name = is_name
        self._parameters = macro.signature.parameters
        self.are_words = tokens[index + 1].kind == kind.ARGUMENT
        given, stop = _given(tokens, index + 1) if self._parameters else ([], index + 1)
        self.stop = stop  # the index of the first token after the use
        self.token = tokens[index].through(tokens[stop - 1])
        self.arguments: dict[str, list[Token]] = {}
        self.bonuses: list[list[Token]] = []  # the signed words after a game's arguments
        self._passed_over: str | None = None  # the parameter that the first bonus may have meant
        for argument in given:
            self._take(argument)

    def _take(self, argument: list[Token]) -> None:
        if parameter := self._parameter_named_by(argument):
            self._give(parameter, argument[2:])
        elif self._is_bonus(argument):
            self._passed_over = self._passed_over if self.bonuses else self._unfilled
            self.bonuses.append(argument)
        elif self._passed_over:
            raise messages.signed_before_argument(self.token, self.bonuses[0], self._passed_over)
        else:
            self._give(self._parameter_in_turn(argument), argument)

    def _parameter_named_by(self, argument: list[Token]) -> str | None:
        """The parameter of an argument such as `level=3`. In `best(p=10)`, `p=10` counts dice."""
        if kinds_of(argument[:2]) != [kind.WORD, "="]:
            return None
        if (name := argument[0].text) in self._parameters:
            return name
        if self._is_name(name):
            return None
        raise messages.wrong_arguments(self.token, self.macro, "has no parameter", name)

    def _is_bonus(self, argument: list[Token]) -> bool:
        """Whether an argument is a signed word that comes once a game has all that it needs."""
        is_signed = self.are_words and kinds_of(argument[:1]) in (["+"], ["-"])
        has_enough = self._unfilled is None or self._parameters[self._unfilled] is not None
        return is_signed and has_enough and bool(self.macro.game and self.macro.game.bonus)

    @property
    def _unfilled(self) -> str | None:
        return next((name for name in self._parameters if name not in self.arguments), None)

    def _parameter_in_turn(self, argument: list[Token]) -> str:
        """The parameter for an argument that names none, if it cannot be meant as anything else."""
        if (parameter := self._unfilled) is None:
            raise messages.wrong_arguments(self.token, self.macro, "is given too many arguments")
        is_optional_word = self.are_words and self._parameters[parameter] is not None
        if is_optional_word and not self._is_plain_number(argument):
            raise messages.ambiguous_argument(self.token, argument, self.macro, parameter)
        return parameter

    def _is_plain_number(self, argument: list[Token]) -> bool:
        """Whether an argument is one number, in digits or as a word of the game's ladder."""
        rungs = self.macro.game.rungs if self.macro.game else {}
        is_rung = kinds_of(argument) == [kind.WORD] and argument[0].text.lower() in rungs
        return is_rung or kinds_of(argument) == [kind.NUMBER]

    def _give(self, parameter: str, argument: list[Token]) -> None:
        if parameter in self.arguments or not argument:
            problem = "is given twice:" if argument else "needs a value for"
            raise messages.wrong_arguments(self.token, self.macro, problem, parameter)
        self.arguments[parameter] = argument


def _given(tokens: list[Token], start: int) -> tuple[list[list[Token]], int]:
    """The tokens of each argument from `start` on, and the index after them all."""
    opener = tokens[start]
    are_words = opener.kind == kind.ARGUMENT
    if not are_words and (opener.kind != "(" or opener.spaced):
        return [], start
    given: list[list[Token]] = [[]]
    for stop, depth in depths_from(tokens, start + 1):
        token = tokens[stop]
        ends_words = are_words and not depth and token.spaced and token.kind in kind.ENDS_ARGUMENTS
        if depth < 0 or ends_words or stop == len(tokens) - 1:
            break
        if not depth and token.kind == (kind.ARGUMENT if are_words else ","):
            given.append([])
        else:
            given[-1].append(token)
    if are_words:
        return given, stop
    if token.kind != ")":
        raise messages.unclosed_call(opener)
    return [] if given == [[]] else given, stop + 1
