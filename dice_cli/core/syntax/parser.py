"""The machinery of the parser: the Pratt loop, brackets, operands, spans and depth."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.errors import EvaluationError
from dice_cli.core.limits import MAX_DEPTH
from dice_cli.core.numbers import from_decimal
from dice_cli.core.syntax import diagnostics, nodes
from dice_cli.core.syntax.cursor import Cursor, Term
from dice_cli.core.syntax.diagnostics.refusal import Refusal, too_deep
from dice_cli.core.syntax.length import Length, size_of
from dice_cli.core.syntax.nodes import Condition, Node
from dice_cli.core.syntax.queries import names_a_pool
from dice_cli.core.syntax.tokens import CLOSER_OF, NAME, NUMBER, Token

Prefix: TypeAlias = "Callable[[Parser], Node]"
Infix: TypeAlias = "Callable[[Parser, Term, Token], Node]"


class Parser(Cursor):
    """Reads tokens by a table of prefix rules and a table of infix rules.

    It counts levels and brackets on the way down, at no more than two Python frames for each,
    so that the deepest notation allowed fits the default recursion limit.
    """

    def __init__(
        self,
        tokens: list[Token],
        origin: int,
        length: Length,
        pools: dict[str, bool],
        prefix: Mapping[str, Prefix],
        infix: Mapping[str, tuple[int, Infix]],
    ) -> None:
        super().__init__(tokens, origin)
        self.length = length
        self.pools = pools  # each name in force, and whether it names a pool
        self._prefix = prefix
        self._infix = infix
        self._levels = 0
        self.brackets = 0  # how many are open

    def expression(self, looser: int, levels: int = 1) -> Node:
        """Read all that binds tighter than `looser`. It stands `levels` deeper in the tree."""
        first = self.next
        self.descend(levels)
        if first.kind not in self._prefix:
            raise diagnostics.mistakes.no_term(self)
        node = self._prefix[first.kind](self)
        is_bracketed = first.kind in CLOSER_OF
        while (rule := self._infix.get(self.next.kind)) and rule[0] > looser:
            left = Term(node, first, is_bracketed)
            node, is_bracketed = self.place(rule[1](self, left, self.advance()), first), False
        self._levels -= levels
        return node

    def descend(self, levels: int) -> None:
        self._levels += levels
        if self._levels > MAX_DEPTH:
            raise too_deep(self.next)

    def number(self) -> Node:
        token = self.advance()
        try:
            return self.place(nodes.Number(from_decimal(token.text)), token)
        except EvaluationError as error:
            raise Refusal(error.code, error.message, token, error.hint) from None

    def bracket(self, levels: int = 0) -> Node:
        """`(x)`, `{x}`, which is the same, a group or a block."""
        opener = self.open()
        if self.next.kind == NAME and opener.kind == "(":
            return self._block(opener, max(levels, 1) + 1)
        is_group = self._at_copies  # even `{1 of x}` is
        members: list[Node] = []
        while not members or (opener.kind == "{" and self.accept(",")):
            copied = self.copies()
            members += copied(self.expression(0, levels))
        self.close(opener)
        if opener.game:
            from dice_cli.core.syntax.game_rolls import settled

            return nodes.with_game(settled(members[0], {}), opener.game)
        if len(members) == 1 and not is_group:
            return members[0]
        return self.place(nodes.Group(tuple(members)), opener)

    @property
    def _at_copies(self) -> bool:
        return self.next.kind == NUMBER and self.peek(1).kind == "of"

    def copies(self) -> Callable[[Node], list[Node]]:
        """Read any `3 of`. The function that this gives copies the item that is read next."""
        first, count = self.next, 1
        while self._at_copies:
            count *= int(self.advance().text)
            self.advance()
        start, length = self._index, self.length.characters

        def copied(item: Node) -> list[Node]:
            size = size_of(self._tokens[start : self._index]) + self.length.characters - length
            self.length.add_copies(count, size, first.start, self.previous.end)
            return [item] * count

        return copied if count > 1 else lambda item: [item]

    def _block(self, opener: Token, levels: int) -> Node:
        bindings = []
        while self.next.kind == NAME:
            name, roll = self.advance().text, self.expression(0, levels)
            if not self.accept(","):
                raise diagnostics.misuses.unfinished_block(self)
            bindings.append(nodes.Binding(name, roll))
            self.pools[name] = names_a_pool(roll, self.pools)
        last = self.expression(0, levels)
        self.close(opener)
        return self.place(nodes.Block(tuple(bindings), last), opener)

    def open(self) -> Token:
        self.brackets += 1
        if self.brackets > MAX_DEPTH:
            raise too_deep(self.next)
        return self.advance()

    def close(self, opener: Token) -> None:
        if not self.accept(CLOSER_OF[opener.kind]):
            raise diagnostics.mistakes.unclosed(self, opener)
        self.brackets -= 1

    @property
    def at_operand(self) -> bool:
        return self.next.kind == NUMBER or self.next.kind in CLOSER_OF

    def operand(self, levels: int = 2) -> Node:
        """Read one number or bracket, with its minus if it has one: the `-1` of `4dFr-1`."""
        first = self.next
        is_negative = self.accept("-")
        if not self.at_operand:
            raise diagnostics.mistakes.no_operand(self)
        node = self.number() if self.next.kind == NUMBER else self.bracket(levels)
        return self.place(nodes.Unary("-", node), first) if is_negative else node

    @property
    def at_condition(self) -> bool:
        return self.at_operand or self.next.kind in COMPARATORS

    def comparator(self) -> str:
        """The comparator of a condition. A bare operand means `=`."""
        return self.advance().kind if self.next.kind in COMPARATORS else "="

    def condition(self) -> Condition:
        return Condition(self.comparator(), self.operand())
