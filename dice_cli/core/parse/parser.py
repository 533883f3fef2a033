"""The machinery of the parser: the Pratt loop, brackets, operands, spans and limits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import count
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from dice_cli.core import MAX_DEPTH, EvaluationError, Record, Value
from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS, from_decimal
from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.parse.length import LengthLimit, size_of
from dice_cli.core.resolve import rewrites
from dice_cli.core.tokens import (
    CLOSER_OF,
    GAME,
    KEEP_OF,
    NAME,
    NUMBER,
    RESULT,
    Cursor,
    Faces,
    Token,
)
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Condition, Node, Origin, ResultType

if TYPE_CHECKING:
    from dice_cli.core.resolve.game_rolls import GameRolls

_ENCLOSING = {*CLOSER_OF, *FUNCTIONS, GAME}  # they open a term that a bracket closes
_serials = count(1)

Prefix: TypeAlias = "Callable[[Parser], Node]"


class Infix(Record):
    """The rule for a token that may follow a term."""

    precedence: int  # how tightly it binds to that term
    parse: Callable[[Parser, Term, Token], Node]  # reads the rest, and builds the node
    may_end_roll: bool = False  # it needs no operand
    aliases: tuple[str, ...] = ()  # its other spellings


class Term:
    """The node that stands left of an operator or a modifier, and its first token."""

    def __init__(self, node: Node, first: Token, bare: Node | None) -> None:
        self.node = node
        self.first = first
        self.bare = bare  # the node unless it is in brackets, for rules about "straight after" it


class Parser(Cursor):
    """Reads the tokens of one roll by a table of prefix rules and a table of infix rules.

    It counts levels and brackets on the way down, at no more than two Python frames for each,
    so that the deepest notation allowed fits the default recursion limit.
    """

    prefix: ClassVar[Mapping[str, Prefix]]
    infix: ClassVar[Mapping[str, Infix]]

    def __init__(
        self,
        tokens: list[Token],
        length: LengthLimit,
        results: Mapping[str, ResultType],
        offset: int = 0,
    ) -> None:
        super().__init__(tokens)
        self._offset = offset  # where this roll starts in its line: spans count from there
        self.length = length
        self.results = results  # each name in force, and what it holds
        self.faces: Mapping[str, Faces] = {}  # of symbol dice by their pool's name, in a recipe
        self.agains: list[nodes.Again] | None = None  # of the innermost block, if one is open
        self._levels = 0
        self._brackets = 0

    @property
    def game_rolls(self) -> GameRolls:
        """What makes a game's roll here. Most lines start sooner without its code."""
        from dice_cli.core.resolve.game_rolls import GameRolls

        return GameRolls(self.results, self.length)

    def expression(self, min_precedence: int = 0, levels: int = 1) -> Node:
        """Read all that binds tighter than `min_precedence`. It stands `levels` deeper in the tree."""
        first = self.next
        self.descend(levels)
        if first.kind not in self.prefix:
            raise messages.no_term(self)
        node = self.prefix[first.kind](self)
        bare = None if first.kind in _ENCLOSING else node
        while (rule := self.infix.get(self.next.kind)) and rule.precedence > min_precedence:
            if self.next.ends_roll and not queries.is_single_die(bare):
                break
            node = bare = self.place(
                rule.parse(self, Term(node, first, bare), self.advance()), first
            )
        self._levels -= levels
        return node

    def with_macros_bonus(self, roll: Node, first: Token) -> Node:
        """A whole roll that was just read, in which `shoot+1` gives a game's roll its bonus."""
        if first.opens_macro and isinstance(queries.split_sum(roll)[0], nodes.GameRoll):
            return self.game_rolls.with_sum_as_bonus(roll)
        return roll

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
        """A new node with its span, from `first` to the last token read, unless it is too deep."""
        span = first.start - self._offset, self.tokens[self.index - 1].end - self._offset
        depth = queries.depth_of(node) if node.children else 1
        if depth > MAX_DEPTH:
            raise messages.too_deep(self.previous)
        if (old := node.origin).serial:  # it has had a place, as what `crit` returns may have
            return node._with_origin(old._replace(span=span, depth=depth))
        return node._with_origin(Origin(span, depth, next(_serials)))

    def descend(self, levels: int) -> None:
        """Go some levels deeper into the tree, or with a negative number come back up."""
        self._levels += levels
        if self._levels > MAX_DEPTH:
            raise messages.too_deep(self.next)

    def number(self) -> Node:
        token = self.advance()
        try:
            return self.number_at(from_decimal(token.text), token.start, token.end)
        except EvaluationError as error:
            raise NotationError(error.code, error.message, token, error.hint or "") from None

    def number_at(self, value: Value, start: int, end: int) -> Node:
        """A new number that stands for the text from `start` to `end`, which may be empty."""
        span = start - self._offset, end - self._offset
        return nodes.Number._at(value, Origin(span, 1, next(_serials)))

    def bracket(self, levels: int = 0) -> Node:
        """Read a term in brackets, a group or a block. `{x}` is no group, but `{1 of x}` is."""
        opener = self.open()
        is_braced, has_copies = opener.kind == "{", self._at_copies
        if self.next.kind == NAME and not is_braced:
            return self._block(opener, max(levels, 1) + 1)
        members: list[Node] = []
        while not members or (is_braced and self.accept(",")):
            copied, first = self.copies(), self.next
            item = self.expression(0, levels)
            item = self.with_macros_bonus(item, first) if opener.opens_macro else item
            members += copied(self.with_last_word(item))
        self.close(opener)
        if len(members) > 1 and not is_braced:  # the bound of `4d6max(2 of 3)` is one number
            raise messages.misplaced_copies(opener.through(self.previous))
        if len(members) > 1 or (is_braced and has_copies):
            return self.place(nodes.Group(tuple(members)), opener)
        return members[0]._with_origin(members[0].origin._replace(is_bracketed=True))

    @property
    def _at_copies(self) -> bool:
        return self.next.kind in (NUMBER, RESULT) and self.peek(1).kind == "of"

    def copies(self) -> Callable[[Node], list[Node]]:
        """Read any `3 of`, and return a function that so copies the item that is read next."""
        if not self._at_copies:
            return lambda item: [item]
        first, known, waiting = self.next, 1, []
        while self._at_copies:
            if (number := self.advance()).kind == NUMBER:
                known *= int(number.text)
            else:  # a parameter of a game
                waiting.append(self.place(nodes.Name(number.text), number))
            self.advance()
        start, length = self.index, self.length.characters

        def copied(item: Node) -> list[Node]:
            size = size_of(self.tokens[start : self.index]) + self.length.characters - length
            self.length.add_copies(known, size, first.start, self.previous.end)
            for name in waiting:
                item = self.place(nodes.Call("of", (name, item)), first)
            return [item] * known

        return copied

    def _block(self, opener: Token, levels: int) -> Node:
        outer, outer_agains, bindings = self.results, self.agains, []
        agains: list[nodes.Again] = []
        self.agains = agains
        self.results = inner = dict(outer)
        while self.next.kind == NAME:
            name, roll = self.advance().text, self.expression(0, levels)
            if self.next.kind == "vs":
                raise messages.after_term(self)
            if not self.accept(","):
                raise messages.unfinished_block(self.next)
            bindings.append(nodes.Binding(name, roll))
            inner[name] = queries.type_of(roll, inner)
            if name in self.faces:  # whether they fit its dice is known once it has its arguments
                inner[name] = ResultType(is_pool=True, faces=self.faces[name])
        last = self.expression(0, levels)
        self.close(opener)
        self.results, self.agains = outer, outer_agains
        block = self.place(nodes.Block(tuple(bindings), last), opener)
        if not agains:
            return block
        from dice_cli.core.resolve.loops import check_loop  # most lines start sooner without it

        assert isinstance(block, nodes.Block)
        check_loop(block, agains, self._offset)
        return self.place(nodes.Loop(block), opener)

    def open(self) -> Token:
        """Read an opening bracket, and return it."""
        self._brackets += 1
        if self._brackets > MAX_DEPTH:
            raise messages.too_deep(self.next)
        return self.advance()

    def close(self, opener: Token) -> None:
        """Read the bracket that closes `opener`, or refuse the text."""
        if not self.accept(CLOSER_OF[opener.kind]):
            raise messages.unclosed(self, CLOSER_OF[opener.kind])
        self._brackets -= 1

    @property
    def at_operand(self) -> bool:
        """Whether a number or a bracket comes next."""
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
