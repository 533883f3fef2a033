"""Text with more than one reading. It is refused, and the hint spells out each reading."""

from __future__ import annotations

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.cursor import Cursor, Term
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion
from dice_cli.core.syntax.nodes import Condition, Node
from dice_cli.core.syntax.queries import has_dice, is_pool, literal
from dice_cli.core.syntax.spelling import spell
from dice_cli.core.syntax.tokens import DIE, NUMBER, Token
from dice_cli.core.text import quote

# Examples, for where the table of habits cannot mend the line itself.
_TO_EXPLODE = Suggestion("to explode", "3d6!")
_TO_MULTIPLY = Suggestion("to multiply", "3d6*10")
_TO_REPEAT = Suggestion("for several rolls", "6 of 4d6")


def _ambiguous(message: str, where: Token, *suggestions: Suggestion) -> Refusal:
    return Refusal("AMBIGUOUS_NOTATION", message, where, suggestions)


def foreign_spelling(cursor: Cursor) -> Refusal | None:
    """Refuse `3d6x10`, `6x4d6`, `4d6e6`, `4d6p1` and `6 3d6`, if that is what comes next."""
    before, token, after = cursor.previous, cursor.next, cursor.peek(1)
    starts_roll = before is cursor.peek(-2) and before.kind == NUMBER
    if token.kind == NUMBER and after.kind in DIE and starts_roll:
        message = "a number before dice repeats them in some rollers"
        return _ambiguous(message, before, _TO_REPEAT, _TO_MULTIPLY)
    if token.kind not in ("x", "e", "p") or token.word.lower() not in _foreign_words(token.kind):
        return None
    message = f"other rollers read '{token.kind}' in conflicting ways"
    return _ambiguous(
        message, token, _TO_EXPLODE, *[_TO_MULTIPLY, _TO_REPEAT] * (token.kind == "x")
    )


def _foreign_words(letter: str) -> set[str]:
    """The letter as it stands beside dice or a keyword, rather than inside some word."""
    before, after = ("", "df", "kh", "kl"), ("", "o", "d", "df")
    return {start + letter + end for start in before for end in after}


def drop_or_dice(cursor: Cursor, left: Term, die: Token) -> Refusal:
    pool = f"({spell(left.node)})"
    return _ambiguous(
        "this 'd' may drop dice, or roll as many dice as the total before it",
        die,
        Suggestion("to drop the lowest", "4d6dl1", die.start, die.end, "dl"),
        Suggestion("to roll that many", "(1d4)d6", left.first.start, die.start, pool),
        Suggestion("to add a die", "1d4+d6", die.start, die.start, "+"),
    )


def drop_or_roll(gap: Token, die: Token) -> Refusal:
    return _ambiguous(
        "this 'd' may drop dice, or start another roll",
        die,
        Suggestion("to drop the lowest", "4d6dl1", gap.start, die.end, "dl"),
        Suggestion("for two rolls", "4d6, d4", gap.start, gap.end, ", "),
    )


def two_keeps(left: Term, word: Token) -> Refusal:
    assert isinstance(left.node, nodes.KeepDrop)
    span = left.first.start, word.start
    return _ambiguous(
        "the second keep may look at the whole pool, or at what the first one left",
        word,
        Suggestion("for what is left", "(3d20kh2)kl1", *span, f"({spell(left.node)})"),
        Suggestion("for the whole pool", "3d20kl1", *span, spell(left.node.target)),
    )


def arithmetic_before_count(
    cursor: Cursor, left: Term, comparator: Token, success: Condition
) -> Refusal:
    span = left.first.start, cursor.previous.end
    meaning, example, test = total_test(left.node, success)
    versus = Suggestion(meaning, example, *span, spell(test) if test else None)
    if isinstance(test, nodes.Versus) and test.roll is left.node:  # the user's own text can stay
        versus = Suggestion(
            meaning, example, comparator.start, span[1], f" vs {spell(test.target)}"
        )
    counted = spell(_count_the_pool(left.node, success))
    return _ambiguous(
        f"{quote(comparator.text)} after arithmetic may compare the total, or count dice",
        comparator,
        versus,
        Suggestion("to count dice", "(10d10>=6)+2", *span, counted),
    )


def total_test(roll: Node, condition: Condition) -> tuple[str, str, Node | None]:
    """How to test a roll's total by a condition: in words, as an example, and as a tree."""
    comparator, operand = condition.comparator, condition.operand
    if comparator in (">", "<") and isinstance(number := literal(operand), int) and number > 0:
        operand = nodes.Number(number + (1 if comparator == ">" else -1))
        comparator += "="
    if comparator[0] == "<" and comparator != "<>":
        test = nodes.Versus(operand, roll) if comparator == "<=" else None
        return "for a total of at most that", "12 vs 3d6", test
    test = nodes.Versus(roll, operand) if comparator == ">=" else None
    return "for a total of at least that", "1d20+5 vs 15", test


def _count_the_pool(node: Node, success: Condition) -> Node:
    """Move a count onto the nearest pool in some arithmetic."""
    if isinstance(node, nodes.Unary):
        return nodes.Unary(node.operator, _count_the_pool(node.operand, success))
    if not isinstance(node, nodes.Binary) or is_pool(node):
        return nodes.SuccessCount(node, success)
    if has_dice(node.right):
        return nodes.Binary(node.operator, node.left, _count_the_pool(node.right, success))
    return nodes.Binary(node.operator, _count_the_pool(node.left, success), node.right)


def arithmetic_after_count(
    cursor: Cursor, left: Term, count: nodes.SuccessCount, operator: Token
) -> Refusal:
    span = left.first.start, cursor.previous.end
    threshold = Suggestion("to change the threshold", "10d10>=(6+2)")
    operand, term = cursor.previous, cursor.peek(1)
    if operand.kind == term.kind == NUMBER and not operand.variable:
        bracket = f"({operand.text}{operator.kind}{term.text})"
        threshold = Suggestion(
            threshold.meaning, threshold.example, operand.start, term.end, bracket
        )
    return _ambiguous(
        f"{quote(operator.text)} after a count may change the count, or its threshold",
        operator,
        Suggestion("to change the count", "(10d10>=6)+2", *span, f"({spell(count)})"),
        threshold,
    )


def roll_without_dice(roll: list[Token], before: list[Token], after: list[Token]) -> Refusal:
    """The `roll` is one of two neighbours, `before` and `after`."""
    separator, left, right = before[-1], before[-2], after[0]
    between = separator.start, separator.end
    suggestions = [Suggestion("to add it", "1d20+3", *between, "+")]
    is_in_number = left.kind == right.kind == NUMBER and left.end + 1 == right.start
    is_sides = len(before) > 2 and before[-3].kind == "d"
    if separator.kind == "," and is_in_number and not is_sides:
        if len(right.text) == len("000"):
            suggestions = [Suggestion("for thousands", "1000*2d6", *between, "")]
        else:
            suggestions = [Suggestion("for a decimal point", "2d6*1.5", *between, ".")]
    where = Token(roll[0].kind, roll[0].text, roll[0].start, roll[-2].end)
    refusal = _ambiguous("one of several rolls has no dice", where, *suggestions)
    refusal.is_explained = roll[0].variable is not None  # a name is no stray word
    return refusal
