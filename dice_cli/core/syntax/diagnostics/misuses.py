"""What to tell someone who misuses a name, a macro, copies or a condition."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.diagnostics.mistakes import A_ROLL, cite, unexpected, wrong_target
from dice_cli.core.syntax.diagnostics.refusal import Refusal, Suggestion
from dice_cli.core.syntax.names import reference
from dice_cli.core.syntax.queries import last_term
from dice_cli.core.syntax.spelling import spell
from dice_cli.core.syntax.tokens import MACRO, Token
from dice_cli.core.text import quote, visible

if TYPE_CHECKING:
    from dice_cli.core.syntax.cursor import Cursor
    from dice_cli.core.syntax.definitions import Definitions, Macro

_A_BLOCK = "write a block as in `(hit: d20, if hit >= 11 then hit)`"
_A_CONDITION = "if d20+5 >= 15 then 2d6"


def undefined(use: Token, definitions: Definitions, results: Iterable[str]) -> Refusal:
    name, is_bare = use.text, use.kind == MACRO
    games = [game for game in definitions.games.names if game != name] if definitions.games else []
    counted = re.fullmatch(r"(.+?)(d(?:[0-9]+|F))", name)
    known = definitions.closest(name, [*games, *results]) if len(name) > 2 or not is_bare else None
    if counted and (definitions.has(counted[1]) or counted[1] in results):
        hint = f"a count is written in brackets: ({reference(counted[1])}){counted[2]}"
    elif known and not (definitions.games and name in definitions.games):
        hint = f"did you mean {known if known in games else reference(known)}?"
    elif is_bare:
        hint = f"{A_ROLL}, --list shows the macros, and --games the games"
        if definitions.games and name in definitions.games:
            hint = f"this game has no roll of its own; name it with --game {name}, beside a roll"
    else:
        hint = "define it with --set NAME=VALUE, or keep it with --save NAME VALUE"
    if not is_bare:
        return Refusal(
            "UNDEFINED_VARIABLE", f"no variable is named {quote(name)}", use, visible(hint)
        )
    refusal = unexpected(
        use, f"{quote(name)} is not notation, and nothing has that name", visible(hint)
    )
    refusal.is_explained, refusal.is_unknown_word = known is not None, known is None
    return refusal


def recursive(use: Token, cycle: Sequence[str]) -> Refusal:
    through = f", through {quote(cycle[1])}" if len(cycle) > 1 else ""
    message = f"the variable {quote(use.text)} uses itself{through}"
    hint = "define it without referring back to it"
    return Refusal("RECURSIVE_VARIABLE", message, (use.start, use.end), hint)


def must_stand_alone(use: Token) -> Refusal:
    message = f"{quote(use.text)} holds several rolls, a name, a 'vs' or a comment"
    hint = "roll it on its own, or keep the part that you need in a variable of its own"
    return Refusal("UNEXPECTED_TOKEN", message, use, hint)


def unpaired(use: Token, closer: str | None) -> Refusal:
    hint = "give each bracket its partner, as in `(1d6+1)*2`"
    if closer:
        return Refusal("UNEXPECTED_TOKEN", f"'{closer}' closes nothing", use, hint)
    return Refusal("UNEXPECTED_END", "a bracket is never closed", use, hint)


def unclosed_call(opener: Token) -> Refusal:
    return Refusal(
        "UNEXPECTED_END", "this bracket is never closed", opener, "end the arguments with ')'"
    )


def wrong_arguments(use: Token, signature: str, problem: str, parameter: str = "") -> Refusal:
    message = f"{visible(signature)} {problem} {quote(parameter) if parameter else ''}".rstrip()
    hint = "give them in that order or as NAME=VALUE; one with a default may be left out"
    refusal = Refusal("INVALID_ARGUMENT_COUNT", message, use, hint)
    refusal.is_explained = True
    return refusal


def missing_argument(use: Token, macro: Macro, parameter: str) -> Refusal:
    refusal = wrong_arguments(use, str(macro.signature), "needs a value for", parameter)
    if macro.game and macro.game.path is None:
        refusal.hint = f"give its arguments as in `roll {macro.game.example}`"
    return refusal


def ambiguous_argument(use: Token, argument: Sequence[Token], parameter: str) -> Refusal:
    first = argument[0]
    where = Token(first.kind, first.text, first.start, argument[-1].end, variable=first.variable)
    gap = first.start, first.start
    suggestions = [Suggestion("for an argument", "", *gap, f"{parameter}=")]
    if first.kind not in "+-":
        suggestions.append(Suggestion("for another roll", "", *gap, ", "))
    elif use.start + len(use.text) + 1 == first.start:
        suggestions.append(Suggestion("for arithmetic", "", first.start - 1, first.start, ""))
    message = f"this may be the {quote(parameter)} of {quote(use.text)}, or no argument at all"
    refusal = Refusal("AMBIGUOUS_NOTATION", message, where, suggestions)
    refusal.is_explained = True
    return refusal


def misplaced_copies(word: Token) -> Refusal:
    message = "copies are whole rolls, members of a group, or arguments of min or max"
    return unexpected(
        word, message, "write them as in `6 of 4d6kh3`, or add them as in `{3 of 2d6}+1`"
    )


def not_a_number_of_copies(number: Token) -> Refusal:
    message = "the number of copies is a whole number from 1 up, or a variable that holds one"
    return unexpected(
        number, message, "write it as in `3 of d20`; for a rolled number of dice, `(1d4)d6`"
    )


def nothing_to_copy(number: Token) -> Refusal:
    return Refusal(
        "UNEXPECTED_END", "'of' needs a roll after it", number, "write it as in `3 of d20`"
    )


def unfinished_block(cursor: Cursor) -> Refusal:
    message = (
        f"a named roll needs a comma and one last roll after it, but found {cite(cursor.next)}"
    )
    return unexpected(cursor.next, message, _A_BLOCK)


def no_then(cursor: Cursor) -> Refusal:
    hint = "write it as in `if d20+5 >= 15 then 2d6` or `if d6 > 1 and d8 > 1 then 2d6`"
    return unexpected(cursor.next, f"expected 'then', but found {cite(cursor.next)}", hint)


def no_comparison(cursor: Cursor, first: Token, side: nodes.Node) -> Refusal:
    last, span = last_term(side), (first.start, cursor.previous.end)
    where = Token(first.kind, first.text, *span, variable=first.variable)
    if isinstance(last, nodes.Explode) and last.threshold:
        bare = _without_threshold(side)
        test = f"({spell(bare)}) {last.threshold.comparator} {spell(last.threshold.operand)}"
        mended = Suggestion("to compare the total", "if (2d6!) >= 7 then 1", *span, test)
        message = "the explosion took this comparison, so the condition has none"
        return Refusal("AMBIGUOUS_NOTATION", message, where, [mended])
    compared = Suggestion("to test for more than nothing", _A_CONDITION, span[1], span[1], " > 0 ")
    return unexpected(where, "a condition needs a comparison", [compared])


def _without_threshold(node: nodes.Node) -> nodes.Node:
    if isinstance(node, nodes.Explode):
        return node._replace(threshold=None)
    return nodes.with_children(node, [*node.children[:-1], _without_threshold(node.children[-1])])


def name_is_no_pool(name: str, word: Token) -> Refusal:
    message = f"{quote(name)} names a total, and has no dice for {quote(word.text)} to read"
    hint = "name a pool, as in `(p: 4d6, p kh1)`, or test it: `(t: d20+5, if t > 9 then 1)`"
    return wrong_target(word, message, hint)


def modifier_on_a_name(name: str, word: Token) -> Refusal:
    message = f"{quote(name)} is rolled already, so {quote(word.text)} cannot change its dice"
    hint = "put it on the dice that are named, as in `(p: 2d6!, p kh1)`"
    return wrong_target(word, message, hint)


def not_a_pool_to_read(function: Token) -> Refusal:
    message = f"{function.kind} reads a pool of dice, and would lose the arithmetic or group here"
    hint = "give it dice alone, as in `width(5d6)+3` or `width(2d6+1d8)`"
    return wrong_target(function, message, hint)


def suggest_a_name(refusal: Refusal, line: str, definitions: Definitions) -> None:
    """A word that follows a roll may be a slip for a macro's name."""
    word = line[refusal.start : refusal.end]
    is_word = refusal.code == "UNEXPECTED_TOKEN" and refusal.variable is None and word.isalpha()
    if is_word and len(word) > 2 and (known := definitions.closest(word)) and known != word:
        refusal.hint, refusal.is_explained = f"did you mean {visible(reference(known))}?", True
