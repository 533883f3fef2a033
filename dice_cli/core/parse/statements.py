"""A line as its statements: the rolls between its separators, each with its name and comment."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Literal

from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.macros import Chart
from dice_cli.core.parse import grammar
from dice_cli.core.parse.grammar import Goal
from dice_cli.core.parse.lexer import tokenize_part
from dice_cli.core.parse.parser import Item, OpenCall
from dice_cli.core.parse.unresolved import Apply, EntryRoll
from dice_cli.core.parse.words import ConditionParser, WordParser
from dice_cli.core.tokens import COMMENT, END, GAP, USES, Token
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, RolledEntry

if TYPE_CHECKING:
    from dice_cli.core.parse.symbols import SymbolTable

# How much of a line is parsed: all of it, the rolls after a word such as `odds`, or a command's
# operand, such as the amount of `hp -= 2d6`.
Part = Literal["line", "rolls", "operand"]
_MOST_TRIED = 5  # separators in one comment


class Statement:
    """One roll of a line, as an unresolved tree or as the reason why it has none."""

    entry: RolledEntry | None = None  # that it rolls

    def __init__(
        self,
        name: str | None,
        parsed: Node | NotationError,
        tokens: list[Token],
        comment: str | None,
        declared: Collection[str] = (),
    ) -> None:
        """The last of its `tokens` closes it. `declared` are the line's names for results."""
        self.name = name
        self.tokens = tokens
        self.comment = comment
        self.declared = declared
        self.error = parsed if isinstance(parsed, NotationError) else None
        self._parsed = parsed

    def tree(self) -> Node:
        """The unresolved tree. A syntax error waits until now, so that errors come in order."""
        if isinstance(self._parsed, NotationError):
            raise self._parsed.copy()
        return self._parsed

    def like(
        self, name: str | None, tree: Node, tokens: list[Token], entry: RolledEntry | None = None
    ) -> Statement:
        """Another statement of the same line, with this one's comment."""
        other = Statement(name, tree, tokens, self.comment, self.declared)
        other.entry = entry
        return other


class ParsedLine:
    """The statements of a line, up to the first that is faulty.

    `tokens` tell what each word was taken for, and `open_call` is any call that the line ends in.
    With no `symbols`, no word counts as a name.
    """

    open_call: OpenCall | None = None

    def __init__(
        self,
        line: str,
        source: list[Token],
        symbols: SymbolTable | None,
        goal: Goal = "roll",
        part: Part = "line",
    ) -> None:
        self.part = part
        self.line, self._symbols, self.goal = line, symbols, goal
        self.statements: list[Statement] = []
        self.tokens: list[Token] = []
        self._declared: list[str] = []
        try:
            for run, comment in self._parts(source):
                if self.statements and len(run) == 1:  # a comment by itself is for all before it
                    for statement in self.statements:
                        statement.comment = statement.comment or comment
                elif not self._parse(run, comment):
                    break
        except NotationError as error:
            self.statements = [Statement(None, error, source[-1:], None)]
        except RecursionError:  # calls within calls
            self.statements = [
                Statement(None, messages.too_deep((0, len(line))), source[-1:], None)
            ]

    def _parts(self, source: list[Token]) -> Iterator[tuple[list[Token], str | None]]:
        """Yield each run of tokens that an END closes, and its comment."""
        while source:
            kinds = kind.kinds_of(source)
            stop = kinds.index(END) + 1
            part, source = source[:stop], source[stop:]
            if COMMENT not in kinds[:stop]:
                yield part, None
                continue
            *before, comment = part[: kinds.index(COMMENT) + 1]
            if (after := part[len(before) + 1]).kind != END:
                raise messages.text_after_comment(after)
            if (cut := self._roll_inside(comment)) is None:
                yield [*before, after], comment.text or None
            else:
                text = self.line[comment.start + 1 : cut].strip().rstrip(",; ")
                yield [*before, after], text or None
                source = tokenize_part(self.line, cut, comment.end) + source

    def _roll_inside(self, comment: Token) -> int | None:
        """Where a roll starts in a comment, as a second comment shows in `d20 # hit, d8 # harm`."""
        if self.part == "operand" or not (self._symbols and "#" in comment.text):
            return None
        for text in re.compile(r"(?<=\s#)[^#]+(?=\s#)").finditer(self.line, *comment.span):
            for separator in islice(re.finditer("[,;]", text[0]), _MOST_TRIED):
                start = text.start() + separator.end()
                if _is_roll(self.line, tokenize_part(self.line, start, text.end()), self._symbols):
                    return start
        return None

    def _parse(self, source: list[Token], comment: str | None) -> bool:
        """Add the statements among some tokens, and return whether all are sound."""
        parser_type = ConditionParser if self.goal == "condition" else WordParser
        parser = parser_type(self.line, source, self._symbols, self._declared)
        is_sound = True
        while is_sound:
            name = parser.advance().text if parser.next.kind == kind.NAME else None
            parser.item = Item(parser.index, 0, kind.SEPARATOR)
            parsed: Node | NotationError
            try:
                parsed = grammar.whole(parser, self.goal)
            except NotationError as error:
                parsed, is_sound = error, False
                parser.skip_item()
            tokens = parser.tokens[parser.item.start : parser.index + 1]
            self.statements.append(Statement(name, parsed, tokens, comment, self._declared))
            if parser.next.kind == END:
                break
            parser.advance()
        while parser.next.kind != END:
            parser.advance()
        self.tokens += parser.tokens
        self.open_call = parser.open_call
        if not is_sound or len(self.statements) > 1:
            _check_tokens(parser.tokens, self.line)
        return is_sound


def _check_tokens(tokens: list[Token], line: str) -> None:
    """Refuse a stray character, a broken label or an unclear space, which explain other faults."""
    for token in tokens:
        if token.kind in (kind.STRAY, kind.TEXT, ":"):
            if token.kind == kind.STRAY and token.text == "#":
                raise messages.comment_without_space(token.start)
            raise messages.stray_character(line[token.start], token.start)
        if token.kind == kind.MALFORMED:
            raise messages.badly_enclosed(token, line[token.end :])
        if token.kind == "[[":
            raise messages.unclosed_inline_roll(token)
    for number, gap, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if gap.kind == GAP and number.kind == kind.NUMBER and number.spaced:
            raise messages.space_or_gap(number, after)


def _is_roll(line: str, tokens: list[Token], symbols: SymbolTable) -> bool:
    """Whether some tokens parse, have dice, and hold no unknown word."""
    try:
        trees = [each.tree() for each in ParsedLine(line, tokens, symbols).statements]
    except NotationError:
        return False
    below: list[Node | Apply] = [node for tree in trees for node in queries.walk(tree)]
    names = [node.name for node in below if isinstance(node, nodes.Name | Apply)]
    are_known = all(symbols.is_local(name) or symbols.find(name) for name in names)
    has_dice = any(isinstance(node, nodes.DiceTerm | Apply | EntryRoll) for node in below)
    return are_known and (has_dice or any(map(symbols.has_dice, names)))


def chart_statement(chart: Chart, symbols: SymbolTable) -> Statement:
    """A chart as a block that names its argument `n`, and picks a row by a chain of `if`s."""

    def placed(node: Node, word: str | None = None) -> Node:
        token = Token(kind.WORD, word, 0, 0) if word else None
        return node._with_origin(nodes.Origin((0, 0), queries.depth_of(node), word=token))

    tree, start = None, len(chart.text) + 1
    for highest, text in reversed(chart.rows):
        start -= len(text) + 1
        tokens = tokenize_part(chart.text, start, start + len(text))
        first, *others = ParsedLine(chart.text, tokens, symbols).statements
        if first.error or others or first.name or "vs" in kind.kinds_of(first.tokens):
            error = first.error or messages.not_a_row(tokens[0])
            return Statement(None, error, first.tokens, None, ["n"])
        row = first.tree()._with_origin(first.tree().origin._replace(is_bracketed=True))
        if tree is not None and highest is not None:
            bound = (
                nodes.Number(highest) if highest >= 0 else nodes.Unary("-", nodes.Number(-highest))
            )
            test = placed(nodes.Comparison("<=", placed(nodes.Name("n"), "n"), bound))
            row = placed(nodes.If(test, row, tree))
        tree = row
    assert tree
    number = nodes.Binding("n", placed(nodes.Name(chart.parameter), chart.parameter))
    return Statement(None, placed(nodes.Block((number,), tree)), tokens, None)


def names_before_dice(statements: Sequence[Statement]) -> dict[int, str]:
    """Each name that looks like the count of the next roll, as `hits` does in `hits d6`.

    The keys are the offsets at which those next rolls start.
    """
    rolls = pairwise([statement.tokens for statement in statements])
    pairs = [(before[-2], after[0]) for before, after in rolls if before[-1].kind == GAP]
    return {die.start: name.text for name, die in pairs if name.kind in USES and die.kind == "d"}
