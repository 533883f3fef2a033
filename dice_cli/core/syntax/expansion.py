"""Macros, their arguments and copied rolls, written out in a line's tokens for the parser.

What is left is plain notation and named results. A result gets a key with a suffix, such as `a_2`,
where another of its name can still be read, so that no macro captures a name of its caller's.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import NamedTuple

from dice_cli.core import MAX_DEPTH, Record, quote
from dice_cli.core.syntax import tokens as kind
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.errors.messages import Refusal
from dice_cli.core.syntax.grammar import INFIX, POOL_FUNCTIONS
from dice_cli.core.syntax.lexer import NEEDS_OPERAND
from dice_cli.core.syntax.lines import LexedRoll, is_plain
from dice_cli.core.syntax.macros import Bonus, Definitions, Macro
from dice_cli.core.syntax.nodes import Source
from dice_cli.core.syntax.parser import Length, size_of
from dice_cli.core.syntax.tokens import Faces, GameRoll, Token, depths_from, kinds_of

_Lex = Callable[[str, Definitions], list[LexedRoll]]  # gives the rolls of a macro's text
_FUNCTION_WORDS = (*POOL_FUNCTIONS, "crit")
_BEFORE_AN_ITEM = ("(", "{", ",", "of")


class Expanded(NamedTuple):
    """One roll of a line, with nothing left to write out. The reader adds the source's notation."""

    tokens: list[Token]
    source: Source
    unless_fate: Refusal | None  # of a word of Fate's ladder, which needs Fate dice


class _Result(Record):
    """A named roll, as later text sees it."""

    key: str
    tokens: Sequence[Token] = ()  # of the roll, in case it is used as a number of copies


class _Argument(Record):
    """The tokens that were given for a parameter, and the scope in which they were written."""

    tokens: list[Token]
    scope: "_Scope"
    brackets: list[Token]  # around each of its uses so far


class _Scope(Record):
    """What the names mean in one text: the line itself, or a macro."""

    names: dict[str, _Result | _Argument]
    definitions: Definitions
    faces: Mapping[str, Faces]  # of a game's symbol dice, by the name of their pool
    macros: tuple[str, ...] = ()  # those that are being written out, outermost first
    kept: frozenset[str] | None = frozenset()  # callers' names that it may not replace; None is all


class _Use(Record):
    """A use of a macro: one token that spans it all, its arguments, and the index after it."""

    macro: Macro
    token: Token
    arguments: dict[str, list[Token]]
    stop: int
    bonuses: list[list[Token]]  # the signed words after a game's arguments


class _Bracket:
    """An open bracket: the scope outside it, and the names that its block has defined."""

    def __init__(self, outer_scope: _Scope, is_list: bool) -> None:
        self.is_list = is_list  # of a group, `min` or `max`, whose items may be copies
        self.outer_scope = outer_scope
        self.keys: list[str] = []
        self.binding: tuple[str, int] | None = None  # the name being defined, and where it starts


class Expander:
    """Writes out one line, within the limits on its depth and its length."""

    def __init__(self, length: Length, lex: _Lex, definitions: Definitions) -> None:
        self._definitions = definitions
        self._length = length
        self._lex = cache(lex)
        self._depth = 0
        self._name_of_key = {name: name for name in definitions.results}  # for each result in force
        # Of the present roll:
        self._texts: dict[str, None] = {}
        self._conditions = 0
        self._tested: dict[str, bool] = {}  # each macro in a condition, and whether it came again
        self._game: str | None = None  # that will judge it, if one is named or it is its own
        self._unless_fate: Refusal | None = None

    def rolls(self, lexed: list[LexedRoll]) -> list[Expanded]:
        results = self._definitions.results
        faces = {name: each.faces for name, each in results.items() if each.faces}
        scope = _Scope({name: _Result(name) for name in results}, self._definitions, faces)
        return self._each_roll(lexed, scope)

    def _each_roll(self, lexed: list[LexedRoll], scope: _Scope) -> list[Expanded]:
        """Write out rolls one after another. Each may use the names of those before it."""
        expanded: list[Expanded] = []
        for tokens, comment in lexed:
            name = tokens[0].text if tokens[0].kind == kind.NAME else None
            # Under a name, a macro's own names become longer ones, and so may replace nothing.
            inner = scope._replace(kept=None) if name else scope
            rolls = self._whole(tokens[bool(name) :], comment, inner)
            is_alone = len(rolls) == 1 and "of" not in kinds_of(tokens[2:3])
            for number, (roll, source, unless_fate) in enumerate(rolls, 1):
                if name:
                    shown = name if is_alone else f"{name} {source.name or number}"
                    replaces = scope.kept is not None and shown not in scope.kept
                    key = source.key or self._new_key(shown, replaces)
                    self._name_of_key[key] = shown
                    source = source._replace(name=shown, key=key)
                if source.name and source.key:
                    scope.names[source.name] = _Result(source.key, roll[:-1])
                expanded.append(Expanded(roll, source, unless_fate))
        return expanded

    def _whole(self, tokens: list[Token], comment: str | None, scope: _Scope) -> list[Expanded]:
        """Write out one roll of a line. Copies, or a macro that is all of it, may give several."""
        first = tokens[0]
        if len(tokens) > 2 and tokens[1].kind == "of":
            self._descend(first)
            copies, rolls = self._copies(tokens[:4], scope), []
            self._length.add_copies(copies, size_of(tokens[2:-1]), first.start, tokens[-2].end)
            for _ in range(copies):
                rolls += self._whole(tokens[2:], comment, scope)
            self._depth -= 1
            return rolls
        may_be_macro = first.kind in kind.USES and first.text not in scope.names
        macro = scope.definitions.find(first.text) if may_be_macro else None
        use = _read_use(tokens, 0, macro, scope) if macro else None
        if use and not use.macro.game and use.stop == len(tokens) - 1:
            return self._rolls_of_macro(use, comment, scope)
        is_alone = use and tokens[use.stop].kind in (kind.END, *kind.ENDS_ARGUMENTS)
        title, own_game = (macro.signature.name, macro.game) if macro and is_alone else (None, None)
        self._texts, self._tested, self._unless_fate = {}, {}, None
        versus_game = self._definitions.versus_game if "vs" in kinds_of(tokens) else None
        self._game = self._definitions.game or own_game or versus_game
        tokens = self._inline(tokens, scope)
        retested = next(filter(self._tested.get, self._tested), None)
        has_games = any(token.game for token in tokens)
        source = Source("", comment, None, None, title, tuple(self._texts), retested, has_games)
        return [Expanded(tokens, source, self._unless_fate)]

    def _rolls_of_macro(self, use: _Use, comment: str | None, scope: _Scope) -> list[Expanded]:
        (lexed, inner_scope), macro, rolls = self._enter(use, scope), use.macro, []
        commented = [(tokens, comment or own) for tokens, own in lexed]
        for roll in self._each_roll(commented, inner_scope):
            texts = (macro.text, *roll.source.variable_texts)
            source = roll.source._replace(macro=macro.signature.name, variable_texts=texts)
            rolls.append(roll._replace(source=source))
        self._depth -= 1
        return rolls

    def _inline(self, tokens: list[Token], scope: _Scope) -> list[Token]:
        """Write out one roll, or one macro or argument inside a roll. The last token closes it."""
        if is_plain(tokens):
            return tokens
        written: list[Token] = []
        brackets: list[_Bracket] = []
        index = 0
        while index < len(tokens) - 1:
            token, following = tokens[index], tokens[index := index + 1]
            if following.kind == "of":  # the parser makes these copies, so they are one node
                if not (brackets and brackets[-1].is_list and written[-1].kind in _BEFORE_AN_ITEM):
                    raise messages.misplaced_copies(following)
                copies = str(self._copies(tokens[index - 1 : index + 3], scope))
                written.append(Token(kind.NUMBER, copies, *token.span))
            elif token.kind in kind.USES:
                term, index = self._term(tokens, index - 1, scope)
                written += term
            elif token.kind == kind.NAME and brackets:
                brackets[-1].keys.append(key := self._new_key(token.text, replaces=False))
                written.append(token.like(kind.NAME, key))
                written[-1].faces = scope.faces.get(token.text)
                brackets[-1].binding = token.text, len(written)
            elif not (token.kind == kind.ARGUMENT and following.kind in "+-"):  # `name +2` is a sum
                if token.kind in kind.KEEP_OF and (token.spaced or token.kind not in INFIX):
                    token.ends_roll = following is tokens[-1] or following.kind == "vs"
                scope = self._scope_after(token, written, brackets, scope)
                written.append(token)
        return [*written, tokens[-1]]

    def _scope_after(
        self, token: Token, written: list[Token], brackets: list[_Bracket], scope: _Scope
    ) -> _Scope:
        """The scope after a token. A block's name holds from the comma after its roll on."""
        self._conditions += (token.kind == "if") - (token.kind == "then")
        if kind.NESTING.get(token.kind) == 1:
            is_list = token.kind == "{" or (bool(written) and written[-1].kind in ("min", "max"))
            brackets.append(_Bracket(scope, is_list))
        elif brackets and token.kind in kind.NESTING:
            closed = brackets.pop()
            for key in closed.keys:
                del self._name_of_key[key]
            return closed.outer_scope
        elif brackets and token.kind == "," and (binding := brackets[-1].binding):
            (name, start), brackets[-1].binding = binding, None
            result = _Result(brackets[-1].keys[-1], written[start:])
            return scope._replace(names=scope.names | {name: result})
        return scope

    def _term(self, tokens: list[Token], index: int, scope: _Scope) -> tuple[list[Token], int]:
        """What the name at `index` stands for, in brackets, and the index after its use."""
        token, is_called = tokens[index], tokens[index + 1].kind == "("
        if is_called and any(token.text in each.symbols for each in scope.faces.values()):
            return [token.like(kind.SYMBOL, token.text)], index + 1
        meaning = scope.names.get(token.text)
        macro = None if meaning and not is_called else scope.definitions.find(token.text)
        if macro and macro.signature.parameters:
            meaning = None
        elif is_called and token.kind == kind.WORD and token.text.lower() in _FUNCTION_WORDS:
            return [token.like(token.text.lower())], index + 1
        if isinstance(meaning, _Result):
            opener, closer = token.written_as("(", ")")
            return [opener, token.like(kind.RESULT, meaning.key), closer], index + 1
        if not (meaning or macro) and (rung := self._rung(token, scope)):
            return rung, index + 1
        if meaning:
            self._descend(token)
            added = size_of(meaning.tokens) + len("()") - len(token.text)
            self._length.add(added, *token.span)
            term, stop = self._bracketed(meaning.tokens, token, meaning.scope), index + 1
            meaning.brackets.extend([term[0], term[-1]])
        else:
            macro = macro or scope.definitions.stand_in_for(token, len(tokens) == 2 or is_called)
            if macro is None:
                raise messages.undefined(token, scope.definitions, scope.names)
            use = _read_use(tokens, index, macro, scope)
            rolls, inner = self._enter(use, scope)
            term, stop = self._bracketed(_as_a_term(rolls, use.token), use.token, inner), use.stop
            if macro.game:
                given = {n: each for n, each in inner.names.items() if isinstance(each, _Argument)}
                brackets = {token: name for name, each in given.items() for token in each.brackets}
                roll = GameRoll(macro.game, term[1:-1], brackets)
                for word in use.bonuses:
                    assert macro.bonus
                    bonus = self._bracketed(word, use.token, scope)[1:-1]
                    roll = with_bonus(roll, macro.bonus, bonus, self._length)
                term[0].game, term[1:-1] = roll, roll.tokens
        self._depth -= 1
        if token.text in self._tested:
            self._tested[token.text] = True
        elif self._conditions and any(each.kind in kind.DIE for each in term):
            self._tested[token.text] = False
        return term, stop

    def _bracketed(self, tokens: list[Token], use: Token, scope: _Scope) -> list[Token]:
        """Write out the tokens of a macro or an argument, in brackets that stand for its use."""
        opener, closer = use.written_as("(", ")")
        for index, depth in depths_from(tokens):  # its brackets may not pair up with those around
            if depth < 0:
                raise messages.never_opened(opener, tokens[index].kind)
            if depth and index == len(tokens) - 1:
                raise messages.never_closed(opener)
        return [opener, *self._inline([*tokens, closer], scope)]

    def _rung(self, word: Token, scope: _Scope) -> list[Token] | None:
        """The number, in brackets, for a word on the ladder of the roll's game or of Fate."""
        games = self._definitions.games
        number = games.rung(self._game, word.text) if games and self._game else None
        if games and number is None and (number := games.rung("fate", word.text)) is not None:
            undefined = messages.undefined(word, scope.definitions, scope.names)
            self._unless_fate = self._unless_fate or undefined
        if number is None:
            return None
        opener, minus, digits, closer = word.written_as("(", "-", kind.NUMBER, ")")
        digits.text = str(abs(number))
        return [opener, *[minus] * (number < 0), digits, closer]

    def _enter(self, use: _Use, scope: _Scope) -> tuple[list[LexedRoll], _Scope]:
        """Open a macro: its rolls, moved to where it is used, and the scope to read them in."""
        macro, token = use.macro, use.token
        if macro.key in scope.macros:
            others = scope.macros[scope.macros.index(macro.key) + 1 :]
            through = f", through {quote(others[0])}" if others else ""
            raise messages.recursive(token.span, quote(token.text), through)
        self._descend(token)
        # Inner variables pay for their brackets, so that no chain of them is free.
        added = macro.size - len(token.text) + (1 if scope.macros else -1)
        self._length.add(added, *token.span)
        if not macro.game:
            self._texts[macro.text] = None
        passed_on = [each.text for tokens in use.arguments.values() for each in tokens]
        parameters = macro.signature.parameters
        kept = None if scope.kept is None else scope.kept.union(passed_on, parameters)
        inner = _Scope({}, macro.definitions, macro.faces, (*scope.macros, macro.key), kept)
        for parameter, default in parameters.items():
            if parameter in use.arguments:
                inner.names[parameter] = _Argument(use.arguments[parameter], scope, [])
            elif default:
                self._length.add(len(default), *token.span)
                tokens = _as_a_term(self._rolls_at(default, macro, token), token)
                so_far = inner._replace(names=dict(inner.names))
                inner.names[parameter] = _Argument(tokens, so_far, [])
            elif "(" not in token.text:
                raise messages.missing_argument(token, macro, parameter)
            elif parameter in scope.names:  # `twice(x)` is the macro's key, and passes on an x
                inner.names[parameter] = scope.names[parameter]
        rolls = self._rolls_at(macro.text, macro, token)
        return _in_a_block(macro.rolled_once, rolls, token) if macro.rolled_once else rolls, inner

    def _rolls_at(self, text: str, macro: Macro, use: Token) -> list[LexedRoll]:
        """The rolls of a macro's text or default, moved to where the macro is used."""
        try:
            rolls = self._lex(text, macro.definitions)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message, use.moved_to(use), refusal.hint) from None
        return [([token.moved_to(use) for token in roll], comment) for roll, comment in rolls]

    def _copies(self, tokens: list[Token], scope: _Scope) -> int:
        """How many copies are asked for by tokens that start as `3 of d6` or `n of d6` do."""
        number, _, *item = tokens
        meaning, end = scope.names.get(number.text), number.like(kind.END)
        is_result = number.kind in kind.USES and isinstance(meaning, _Result)
        value = meaning.tokens if meaning and is_result else self._inline([number, end], scope)
        bare = [token for token in value if token.kind not in ("(", ")", kind.END)]
        digits = bare[0].text.lstrip("0") if len(bare) == 1 and bare[0].kind == kind.NUMBER else ""
        if not digits.isdigit():
            raise messages.not_a_number_of_copies(number)
        if len(item) < 2 or item[0].kind in (",", ")", "}"):
            raise messages.nothing_to_copy(number)
        return int(digits[: len("1000000")])  # more are too long as well

    def _new_key(self, name: str, replaces: bool) -> str:
        """A key for a result that is free, or with `replaces` that of an older one of its name."""
        holders = (None, name) if replaces else (None,)
        key = next(key for key in keys_for(name) if self._name_of_key.get(key) in holders)
        self._name_of_key[key] = name
        return key

    def _descend(self, token: Token) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise messages.too_deep(token)


def keys_for(name: str) -> Iterator[str]:
    """The keys that a result may have, in the order in which they are tried: `a`, `a_2`, `a_3`."""
    return (f"{name}_{number}" if number > 1 else name for number in count(1))


def with_bonus(roll: GameRoll, bonus: Bonus, term: list[Token], length: Length) -> GameRoll:
    """A game's own roll with a signed term added to the argument that takes its bonus."""
    where = term[0].through(term[-1])
    if not (bonus.takes_dice or kind.DIE.isdisjoint(kinds_of(term))):
        names = quote(bonus.parameter), quote(roll.game)
        raise messages.dice_as_bonus(where, *names).surely()
    uses = [*roll.brackets.values()].count(bonus.parameter) // len("()")
    length.add(uses * (size_of(term) + len("()")), *where.span)
    return roll.plus(bonus.parameter, term)


def _read_use(tokens: list[Token], index: int, macro: Macro, scope: _Scope) -> _Use:
    """Read the arguments, in brackets or as words, that follow the macro's name at `index`."""
    parameters, are_words = macro.signature.parameters, tokens[index + 1].kind == kind.ARGUMENT
    given, stop = _given(tokens, index + 1) if parameters else ([], index + 1)
    use = _Use(macro, tokens[index].through(tokens[stop - 1]), {}, stop, [])
    for argument in given:
        is_named = len(argument) > 1 and (argument[0].kind, argument[1].kind) == (kind.WORD, "=")
        parameter = argument[0].text if is_named else ""
        is_count = parameter in scope.names or scope.definitions.has(parameter)  # `best(p=10)`
        unfilled = next((name for name in parameters if name not in use.arguments), "")
        is_signed = are_words and bool(argument) and argument[0].kind in "+-"
        if parameter in parameters:
            argument = argument[2:]
        elif is_named and not is_count:
            raise messages.wrong_arguments(use.token, macro, "has no parameter", parameter)
        elif is_signed and macro.bonus and (not unfilled or parameters[unfilled]):
            use.bonuses.append(argument)
            continue
        elif not (parameter := unfilled):
            raise messages.wrong_arguments(use.token, macro, "is given too many arguments")
        elif are_words and parameters[parameter] and kinds_of(argument) != [kind.NUMBER]:
            raise messages.ambiguous_argument(use.token, argument, macro, parameter)
        if parameter in use.arguments or not argument:
            problem = "is given twice:" if argument else "needs a value for"
            raise messages.wrong_arguments(use.token, macro, problem, parameter)
        if are_words and parameter == macro.sides:
            argument, bonus = _sides_and_bonus(argument) if macro.bonus else (argument, [])
            argument = _without_die_letter(argument)
            use.bonuses.extend([bonus] if bonus else [])
        use.arguments[parameter] = argument
    return use


def _sides_and_bonus(word: list[Token]) -> tuple[list[Token], list[Token]]:
    """Split a word such as `d8+1` before its first plus or minus."""
    for index, depth in depths_from(word):
        follows_a_term = index and not depth and word[index - 1].kind not in NEEDS_OPERAND
        if follows_a_term and word[index].kind in "+-":
            return word[:index], word[index:]
    return word, []


def _without_die_letter(word: list[Token]) -> list[Token]:
    """The `8` of `d8` or `1d8`. Any other word stays as it is."""
    *count, die, sides = [word[0], *word] if len(word) == 1 else word
    is_one_die = die.kind == "d" and [each.text for each in count] in ([], ["1"])
    return [sides] if is_one_die else word


def _given(tokens: list[Token], start: int) -> tuple[list[list[Token]], int]:
    """The tokens of each argument from `start` on, and the index after them all."""
    opener = tokens[start]
    are_words = opener.kind == kind.ARGUMENT
    if not are_words and (opener.kind != "(" or opener.spaced):
        return [], start
    given: list[list[Token]] = [[]]
    for stop, depth in depths_from(tokens, start + 1):
        token = tokens[stop]
        ends_words = are_words and not depth and token.spaced and token.kind in kind.ENDS_ARGUMENTS
        if depth < 0 or ends_words or stop == len(tokens) - 1:
            break
        if not depth and token.kind == (kind.ARGUMENT if are_words else ","):
            given.append([])
        else:
            given[-1].append(token)
    if are_words:
        return given, stop
    if token.kind != ")":
        raise messages.unclosed_call(opener)
    return [] if given == [[]] else given, stop + 1


def _in_a_block(names: Sequence[str], rolls: list[LexedRoll], use: Token) -> list[LexedRoll]:
    """A macro's rolls as one block, which first rolls and names some of its parameters."""
    opener, comma, closer = use.written_as("(", ",", ")")
    bindings = [
        (opener.like(kind.NAME, name), opener.like(kind.VARIABLE, name), comma) for name in names
    ]
    *inside, end = [token for roll, _ in rolls for token in roll]
    return [([opener, *chain(*bindings), *inside, closer, end], rolls[-1][1])]


def _as_a_term(rolls: list[LexedRoll], use: Token) -> list[Token]:
    """The tokens of a macro that is used inside a roll, where it must be a single term."""
    (*tokens, _), comment = rolls[0]
    is_whole_roll = "vs" in kinds_of(tokens) or rolls[0][0][0].kind == kind.NAME
    if len(rolls) > 1 or comment or is_whole_roll:
        raise messages.must_stand_alone(use)
    return tokens
