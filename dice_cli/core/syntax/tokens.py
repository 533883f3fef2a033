"""What the lexer hands on, and the vocabulary that it knows."""

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS, OPERATORS

# The kinds that are not named by their own spelling.
NUMBER = "<number>"
LABEL = "<label>"
VARIABLE = "<variable>"
MACRO = "<macro>"  # a variable's name with no @
UNKNOWN = "<unknown>"  # letters that are not notation
GAP = "<gap>"  # a space that ends a roll
END = "<end>"

DIE = frozenset({"d", "dF", "d%"})
SEPARATOR = frozenset({",", ";", GAP})
CLOSER_OF = {"(": ")", "{": "}"}

# Every spelling, in lower case, and the kind of token that it makes.
KIND_OF = {
    **{spelling: spelling for spelling in (*OPERATORS, *COMPARATORS, *FUNCTIONS, *"(){},;")},
    **{spelling: spelling for spelling in ("d", "f", "vs", "!", "!!", "p", "o", "u", "cs", "cf")},
    **{spelling: spelling for spelling in ("kh", "kl", "dh", "dl", "adv", "dis", "r", "ro")},
    **{spelling: spelling for spelling in ("s", "sd", "penetrate")},
    # Other spellings of the above
    "^": "**",
    "w": "d",
    "k": "kh",
    "rr": "r",
    "mi": "min",
    "ma": "max",
    "sa": "s",
    # Words that no shell rewrites
    "explode": "!",
    "compound": "!!",
    "gt": ">",
    "ge": ">=",
    "lt": "<",
    "le": "<=",
    "times": "*",
    # Other rollers' spellings, known so that they can be explained
    "x": "x",
    "e": "e",
}


class Token:
    """`text` is what a message cites: the letters around a keyword, a name, a label's inside."""

    __slots__ = ("end", "kind", "spaced", "start", "text", "variable")

    def __init__(
        self,
        kind: str,
        text: str,
        start: int,
        end: int,
        spaced: bool = False,
        variable: str | None = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.start = start
        self.end = end
        self.spaced = spaced  # a space stands before it
        self.variable = variable  # the variable it came out of, whose @name it then spans
