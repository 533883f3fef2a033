"""Every word and symbol of the notation, and which of them need an operand."""

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS, OPERATORS
from dice_cli.core.syntax.modifiers import MODIFIERS
from dice_cli.core.syntax.tokens import ARGUMENT, CLOSER_OF, NAME

_DIE_LETTERS = "dw"

# Every spelling, in lower case, and the kind of token that it makes.
KIND_OF = {
    **{spelling: spelling for spelling in (*OPERATORS, *COMPARATORS, *FUNCTIONS, *"(){},;", "..")},
    **{spelling: spelling for spelling in ("vs", "f", "p", "o")},
    **dict.fromkeys(_DIE_LETTERS, "d"),
    **{spelling: kind for kind, syntax in MODIFIERS.items() for spelling in syntax.spellings},
    "^": "**",
    "≥": ">=",
    "≤": "<=",
    # Words that no shell rewrites
    "gt": ">",
    "ge": ">=",
    "lt": "<",
    "le": "<=",
    "times": "*",
    # Other rollers' spellings, known so that they can be explained
    "x": "x",
    "e": "e",
}

# The functions of a pool, each with the most arguments that it takes.
POOL_FUNCTIONS = {"size": 1, "sets": 2, "width": 1, "height": 1, "straight": 1}

# The kinds of token after which a roll cannot end.
NEEDS_OPERAND = {
    *OPERATORS,
    *COMPARATORS,
    *CLOSER_OF,
    *(",", "vs", "d", "f", "if", "then", "else", "not", "and", "or", "of", NAME, ARGUMENT),
    *(kind for kind, syntax in MODIFIERS.items() if syntax.needs_operand),
}

# Patterns for the start of a die, in text that is not lexed: `d6`, `d%` or `d(`, and also `dF`.
DIE_WITH_SIDES = rf"(?i:[{_DIE_LETTERS}])\s*[0-9%({{@]"
DIE_START = rf"(?:{DIE_WITH_SIDES}|(?i:[{_DIE_LETTERS}]f))"
