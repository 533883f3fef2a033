"""Two shorthands that are plain notation once their tokens are moved: `1,000` and a last `adv`."""

from dice_cli.core.syntax.modifiers import MODIFIERS
from dice_cli.core.syntax.tokens import DIE, END, NESTING, NUMBER, SEPARATOR, TRAILING, Token
from dice_cli.core.syntax.vocabulary import NEEDS_OPERAND

_GROUP = 3  # digits between the commas of a large number
_ADVANTAGE_OF = {trailing: kind for kind, trailing in TRAILING.items()}


def with_thousands(tokens: list[Token]) -> list[Token]:
    """Join `*10,000` outside brackets, where its comma would leave a roll without dice."""
    joined: list[Token] = []
    depth = index = 0
    while index < len(tokens):
        token = tokens[index]
        depth += NESTING.get(token.kind, 0)
        index += 1
        is_factor = not depth and bool(joined) and joined[-1].kind == "*"
        if is_factor and _is_digits(token, range(1, _GROUP + 1)):
            stop = index
            while _is_group_at(tokens, stop):
                stop += 2
            if stop > index and not _has_dice_from(tokens, stop):
                digits = "".join(each.text for each in tokens[index - 1 : stop : 2])
                token = Token(NUMBER, digits, token.start, tokens[stop - 1].end, token.spaced)
                index = stop
        joined.append(token)
    return joined


def _is_digits(token: Token, lengths: range) -> bool:
    return token.kind == NUMBER and token.text.isdigit() and len(token.text) in lengths


def _is_group_at(tokens: list[Token], index: int) -> bool:
    if tokens[index].kind != ",":
        return False
    comma, digits = tokens[index : index + 2]
    return _is_digits(digits, range(_GROUP, _GROUP + 1)) and not (comma.spaced or digits.spaced)


def _has_dice_from(tokens: list[Token], index: int) -> bool:
    """Does a die come before the end of this roll?"""
    depth = 0
    while tokens[index].kind != END and (depth or tokens[index].kind not in SEPARATOR):
        if tokens[index].kind in DIE:
            return True
        depth += NESTING.get(tokens[index].kind, 0)
        index += 1
    return False


def with_advantage(roll: list[Token]) -> list[Token]:
    """Move an `adv` or `dis` from the end of a roll, or of its left side, to its one plain d20."""
    kinds = [token.kind for token in roll]
    left = kinds.index("vs") if "vs" in kinds else len(roll) - 1
    for place in (len(roll) - 2, left - 1):
        word = roll[max(place, 0)]
        is_short = word.kind in TRAILING and word.spaced and not _ends_single_die(roll, place - 1)
        if place > 0 and (is_short or word.kind in _ADVANTAGE_OF):
            rest = roll[:place] + roll[place + 1 :]
            d20s = [index for index in range(1, min(left, place)) if _ends_d20(rest, index)]
            if len(d20s) != 1 or not _is_plain_d20(rest, d20s[0]):
                return roll  # for the parser to refuse
            sides = rest[d20s[0]]
            kind = _ADVANTAGE_OF.get(word.kind, word.kind)
            rest.insert(
                d20s[0] + 1, Token(kind, kind, sides.start, sides.end, False, sides.variable)
            )
            return rest
    return roll


def _ends_d20(roll: list[Token], index: int) -> bool:
    return roll[index].kind == NUMBER and roll[index].text == "20" and roll[index - 1].kind == "d"


def _is_plain_d20(roll: list[Token], index: int) -> bool:
    after = roll[index + 1].kind
    return _ends_single_die(roll, index) and after not in MODIFIERS and after not in DIE


def _ends_single_die(roll: list[Token], index: int) -> bool:
    """Is that the last token of one die, as in `d8`, `1d%`, `dF.1` or `d(2*3)`?"""
    depth = 0
    while index > 0 and (depth := depth + NESTING.get(roll[index].kind, 0)):
        index -= 1
    if index > 0 and roll[index].kind not in DIE:
        index -= 1
    if index < 0 or roll[index].kind not in DIE:
        return False
    count = roll[index - 1] if index else None
    if count is None or count.kind == NUMBER:
        return count is None or count.text.lstrip("0") == "1"
    return count.kind in NEEDS_OPERAND or (count.kind, roll[index - 2].text) == (")", "1")
