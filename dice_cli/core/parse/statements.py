"""A text as its statements: where one roll ends and the next begins, each with its comment."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from dice_cli.core import tokens as kind
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.grammar import Goal, RollParser
from dice_cli.core.parse.lexer import BEFORE_A_TERM, NEEDS_OPERAND, Lexer
from dice_cli.core.parse.modifiers import COUNT, MODIFIERS, SUFFIXES
from dice_cli.core.parse.unresolved import Apply
from dice_cli.core.tokens import DIE, USES, Token, depths_from
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node

if TYPE_CHECKING:
    from dice_cli.core.parse.symbols import SymbolTable

_MAY_HOLD_DICE = DIE | USES
_SIDES = {kind.NUMBER, kind.VARIABLE, *kind.CLOSER_OF}
_MOST_TRIED = 5  # separators in one comment
_NAMED = nodes.Name | Apply
_GROUP = 3  # digits between the commas of a large number
_OPERAND_OF = {word: rule.operand for word, rule in MODIFIERS.items()}
_OPERAND_OF |= {word: operand for word, (_, operand) in SUFFIXES.items()}


class Statement:
    """One roll of a text: its name, its tokens and its comment. The last token closes it."""

    def __init__(
        self,
        tokens: list[Token],
        comment: str | None,
        symbols: SymbolTable | None,
        declared: Collection[str],
    ) -> None:
        """`declared` are all the names that the text gives to results."""
        self.name = tokens[0].text if tokens[0].kind == kind.NAME else None
        self.tokens = tokens[1:] if self.name else tokens
        self.comment = comment
        self.declared = declared
        self.nodes: Sequence[Node] = ()  # once it is parsed: all but numbers and arguments
        self._symbols = symbols
        self._tree: Node | None = None

    def tree(self, goal: Goal = "roll") -> Node:
        """The unresolved tree. It is parsed at the first call, so errors come in reading order."""
        if self._tree is None:
            parser = RollParser(self.tokens, self._symbols, self.declared)
            self._tree, self.nodes = parser.whole(goal), parser.placed
        return self._tree


def statements_of(
    text: str, symbols: SymbolTable | None, goal: Goal = "roll", breaks: Sequence[int] = ()
) -> list[Statement]:
    """Lex a text and split it into its rolls. With no `symbols`, no word counts as a name.

    At each of the `breaks`, a roll and its comment end. A comment by itself is for all before it.
    """
    lexer = Lexer(text, symbols, is_condition=goal == "condition")
    statements: list[Statement] = []
    declared: set[str] = set()
    cuts = _rolls_after_comments(text, symbols) if symbols and text.count("#") > 1 else []
    breaks = sorted({*breaks, *cuts}) if cuts else breaks
    for start, stop in pairwise((0, *breaks, None)) if breaks else [(0, None)]:
        tokens, comment = lexer.read(start or 0, stop)
        if comment and stop in cuts:
            comment = comment.rstrip(",; ") or None
        if statements and len(tokens) == 1:
            for statement in statements:
                statement.comment = statement.comment or comment
            continue
        if symbols and symbols.has_macros:
            tokens = _with_notation_first(tokens, Lexer(text), symbols)
        if symbols and lexer.has_comma:
            tokens = _with_thousands(tokens, symbols.has_dice)
        if lexer.has_colon:
            declared.update([token.text for token in tokens if token.kind == kind.NAME])
        rolls = _split(tokens) if lexer.may_have_several else [tokens]
        statements += [Statement(roll, comment, symbols, declared) for roll in rolls]
    return statements


def _rolls_after_comments(text: str, symbols: SymbolTable) -> list[int]:
    """Where a roll starts inside a comment, as a second comment shows in `d20 # hit, d8 # harm`."""
    cuts = []
    for between in re.finditer(r"(?<=\s#)[^#]+(?=\s#)", text):
        separators = re.finditer("[,;]", between[0])
        starts = [between.start() + each.end() for each in islice(separators, _MOST_TRIED)]
        cuts += [start for start in starts if _is_roll(text[start : between.end()], symbols)][:1]
    return cuts


def _is_roll(text: str, symbols: SymbolTable) -> bool:
    """Whether a text parses, has dice, and holds no unknown word."""
    try:
        statements = statements_of(text, symbols)
        below: list[Node | Apply] = [
            node for each in statements for node in queries.walk(each.tree())
        ]
    except messages.NotationError:
        return False
    names = [node.name for node in below if isinstance(node, _NAMED)]
    are_known = all(symbols.is_local(name) or symbols.find(name) for name in names)
    has_dice = any(isinstance(node, nodes.DiceTerm | Apply) for node in below)
    return are_known and (has_dice or any(map(symbols.has_dice, names)))


# Macros whose names are notation too


def _with_notation_first(tokens: list[Token], plain: Lexer, symbols: SymbolTable) -> list[Token]:
    """Read a macro's name as notation if it is a roll like `d20`, or a modifier like `r1`.

    `plain` lexes the same text without any names.
    """
    chosen: list[Token] = []
    for index, token in enumerate(tokens):
        if token.kind == kind.WORD and symbols.has(token.text):
            is_roll = symbols.is_notation(token.text)
            follows_term = bool(chosen) and chosen[-1].kind not in BEFORE_A_TERM
            notation = _as_notation(token, plain) if is_roll or follows_term else []
            if is_roll or (notation and _continues(chosen, notation, tokens[index + 1], symbols)):
                chosen += notation
                continue
        chosen.append(token)
    return chosen


def _as_notation(name: Token, plain: Lexer) -> list[Token]:
    """The keywords, numbers and signs that a name is made of, or none if it has anything else."""
    try:
        tokens = plain.read(name.start, name.end)[0][:-1]
    except messages.NotationError:
        return []
    for first in tokens[:1]:
        first.spaced = name.spaced
    return tokens


def _continues(
    before: list[Token], notation: list[Token], following: Token, symbols: SymbolTable
) -> bool:
    """Whether some tokens are modifiers that fit the term `before` them."""
    last, operand = _last_keyword(before, symbols), "none"
    for token in notation:
        if token.kind == kind.NUMBER or token.kind in COMPARATORS:
            if operand == "none":
                return False
            operand = "none" if token.kind == kind.NUMBER else "required"
            continue
        is_suffix = token.kind in SUFFIXES and last in SUFFIXES[token.kind][0]
        is_modifier = token.kind in MODIFIERS and last not in (None, COUNT, "f")
        if operand == "required" or not (is_suffix or is_modifier):
            return False
        last, operand = token.kind, _OPERAND_OF[token.kind]
    return operand != "required" or following.kind not in (kind.END, *kind.SEPARATOR)


def _last_keyword(term: list[Token], symbols: SymbolTable) -> str | None:
    """The die or modifier that a term ends in, past its operand. It is None if that is no pool."""
    *_, third, second, last = None, None, *(token.kind for token in term[-3:])
    if last in USES:
        return "d" if symbols.is_pool(term[-1].text) else None
    if last != kind.NUMBER:
        return None if last == kind.LABEL else last
    if second in COMPARATORS:
        return third if _OPERAND_OF.get(third or "", "none") != "none" else COUNT
    return second if second in DIE or second in _OPERAND_OF else None


# Separators


def _split(tokens: list[Token]) -> list[list[Token]]:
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


def _with_thousands(tokens: list[Token], has_dice: Callable[[str], bool]) -> list[Token]:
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


def names_before_dice(statements: Sequence[Statement]) -> dict[int, str]:
    """Each name that looks like the count of the next roll, as `hits` does in `hits d6`.

    The keys are the offsets at which those next rolls start.
    """
    rolls = pairwise([statement.tokens for statement in statements])
    pairs = [(before[-2], after[0]) for before, after in rolls if before[-1].kind == kind.GAP]
    return {die.start: name.text for name, die in pairs if name.kind in USES and die.kind in DIE}
