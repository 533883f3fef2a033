"""The arguments of a use of a macro, in brackets or as words."""

from __future__ import annotations

from collections.abc import Callable

from dice_cli.core.record import Record
from dice_cli.core.syntax import diagnostics
from dice_cli.core.syntax.signatures import Signature
from dice_cli.core.syntax.tokens import ARGUMENT, ENDS_ARGUMENTS, MACRO, NESTING, NUMBER, Token


class Use(Record):
    """A use of a macro: one token that spans it all, its arguments, and the index after it."""

    token: Token
    arguments: dict[str, list[Token]]
    stop: int


def read_use(
    tokens: list[Token], index: int, signature: Signature, is_known: Callable[[str], bool]
) -> Use:
    """Read the arguments, in brackets or as words, that follow the name at `index`.

    `is_known` tells a count, as in `best(p=10)`, from a wrong parameter.
    """
    name = tokens[index]
    given, stop, are_words = (
        _given(tokens, index + 1) if signature.parameters else ([], index + 1, False)
    )
    whole = Token(
        name.kind, name.text, name.start, tokens[stop - 1].end, name.spaced, name.variable
    )
    arguments: dict[str, list[Token]] = {}
    for argument in given:
        is_named = len(argument) > 1 and (argument[0].kind, argument[1].kind) == (MACRO, "=")
        parameter = argument[0].text if is_named else None
        if parameter in signature.parameters:
            argument = argument[2:]
        elif parameter is not None and not is_known(parameter):
            raise diagnostics.misuses.wrong_arguments(
                whole, str(signature), "has no parameter", parameter
            )
        else:
            parameter = next((each for each in signature.parameters if each not in arguments), None)
            if parameter is None:
                raise diagnostics.misuses.wrong_arguments(
                    whole, str(signature), "is given too many arguments"
                )
            is_number = [token.kind for token in argument] == [NUMBER]
            if are_words and signature.parameters[parameter] and not is_number:
                raise diagnostics.misuses.ambiguous_argument(whole, argument, parameter)
        assert parameter is not None
        if parameter in arguments or not argument:
            problem = "is given twice:" if argument else "needs a value for"
            raise diagnostics.misuses.wrong_arguments(whole, str(signature), problem, parameter)
        arguments[parameter] = argument
    return Use(whole, arguments, stop)


def _given(tokens: list[Token], start: int) -> tuple[list[list[Token]], int, bool]:
    """The arguments from `start` on, the index after them, and whether they were words."""
    opener = tokens[start]
    if opener.kind == ARGUMENT:
        given, stop = items_from(tokens, start + 1, ARGUMENT, ENDS_ARGUMENTS)
        return given, stop, True
    if opener.kind != "(" or opener.spaced:
        return [], start, False
    given, stop = items_from(tokens, start + 1, ",")
    if tokens[stop].kind != ")":
        raise diagnostics.misuses.unclosed_call(opener)
    return [] if given == [[]] else given, stop + 1, False


def items_from(
    tokens: list[Token], start: int, separator: str, enders: frozenset[str] = frozenset()
) -> tuple[list[list[Token]], int]:
    """A list's items, and the index of its end: a closing bracket, an ender or the last token."""
    items: list[list[Token]] = [[]]
    depth = 0
    for index in range(start, len(tokens) - 1):
        token = tokens[index]
        depth += NESTING.get(token.kind, 0)
        if depth < 0 or (not depth and token.kind in enders and token.spaced):
            return items, index
        if not depth and token.kind == separator:
            items.append([])
        else:
            items[-1].append(token)
    return items, len(tokens) - 1
