"""The reason for each way that text is refused. Backticks hold only what is right to type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS
from dice_cli.core.errors import Code
from dice_cli.core.limits import MAX_DEPTH, MAX_LENGTH
from dice_cli.core.numbers import too_large
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.errors.refusal import Reason, Refusal, Suggestion, refusal
from dice_cli.core.syntax.macros import Definitions, Macro, Signature
from dice_cli.core.syntax.nodes import Condition, Node
from dice_cli.core.syntax.queries import (
    constant,
    has_dice,
    is_group,
    is_pool,
    last_term,
    literal,
    walk,
)
from dice_cli.core.syntax.spelling import spell
from dice_cli.core.syntax.tokens import (
    ADVANTAGE,
    ARGUMENT,
    CHANGE_WORDS,
    CLOSER_OF,
    DIE,
    DISADVANTAGE,
    END,
    GAP,
    LABEL,
    NAME,
    NUMBER,
    PLAIN_DIE,
    SYMBOL,
    UNKNOWN,
    WORD,
    Cursor,
    Faces,
    Token,
    reference,
)
from dice_cli.core.text import plural, quote, visible

_AT_THE_PROMPT = "this changes the last roll at the prompt, which opens when you type just roll"
_A_ROLL = "a roll looks like `4dF+2`, `2d6!` or `4d6kh3`; --help shows more"
_CONNECTIVES = ("then", "else", "and", "or", "not")
_EXPLODES = ("!", "!!", "penetrate")


_CHARACTER_HINTS = {
    "²³": "write a power as in `2d6**2`",
    "≠": "write 'not equal' as in `1d6r<>6`",
    "—‐‑‒": "write a minus as in `1d6-1`",
    "'\"‘’“”`": "leave out the quotes: they are for the shell alone",
    ":": "a name opens its roll, starts with a letter and holds no dice: `Ann: d20, Orc 1: d20`",
    "]": "a label opens with '[', as in `2d6[fire]`",
    "@": "a variable's name follows it, as in @str or @{sneak attack}",
    ".": "a point needs digits after it, as in `1.5`",
    "\\": "leave out the backslash: inside single quotes a shell needs none",
    "\ufffd": "it stands for bytes that are not UTF-8: save or send the text as UTF-8",
}

_A_BLOCK = "write a block as in `(hit: d20, if hit >= 11 then hit)`"
_A_CONDITION = "if d20+5 >= 15 then 2d6"

# Examples, for where the table of habits cannot mend the line itself.
_TO_EXPLODE = Suggestion("to explode", "3d6!")
_TO_MULTIPLY = Suggestion("to multiply", "3d6*10")
_TO_REPEAT = Suggestion("for several rolls", "6 of 4d6")


def _unexpected(token: Token, message: str, hint: str | list[Suggestion]) -> Reason:
    code: Code = "UNEXPECTED_END" if token.kind == END else "UNEXPECTED_TOKEN"
    return Reason(code, message, token, hint)


def _wrong_target(word: Token, message: str, hint: str) -> Reason:
    code: Code = "INVALID_EXPLODE_TARGET" if word.kind in _EXPLODES else "INVALID_MODIFIER_TARGET"
    return Reason(code, message, word, hint)


def _cite(token: Token) -> str:
    if token.kind in (END, GAP, ARGUMENT):
        return "the end" if token.kind == END else "another roll"
    return "a label" if token.kind == LABEL else quote(token.text)


# Limits


@refusal
def too_long(where: Token | tuple[int, int]) -> Reason:
    return Reason(
        "NOTATION_TOO_LONG",
        f"the notation is longer than {MAX_LENGTH:,} characters, with its variables expanded",
        where,
        "split it into shorter rolls",
    )


@refusal
def too_deep(where: Token) -> Reason:
    return Reason(
        "NOTATION_TOO_DEEP",
        f"the notation is more than {MAX_DEPTH} levels deep",
        where,
        "use fewer brackets, terms or modifiers: `3d6` is one term, `1d6+1d6+1d6` three",
    )


@refusal
def number_too_large(token: Token) -> Reason:
    error = too_large()
    return Reason(error.code, error.message, token, error.hint)


# Characters, labels and comments


@refusal
def stray_character(character: str, place: int) -> Reason:
    from unicodedata import name

    described = f"U+{ord(character):04X} {name(character, '')}".rstrip()
    hints = (hint for characters, hint in _CHARACTER_HINTS.items() if character in characters)
    return Reason(
        "UNEXPECTED_CHARACTER",
        f"'{visible(character)}' ({described}) is not part of the notation",
        (place, place + 1),
        next(hints, "remove it, or put it in a label or comment, as in `2d6[fire] # blade`"),
    )


@refusal
def badly_enclosed(token: Token, is_last: bool) -> Reason:
    """A label or an `@{name}` is empty, or is not closed."""
    is_label = token.text[0] == "["
    what, closer, example = (
        ("label", "]", "`2d6[fire]`") if is_label else ("name", "}", "@{my name}")
    )
    hint = f"write it as in {example}"
    if token.text.endswith(closer):
        return Reason("UNEXPECTED_TOKEN", f"this {what} is empty", token, hint)
    code: Code = "UNEXPECTED_END" if is_last else "UNEXPECTED_TOKEN"
    return Reason(code, f"this {what} is not closed with '{closer}'", token, hint)


@refusal
def unclosed_inline_roll(opener: Token) -> Reason:
    hint = "put it around a whole roll, as in `[[1d6+2]]`, or use round brackets"
    return _unexpected(opener, "this '[[' has no ']]' at the end of its roll", hint)


@refusal
def text_after_comment(token: Token) -> Reason:
    hint = "put the comment last, as in `1d20+5 # attack`"
    return _unexpected(token, "text follows the comment's line", hint)


@refusal
def comment_without_space(place: int) -> Reason:
    message = "a '#' with no space before it repeats a roll in some rollers"
    comment = Suggestion("for a comment", "1d20 # attack", place, place + 1, " # ")
    return Reason("AMBIGUOUS_NOTATION", message, (place, place + 1), [comment])


# Terms, dice and modifiers


@refusal
def no_term(cursor: Cursor) -> Reason:
    token = cursor.next
    if cursor.at_start and cursor.at_end:
        where = "here" if token.kind == END else f"before {_cite(token)}"
        return _unexpected(token, f"expected a roll {where}, but found none", _A_ROLL)
    if token.kind == LABEL:
        return _unexpected(token, "a label stands before its term", "write it as in `2d6[fire]`")
    if token.kind == NAME:
        hint = "name a roll of the line, as in `hit: d20`, or of a block, as in `(a: d6, a*a)`"
        return _unexpected(token, "a name cannot stand here", hint)
    if token.text.isalpha() and token.kind not in _CONNECTIVES:
        return _unknown_word(cursor, f"{_A_ROLL}, and --list shows the macros")
    if cursor.at_start:
        return _unexpected(token, f"a roll cannot start with {_cite(token)}", _A_ROLL)
    message = f"expected a number or dice after {_cite(cursor.previous)}, but found {_cite(token)}"
    return _unexpected(token, message, "put a term there, as in `2d6+3`")


def _unknown_word(cursor: Cursor, hint: str) -> Reason:
    """Refuse a whole word, such as `sword`, that was lexed as several keywords."""
    first = last = cursor.next
    offset = 1
    while (after := cursor.peek(offset)).word == first.word and after.start == last.end:
        last, offset = after, offset + 1
    whole = Token(UNKNOWN, first.word, first.start, last.end, variable=first.variable)
    return _unexpected(whole, f"{quote(first.word)} is not notation here", hint)


@refusal
def no_operand(cursor: Cursor) -> Reason:
    token, before = cursor.next, cursor.previous
    message = f"expected a number after {_cite(before)}, but found {_cite(token)}"
    if token.kind in (*COMPARATORS, "!"):
        return _unexpected(token, message, "compare with = <> < <= > or >=, as in `1d6r<=2`")
    hint = "put a number or a bracket there, as in `2d6r1`, `4d6min2` or `10d10>=(1d4+4)`"
    return _unexpected(token, message, hint)


@refusal
def no_sides(cursor: Cursor, follows_pool: bool) -> Reason:
    message = f"expected the sides after {_cite(cursor.previous)}, but found {_cite(cursor.next)}"
    hint = "write the sides as in `2d6`, `4dF`, `d%` or `2d(2*3)`"
    if cursor.next.word.isalpha() and cursor.next.word == cursor.previous.word:
        return _unknown_word(cursor, hint)
    if follows_pool:
        hint = "to drop the lowest die, write it as in `4d6dl1`"
    return _unexpected(cursor.next, message, hint)


@refusal
def after_term(cursor: Cursor) -> Reason:
    """A whole term was read, and what follows neither continues nor ends it."""
    token, before = cursor.next, cursor.previous
    if foreign := _foreign_spelling(cursor):
        return foreign
    if token.kind == "vs":
        hint = "compare the whole roll, as in `1d20+5 vs 15`"
        return _unexpected(token, "'vs' stands once in a roll, outside all brackets", hint)
    if token.kind in CLOSER_OF.values():
        removed = Suggestion("without it", "(2d6+1)*2", token.start, token.end, "")
        return _unexpected(token, f"{_cite(token)} closes no bracket", [removed])
    if token.kind == "f" and token.word.lower() == "f":
        hint = "write one failure after the success, as in `10d10>=6f1` or `10d10>=6f<=2`"
        return _unexpected(token, "'f' counts failures only straight after a success count", hint)
    if token.kind in (ADVANTAGE, DISADVANTAGE):
        return no_die_for_advantage(token).reason()
    if token.kind == "cap" and token.word.lower().endswith("cap"):
        hint = "write it after the explosion and its condition, as in `d8!cap3` or `d10!>=9cap2`"
        return _unexpected(token, "'cap' limits an explosion, and follows none here", hint)
    if token.kind == "..":
        hint = "a run of numbers lists faces, as in `d{1..5}`, or is a sweep, which needs --odds"
        return Reason("UNEXPECTED_CHARACTER", "'..' cannot stand here", token, hint)
    if token.kind in _CONNECTIVES:
        hint = "write it as in `if d6 > 1 and d8 > 1 then 2d6 else 1`"
        return _unexpected(token, f"{_cite(token)} has no 'if' to belong to here", hint)
    if token.kind == NUMBER and before.text.isalpha() and before.end == token.start:
        hint = "leave it out; to count the dice that reach a number, write it as in `12d10>=7`"
        return _unexpected(token, f"{_cite(before)} takes no number here", hint)
    if token.kind in (NUMBER, GAP, ARGUMENT, *CLOSER_OF, *FUNCTIONS):
        between = before.end, token.end if token.kind in (GAP, ARGUMENT) else token.start
        suggestions = [
            Suggestion("to add", "2d6+3", *between, "+"),
            Suggestion("to multiply", "2d6*3", *between, "*"),
        ]
        return _unexpected(token, f"an operator is missing before {_cite(token)}", suggestions)
    if token.text.isalpha():
        return _unknown_word(cursor, "words go in a label or comment, as in `2d6[fire] # blade`")
    hint = (
        "list terms in a group or a function, as in `{1d8, 1d6}kh1`, or name them: `(a: d6, a*a)`"
    )
    return _unexpected(token, f"{_cite(token)} cannot stand here", hint)


@refusal
def unclosed(cursor: Cursor, opener: Token) -> Reason:
    token, closer = cursor.next, CLOSER_OF[opener.kind]
    if token.kind != END and token.kind not in CLOSER_OF.values():
        return after_term(cursor).reason()
    closed = Suggestion("to close it", "(2d6+1)*2", token.start, token.end, closer)
    return _unexpected(token, f"expected '{closer}', but found {_cite(token)}", [closed])


@refusal
def call_without_brackets(name: Token, least: int) -> Reason:
    message = f"{quote(name.text)} needs its arguments in brackets"
    return _unexpected(name, message, _sample_call(name, least))


@refusal
def wrong_argument_count(
    name: Token, closer: Token, given: int, least: int, most: int | None
) -> Reason:
    wanted = plural(least, "argument") + (f" or {most or 'more'}" if most != least else "")
    call = name.through(closer)
    message = f"{_function(name)} takes {wanted}, not {given}"
    return Reason("INVALID_ARGUMENT_COUNT", message, call, _sample_call(name, least))


def _function(name: Token) -> str:
    return visible(name.text) if name.kind == SYMBOL else name.kind


def _sample_call(name: Token, least: int) -> str:
    if name.kind == SYMBOL:
        return "give it one pool, in brackets"
    arguments = "1d6, 2" if least > 1 else "1d6/2" if name.kind in FUNCTIONS else "5d6"
    return f"write it as in `{name.kind}({arguments})`"


@refusal
def second_label(label: Token) -> Reason:
    hint = "join them as in `2d6[magic fire]`, or bracket the first, as in `(2d6[fire])[magic]`"
    return _unexpected(label, "a term takes one label", hint)


@refusal
def labelled_count(die: Token) -> Reason:
    hint = "put the label last, as in `4d6dl1[stats]`, or add the dice, as in `1d8[cut]+d6`"
    return _unexpected(die, "a 'd' cannot follow a label", hint)


@refusal
def unknown_fate_die(suffix: Token) -> Reason:
    message = f"there is no Fate die {quote(suffix.text)}"
    return _unexpected(suffix, message, "write `dF`, or `dF.1` for the die with four blanks")


@refusal
def not_a_face(token: Token) -> Reason:
    message = f"expected a whole number as a face, but found {_cite(token)}"
    return _unexpected(token, message, "list every face, as in `2d{1,1,2,-3}`")


@refusal
def falling_run(start: int, end: int) -> Reason:
    hint = "put the lower number first, as in `d{-2..2}`"
    return Reason("UNEXPECTED_TOKEN", "this run of faces goes down", (start, end), hint)


@refusal
def second_explode(mark: Token) -> Reason:
    hint = "write one of `1d6!` (explode), `1d6!!` (compound) and `1d6!p` (penetrate)"
    return _wrong_target(mark, "these dice already explode", hint)


@refusal
def no_die_for_advantage(word: Token) -> Reason:
    if word.kind in (ADVANTAGE, DISADVANTAGE):
        hint = "write it as in `d20+5 with advantage` or `d20adv+5`"
        return _unexpected(word, f"{_cite(word)} ends a roll that has one plain d20", hint)
    message = f"'{word.kind}' stands straight after a single die, or ends a roll with one plain d20"
    hint = "write it as in `d20adv+5`, or keep dice yourself, as in `3d20kh1`"
    return _wrong_target(word, message, hint)


@refusal
def not_a_pool(left: Node, modifier: Token) -> Reason:
    if any(isinstance(node, nodes.Label) for node in walk(left)):
        problem, hint = "cannot follow a label", "put the label last, as in `4d6kh3[stats]`"
    elif isinstance(left, nodes.SuccessCount):
        problem, hint = "cannot follow a count", "put the count last, as in `10d10!=10>=8`"
    elif is_group(left):
        problem, hint = "does not work on a group", "put it on the members, as in `{1d8!, 1d6!}`"
    elif modifier.kind in COMPARATORS:
        problem = "counts dice, and what it follows is not a pool of them"
        hint = "compare a total as in `3d20+5 vs 21`, or count dice as in `3d20>=16`"
    elif not has_dice(left):
        problem, hint = "needs dice to stand on", "put it on dice, as in `4d6kh3`"
    else:
        problem = "needs a pool of dice, and would lose the arithmetic here"
        hint = "put it on the dice, as in `2d6!+3` or `2d20kh1+3`"
    return _wrong_target(modifier, f"'{modifier.kind}' {problem}", hint)


# Names, macros, copies and conditions


@refusal
def inside_macro(inner: Refusal, use: Token) -> Reason:
    """A macro's text cannot be lexed, which is reported where the macro is used."""
    reason = inner.reason()
    return Reason(reason.code, reason.message, use.moved_to(use), reason.hint)


@refusal
def undefined(use: Token, definitions: Definitions, results: Iterable[str]) -> Reason:
    name, is_bare = use.text, use.kind == WORD
    games = [game for game in definitions.games.names if game != name] if definitions.games else []
    counted = re.fullmatch(r"(.+?)(d(?:[0-9]+|F))", name)
    known = definitions.closest(name, results, games) if len(name) > 2 or not is_bare else None
    if is_bare and name.lower() in CHANGE_WORDS:
        hint, known = _AT_THE_PROMPT, name
    elif is_bare and definitions.games and definitions.games.rung("fate", name) is not None:
        hint, known = "it is a number only beside Fate dice, as in `4dF+2 vs Great`", name
    elif counted and (definitions.has(counted[1]) or counted[1] in results):
        hint = f"a count is written in brackets: ({reference(counted[1])}){counted[2]}"
    elif known and not (definitions.games and name in definitions.games):
        hint = f"did you mean {known if known in games else reference(known)}?"
    elif is_bare:
        hint = f"{_A_ROLL}, --list shows the macros, and --games the games"
        if definitions.games and name in definitions.games:
            hint = f"this game has no roll of its own; name it with --game {name}, beside a roll"
    else:
        hint = "define it with --set NAME=VALUE, or keep it with --save NAME VALUE"
    if not is_bare:
        return Reason(
            "UNDEFINED_VARIABLE", f"no variable is named {quote(name)}", use, visible(hint)
        )
    message = f"{quote(name)} is not notation, and nothing has that name"
    reason = _unexpected(use, message, visible(hint))
    reason.is_sure, reason.is_unknown_word = known is not None, known is None
    return reason


@refusal
def recursive(use: Token, cycle: Sequence[str]) -> Reason:
    through = f", through {quote(cycle[1])}" if len(cycle) > 1 else ""
    message = f"the variable {quote(use.text)} uses itself{through}"
    hint = "define it without referring back to it"
    return Reason("RECURSIVE_VARIABLE", message, (use.start, use.end), hint)


@refusal
def must_stand_alone(use: Token) -> Reason:
    message = f"{quote(use.text)} holds several rolls, a name, a 'vs' or a comment"
    hint = "roll it on its own, or keep the part that you need in a variable of its own"
    return Reason("UNEXPECTED_TOKEN", message, use, hint)


@refusal
def unpaired(use: Token, closer: str | None) -> Reason:
    hint = "give each bracket its partner, as in `(1d6+1)*2`"
    if closer:
        return Reason("UNEXPECTED_TOKEN", f"'{closer}' closes nothing", use, hint)
    return Reason("UNEXPECTED_END", "a bracket is never closed", use, hint)


@refusal
def unclosed_call(opener: Token) -> Reason:
    return Reason(
        "UNEXPECTED_END", "this bracket is never closed", opener, "end the arguments with ')'"
    )


@refusal
def wrong_arguments(use: Token, signature: Signature, problem: str, parameter: str = "") -> Reason:
    message = (
        f"{visible(str(signature))} {problem} {quote(parameter) if parameter else ''}".rstrip()
    )
    hint = "give them in that order or as NAME=VALUE; one with a default may be left out"
    return Reason("INVALID_ARGUMENT_COUNT", message, use, hint, is_sure=True)


@refusal
def missing_argument(use: Token, macro: Macro, parameter: str) -> Reason:
    reason = wrong_arguments(use, macro.signature, "needs a value for", parameter).reason()
    if macro.example:
        reason.hint = f"give its arguments as in `roll {macro.example}`"
    return reason


@refusal
def ambiguous_argument(
    use: Token, argument: Sequence[Token], parameter: str, default: str
) -> Reason:
    first = argument[0]
    where, gap = first.through(argument[-1]), (first.start, first.start)
    named = Suggestion("for an argument", "", *gap, f"{parameter}=")
    if first.kind not in "+-":
        suggestions = [named, Suggestion("for another roll", "", *gap, ", ")]
    else:
        joined = Suggestion("for arithmetic", "", first.start - 1, first.start, "")
        suggestions = [joined] if re.search(PLAIN_DIE, default) else [named, joined]
    message = f"this may be the {quote(parameter)} of {quote(use.text)}, or no argument at all"
    return Reason("AMBIGUOUS_NOTATION", message, where, suggestions, is_sure=True)


@refusal
def dice_as_bonus(term: Token, game: str, parameter: str) -> Reason:
    message = f"a bonus changes the {quote(parameter)} of {quote(game)}, so it cannot be dice"
    hint = "give the number of dice to add, as in `+2`"
    return Reason("INVALID_ARGUMENT_COUNT", message, term, hint, is_sure=True)


@refusal
def misplaced_copies(word: Token) -> Reason:
    message = "copies are whole rolls, members of a group, or arguments of min or max"
    return _unexpected(
        word, message, "write them as in `6 of 4d6kh3`, or add them as in `{3 of 2d6}+1`"
    )


@refusal
def not_a_number_of_copies(number: Token) -> Reason:
    message = "the number of copies is a whole number from 1 up, or a variable that holds one"
    return _unexpected(
        number, message, "write it as in `3 of d20`; for a rolled number of dice, `(1d4)d6`"
    )


@refusal
def nothing_to_copy(number: Token) -> Reason:
    return Reason(
        "UNEXPECTED_END", "'of' needs a roll after it", number, "write it as in `3 of d20`"
    )


@refusal
def unfinished_block(cursor: Cursor) -> Reason:
    if cursor.next.kind == "vs":
        return after_term(cursor).reason()
    message = (
        f"a named roll needs a comma and one last roll after it, but found {_cite(cursor.next)}"
    )
    return _unexpected(cursor.next, message, _A_BLOCK)


@refusal
def no_then(cursor: Cursor) -> Reason:
    hint = "write it as in `if d20+5 >= 15 then 2d6` or `if d6 > 1 and d8 > 1 then 2d6`"
    return _unexpected(cursor.next, f"expected 'then', but found {_cite(cursor.next)}", hint)


@refusal
def no_comparison(cursor: Cursor, first: Token, side: nodes.Node) -> Reason:
    last, span = last_term(side), (first.start, cursor.previous.end)
    where = first.through(cursor.previous)
    if isinstance(last, nodes.Explode) and last.threshold and not last.cap:
        bare = _without_threshold(side)
        test = f"({spell(bare)}) {last.threshold.comparator} {spell(last.threshold.operand)}"
        mended = Suggestion("to compare the total", "if (2d6!) >= 7 then 1", *span, test)
        message = "the explosion took this comparison, so the condition has none"
        return Reason("AMBIGUOUS_NOTATION", message, where, [mended])
    compared = Suggestion("to test for more than nothing", _A_CONDITION, span[1], span[1], " > 0 ")
    return _unexpected(where, "a condition needs a comparison", [compared])


def _without_threshold(node: nodes.Node) -> nodes.Node:
    if isinstance(node, nodes.Explode):
        return node._replace(threshold=None)
    return nodes.with_children(node, [*node.children[:-1], _without_threshold(node.children[-1])])


@refusal
def name_is_no_pool(name: str, word: Token) -> Reason:
    message = f"{quote(name)} names a total, and has no dice for {quote(word.text)} to read"
    hint = "name a pool, as in `(p: 4d6, p kh1)`, or test it: `(t: d20+5, if t > 9 then 1)`"
    return _wrong_target(word, message, hint)


@refusal
def modifier_on_a_name(name: str, word: Token) -> Reason:
    message = f"{quote(name)} is rolled already, so {quote(word.text)} cannot change its dice"
    hint = "put it on the dice that are named, as in `(p: 2d6!, p kh1)`"
    return _wrong_target(word, message, hint)


@refusal
def not_a_pool_to_read(function: Token) -> Reason:
    message = f"{function.kind} reads a pool of dice, and would lose the arithmetic or group here"
    hint = "give it dice alone, as in `width(5d6)+3` or `width(2d6+1d8)`"
    return _wrong_target(function, message, hint)


@refusal
def no_symbol_dice(symbol: Token) -> Reason:
    message = f"{quote(symbol.text)} counts a symbol, and is given no named pool that has faces"
    return _wrong_target(symbol, message, "give it one of the pools that the game's faces list")


@refusal
def wrong_faces(name: Token, faces: Faces, roll: Node) -> Reason:
    sides = constant(roll.sides) if isinstance(roll, nodes.Dice) else None
    found = "is no pool of numbered dice" if sides is None else f"has dice of {sides} sides"
    message = f"{faces.place}: it lists {plural(len(faces.words), 'face')}, and that roll {found}"
    hint = 'list one face for each side of the die, with "" for a blank one'
    return Reason("INVALID_GAME", message, (name.start, name.end), hint, is_sure=True)


# Text with more than one reading


def _ambiguous(message: str, where: Token, *suggestions: Suggestion) -> Reason:
    return Reason("AMBIGUOUS_NOTATION", message, where, suggestions)


def _foreign_spelling(cursor: Cursor) -> Reason | None:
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
    """The runs of letters in which `x`, `e` or `p` is another roller's modifier, as in `dfx`."""
    before, after = ("", "df", "kh", "kl"), ("", "o", "d", "df")
    return {start + letter + end for start in before for end in after}


@refusal
def drop_or_dice(left: Node, first: Token, die: Token) -> Reason:
    pool = f"({spell(left)})"
    return _ambiguous(
        "this 'd' may drop dice, or roll as many dice as the total before it",
        die,
        Suggestion("to drop the lowest", "4d6dl1", die.start, die.end, "dl"),
        Suggestion("to roll that many", "(1d4)d6", first.start, die.start, pool),
        Suggestion("to add a die", "1d4+d6", die.start, die.start, "+"),
    )


@refusal
def drop_or_roll(gap: Token, die: Token) -> Reason:
    return _ambiguous(
        "this 'd' may drop dice, or start another roll",
        die,
        Suggestion("to drop the lowest", "4d6dl1", gap.start, die.end, "dl"),
        Suggestion("for two rolls", "4d6, d4", gap.start, gap.end, ", "),
    )


@refusal
def two_keeps(left: Node, first: Token, word: Token) -> Reason:
    assert isinstance(left, nodes.KeepDrop)
    span = first.start, word.start
    return _ambiguous(
        "the second keep may look at the whole pool, or at what the first one left",
        word,
        Suggestion("for what is left", "(3d20kh2)kl1", *span, f"({spell(left)})"),
        Suggestion("for the whole pool", "3d20kl1", *span, spell(left.target)),
    )


@refusal
def arithmetic_before_count(
    cursor: Cursor, left: Node, first: Token, comparator: Token, success: Condition
) -> Reason:
    span = first.start, cursor.previous.end
    meaning, example, test = total_test(left, success)
    versus = Suggestion(meaning, example, *span, spell(test) if test else None)
    if isinstance(test, nodes.Versus) and test.roll is left:  # the user's own text can stay
        versus = Suggestion(
            meaning, example, comparator.start, span[1], f" vs {spell(test.target)}"
        )
    counted = spell(_count_the_pool(left, success))
    return _ambiguous(
        f"{quote(comparator.text)} after arithmetic may compare the total, or count dice",
        comparator,
        versus,
        Suggestion("to count dice", "(10d10>=6)+2", *span, counted),
    )


def total_test(roll: Node, condition: Condition) -> tuple[str, str, Node | None]:
    """How to test a roll's total by a condition: its meaning in words, an example, and its tree."""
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


@refusal
def arithmetic_after_count(
    cursor: Cursor, first: Token, count: nodes.SuccessCount, operator: Token
) -> Reason:
    span = first.start, cursor.previous.end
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


@refusal
def roll_without_dice(roll: list[Token], before: list[Token], after: list[Token]) -> Reason:
    """One of several rolls has no dice. It is one of the neighbours `before` and `after`."""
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
    message, where = "one of several rolls has no dice", (roll[0].start, roll[-2].end)
    is_a_name = roll[0].variable is not None  # and so no stray word
    return Reason("AMBIGUOUS_NOTATION", message, where, suggestions, is_sure=is_a_name)


@refusal
def space_or_gap(number: Token, after: Token) -> Reason:
    """The space in `1d20 + 2 d6` may end a roll, or stand between a count and its die."""
    gap = number.end, after.start
    joint, example = ("", "1d20 + 2d6") if after.kind in DIE else (" + ", "1d20 + 2 + 1d6")
    suggestions = [
        Suggestion("for two rolls", "1d20 + 2, d6", *gap, ", "),
        Suggestion("for one", example, *gap, joint),
    ]
    message = "this space may end a roll, or stand inside one"
    return Reason("AMBIGUOUS_NOTATION", message, (number.start, after.end), suggestions)
