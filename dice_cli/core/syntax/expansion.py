"""Macros, arguments and copied rolls, written out in a line's tokens before the parser sees them.

What is left is plain notation and named results. A result's name is changed where another that is
in force has it, so that no macro can capture a name of its caller's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeAlias

from dice_cli.core.limits import MAX_DEPTH
from dice_cli.core.record import Record
from dice_cli.core.syntax import diagnostics
from dice_cli.core.syntax.arguments import Use, items_from, read_use
from dice_cli.core.syntax.definitions import Definitions, Macro
from dice_cli.core.syntax.diagnostics.refusal import too_deep
from dice_cli.core.syntax.length import Length, size_of
from dice_cli.core.syntax.nodes import Source
from dice_cli.core.syntax.shorthands import with_advantage
from dice_cli.core.syntax.texts import Lexed, TextLexer, as_a_term, check_brackets
from dice_cli.core.syntax.tokens import (
    ARGUMENT,
    DIE,
    END,
    ENDS_ARGUMENTS,
    MACRO,
    NAME,
    NESTING,
    NUMBER,
    RESULT,
    VARIABLE,
    Token,
)
from dice_cli.core.syntax.vocabulary import POOL_FUNCTIONS

_USES = (VARIABLE, MACRO)
_FUNCTION_WORDS = (*POOL_FUNCTIONS, "crit")
_EXPANDED = frozenset({*_USES, NAME, "of", ARGUMENT})

# One roll of a line, with nothing left to write out. The reader adds the source's notation.
Expanded: TypeAlias = tuple[list[Token], Source]


class _Result(Record):
    key: str
    tokens: Sequence[Token] = ()  # what it names, in case that is a number of copies


class _Argument(Record):
    """Tokens that mean what they meant where they were written."""

    tokens: list[Token]
    scope: _Scope


class _Scope(Record):
    names: dict[str, _Result | _Argument]
    definitions: Definitions
    macros: tuple[str, ...] = ()  # being expanded, outermost first


class Expander:
    """Expands one line, within the limits on its depth and its length."""

    def __init__(self, length: Length, is_notation: Callable[[str], bool] | None) -> None:
        """With `is_notation`, words are read too, and a name that is not notation may be bare."""
        self._length = length
        self._reads_words = is_notation is not None
        self._lexer = TextLexer(is_notation)
        self._depth = 0
        self._keys: set[str] = set()  # of the results in force
        # Of the present roll:
        self._texts: dict[str, None] = {}
        self._conditions = 0
        self._tested: dict[str, bool] = {}  # each variable that was, and whether it came again

    def rolls(self, line: str, definitions: Definitions, breaks: Sequence[int]) -> list[Expanded]:
        self._keys.update(definitions.results)
        scope = _Scope({name: _Result(name) for name in definitions.results}, definitions)
        return self._each_roll(self._lexer.rolls(line, definitions, breaks), scope)

    def _each_roll(self, lexed: list[Lexed], scope: _Scope) -> list[Expanded]:
        """Expand rolls one after another. Each may use the names of those before it."""
        expanded: list[Expanded] = []
        for tokens, comment in lexed:
            name = tokens[0].text if tokens[0].kind == NAME else None
            rolls = self._whole_roll(tokens[bool(name) :], comment, scope)
            is_alone = len(rolls) == 1 and "of" not in [token.kind for token in tokens[2:3]]
            for number, (roll, source) in enumerate(rolls, 1):
                if name:
                    shown = name if is_alone else f"{name} {source.name or number}"
                    source = source._replace(name=shown, key=source.key or self._new_key(shown))
                if source.name and source.key:
                    scope.names[source.name] = _Result(source.key, roll[:-1])
                expanded.append((roll, source))
        return expanded

    def _whole_roll(
        self, tokens: list[Token], comment: str | None, scope: _Scope
    ) -> list[Expanded]:
        """Copies, or a macro that is all of it, may give several rolls, a `vs` or a comment."""
        first = tokens[0]
        if len(tokens) > 2 and tokens[1].kind == "of":
            self._descend(first)
            copies, rolls = self._copies(first, len(tokens) > 3, scope), []
            self._length.add_copies(copies, size_of(tokens[2:-1]), first.start, tokens[-2].end)
            for _ in range(copies):
                rolls += self._whole_roll(tokens[2:], comment, scope)
            self._depth -= 1
            return rolls
        may_be_macro = first.kind in _USES and first.text not in scope.names
        macro = scope.definitions.find(first.text) if may_be_macro else None
        use = self._use(tokens, 0, macro, scope) if macro else None
        if macro and use and not macro.game and use.stop == len(tokens) - 1:
            return self._rolls_of_macro(macro, use, comment, scope)
        stands_alone = macro and use and tokens[use.stop].kind in (END, *ENDS_ARGUMENTS)
        title = macro.signature.name if macro and stands_alone else None
        self._texts, self._tested = {}, {}
        tokens = self._inline(tokens, scope)
        retested = next(filter(self._tested.get, self._tested), None)
        return [(tokens, Source("", comment, None, None, title, tuple(self._texts), retested))]

    def _rolls_of_macro(
        self, macro: Macro, use: Use, comment: str | None, scope: _Scope
    ) -> list[Expanded]:
        lexed, inner_scope = self._enter(macro, use, scope)
        rolls = []
        commented = [(tokens, comment or own) for tokens, own in lexed]
        for tokens, source in self._each_roll(commented, inner_scope):
            texts = (macro.text, *source.variable_texts)
            rolls.append(
                (tokens, source._replace(macro=macro.signature.name, variable_texts=texts))
            )
        self._depth -= 1
        return rolls

    def _inline(self, tokens: list[Token], scope: _Scope) -> list[Token]:
        """Write out one roll, or the inside of a bracket, whose last token closes it."""
        if not self._reads_words and _EXPANDED.isdisjoint([token.kind for token in tokens]):
            return tokens
        written: list[Token] = []
        brackets: list[_Bracket] = []
        index = 0
        while index < len(tokens):
            token = tokens[index]
            index += 1
            if index < len(tokens) and tokens[index].kind == "of":
                self._write_copies(tokens, index - 1, written, brackets, scope)
                index += 1
            elif token.kind in _USES:
                term, index = self._term(tokens, index - 1, scope)
                written += term
            elif token.kind == NAME and brackets:
                key = self._new_key(token.text)
                brackets[-1].keys.append(key)
                written.append(Token(NAME, key, token.start, token.end, False, token.variable))
                brackets[-1].binding = token.text, len(written)
            elif not (token.kind == ARGUMENT and tokens[index].kind in "+-"):  # `name +2` is a sum
                scope = self._scope_after(token, written, brackets, scope)
                written.append(token)
        return with_advantage(written) if self._reads_words else written

    def _scope_after(
        self, token: Token, written: list[Token], brackets: list[_Bracket], scope: _Scope
    ) -> _Scope:
        """A block's name is in force from the comma after its roll, to the block's end."""
        self._conditions += (token.kind == "if") - (token.kind == "then")
        if NESTING.get(token.kind) == 1:
            brackets.append(_Bracket(len(written), scope))
        elif brackets and token.kind in NESTING:
            closed = brackets.pop()
            self._keys.difference_update(closed.keys)
            return closed.outer_scope
        elif brackets and token.kind == "," and (binding := brackets[-1].binding):
            (name, start), brackets[-1].binding = binding, None
            result = _Result(brackets[-1].keys[-1], written[start:])
            return scope._replace(names=scope.names | {name: result})
        return scope

    def _term(self, tokens: list[Token], index: int, scope: _Scope) -> tuple[list[Token], int]:
        """What the name at `index` stands for, in brackets, and the index after its use."""
        token, is_called = tokens[index], tokens[index + 1].kind == "("
        meaning = scope.names.get(token.text)
        macro = None if meaning and not is_called else scope.definitions.find(token.text)
        takes_arguments = macro and macro.signature.parameters
        is_function = is_called and token.kind == MACRO and token.text.lower() in _FUNCTION_WORDS
        if is_function and not takes_arguments:
            return [token.like(token.text.lower(), token.variable)], index + 1
        if isinstance(meaning, _Result) and not takes_arguments:
            result = Token(RESULT, meaning.key, token.start, token.end, False, token.variable)
            return [token.like("(", token.text), result, token.like(")", token.text)], index + 1
        if isinstance(meaning, _Argument) and not takes_arguments:
            self._descend(token)
            self._length.add(
                size_of(meaning.tokens) + len("()") - len(token.text), token.start, token.end
            )
            use, inside, inner_scope = Use(token, {}, index + 1), meaning.tokens, meaning.scope
            macro = None
        else:
            macro = macro or scope.definitions.stand_in_for(
                token, is_whole=len(tokens) == 2 or is_called
            )
            if macro is None:
                raise diagnostics.misuses.undefined(token, scope.definitions, scope.names)
            use = self._use(tokens, index, macro, scope)
            inner_rolls, inner_scope = self._enter(macro, use, scope)
            inside = as_a_term(inner_rolls, use.token)
        check_brackets(inside, use.token)
        opener, closer = (use.token.like(kind, token.text) for kind in "()")
        opener.game = macro.game.name if macro and macro.game else None
        term = [opener, *self._inline([*inside, closer], inner_scope)]
        self._depth -= 1
        if token.text in self._tested:
            self._tested[token.text] = True
        elif self._conditions and any(each.kind in DIE for each in term):
            self._tested[token.text] = False
        return term, use.stop

    def _use(self, tokens: list[Token], index: int, macro: Macro, scope: _Scope) -> Use:
        def is_known(name: str) -> bool:
            return name in scope.names or scope.definitions.has(name)

        return read_use(tokens, index, macro.signature, is_known)

    def _enter(self, macro: Macro, use: Use, scope: _Scope) -> tuple[list[Lexed], _Scope]:
        """Open a macro: its rolls, moved to where it is used, and the scope to read them in."""
        token = use.token
        if macro.key in scope.macros:
            raise diagnostics.misuses.recursive(
                token, scope.macros[scope.macros.index(macro.key) :]
            )
        self._descend(token)
        # Inner variables pay for their brackets, so that no chain of them is free.
        added = len(macro.text) - len(token.text) + (1 if scope.macros else -1)
        self._length.add(added, token.start, token.end)
        if not macro.game:
            self._texts[macro.text] = None
        inner = _Scope({}, macro.definitions, (*scope.macros, macro.key))
        for parameter, default in macro.signature.parameters.items():
            if parameter in use.arguments:
                inner.names[parameter] = _Argument(use.arguments[parameter], scope)
            elif default:
                self._length.add(len(default), token.start, token.end)
                tokens = as_a_term(self._lexer.rolls_at(default, macro, token), token)
                inner.names[parameter] = _Argument(tokens, inner._replace(names=dict(inner.names)))
            elif "(" not in token.text:
                raise diagnostics.misuses.missing_argument(token, macro, parameter)
            elif parameter in scope.names:  # `twice(x)` is the macro's key, and passes on an x
                inner.names[parameter] = scope.names[parameter]
        return self._lexer.rolls_at(macro.text, macro, token), inner

    def _write_copies(
        self,
        tokens: list[Token],
        index: int,
        written: list[Token],
        brackets: list[_Bracket],
        scope: _Scope,
    ) -> None:
        """Write the `n of` at `index` as `3 of`. In a group, `min` or `max`, the parser copies."""
        opener = brackets[-1].start if brackets else 0
        is_group = bool(brackets) and written[opener].kind == "{"
        is_call = bool(opener) and written[opener - 1].kind in ("min", "max")
        if not ((is_group or is_call) and written[-1].kind in ("(", "{", ",", "of")):
            raise diagnostics.misuses.misplaced_copies(tokens[index + 1])
        number, word, *after = tokens[index : index + 4]
        has_item = len(after) > 1 and after[0].kind not in (",", ")", "}")
        copies = self._copies(number, has_item, scope)
        if is_group or copies > 1:
            written += Token(NUMBER, str(copies), number.start, number.end), word
        elif opener == len(written) - 1 and after[1].kind != "of":
            arguments, _ = items_from(tokens, index + 2, ",")
            if len(arguments) == 1:
                del written[opener - 1]  # the least of one is itself

    def _copies(self, number: Token, has_item: bool, scope: _Scope) -> int:
        """How many copies of an item a token asks for."""
        meaning, end = scope.names.get(number.text), number.like(END, None)
        is_result = number.kind in _USES and isinstance(meaning, _Result)
        tokens = meaning.tokens if meaning and is_result else self._inline([number, end], scope)
        bare = [token for token in tokens if token.kind not in ("(", ")", END)]
        digits = bare[0].text.lstrip("0") if len(bare) == 1 and bare[0].kind == NUMBER else ""
        if not digits.isdigit():
            raise diagnostics.misuses.not_a_number_of_copies(number)
        if not has_item:
            raise diagnostics.misuses.nothing_to_copy(number)
        return int(digits[: len("1000000")])  # more are too long as well

    def _new_key(self, name: str) -> str:
        keys = (f"{name}_{number}" if number > 1 else name for number in count(1))
        key = next(key for key in keys if key not in self._keys)
        self._keys.add(key)
        return key

    def _descend(self, token: Token) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep(token)


class _Bracket:
    """An open bracket: where it stands, the scope outside it, and the names of its block."""

    def __init__(self, start: int, outer_scope: _Scope) -> None:
        self.start = start
        self.outer_scope = outer_scope
        self.keys: list[str] = []
        self.binding: tuple[str, int] | None = None  # the name being defined, and its start
