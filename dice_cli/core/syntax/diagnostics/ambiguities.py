"""Text with more than one reading. It is refused, and the hint spells out each reading."""

from __future__ import annotations

from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.cursor import Cursor, Term
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion, repeated
from dice_cli.core.syntax.nodes import Condition, Node
from dice_cli.core.syntax.queries import has_dice, is_pool, literal
from dice_cli.core.syntax.spelling import spell
from dice_cli.core.syntax.tokens import DIE, NUMBER, Token
from dice_cli.core.text import quote


def _ambiguous(message: str, where: Token, *suggestions: Suggestion) -> Refusal:
    return Refusal("AMBIGUOUS_NOTATION", message, where, suggestions)


def foreign_spelling(cursor: Cursor) -> Refusal | None:
    """Refuse `3d6x10`, `6x4d6`, `4d6e6`, `4d6p1` and `6 3d6`, if that is what comes next."""
    before, token, after = cursor.previous, cursor.next, cursor.peek(1)
    starts_roll = before is cursor.peek(-2) and before.kind == NUMBER
    if token.kind == NUMBER and after.kind in DIE and starts_roll:
        gap = before.end, token.start
        multiply = Suggestion("to multiply", "6*3d6", *gap, "*")
        message = "a number before dice repeats them in some rollers"
        return _ambiguous(
            message, before, repeated(before.text, before.start, token.start), multiply
        )
    if token.kind not in ("x", "e", "p") or token.text.lower() not in _foreign_words(token.kind):
        return None
    here = token.start, token.end
    message = f"other rollers read '{token.kind}' in conflicting ways"
    explode = Suggestion("to explode", "3d6!=6", *here, "!")
    if token.kind == "x":
        multiply = Suggestion("to multiply", "3d6*10", *here, "*")
        if starts_roll:
            return _ambiguous(
                message, token, repeated(before.text, before.start, token.end), multiply
            )
        repeat = repeated(after.text, token.start, after.end)
        return _ambiguous(message, token, explode, multiply, repeat)
    if token.kind == "e":
        or_more = "" if after.kind in COMPARATORS else ">="
        once = Suggestion("to explode once, on that or more", "4d6!o>=5", *here, f"!o{or_more}")
        return _ambiguous(message, token, explode, once)
    penetrate = Suggestion("to penetrate", "4d6!p", *here, "!p")
    return _ambiguous(message, token, penetrate, Suggestion("to drop", "4d6dl1", *here, "dl"))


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
    target = literal(success.operand)
    versus = Suggestion("for a total of at least that", "1d20+5 vs 15")
    if comparator.kind == ">" and isinstance(target, int):
        replacement = f" vs {target + 1}"
        versus = Suggestion(
            "for a total above that", versus.example, comparator.start, span[1], replacement
        )
    elif comparator.kind in (">=", ">"):
        versus = Suggestion(
            versus.meaning, versus.example, comparator.start, comparator.end, " vs "
        )
    counted = spell(_count_the_pool(left.node, success))
    return _ambiguous(
        f"{quote(comparator.text)} after arithmetic may compare the total, or count dice",
        comparator,
        versus,
        Suggestion("to count dice", "(10d10>=6)+2", *span, counted),
    )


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


def roll_without_dice(roll: Token, separator: Token) -> Refusal:
    between = separator.start, separator.end
    suggestions = [Suggestion("to add it", "1d20+3", *between, "+")]
    if separator.kind == ",":
        suggestions.append(Suggestion("for a decimal point", "2d6*1.5", *between, "."))
    return _ambiguous("one of several rolls has no dice", roll, *suggestions)
