"""Where one roll of a line ends and the next begins."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.grammar import is_drop
from dice_cli.core.parse.lexer import NEEDS_OPERAND
from dice_cli.core.tokens import DIE, USES, Token, depths_from, kinds_of
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node

# The tokens of one roll, of which the last closes it, and the roll's comment.
LexedRoll = tuple[list[Token], str | None]

_MAY_HOLD_DICE = DIE | USES
_SIDES = {kind.NUMBER, kind.VARIABLE, *kind.CLOSER_OF}
_TO_WRITE_OUT = frozenset({*USES, *kind.KEEP_OF, kind.NAME, "of"})
_GROUP = 3  # digits between the commas of a large number


def split(tokens: list[Token]) -> list[list[Token]]:
    """The tokens of each roll, closed by its separator or by the END.

    A space that would let two rolls fuse becomes a GAP. Inside brackets, the parser refuses it.
    """
    roll: list[Token] = []
    rolls = [roll]
    depth, has_dice = 0, False
    for index, token in enumerate(tokens):
        if token.spaced and has_dice and (_opens_term(tokens, index) or _opens_die(tokens, index)):
            if roll[-1].kind == kind.NUMBER and roll[-1].spaced:
                raise messages.space_or_gap(roll[-1], token)
            roll.append(Token(kind.GAP, token.text, roll[-1].end, token.start))
            if depth <= 0:
                rolls.append(roll := [])
                has_dice = False
        roll.append(token)
        if token.kind in _MAY_HOLD_DICE:
            has_dice = True
        elif token.kind in kind.NESTING:
            depth += kind.NESTING[token.kind]
        elif token.kind in kind.SEPARATOR and depth <= 0:
            rolls.append(roll := [])
            has_dice = False
    return rolls


def _opens_term(tokens: list[Token], index: int) -> bool:
    """Whether a name or a group starts here, after a whole term."""
    return tokens[index].kind in ("{", *USES) and tokens[index - 1].kind not in NEEDS_OPERAND


def _opens_die(tokens: list[Token], index: int) -> bool:
    """Whether a die with no space in it, such as `d8` or `2dF`, starts here, after a whole term."""
    die = tokens[at := index + (tokens[index].kind == kind.NUMBER)]
    if tokens[index - 1].kind in NEEDS_OPERAND or (at > index and die.spaced):
        return False
    if die.kind == "d":
        return tokens[at + 1].kind in _SIDES and not tokens[at + 1].spaced
    return die.kind in DIE and " " not in die.text


def with_thousands(tokens: list[Token], has_dice: Callable[[str], bool]) -> list[Token]:
    """Join the digits of `*10,000` outside brackets, where the comma would leave a roll diceless.

    `has_dice` tells whether a macro of that name holds any.
    """
    joined: list[Token] = []
    stop = 0
    for index, depth in depths_from(tokens):
        if index < stop:
            continue
        token, stop, end = tokens[index], index + 1, index + 1
        if not depth and joined and joined[-1].kind == "*" and 0 < _digits(token) <= _GROUP:
            while tokens[end].kind == "," and _digits(group := tokens[end + 1]) == _GROUP:
                if tokens[end].spaced or group.spaced:
                    break
                end += 2
        if end > stop and not _dice_follow(tokens, end, has_dice):
            token, stop = token.through(tokens[end - 1]), end
            token.text = "".join(each.text for each in tokens[index:end:2])
        joined.append(token)
    return joined


def _digits(token: Token) -> int:
    return len(token.text) if token.kind == kind.NUMBER and token.text.isdigit() else 0


def _dice_follow(tokens: list[Token], start: int, has_dice: Callable[[str], bool]) -> bool:
    """Whether there are dice between a place and the end of its roll."""
    for index, depth in depths_from(tokens, start):
        token = tokens[index]
        starts_another = token.spaced and token.kind in USES and _opens_term(tokens, index)
        if not depth and (token.kind in kind.SEPARATOR or starts_another):
            break
        if token.kind in DIE or (token.kind in USES and has_dice(token.text)):
            return True
    return False


def check_neighbours(rolls: Sequence[tuple[list[Token], Node]]) -> None:
    """Refuse a line of several rolls that were probably meant as one, such as `2d6*1,5`."""
    for index, (tokens, tree) in enumerate(rolls if len(rolls) > 1 else ()):
        before, before_tree = rolls[max(index - 1, 0)]
        if queries.is_numbers_alone(tree) and not (tree.source and tree.source.name):
            raise messages.roll_without_dice(tokens, before, rolls[max(index, 1)][0])
        if index and before[-1].kind == kind.GAP and _may_be_drop(before, before_tree, tokens):
            raise messages.drop_or_roll(before[-1], tokens[0])


def names_before_dice(rolls: Sequence[LexedRoll]) -> dict[int, str]:
    """Each name that looks like the count of the next roll, as `hits` does in `hits d6`.

    The keys are the places at which those next rolls start.
    """
    pairs = [(a[-2], b[0]) for (a, _), (b, _) in pairwise(rolls) if a[-1].kind == kind.GAP]
    return {die.start: name.text for name, die in pairs if name.kind in USES and die.kind in DIE}


def _may_be_drop(before: list[Token], tree: Node, after: list[Token]) -> bool:
    """Whether two rolls would drop a die if no space stood between them, as in `4d6 d1`."""
    die, number = after[:2]
    if die.kind != "d" or number.kind != kind.NUMBER or die.variable != before[-1].variable:
        return False
    while isinstance(tree, nodes.Binary | nodes.Unary | nodes.Versus | nodes.If):
        tree = tree.children[-1]
    return is_drop(tree, number) or (number.text == "1" and queries.is_pool(tree))


def is_plain(tokens: Iterable[Token]) -> bool:
    """Whether some tokens hold no name, copies or last `adv`, and so need no expander."""
    return _TO_WRITE_OUT.isdisjoint(kinds_of(tokens))
