"""The machinery of the parser: the Pratt loop, brackets, operands, spans and limits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, TypeAlias

from dice_cli.core import MAX_DEPTH, MAX_LENGTH, EvaluationError, Record
from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS, from_decimal
from dice_cli.core.syntax import kinds, nodes, queries, rewrites
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.errors.messages import Refusal
from dice_cli.core.syntax.nodes import Condition, Node, ResultKind
from dice_cli.core.syntax.tokens import CLOSER_OF, KEEP_OF, NAME, NUMBER, Cursor, Faces, Token

_ENCLOSING = {*CLOSER_OF, *FUNCTIONS}  # they open a term that a bracket closes

Prefix: TypeAlias = "Callable[[Parser], Node]"


class Infix(Record):
    """The rule for a token that may follow a term."""

    level: int  # how tightly it binds to that term
    parse: Callable[[Parser, Term, Token], Node]  # reads the rest, and builds the node
    needs_operand: bool = True  # so a roll cannot end after it
    aliases: tuple[str, ...] = ()  # its other spellings


class Term:
    """The node that stands left of an operator or a modifier, and its first token."""

    def __init__(self, node: Node, first: Token, is_bracketed: bool) -> None:
        self.node = node
        self.first = first
        self.bare = None if is_bracketed else node  # for rules that hold "straight after" it


class Length:
    """Counts a line's characters against the limit, as if all that it stands for were written."""

    def __init__(self, line: str) -> None:
        self.characters = len(line)

    def add(self, characters: int, start: int, end: int) -> None:
        """Count what the text from `start` to `end` adds, before it is written out."""
        self.characters += characters
        if self.characters > MAX_LENGTH:
            raise messages.too_long((start, end))

    def add_copies(self, count: int, size: int, start: int, end: int) -> None:
        """Count all but the first of so many copies of `size` characters, with their commas."""
        self.add((count - 1) * (size + len(",")), start, end)


def size_of(tokens: Iterable[Token]) -> int:
    return sum(len(token.text) for token in tokens)


class Parser(Cursor):
    """Reads the tokens of one roll by a table of prefix rules and a table of infix rules.

    It counts levels and brackets on the way down, at no more than two Python frames for each,
    so that the deepest notation allowed fits the default recursion limit.
    """

    prefix: ClassVar[Mapping[str, Prefix]]
    infix: ClassVar[Mapping[str, Infix]]

    def __init__(
        self, tokens: list[Token], length: Length, results: dict[str, ResultKind], offset: int = 0
    ) -> None:
        super().__init__(tokens)
        self._offset = offset  # where this roll starts in its line: spans count from there
        self.length = length
        self.results = results  # each name in force, and what it holds
        self._levels = 0
        self._brackets = 0

    def expression(self, looser: int = 0, levels: int = 1) -> Node:
        """Read all that binds tighter than `looser`. It stands `levels` deeper in the tree."""
        first = self.next
        self.descend(levels)
        if first.kind not in self.prefix:
            raise messages.no_term(self)
        node = self.prefix[first.kind](self)
        is_bracketed = first.kind in _ENCLOSING
        while (rule := self.infix.get(self.next.kind)) and rule.level > looser:
            left = Term(node, first, is_bracketed)
            if self.next.ends_roll and not queries.is_single_die(left.bare):
                break
            node, is_bracketed = self.place(rule.parse(self, left, self.advance()), first), False
        self._levels -= levels
        return node

    def with_last_word(self, roll: Node) -> Node:
        """The roll that was just read, with the advantage of an `adv` or `dis` that ends it."""
        if not self.next.ends_roll:
            return roll
        word = self.advance()
        if (changed := rewrites.with_advantage(roll, KEEP_OF[word.kind])) is None:
            raise messages.no_die_for_advantage(word)
        if changed.origin.depth > MAX_DEPTH:
            raise messages.too_deep(word)
        return changed

    def place(self, node: Node, first: Token) -> Node:
        """Give a new node its span, from `first` to the last token read, and check its depth."""
        end = first.start if first is self.next else self.tokens[self.index - 1].end
        node.origin.span = first.start - self._offset, end - self._offset
        if node.children:
            node.origin.depth = queries.depth_of(node)
            if node.origin.depth > MAX_DEPTH:
                raise messages.too_deep(self.previous)
        return node

    def descend(self, levels: int) -> None:
        self._levels += levels
        if self._levels > MAX_DEPTH:
            raise messages.too_deep(self.next)

    def number(self) -> Node:
        token = self.advance()
        try:
            return self.place(nodes.Number(from_decimal(token.text)), token)
        except EvaluationError as error:
            raise Refusal(error.code, error.message, token, error.hint or "") from None

    def bracket(self, levels: int = 0) -> Node:
        """Read a term in brackets, a group or a block. `{x}` is no group, but `{1 of x}` is."""
        opener = self.open()
        is_braced, has_copies = opener.kind == "{", self._at_copies
        if self.next.kind == NAME and not is_braced:
            return self._block(opener, max(levels, 1) + 1)
        members: list[Node] = []
        while not members or (is_braced and self.accept(",")):
            copied = self.copies()
            members += copied(self.with_last_word(self.expression(0, levels)))
        self.close(opener)
        if len(members) > 1 and not is_braced:  # the bound of `4d6max(2 of 3)` is one number
            raise messages.misplaced_copies(opener.through(self.previous))
        if len(members) > 1 or (is_braced and has_copies):
            return self.place(nodes.Group(tuple(members)), opener)
        node = members[0]
        if opener.game:
            node = rewrites.folded(node, {})
            node.origin.game, node.origin.written = opener.game.game, opener.game
            node.origin.is_from_game = True
        node.origin.is_bracketed = True
        return node

    @property
    def _at_copies(self) -> bool:
        return self.next.kind == NUMBER and self.peek(1).kind == "of"

    def copies(self) -> Callable[[Node], list[Node]]:
        """Read any `3 of`, and return a function that so copies the item that is read next."""
        first, count = self.next, 1
        while self._at_copies:
            count *= int(self.advance().text)
            self.advance()
        start, length = self.index, self.length.characters

        def copied(item: Node) -> list[Node]:
            size = size_of(self.tokens[start : self.index]) + self.length.characters - length
            self.length.add_copies(count, size, first.start, self.previous.end)
            return [item] * count

        return copied if count > 1 else lambda item: [item]

    def _block(self, opener: Token, levels: int) -> Node:
        bindings = []
        while self.next.kind == NAME:
            name, roll = self.advance(), self.expression(0, levels)
            if self.next.kind == "vs":
                raise messages.after_term(self)
            if not self.accept(","):
                raise messages.unfinished_block(self.next)
            if name.faces:
                _give_faces(roll, name.faces, name)
            bindings.append(nodes.Binding(name.text, roll))
            self.results[name.text] = queries.result_kind(roll, self.results)
        last = self.expression(0, levels)
        self.close(opener)
        return self.place(nodes.Block(tuple(bindings), last), opener)

    def open(self) -> Token:
        self._brackets += 1
        if self._brackets > MAX_DEPTH:
            raise messages.too_deep(self.next)
        return self.advance()

    def close(self, opener: Token) -> None:
        if not self.accept(CLOSER_OF[opener.kind]):
            raise messages.unclosed(self, CLOSER_OF[opener.kind])
        self._brackets -= 1

    @property
    def at_operand(self) -> bool:
        return self.next.kind == NUMBER or self.next.kind in CLOSER_OF

    def operand(self, levels: int = 2) -> Node:
        """Read one number or bracket, with its minus if it has one: the `-1` of `4dFr-1`."""
        first = self.next
        is_negative = self.accept("-")
        if not self.at_operand:
            raise messages.no_operand(self)
        node = self.number() if self.next.kind == NUMBER else self.bracket(levels)
        return self.place(nodes.Unary("-", node), first) if is_negative else node

    def optional_condition(self) -> Condition | None:
        return self.condition() if self.at_operand or self.next.kind in COMPARATORS else None

    def condition(self) -> Condition:
        """Read a comparator and its operand. With no comparator, it is `=`."""
        comparator = self.advance().kind if self.next.kind in COMPARATORS else "="
        return Condition(comparator, self.operand())


def _give_faces(pool: Node, faces: Faces, name: Token) -> None:
    """Make a named pool's dice symbol dice, or refuse the game if the faces do not fit them."""
    pool.origin.faces = faces
    if isinstance(pool, nodes.Dice) and queries.constant(pool.sides) == len(faces.words):
        return
    if not (queries.is_pool(pool) and kinds.pooled_children(pool)):
        raise messages.wrong_faces(name, faces, pool)
    for part in pool.children[: kinds.pooled_children(pool)]:
        _give_faces(part, faces, name)
