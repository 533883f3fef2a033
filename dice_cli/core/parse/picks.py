"""The words by which a player names dice to reroll: `3`, `-`, `<5`, `2..5` and `skull`."""

from collections.abc import Sequence

from dice_cli.core import DieType, Record
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.dice import condition_test
from dice_cli.core.limits import MAX_DIGITS
from dice_cli.core.tokens import END, NUMBER, Cursor, Token


class Pick(Record):
    """One such word. A face names one die, and a condition or a run names all that meet it."""

    text: str
    span: tuple[int, int]
    names_one: bool
    conditions: tuple[tuple[str, int], ...] = ()  # each a comparator and a number; all must hold
    is_sign: bool = False  # a bare `+` or `-`, which only Fate dice show

    def meets(self, die_type: DieType, face: int) -> bool:
        """Whether a die of this type that shows this face is one that the word names."""
        if not self.conditions:
            words = die_type.symbols[face - 1] or ["blank"] if die_type.symbols else []
            return self.text in words
        tests = [condition_test(*condition) for condition in self.conditions]
        return all(test(face) for test in tests) and (die_type.is_fate or not self.is_sign)


def read_picks(words: Sequence[Token]) -> tuple[Pick, ...]:
    """The picks among some tokens. Commas may stand between them."""
    cursor, picks = Cursor([*words, Token(END, "", 0, 0)]), []
    while not cursor.at_end:
        if not cursor.accept(","):
            picks.append(_pick(cursor))
    return tuple(picks)


def _pick(cursor: Cursor) -> Pick:
    start, first = cursor.index, cursor.next
    conditions: tuple[tuple[str, int], ...] = ()
    names_one, is_sign = True, False
    if first.kind in COMPARATORS and _is_face(cursor, 1):
        conditions, names_one = ((cursor.advance().kind, _face(cursor)),), False
    elif _is_face(cursor, 0):
        conditions = (("=", face := _face(cursor)),)
        if cursor.next.kind == ".." and _is_face(cursor, 1):
            cursor.advance()
            low, high = sorted([face, _face(cursor)])
            conditions, names_one = ((">=", low), ("<=", high)), False
    elif first.kind in ("+", "-"):
        conditions, is_sign = (("=", int(cursor.advance().kind + "1")),), True
    else:  # a symbol, which may be any word
        cursor.advance()
        while not (cursor.at_end or cursor.next.spaced or cursor.next.kind == ","):
            cursor.advance()
    text = "".join(token.text for token in cursor.tokens[start : cursor.index])
    return Pick(text, (first.start, cursor.previous.end), names_one, conditions, is_sign)


def _is_face(cursor: Cursor, offset: int) -> bool:
    """Whether a whole number, perhaps straight after its sign, starts `offset` tokens ahead."""
    is_signed = cursor.peek(offset).kind in ("+", "-") and not cursor.peek(offset + 1).spaced
    number = cursor.peek(offset + is_signed)
    return number.kind == NUMBER and number.text.isdigit() and len(number.text) <= MAX_DIGITS


def _face(cursor: Cursor) -> int:
    sign = "" if cursor.next.kind == NUMBER else cursor.advance().kind
    return int(sign + cursor.advance().text)
