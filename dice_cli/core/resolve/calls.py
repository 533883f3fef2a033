"""The one way to call a macro or a game: `enter` its frame, `bind` its parameters, take its body.

A macro's arguments are passed by name, so that their dice are rolled at each use. A game's are
resolved first, and `game_rolls.py` adds what else a game needs.
"""

from collections.abc import Hashable, Mapping
from itertools import pairwise

from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.macros import Definition
from dice_cli.core.parse.grammar import CALLED_WORDS
from dice_cli.core.parse.statements import Statement
from dice_cli.core.parse.unresolved import Advantage, Apply, Copies
from dice_cli.core.resolve.checks import word_of
from dice_cli.core.resolve.expansion import depth_inside, folded_in, resolve
from dice_cli.core.resolve.names import Use, check_lone_word, meaning_of
from dice_cli.core.resolve.scope import Frame, Inlined, Local, Scope, Thunk
from dice_cli.core.tokens import ARGUMENT, USES, WORD, Token
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node, Origin


def enter(definition: Definition, call: Use, scope: Scope) -> Scope:
    """A scope with no names for a definition's text, or an error if the call is not valid."""
    _check_recursion(definition, call, scope.frame)
    given = [each.parameter for each in call.arguments] if isinstance(call, Apply) else []
    for parameter, default in definition.signature.parameters.items():
        if default is None and parameter not in given and "(" not in call.name:
            raise messages.missing_argument(word_of(call), definition, parameter)
    outer, origin = scope.frame, call.origin
    span = outer.use.span if outer.use else origin.span
    site = (outer.site, origin.span) if outer.use else origin.site
    frame = frame_for(definition, call.name, span, site, outer)
    game = definition.game.name if definition.game else scope.game
    return scope._replace(frame=frame, names={}, depth=depth_inside(call, scope), game=game)


def frame_for(
    definition: Definition, name: str, span: tuple[int, int], site: Hashable, caller: Frame
) -> Frame:
    """The frame of a call. A game's has no site, so that its dice keep theirs at each expansion."""
    game = definition.game
    use = Token(WORD, game.name if game else name, *span)
    return Frame(
        definition.definitions, definition, caller, use, None if game else site, game or caller.game
    )


def _check_recursion(definition: Definition, call: Use, frame: Frame) -> None:
    through: list[str] = []
    while frame.definition and frame.caller:
        if frame.definition.key == definition.key:
            raise messages.recursive(word_of(call), through[::-1])
        through.append(frame.definition.key)
        frame = frame.caller


def bind(definition: Definition, given: Mapping[str, Local], inner: Scope) -> dict[str, Local]:
    """Each parameter with its `given` argument, or else its default, which sees those before."""
    names: dict[str, Local] = {}
    for parameter, default in definition.signature.parameters.items():
        if parameter in given:
            names[parameter] = given[parameter]
        elif default:
            so_far = inner._replace(names=dict(names))
            roll = term_of(definition, default, so_far)
            names[parameter] = (
                Inlined(folded_in(so_far, resolve(roll, so_far)))
                if definition.game
                else Thunk(roll, so_far)
            )
    return names


def enter_macro(macro: Definition, call: Use, scope: Scope) -> Scope:
    """The scope of a macro's text, with its arguments passed by name."""
    inner, parameters = enter(macro, call, scope), macro.signature.parameters
    if not scope.frame.game:
        scope.noticed.texts[macro.text] = None
    if not parameters:
        return inner
    # A name may be the whole key, `@{twice(x)}`, which passes on the caller's own `x`.
    needed = [name for name, default in parameters.items() if default is None]
    given = {name: scope.names[name] for name in needed if name in scope.names}
    for argument in call.arguments if isinstance(call, Apply) else ():
        given[argument.parameter] = Thunk(argument.roll, scope)
    return inner._replace(names=bind(macro, given, inner))


def body_of(meaning: Thunk | Definition, use: Use, scope: Scope) -> tuple[Node, Scope]:
    """The parsed tree that a macro or its argument stands for, and the scope to resolve it in."""
    if isinstance(meaning, Definition):
        inner = enter_macro(meaning, use, scope)
        return term_of(meaning, meaning.text, inner), inner
    home, depth = meaning.scope, depth_inside(use, scope)
    inner = scope._replace(frame=home.frame, names=home.names, depth=depth)
    check_lone_word(meaning.roll, inner)
    return meaning.roll, inner


# From a definition's text to its trees


def statements_of(definition: Definition, text: str, inner: Scope) -> list[Statement]:
    """The rolls of a definition's text, or of one of its defaults."""
    try:
        return inner.line.statements_of(definition, text)
    except NotationError as error:
        raise error.locate(inner.frame.use) from None


def term_of(definition: Definition, text: str, inner: Scope) -> Node:
    """The parsed tree of a definition's text or default, which must be one term of a roll."""
    statements, frame = statements_of(definition, text, inner), inner.frame
    first = statements[0]
    if len(statements) == 1 and not (first.comment or first.name):
        try:
            if not _has_target(tree := tree_of(first, inner)):
                return tree
        except NotationError:
            if all(token.kind != "vs" for token in first.tokens):
                raise
    assert frame.use
    raise messages.must_stand_alone(frame.use).locate(frame.caller.use if frame.caller else None)


def _has_target(written: Node | Advantage | Copies) -> bool:
    while isinstance(written, Advantage | Copies):
        written = written.roll
    return isinstance(written, nodes.Versus)


def tree_of(statement: Statement, scope: Scope) -> Node:
    """A statement's parsed tree. If it has none, an unknown word is the likelier cause."""
    try:
        try:
            tree = statement.tree()
        except NotationError as error:
            if not (error.has_final_hint or error.example):
                _check_words(statement, scope, error.start)
            raise
    except NotationError as error:
        raise error.locate(scope.frame.use) from None
    check_lone_word(tree, scope)
    return tree


def _check_words(statement: Statement, scope: Scope, before: int) -> None:
    """Raise the error for the first word of a statement that cannot stand for a term.

    Only `before` the syntax error is it known which names have arguments.
    """
    tokens, game = statement.tokens, scope.frame.game
    has_symbols = bool(game and game.faces) or any(each.faces for each in scope.results.values())
    for token, following in pairwise(tokens):
        is_called = following.kind == "("
        is_built_in = is_called and (has_symbols or token.text.lower() in CALLED_WORDS)
        is_known = is_built_in or token.text in statement.declared or following.kind == "="
        if is_known or token.kind not in USES:
            continue
        name = nodes.Name(token.text)._with_origin(Origin(token.span, word=token))
        if isinstance(meaning := meaning_of(name, scope, may_stand_in=not is_called), Definition):
            scope.noticed.games += [meaning.game.name] if meaning.game else []
            is_a_term = not meaning.signature.parameters or token.start <= before
            if len(tokens) > 2 and is_a_term and not (is_called or following.kind == ARGUMENT):
                resolve(name, scope)
