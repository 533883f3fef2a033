"""Refuses notation that parses, but whose result nobody could want, such as `2d6>=7`.

The checks look at the resolved tree, so brackets, arithmetic and macros hide nothing from them.
"""

from contextlib import suppress

from dice_cli.core import EvaluationError, quote, tokens
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.diagnostics import foreign
from dice_cli.core.diagnostics.messages import FixIt, NotationError, total_test
from dice_cli.core.resolve import bounds
from dice_cli.core.resolve.line import Roll
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Condition
from dice_cli.core.tree.unparser import unparse

# Every such roll has one of these kinds of token.
_SUSPECT = frozenset({*COMPARATORS, *tokens.USES, "!", "!!", "penetrate", "{", "/", "-"})
_REFUSED = [row for row in foreign.FOREIGN_SYNTAX if row.is_refused]
_LIMITS_VALUES = nodes.Reroll | nodes.Clamp | nodes.Filter
_Span = tuple[int, int]


def check(roll: Roll, *, is_whole_line: bool) -> None:
    """Raise a `NotationError` if a roll is misleading."""
    if _SUSPECT.isdisjoint([token.kind for token in roll.tokens]):
        return
    _check_text(roll, is_whole_line=is_whole_line and not roll.source.name)
    pending = [roll.tree]
    while pending:
        node = pending.pop()
        # A game knows its own roll, and only its arguments are the user's.
        pending += nodes.written_parts(node) if isinstance(node, nodes.GameRoll) else node.children
        if isinstance(node, nodes.OnPool):
            span = roll.source.start + node.span.start, roll.source.start + node.span.end
            _check_braces(node, span)
            if isinstance(node, nodes.SuccessCount):
                _check_count(node, span, is_root=node is roll.tree)
            elif isinstance(node, nodes.Explode) and not queries.is_pool(node.target):
                _check_explosion(node, roll, span)


def _refusal(message: str, span: _Span, *fix_its: FixIt) -> NotationError:
    return NotationError("MISLEADING_NOTATION", message, span, fix_its).surely()


def _check_text(roll: Roll, *, is_whole_line: bool) -> None:
    """Refuse another roller's syntax that would roll as something useless here."""
    source = roll.source
    span = source.start, source.start + len(source.notation)
    texts = [source.notation, *source.variable_texts[: foreign.MOST_SEARCHED]]
    if found := foreign.first_in(texts, _REFUSED, is_whole_line=is_whole_line):
        row, text = found
        mended = row.rewritten(text) if len(texts) == 1 else None
        message = f"{quote(text)} means something else here than in {row.roller}"
        raise _refusal(message, span, FixIt(row.meaning, row.ours, *span, mended))


def _check_count(count: nodes.SuccessCount, span: _Span, *, is_root: bool) -> None:
    """Refuse a count that no die, or every die, can pass, unless a variable makes it so."""
    parts = queries.parts_of_pool(count.target)
    numbers = [count.success.operand, *(part.sides for part in parts if type(part) is nodes.Dice)]
    is_variable = any(node._is_variable for each in numbers for node in queries.walk(each))
    if is_variable or any(isinstance(part, _LIMITS_VALUES) for part in parts):
        return
    with suppress(bounds.Unknown, EvaluationError):
        pool = bounds.bounds_of_pool(count.target)
        can_pass, can_miss = bounds.split(pool, count.success) if pool and pool.values else (1, 1)
        if can_pass and can_miss:
            return
        fix_its = [total_test(count.target, count.success, span)]
        if not is_root:  # where a `vs` cannot stand
            test = nodes.Comparison(count.success.comparator, count.target, count.success.operand)
            text = unparse(nodes.If(test, nodes.Number(1)))
            text = text if count.origin.is_bracketed else f"({text})"
            fix_its = [FixIt("for 1 if the total is so", "if 2d6 >= 7 then 1", *span, text)]
        if can_pass and pool and pool.fewest != pool.most:
            fix_its.append(
                FixIt("to count all", "size(2d6!)", *span, f"size({unparse(count.target)})")
            )
        verdict = "every one passes" if can_pass else "none can pass"
        raise _refusal(f"{quote(unparse(count))} counts dice, and {verdict}", span, *fix_its)


def _check_explosion(explode: nodes.Explode, roll: Roll, span: _Span) -> None:
    """Refuse a `!` on a number in a roll that has dice, for which it must have been meant."""
    if not queries.has_dice(roll.tree):
        return
    before = [each for each in queries.walk(roll.tree) if each.span.end <= explode.span.start]
    pools = [each for each in before if queries.holds_dice(each) and queries.is_pool(each)]
    fix_it = FixIt("to explode the dice", "2d6!+3")
    if pools and not roll.source.macro:
        end, text = max(each.span.end for each in pools), roll.source.notation
        mark = text[explode.target.span.end : explode.span.end].lstrip(")}")
        mark_start = explode.span.end - len(mark)
        moved = mark + text[end:mark_start]
        fix_it = fix_it._replace(start=roll.source.start + end, end=span[1], replacement=moved)
    raise _refusal("this '!' stands on a number, so no die explodes", span, fix_it)


def _check_braces(node: nodes.OnPool, span: _Span) -> None:
    """Refuse a list of faces as a condition, as in `4d6r{1,2}`, since braces add up."""
    for condition in queries.conditions_of(node):
        group = condition.operand
        if isinstance(group, nodes.Group) and group.members[1:] and queries.is_numbers_alone(group):
            each = [Condition(condition.comparator, member) for member in group.members]
            fix_it = FixIt(
                "for each of those faces", "4d6r1r2", *span, _for_each(node, condition, each)
            )
            message = (
                f"braces add up, so {quote(unparse(group))} is one number and no list of faces"
            )
            raise _refusal(message, span, fix_it)


def _for_each(node: nodes.OnPool, listed: Condition, each: list[Condition]) -> str | None:
    """Notation that does what a node would, if its `listed` condition meant any of several."""
    tests = [f"{test.comparator}{unparse(test.operand)}" for test in each]
    pool = unparse(node.target)
    match node:
        case nodes.Reroll(conditions=conditions):
            others = [other for other in conditions if other is not listed]
            text = unparse(node._replace(conditions=(*others, *each)))
            return text.replace("r=", "r").replace("ro=", "ro")
        case nodes.Critical(kind=kind):
            return pool + "".join(kind + test for test in tests)
        case nodes.Filter(kind="drop"):
            return pool + "".join(f" drop {test}" for test in tests)
        case nodes.Filter():
            return f"(p: {pool}, {' + '.join(f'(p keep {test})' for test in tests)})"
        case nodes.SuccessCount(failure=None):
            return f"(p: {pool}, {' + '.join(f'(p{test})' for test in tests)})"
        case nodes.Explode(
            nodes.Dice(nodes.Number(count), sides), "standard", once=False, cap=None
        ):
            again = " or ".join(f"x{test}" for test in tests)
            die = f"(x: d{unparse(sides)}, x + (if {again} then again))"
            return die if count == 1 else f"{{{count} of {die}}}"
    return None
