"""The rolls of Obsidian's dice-roller, whose `!` and `r` do not mean what ours do."""

import re

_CONDITION = r"(?:=!|[<>]=?|=)[0-9]{1,9}"
_MODIFIER = re.compile(
    rf"(!!?|r)(i|[1-9][0-9]?)?({_CONDITION})?"  # it explodes or rerolls, so many times
    rf"|[kd][hl][0-9]*|k[0-9]*|s[ad]?|u|(?<![<>=][0-9]){_CONDITION}$"  # these are like ours
)
_DICE = r"([0-9]{0,9})[dD]([0-9]{1,9}+|[%F])"
_OPERATORS = r"([-+*/^(),])"
_MOST_DICE = 100  # that each have a number of explosions


def as_notation(formula: str) -> str | None:
    """Our notation for a formula such as `2d4!3 + 1`, or None if it may mean something else."""
    pieces = re.split(_OPERATORS, formula)
    for at in range(0, len(pieces), 2):
        operand = pieces[at].strip()
        if operand and at and pieces[at - 1] == ")":
            return None
        if dice := re.match(_DICE, operand):
            if (term := _term(int(dice[1] or 1), dice[2], operand[dice.end() :])) is None:
                return None
            pieces[at] = term
        elif not re.fullmatch(r"[0-9.]*|@?[^\W\d]\w*", operand):  # a number, a macro or a function
            return None
    return "".join(pieces)


def _term(count: int, sides: str, modifiers: str) -> str | None:
    """Some dice with their modifiers. Each of those closes the ones before it in brackets."""
    term, position = f"{count}d({sides})" if sides == "66" else f"{count}d{sides}", 0
    while position < len(modifiers):
        if not (found := _MODIFIER.match(modifiers, position)):
            return None
        kind, times, condition = found[1], found[2] or "1", (found[3] or "").replace("=!", "<>")
        is_first, position = not position, found.end()
        if not kind:
            is_count = found[0][0] in "<>="
            term = (f"({term})" if is_count else term) + found[0].replace("=!", "<>")
        elif kind == "r":
            condition = condition or ("=-1" if sides == "F" else "=1")
            for _ in range(1 if times == "i" else int(times)):
                term = f"({term}{'r' if times == 'i' else 'ro'}{condition})"
        elif times in ("i", "1"):
            term = f"({term}{kind}{'o' * (times == '1')}{condition})"
        elif is_first and 0 < count <= _MOST_DICE:  # our `cap` is for a whole pool
            term = f"({'+'.join([f'1d{sides}{kind}{condition}cap{times}'] * count)})"
        else:
            return None
    return term
