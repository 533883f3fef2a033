"""What the lexer hands on."""

# The kinds that are not named by their own spelling.
NUMBER = "<number>"
LABEL = "<label>"
VARIABLE = "<variable>"
MACRO = "<macro>"  # a name with no @
NAME = "<name>"  # the `full:` of `full: 8d6`
RESULT = "<result>"  # a use of such a name, once it is told from a variable's
ARGUMENT = "<argument>"  # the space before a word that is a macro's argument
UNKNOWN = "<unknown>"  # letters that are not notation
GAP = "<gap>"  # a space that ends a roll
END = "<end>"
TRAILING = {"adv": "<advantage>", "dis": "<disadvantage>"}  # the long words, which end a roll

DIE = frozenset({"d", "dF", "d%"})
SEPARATOR = frozenset({",", ";", GAP})
ENDS_ARGUMENTS = frozenset({"vs", *TRAILING, *TRAILING.values(), *SEPARATOR})
CLOSER_OF = {"(": ")", "{": "}"}
NESTING = dict.fromkeys(CLOSER_OF, 1) | dict.fromkeys(CLOSER_OF.values(), -1)


class Token:
    """`text` is as typed, or a name, or a label's inside. A keyword's `word` is all of `dfkh`."""

    __slots__ = ("end", "game", "kind", "spaced", "start", "text", "variable", "word")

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
        self.text = self.word = text
        self.game: str | None = None  # on the bracket that opens a game's own roll
        self.start = start
        self.end = end
        self.spaced = spaced  # a space stands before it
        self.variable = variable  # the variable it came out of, whose @name it then spans

    def like(self, kind: str, variable: str | None) -> "Token":
        """A token of another kind in this one's place."""
        return Token(kind, kind, self.start, self.end, self.spaced, variable)

    def moved_to(self, use: "Token") -> "Token":
        """This token of a variable's text, at a use of that variable."""
        moved = Token(self.kind, self.text, use.start, use.end, self.spaced, use.text)
        moved.word = self.word
        return moved
