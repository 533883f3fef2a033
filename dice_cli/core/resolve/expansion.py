"""Macros, their arguments and copied rolls, written out in a line's tokens for the parser.

What is left is plain notation, named results, and games' rolls with their arguments. A result gets
a key with a suffix, such as `a_2`, where another of its name can still be read, so that no macro
captures a name of its caller's.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dice_cli.core import MAX_DEPTH, Record
from dice_cli.core import tokens as kind
from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.macros import Definitions, GameTerms, Macro, StandIns
from dice_cli.core.parse.grammar import INFIX, POOL_FUNCTIONS, GameToken, RollParser
from dice_cli.core.parse.length import LengthLimit, size_of
from dice_cli.core.parse.lines import LexedRoll, is_plain
from dice_cli.core.parse.uses import Use
from dice_cli.core.resolve import rewrites
from dice_cli.core.tokens import Faces, Token, depths_from, keys_for, kinds_of
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, Recipe, ResultType, Source

_Lex = Callable[[str, Definitions], list[LexedRoll]]  # gives the rolls of a macro's text
_FUNCTION_WORDS = (*POOL_FUNCTIONS, *rewrites.OF_POOLS)
_BEFORE_AN_ITEM = ("(", "{", ",", "of")
_our_recipes: dict[str, Recipe] = {}  # no macro changes one of our games, so each is read once


class Expanded(NamedTuple):
    """One roll of a line, with nothing left to write out. The reader adds the source's notation."""

    tokens: list[Token]
    source: Source
    unless_fate: NotationError | None  # of a word of Fate's ladder, which needs Fate dice
    game: str | None  # the first whose roll it holds, or reads by a name


class _Result(Record):
    """A named roll, as later text sees it."""

    key: str
    tokens: Sequence[Token] = ()  # of the roll, in case it is used as a number of copies
    game: str | None = None  # whose ladder a roll that reads it may use


class _Argument(Record):
    """The tokens that were given for a parameter, and the scope in which they were written."""

    tokens: list[Token]
    scope: "_Scope"


class _Scope(Record):
    """What the names mean in one text: the line itself, or a macro."""

    names: dict[str, _Result | _Argument]
    definitions: Definitions
    faces: Mapping[str, Faces]  # of a game's symbol dice, by the name of their pool
    macros: tuple[str, ...] = ()  # those that are being written out, outermost first
    kept: frozenset[str] | None = frozenset()  # callers' names that it may not replace; None is all
    is_recipe: bool = False  # it is a game's own text, whose names the game's rules read

    def has(self, name: str) -> bool:
        return name in self.names or self.definitions.has(name)


class _Binding(NamedTuple):
    """A block's named roll that is being written out."""

    name: str
    key: str
    start: int  # the index of its first token


class _Bracket:
    """An open bracket: the scope outside it, and the names that its block has defined."""

    def __init__(self, outer_scope: _Scope, opener: Token, follows: str) -> None:
        """`follows` is the kind of the token before it."""
        self.is_list = opener.kind == "{" or follows in ("min", "max")  # its items may be copies
        self.has_settings = follows == "again"
        self.outer_scope = outer_scope
        self.new_keys: list[str] = []  # which are free again after it
        self.binding: _Binding | None = None


class Expander:
    """Writes out one line, within the limits on its depth and its length."""

    def __init__(self, length: LengthLimit, lex: _Lex, definitions: Definitions) -> None:
        self._definitions = definitions
        self._length = length
        self._lex = cache(lex)
        self._depth = 0
        self._name_of_key = {name: name for name in definitions.results}  # for each result in force
        self._users_recipes: dict[str, Recipe] = {}
        self._is_in_recipe = False  # it writes out a game's roll, and no line
        self._start_roll()

    def _start_roll(self) -> None:
        """Forget what was noticed about the roll before."""
        self._texts: dict[str, None] = {}  # of the macros that it uses
        self._conditions = 0  # how many are open
        self._tested: dict[str, bool] = {}  # each macro in a condition, and whether it came again
        self._games: list[str] = []  # those whose rolls it holds, or reads by a name
        self._calling: str | None = None  # the game whose arguments are being written out
        self._has_target = False
        self._unless_fate: NotationError | None = None

    def rolls(self, lexed: list[LexedRoll]) -> list[Expanded]:
        """Write out all the rolls of a line."""
        results = self._definitions.results
        faces = {name: each.faces for name, each in results.items() if each.faces}
        names: dict[str, _Result | _Argument] = {
            name: _Result(name, (), each.own_roll.game if each.own_roll else None)
            for name, each in results.items()
        }
        return self._each_roll(lexed, _Scope(names, self._definitions, faces))

    def _each_roll(self, lexed: list[LexedRoll], scope: _Scope) -> list[Expanded]:
        """Write out rolls one after another. Each may use the names of those before it."""
        expanded: list[Expanded] = []
        for tokens, comment in lexed:
            name = tokens[0].text if tokens[0].kind == kind.NAME else None
            # Under a name, a macro's own names become longer ones, and so may replace nothing.
            inner = scope._replace(kept=None) if name else scope
            rolls = self._whole(tokens[bool(name) :], comment, inner)
            is_alone = len(rolls) == 1 and "of" not in kinds_of(tokens[2:3])
            for number, roll in enumerate(rolls, 1):
                source = roll.source
                if name:
                    shown = name if is_alone else f"{name} {source.name or number}"
                    replaces = scope.kept is not None and shown not in scope.kept
                    key = source.key or self._new_key(shown, replaces=replaces)
                    self._name_of_key[key] = shown
                    source = source._replace(name=shown, key=key)
                if source.name and source.key:
                    scope.names[source.name] = _Result(source.key, roll.tokens[:-1], roll.game)
                expanded.append(roll._replace(source=source))
        return expanded

    def _whole(self, tokens: list[Token], comment: str | None, scope: _Scope) -> list[Expanded]:
        """Write out one roll of a line. Copies, or a macro that is all of it, may give several."""
        first = tokens[0]
        if len(tokens) > 2 and tokens[1].kind == "of":
            self._descend(first)
            copies, rolls = int(self._copies(tokens[:4], scope).text), []
            self._length.add_copies(copies, size_of(tokens[2:-1]), first.start, tokens[-2].end)
            for _ in range(copies):
                rolls += self._whole(tokens[2:], comment, scope)
            self._depth -= 1
            return rolls
        may_be_macro = first.kind in kind.USES and first.text not in scope.names
        macro = scope.definitions.find(first.text) if may_be_macro else None
        use = Use(macro, tokens, 0, scope.has) if macro else None
        if use and not use.macro.game and use.stop == len(tokens) - 1:
            return self._rolls_of_macro(use, comment, scope)
        is_alone = use and tokens[use.stop].kind in (kind.END, *kind.ENDS_ARGUMENTS)
        self._start_roll()
        self._has_target = "vs" in kinds_of(tokens)
        tokens = self._inline(tokens, scope)
        source = Source(
            notation="",
            comment=comment,
            macro=macro.signature.name if macro and is_alone else None,
            variable_texts=tuple(self._texts),
            retested=next(filter(self._tested.get, self._tested), None),
            has_games=kind.GAME in kinds_of(tokens),
        )
        return [Expanded(tokens, source, self._unless_fate, next(iter(self._games), None))]

    def _rolls_of_macro(self, use: Use, comment: str | None, scope: _Scope) -> list[Expanded]:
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
                written.append(self._copies(tokens[index - 1 : index + 3], scope))
            elif _is_setting(token, following, written, brackets):
                known = scope.names.get(token.text)
                key = known.key if isinstance(known, _Result) else token.text
                written.append(token.like(kind.SETTING, key))
            elif token.kind in kind.USES:
                term, index = self._term(tokens, index - 1, scope)
                written += term
            elif token.kind == kind.NAME and brackets:
                key = self._key_in_block(token, brackets[-1], scope)
                written.append(token.like(kind.NAME, key))
                brackets[-1].binding = _Binding(token.text, key, len(written))
            elif not (token.kind == kind.ARGUMENT and following.kind in "+-"):  # `name +2` is a sum
                if token.kind in kind.KEEP_OF and (token.spaced or token.kind not in INFIX):
                    token.ends_roll = following is tokens[-1] or following.kind == "vs"
                scope = self._scope_after(token, written, brackets, scope)
                written.append(token)
        return [*written, tokens[-1]]

    def _key_in_block(self, name: Token, block: _Bracket, scope: _Scope) -> str:
        """The key for a block's named roll. In a game's own text it is the name as written."""
        if scope.is_recipe and name.text in self._name_of_key:
            return name.text
        block.new_keys.append(self._new_key(name.text, replaces=False))
        return block.new_keys[-1]

    def _scope_after(
        self, token: Token, written: list[Token], brackets: list[_Bracket], scope: _Scope
    ) -> _Scope:
        """The scope after a token. A block's name holds from the comma after its roll on."""
        self._conditions += (token.kind == "if") - (token.kind == "then")
        if kind.NESTING.get(token.kind) == 1:
            brackets.append(_Bracket(scope, token, written[-1].kind if written else ""))
        elif brackets and token.kind in kind.NESTING:
            closed = brackets.pop()
            for key in closed.new_keys:
                del self._name_of_key[key]
            return closed.outer_scope
        elif brackets and token.kind == "," and (binding := brackets[-1].binding):
            brackets[-1].binding = None
            result = _Result(binding.key, written[binding.start :])
            return scope._replace(names=scope.names | {binding.name: result})
        return scope

    # What a name stands for

    def _term(self, tokens: list[Token], index: int, scope: _Scope) -> tuple[list[Token], int]:
        """The tokens that the name at `index` stands for, and the index after its use."""
        name, stop = tokens[index], index + 1
        match meaning := self._meaning(tokens, index, scope):
            case list():
                return meaning, stop
            case _Result():
                return self._result(meaning, name), stop
            case _Argument():
                term = self._argument(meaning, name)
            case Macro():
                use = Use(meaning, tokens, index, scope.has)
                stop = use.stop
                term = self._game_roll(use, scope) if meaning.game else self._macro(use, scope)
        self._notice_retest(name, term)
        return term, stop

    def _meaning(
        self, tokens: list[Token], index: int, scope: _Scope
    ) -> list[Token] | _Result | _Argument | Macro:
        """What a name means in its place. A function or a ladder's word is given as its tokens."""
        name, is_called = tokens[index], tokens[index + 1].kind == "("
        if is_called and any(name.text in each.symbols for each in scope.faces.values()):
            return [name.like(kind.SYMBOL, name.text)]
        local = scope.names.get(name.text)
        macro = None if local and not is_called else scope.definitions.find(name.text)
        if macro and macro.signature.parameters:
            return macro
        if is_called and name.kind == kind.WORD and name.text.lower() in _FUNCTION_WORDS:
            return [name.like(name.text.lower())]
        is_whole = len(tokens) == 2 or is_called
        meaning = local or macro or self._rung(name) or _again(name, scope)
        meaning = meaning or self._rung_of_fate(name, scope)
        if meaning := meaning or scope.definitions.stand_in_for(name, is_whole=is_whole):
            return meaning
        raise messages.undefined(name, scope.definitions, scope.names)

    def _result(self, result: _Result, name: Token) -> list[Token]:
        self._games += [result.game] if result.game else []
        opener, closer = name.written_as("(", ")")
        return [opener, name.like(kind.RESULT, result.key), closer]

    def _argument(self, argument: _Argument, name: Token) -> list[Token]:
        self._descend(name)
        self._length.add(size_of(argument.tokens) + len("()") - len(name.text), *name.span)
        term = self._bracketed(argument.tokens, name, argument.scope)
        self._depth -= 1
        return term

    def _macro(self, use: Use, scope: _Scope) -> list[Token]:
        rolls, inner = self._enter(use, scope)
        term = self._bracketed(_as_a_term(rolls, use.token), use.token, inner)
        term[0].opens_macro = True
        self._depth -= 1
        return term

    def _notice_retest(self, name: Token, term: list[Token]) -> None:
        """Remember a macro with dice that a condition tests, and whether it then comes again."""
        if name.text in self._tested:
            self._tested[name.text] = True
        elif self._conditions and any(each.kind in (*kind.DIE, kind.GAME) for each in term):
            self._tested[name.text] = False

    def _bracketed(self, tokens: list[Token], use: Token, scope: _Scope) -> list[Token]:
        """Write out the tokens of a macro or an argument, in brackets that stand for its use."""
        opener, closer = use.written_as("(", ")")
        for index, depth in depths_from(tokens):  # its brackets may not pair up with those around
            if depth < 0:
                raise messages.never_opened(opener, tokens[index].kind)
            if depth and index == len(tokens) - 1:
                raise messages.never_closed(opener)
        return [opener, *self._inline([*tokens, closer], scope)]

    def _rung(self, word: Token) -> list[Token] | None:
        """The number, in brackets, for a word on the ladder of the roll's game."""
        games, named = self._definitions.games, self._definitions.game
        by_default = self._definitions.versus_game if self._has_target else None
        for game in filter(
            None, [self._calling, *([named] if named else [*self._games, by_default])]
        ):
            if games and (number := games.rung(game, word.text)) is not None:
                return _number_for(word, number)
        return None

    def _rung_of_fate(self, word: Token, scope: _Scope) -> list[Token] | None:
        """The number for a word on Fate's ladder, which holds only if the roll has Fate dice."""
        games = self._definitions.games
        if games is None or (number := games.rung("fate", word.text)) is None:
            return None
        undefined = messages.undefined(word, scope.definitions, scope.names)
        self._unless_fate = self._unless_fate or undefined
        return _number_for(word, number)

    # Games

    def _game_roll(self, use: Use, scope: _Scope) -> list[Token]:
        """A game's token, and in brackets after it each of its arguments and bonuses."""
        macro, token, game = use.macro, use.token, use.macro.game
        assert game
        _check_not_recursive(use, scope)
        for parameter, default in macro.signature.parameters.items():
            if default is None and parameter not in use.arguments:
                raise messages.missing_argument(token, macro, parameter)
        self._descend(token)
        recipes = _our_recipes if game.is_ours else self._users_recipes
        if game.name not in recipes:
            recipes[game.name] = self._recipe(use, game, scope)
        self._games.append(game.name)
        outer_game, self._calling = self._calling, game.name
        opener, closer, zero = token.written_as("(", ")", kind.NUMBER)
        zero.text = "0"  # a bonus is read as the sum that it makes with this
        written = [
            GameToken(token, recipes[game.name], game.sides if use.are_words else ()),
            opener,
        ]
        for parameter, argument in use.arguments.items():
            written += [
                token.like(kind.PARAMETER, parameter),
                *self._bracketed(argument, token, scope),
            ]
        for bonus in use.bonuses:
            written += [token.like(kind.BONUS, ""), *self._bracketed([zero, *bonus], token, scope)]
        self._calling = outer_game
        self._depth -= 1
        return [*written, closer]

    def _recipe(self, use: Use, game: GameTerms, outer: _Scope) -> Recipe:
        """Read a game's roll and its defaults into trees, in which its parameters are names."""
        macro, parameters = use.macro, use.macro.signature.parameters
        inside = Expander(LengthLimit(""), self._lex, macro.definitions)
        inside._is_in_recipe = True
        inside._depth, inside._users_recipes = self._depth, self._users_recipes
        inside._name_of_key, inside._calling = {name: name for name in parameters}, game.name
        scope = _Scope(
            {}, macro.definitions, game.faces, (*outer.macros, macro.key), is_recipe=True
        )
        defaults = {}
        for parameter, default in parameters.items():
            if default:
                defaults[parameter] = inside._tree_of(default, use, scope)
            scope.names[parameter] = _Result(parameter)
        body = inside._tree_of(macro.text, use, scope)
        self._unless_fate = self._unless_fate or inside._unless_fate
        blocks = [node for node in queries.walk(body) if isinstance(node, nodes.Block)]
        named = [binding.name for block in blocks for binding in block.bindings]
        return Recipe(
            game=game.name,
            parameters=tuple(parameters),
            defaults=defaults,
            body=body,
            own_names=frozenset([*named, *game.rolled_once]),
            named_rolls=game.named_rolls,
            rolled_once=game.rolled_once,
            least=game.least,
            most=game.most,
            faces=game.faces,
            bonus=game.bonus,
            reads_target=game.reads_target,
        )

    def _tree_of(self, text: str, use: Use, scope: _Scope) -> Node:
        """The tree of one term of a game's file, whose `scope` has the game's parameters."""
        term = _as_a_term(self._rolls_at(text, use.macro, use.token), use.token)
        tokens = [*self._bracketed(term, use.token, scope), use.token.like(kind.END)]
        parameters = dict.fromkeys(scope.names, ResultType(is_pool=True, is_parameter=True))
        parser = RollParser(tokens, self._length, parameters)
        parser.faces = scope.faces
        return parser.whole_roll()

    # Macros

    def _enter(self, use: Use, scope: _Scope) -> tuple[list[LexedRoll], _Scope]:
        """Open a macro: its rolls, moved to where it is used, and the scope to read them in."""
        macro, token = use.macro, use.token
        _check_not_recursive(use, scope)
        self._descend(token)
        # Inner variables pay for their brackets, so that no chain of them is free.
        added = len(macro.text) - len(token.text) + (1 if scope.macros else -1)
        self._length.add(added, *token.span)
        self._texts[macro.text] = None
        passed_on = [each.text for tokens in use.arguments.values() for each in tokens]
        parameters = macro.signature.parameters
        kept = None if scope.kept is None else scope.kept.union(passed_on, parameters)
        inner = _Scope({}, macro.definitions, {}, (*scope.macros, macro.key), kept)
        for parameter, default in parameters.items():
            if parameter in use.arguments:
                inner.names[parameter] = _Argument(use.arguments[parameter], scope)
            elif default:
                self._length.add(len(default), *token.span)
                tokens = _as_a_term(self._rolls_at(default, macro, token), token)
                so_far = inner._replace(names=dict(inner.names))
                inner.names[parameter] = _Argument(tokens, so_far)
            elif "(" not in token.text:
                raise messages.missing_argument(token, macro, parameter)
            elif parameter in scope.names:  # `twice(x)` is the macro's key, and passes on an x
                inner.names[parameter] = scope.names[parameter]
        return self._rolls_at(macro.text, macro, token), inner

    def _rolls_at(self, text: str, macro: Macro, use: Token) -> list[LexedRoll]:
        """The rolls of a macro's text or default, moved to where the macro is used."""
        try:
            rolls = self._lex(text, macro.definitions)
        except NotationError as error:
            raise NotationError(error.code, error.message, use.moved_to(use), error.hint) from None
        return [([token.moved_to(use) for token in roll], comment) for roll, comment in rolls]

    def _copies(self, tokens: list[Token], scope: _Scope) -> Token:
        """The number of copies for tokens that start as `3 of d6` or `n of d6` do.

        It is a NUMBER, or in a game's recipe the RESULT that will be one once it has its arguments.
        """
        number, _, *item = tokens
        meaning, end = scope.names.get(number.text), number.like(kind.END)
        is_result = number.kind in kind.USES and isinstance(meaning, _Result)
        value = meaning.tokens if meaning and is_result else self._inline([number, end], scope)
        bare = [token for token in value if token.kind not in ("(", ")", kind.END)]
        digits = bare[0].text.lstrip("0") if len(bare) == 1 and bare[0].kind == kind.NUMBER else ""
        if scope.is_recipe and isinstance(meaning, _Result) and not digits:
            bare = [number.like(kind.RESULT, meaning.key)]
        is_waiting = self._is_in_recipe and kinds_of(bare) == [kind.RESULT]
        if not (digits.isdigit() or is_waiting):
            raise messages.not_a_number_of_copies(number)
        if len(item) < 2 or item[0].kind in (",", ")", "}"):
            raise messages.nothing_to_copy(number)
        digits = digits[: len("1000000")]  # more are too long as well
        return bare[0] if is_waiting else Token(kind.NUMBER, digits, *number.span)

    def _new_key(self, name: str, *, replaces: bool) -> str:
        """A key for a result that is free, or with `replaces` that of an older one of its name."""
        holders = (None, name) if replaces else (None,)
        key = next(key for key in keys_for(name) if self._name_of_key.get(key) in holders)
        self._name_of_key[key] = name
        return key

    def _descend(self, token: Token) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise messages.too_deep(token)


def _number_for(word: Token, number: int) -> list[Token]:
    """The tokens of a whole number in brackets, which stand where a word stood."""
    opener, minus, digits, closer = word.written_as("(", "-", kind.NUMBER, ")")
    digits.text = str(abs(number))
    return [opener, *[minus] * (number < 0), digits, closer]


def _again(word: Token, scope: _Scope) -> list[Token] | None:
    """The keyword `again`, if a word is that. In a new macro with no block it may be a variable."""
    may_be_variable = isinstance(scope.definitions, StandIns) and not scope.names
    is_keyword = word.kind == kind.WORD and word.text.lower() == "again" and not may_be_variable
    return [word.like("again")] if is_keyword else None


def _is_setting(
    name: Token, following: Token, written: list[Token], brackets: list[_Bracket]
) -> bool:
    """Whether a token is the name that an `again` sets, as the `n` of `again(n = 2)` is."""
    if name.kind not in kind.USES or following.kind != "=":
        return False
    return bool(brackets) and brackets[-1].has_settings and written[-1].kind in ("(", ",")


def _check_not_recursive(use: Use, scope: _Scope) -> None:
    if use.macro.key in scope.macros:
        others = scope.macros[scope.macros.index(use.macro.key) + 1 :]
        raise messages.recursive(use.token, others)


def _as_a_term(rolls: list[LexedRoll], use: Token) -> list[Token]:
    """The tokens of a macro that is used inside a roll, where it must be a single term."""
    (*tokens, _), comment = rolls[0]
    is_whole_roll = "vs" in kinds_of(tokens) or rolls[0][0][0].kind == kind.NAME
    if len(rolls) > 1 or comment or is_whole_roll:
        raise messages.must_stand_alone(use)
    return tokens
