"""What to tell someone whose text is not notation. Backticks hold only what is right to type."""

from __future__ import annotations

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS
from dice_cli.core.errors import Code
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.cursor import Cursor, Term
from dice_cli.core.syntax.diagnostics import ambiguities
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion
from dice_cli.core.syntax.queries import has_dice, is_group, is_pool, walk
from dice_cli.core.syntax.tokens import (
    ARGUMENT,
    CLOSER_OF,
    END,
    GAP,
    LABEL,
    NAME,
    NUMBER,
    TRAILING,
    UNKNOWN,
    Token,
)
from dice_cli.core.text import plural, quote

A_ROLL = "a roll looks like `4dF+2`, `2d6!` or `4d6kh3`; --help shows more"
_CONNECTIVES = ("then", "else", "and", "or", "not")
_EXPLODES = ("!", "!!", "penetrate")


def unexpected(token: Token, message: str, hint: str | list[Suggestion]) -> Refusal:
    code: Code = "UNEXPECTED_END" if token.kind == END else "UNEXPECTED_TOKEN"
    return Refusal(code, message, token, hint)


def wrong_target(word: Token, message: str, hint: str) -> Refusal:
    code: Code = "INVALID_EXPLODE_TARGET" if word.kind in _EXPLODES else "INVALID_MODIFIER_TARGET"
    return Refusal(code, message, word, hint)


def cite(token: Token) -> str:
    if token.kind in (END, GAP, ARGUMENT):
        return "the end" if token.kind == END else "another roll"
    return "a label" if token.kind == LABEL else quote(token.text)


def no_term(cursor: Cursor) -> Refusal:
    token = cursor.next
    if cursor.at_start and cursor.at_end:
        where = "here" if token.kind == END else f"before {cite(token)}"
        return unexpected(token, f"expected a roll {where}, but found none", A_ROLL)
    if token.kind == LABEL:
        return unexpected(token, "a label stands before its term", "write it as in `2d6[fire]`")
    if token.kind == NAME:
        hint = "name a roll of the line, as in `hit: d20`, or of a block, as in `(a: d6, a*a)`"
        return unexpected(token, "a name cannot stand here", hint)
    if token.text.isalpha() and token.kind not in _CONNECTIVES:
        return _unknown_word(cursor, f"{A_ROLL}, and --list shows the macros")
    if cursor.at_start:
        return unexpected(token, f"a roll cannot start with {cite(token)}", A_ROLL)
    message = f"expected a number or dice after {cite(cursor.previous)}, but found {cite(token)}"
    return unexpected(token, message, "put a term there, as in `2d6+3`")


def _unknown_word(cursor: Cursor, hint: str) -> Refusal:
    """A word such as 'sword' lexes as keywords; it is all of it that is wrong."""
    first = last = cursor.next
    offset = 1
    while (after := cursor.peek(offset)).word == first.word and after.start == last.end:
        last, offset = after, offset + 1
    whole = Token(UNKNOWN, first.word, first.start, last.end, variable=first.variable)
    return unexpected(whole, f"{quote(first.word)} is not notation here", hint)


def no_operand(cursor: Cursor) -> Refusal:
    token, before = cursor.next, cursor.previous
    message = f"expected a number after {cite(before)}, but found {cite(token)}"
    if token.kind in (*COMPARATORS, "!"):
        return unexpected(token, message, "compare with = <> < <= > or >=, as in `1d6r<=2`")
    hint = "put a number or a bracket there, as in `2d6r1`, `4d6min2` or `10d10>=(1d4+4)`"
    return unexpected(token, message, hint)


def no_sides(cursor: Cursor, left: Term) -> Refusal:
    message = f"expected the sides after {cite(cursor.previous)}, but found {cite(cursor.next)}"
    hint = "write the sides as in `2d6`, `4dF`, `d%` or `2d(2*3)`"
    if cursor.next.word.isalpha() and cursor.next.word == cursor.previous.word:
        return _unknown_word(cursor, hint)
    if left.bare is not None and is_pool(left.bare):
        hint = "to drop the lowest die, write it as in `4d6dl1`"
    return unexpected(cursor.next, message, hint)


def after_term(cursor: Cursor) -> Refusal:
    """A whole term was read, and what follows neither continues nor ends it."""
    token, before = cursor.next, cursor.previous
    if refusal := ambiguities.foreign_spelling(cursor):
        return refusal
    if token.kind in CLOSER_OF.values():
        removed = Suggestion("without it", "(2d6+1)*2", token.start, token.end, "")
        return unexpected(token, f"{cite(token)} closes no bracket", [removed])
    if token.kind == "f" and token.word.lower() == "f":
        hint = "write one failure after the success, as in `10d10>=6f1` or `10d10>=6f<=2`"
        return unexpected(token, "'f' counts failures only straight after a success count", hint)
    if token.kind in TRAILING.values():
        hint = "write it as in `d20+5 with advantage` or `d20adv+5`"
        return unexpected(token, f"{cite(token)} ends a roll that has one plain d20", hint)
    if token.kind == "..":
        hint = "a run of numbers lists faces, as in `d{1..5}`, or is a sweep, which needs --odds"
        return Refusal("UNEXPECTED_CHARACTER", "'..' cannot stand here", token, hint)
    if token.kind in _CONNECTIVES:
        hint = "write it as in `if d6 > 1 and d8 > 1 then 2d6 else 1`"
        return unexpected(token, f"{cite(token)} has no 'if' to belong to here", hint)
    if token.kind in (NUMBER, GAP, ARGUMENT, *CLOSER_OF, *FUNCTIONS):
        between = before.end, token.end if token.kind in (GAP, ARGUMENT) else token.start
        suggestions = [
            Suggestion("to add", "2d6+3", *between, "+"),
            Suggestion("to multiply", "2d6*3", *between, "*"),
        ]
        return unexpected(token, f"an operator is missing before {cite(token)}", suggestions)
    if token.text.isalpha():
        return _unknown_word(cursor, "words go in a label or comment, as in `2d6[fire] # blade`")
    hint = (
        "list terms in a group or a function, as in `{1d8, 1d6}kh1`, or name them: `(a: d6, a*a)`"
    )
    return unexpected(token, f"{cite(token)} cannot stand here", hint)


def unclosed(cursor: Cursor, opener: Token) -> Refusal:
    token, closer = cursor.next, CLOSER_OF[opener.kind]
    if token.kind != END and token.kind not in CLOSER_OF.values():
        return after_term(cursor)
    closed = Suggestion("to close it", "(2d6+1)*2", token.start, token.end, closer)
    return unexpected(token, f"expected '{closer}', but found {cite(token)}", [closed])


def call_without_brackets(name: Token, least: int) -> Refusal:
    message = f"{quote(name.text)} needs its arguments in brackets"
    return unexpected(name, message, _sample_call(name.kind, least))


def wrong_argument_count(
    name: Token, closer: Token, given: int, least: int, most: int | None
) -> Refusal:
    wanted = plural(least, "argument") + (f" or {most or 'more'}" if most != least else "")
    call = Token(name.kind, name.text, name.start, closer.end, variable=name.variable)
    message = f"{name.kind} takes {wanted}, not {given}"
    return Refusal("INVALID_ARGUMENT_COUNT", message, call, _sample_call(name.kind, least))


def _sample_call(function: str, least: int) -> str:
    arguments = "1d6, 2" if least > 1 else "1d6/2" if function in FUNCTIONS else "5d6"
    return f"write it as in `{function}({arguments})`"


def second_label(label: Token) -> Refusal:
    hint = "join them as in `2d6[magic fire]`, or bracket the first, as in `(2d6[fire])[magic]`"
    return unexpected(label, "a term takes one label", hint)


def labelled_count(die: Token) -> Refusal:
    hint = "put the label last, as in `4d6dl1[stats]`, or add the dice, as in `1d8[cut]+d6`"
    return unexpected(die, "a 'd' cannot follow a label", hint)


def misplaced_versus(word: Token) -> Refusal:
    hint = "compare the whole roll, as in `1d20+5 vs 15`"
    return unexpected(word, "'vs' stands once in a roll, outside all brackets", hint)


def unknown_fate_die(suffix: Token) -> Refusal:
    message = f"there is no Fate die {quote(suffix.text)}"
    return unexpected(suffix, message, "write `dF`, or `dF.1` for the die with four blanks")


def not_a_face(token: Token) -> Refusal:
    message = f"expected a whole number as a face, but found {cite(token)}"
    return unexpected(token, message, "list every face, as in `2d{1,1,2,-3}`")


def falling_run(start: int, end: int) -> Refusal:
    hint = "put the lower number first, as in `d{-2..2}`"
    return Refusal("UNEXPECTED_TOKEN", "this run of faces goes down", (start, end), hint)


def second_explode(mark: Token) -> Refusal:
    hint = "write one of `1d6!` (explode), `1d6!!` (compound) and `1d6!p` (penetrate)"
    return wrong_target(mark, "these dice already explode", hint)


def not_a_single_die(word: Token) -> Refusal:
    message = f"'{word.kind}' stands straight after a single die, or ends a roll with one plain d20"
    hint = "write it as in `d20adv+5`, or keep dice yourself, as in `3d20kh1`"
    return wrong_target(word, message, hint)


def not_a_pool(left: Term, modifier: Token) -> Refusal:
    if any(isinstance(node, nodes.Label) for node in walk(left.node)):
        problem, hint = "cannot follow a label", "put the label last, as in `4d6kh3[stats]`"
    elif isinstance(left.node, nodes.SuccessCount):
        problem, hint = "cannot follow a count", "put the count last, as in `10d10!=10>=8`"
    elif is_group(left.node):
        problem, hint = "does not work on a group", "put it on the members, as in `{1d8!, 1d6!}`"
    elif modifier.kind in COMPARATORS:
        problem = "counts dice, and what it follows is not a pool of them"
        hint = "compare a total as in `3d20+5 vs 21`, or count dice as in `3d20>=16`"
    elif not has_dice(left.node):
        problem, hint = "needs dice to stand on", "put it on dice, as in `4d6kh3`"
    else:
        problem = "needs a pool of dice, and would lose the arithmetic here"
        hint = "put it on the dice, as in `2d6!+3` or `2d20kh1+3`"
    return wrong_target(modifier, f"'{modifier.kind}' {problem}", hint)
