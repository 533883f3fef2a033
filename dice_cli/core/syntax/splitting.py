"""Where one roll of a line ends and the next begins."""

from collections.abc import Iterator

from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion
from dice_cli.core.syntax.tokens import (
    CLOSER_OF,
    DIE,
    END,
    GAP,
    MACRO,
    NESTING,
    NUMBER,
    SEPARATOR,
    VARIABLE,
    Token,
)
from dice_cli.core.syntax.vocabulary import NEEDS_OPERAND

_MAY_HOLD_DICE = {*DIE, VARIABLE, MACRO}
_SIDES = {NUMBER, VARIABLE, *CLOSER_OF}


def split(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each roll's tokens, closed by its separator or by the END.

    A space that would let two rolls fuse becomes a GAP. Inside brackets, the parser refuses it.
    """
    roll: list[Token] = []
    depth = 0
    has_dice = False
    for index, token in enumerate(tokens):
        if token.spaced and has_dice and _opens_roll(tokens, index):
            gap = _gap(roll[-1], token)
            roll.append(gap)
            if depth <= 0:
                yield roll
                roll, has_dice = [], False
        roll.append(token)
        kind = token.kind
        if kind in _MAY_HOLD_DICE:
            has_dice = True
        elif kind in NESTING:
            depth += NESTING[kind]
        elif kind == END or (kind in SEPARATOR and depth <= 0):
            yield roll
            roll, has_dice = [], False


def _opens_roll(tokens: list[Token], index: int) -> bool:
    if tokens[index - 1].kind in NEEDS_OPERAND:
        return False
    return tokens[index].kind in ("{", VARIABLE, MACRO) or _is_whole_die(tokens, index)


def _is_whole_die(tokens: list[Token], index: int) -> bool:
    """Does a die with no space in it (`d8`, `2d6`, `dF`) start here?"""
    if tokens[index].kind == NUMBER:
        index += 1
        if tokens[index].spaced:
            return False
    die = tokens[index]
    if die.kind == "d":
        return tokens[index + 1].kind in _SIDES and not tokens[index + 1].spaced
    return die.kind in DIE and " " not in die.text


def _gap(before: Token, after: Token) -> Token:
    gap = Token(GAP, after.text, before.end, after.start)
    if before.kind == NUMBER and before.spaced:
        suggestions = [Suggestion("for two rolls", "1d20 + 2, d6", gap.start, gap.end, ", ")]
        joint, example = ("", "1d20 + 2d6") if after.kind in DIE else (" + ", "1d20 + 2 + 1d6")
        suggestions.append(Suggestion("for one", example, gap.start, gap.end, joint))
        message = "this space may end a roll, or stand inside one"
        raise Refusal("AMBIGUOUS_NOTATION", message, (before.start, after.end), suggestions)
    return gap
