"""The resolver: one pass over a parsed tree, which returns the public one.

It binds each name, expands calls and copies, and checks what each modifier stands on. A macro is a
function, and a game is a function with rules. Both are called in one way, but for three things:

- A macro's arguments are passed by name. A game's are resolved first, so that its `GameRoll` can
  keep them for the unparser and for a later bonus.
- A game's roll and its arguments are folded. A macro shows its arithmetic as it was written.
- A game's own names are never renamed, because its rules read them.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from dice_cli.core import MAX_DEPTH
from dice_cli.core.diagnostics import messages
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.macros import Bonus, Definition, GameSpec, ParameterType, StandIns
from dice_cli.core.parse.grammar import CALLED_WORDS, Goal
from dice_cli.core.parse.parser import unbracketed
from dice_cli.core.parse.statements import Statement
from dice_cli.core.parse.unresolved import Advantage, Apply, Copies, Rewrite, SymbolCount
from dice_cli.core.resolve import checks, folding, rewrites
from dice_cli.core.resolve.length import LengthLimit
from dice_cli.core.resolve.parameters import ArgumentReader
from dice_cli.core.resolve.rewrites import bracketed, placed_like
from dice_cli.core.resolve.scope import Environment, Inlined, Local, NamedResult, Scope, Thunk
from dice_cli.core.tokens import ARGUMENT, USES, WORD, Token, keys_for, kinds_of
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Binding, GameRoll, Node, Origin, SignedTerm
from dice_cli.core.tree.unparser import unparse

StatementsOf = Callable[[Definition, str], list[Statement]]  # splits a definition's text or default
_Use = nodes.Name | Apply
_Meaning = Local | Definition | nodes.Again
_LENGTH_OF_A_NODE = 0.5  # characters, that each node of a game's roll counts toward the limit


class Usage:
    """What the resolver has noticed about one roll, for its notes and for the words of ladders."""

    has_target = False
    has_games = False
    unless_fate: NotationError | None = None  # for a word of Fate's ladder, which needs Fate dice

    def __init__(self) -> None:
        self.texts: dict[str, None] = {}  # of the macros that it uses
        self.games: list[str] = []  # those whose rolls it holds, or reads by a name
        self.tested: dict[str, bool] = {}  # each macro in a condition, and whether it came again


class Resolver:
    """Resolves the trees of one line, within the limits on its depth and its length.

    Each method takes a node as it was `written`, and the scope of the text that it was written in.
    """

    def __init__(self, line: str, environment: Environment, statements_of: StatementsOf) -> None:
        self._environment = environment
        self._statements_of = statements_of
        self._length = LengthLimit(line)
        self._types = dict(environment.results)  # of each result in scope, by its key
        self._names = {name: name for name in environment.results}  # the name behind each such key
        self._usage = Usage()
        self._offset = 0  # where the present roll starts in the line: its spans count from there
        self._calls = 0  # that are being expanded
        self._conditions = 0  # that are open
        self._agains: list[nodes.Again] | None = None  # of the innermost block, if one is open
        self._game: str | None = None  # whose arguments or roll these are. They are folded

    def resolve(self, written: Any, scope: Scope) -> Node:
        """The public tree for a parsed one. A tree that needs no change is returned as it is."""
        try:
            if rule := _RULES.get(type(written)):
                return rule(self, written, scope)
            children, is_moved = [], scope.use or self._offset
            for child in written.children:  # a comprehension's frame would overflow a deep tree
                stays = type(child) is nodes.Number and not is_moved
                children.append(child if stays else self.resolve(child, scope))
            return self._rebuilt(written, children, scope)
        except NotationError as error:
            raise error.locate(scope.use) from None

    def _rebuilt(self, written: Any, children: list[Node], scope: Scope) -> Node:
        """A node with its resolved children, once it is checked and, in a game, folded."""
        is_same = all(map(operator.is_, children, written.children))
        node: Any = written if is_same else nodes.with_children(written, children)
        if isinstance(node, nodes.OnTwoPools):
            node = checks.checked_pools(written, node, self._types)
        elif type(node) in checks.ON_POOL:
            pool = checks.checked_pool(written, node, self._types)
            node = node if pool is node.target else node._changed(target=pool)
        if node is not written or scope.use or self._offset:
            node = self._placed(node, written, scope)
        return folding.simplified(node) if self._game else node

    def _placed(self, node: rewrites.SomeNode, written: Any, scope: Scope) -> rewrites.SomeNode:
        """A new node in the place of a parsed one. In a macro, it spans the macro's use."""
        origin = written.origin
        if scope.game:
            self._length.add(_LENGTH_OF_A_NODE, origin.span)
        (start, end), site = origin.span, origin.site
        if scope.use:
            (start, end), site = scope.use.span, (scope.site, origin.span)
        if (depth := queries.depth_of(node) if node.children else 1) > MAX_DEPTH:
            raise messages.too_deep(origin.span)
        span = start - self._offset, end - self._offset
        placed: Any = node._with_origin(Origin(span, depth, site, None, origin.is_bracketed))
        return placed  # type: ignore[no-any-return]

    def _in_place_of(self, node: Node, written: Any, scope: Scope) -> Node:
        """A resolved tree with the span of the parsed node that it replaces."""
        placed = placed_like(node, self._placed(nodes.Number(0), written, scope))
        if placed.depth > MAX_DEPTH:
            raise messages.too_deep(written.span)
        return placed

    def _descend(self, token: Token) -> None:
        self._calls += 1
        if self._calls > MAX_DEPTH:
            raise messages.too_deep(token)

    # Whole rolls

    def whole(self, written: Node, scope: Scope) -> Node:
        """Resolve a whole roll or a side of `vs`, in which `shoot+1` gives a game its bonus."""
        node = self.resolve(written, scope)
        if not self._usage.has_games:
            return node
        roll, terms = queries.split_sum(node)
        if not (terms and isinstance(roll, GameRoll) and (bonus := _spec_of(roll).bonus)):
            return node
        called = self.definition_called(queries.split_sum(written)[0], scope)
        refused = GameRoll if bonus.takes_dice else GameRoll | nodes.DiceTerm
        added = (each for term in terms for each in queries.walk(term.roll))
        if not called or called.game or any(isinstance(each, refused) for each in added):
            return node
        return placed_like(self.with_bonus(roll, bonus, terms), node)

    def _versus(self, written: nodes.Versus, scope: Scope) -> Node:
        """Resolve a `vs`. It may fill a game's parameter, and a sum may keep its first game."""
        left, target = self.whole(written.roll, scope), self.whole(written.target, scope)
        parameter = _spec_of(left).versus if isinstance(left, GameRoll) else None
        if isinstance(left, GameRoll) and parameter and parameter not in _given(left):
            return self._in_place_of(self.with_argument(left, parameter, target), written, scope)
        roll, terms = queries.split_whole_sum(left)
        if terms and isinstance(roll, GameRoll) and _spec_of(roll).reads_target:
            is_only_game = not any(queries.has_games(term.roll) for term in terms)
            left = placed_like(self.with_bonus(roll, None, terms), left) if is_only_game else left
        return self._rebuilt(written, [left, target], scope)

    def parsed(self, statement: Statement, scope: Scope, goal: Goal = "roll") -> Node:
        """A statement's parsed tree. If it has none, an unknown word is the likelier cause."""
        try:
            try:
                return statement.tree(goal)
            except NotationError as error:
                if not (error.is_sure or error.example):
                    self._check_words(statement, scope)
                raise
        except NotationError as error:
            raise error.locate(scope.use) from None

    def _check_words(self, statement: Statement, scope: Scope) -> None:
        """Raise the error for a statement's first word that cannot stand for a term."""
        tokens = statement.tokens
        for token, following in pairwise(tokens):
            is_called = following.kind == "("
            is_built_in = is_called and token.text.lower() in CALLED_WORDS
            is_known = is_built_in or token.text in statement.declared or following.kind == "="
            if token.kind in USES and not (is_known or (is_called and self._has_symbols(scope))):
                token.is_alone |= is_called
                meaning = self._meaning(token, scope)
                if isinstance(meaning, Definition) and meaning.game:
                    self._usage.games.append(meaning.game.name)
                is_term = len(tokens) > 2 and following.kind not in ("(", ARGUMENT)
                if isinstance(meaning, Definition) and is_term:
                    origin = Origin(token.span, word=token)
                    self.resolve(nodes.Name(token.text)._with_origin(origin), scope)

    def _has_symbols(self, scope: Scope) -> bool:
        return bool(scope.game and scope.game.faces) or any(t.faces for t in self._types.values())

    # Names

    def definition_called(self, written: Any, scope: Scope) -> Definition | None:
        """The macro or the game that a parsed node calls, if it is a call and not in brackets."""
        if written.origin.is_bracketed or not isinstance(written, _Use):
            return None
        is_local = isinstance(written, nodes.Name) and written.name in scope.names
        return None if is_local else scope.definitions.find(written.name)

    def _meaning(self, name: Token, scope: Scope) -> _Meaning:
        """What a name stands for: a local, a definition, a word of a ladder, or `again`."""
        meaning: _Meaning | None = scope.names.get(name.text) or scope.definitions.find(name.text)
        meaning = meaning or self._rung(name, scope) or _as_again(name, scope)
        meaning = meaning or self._rung_of_fate(name, scope)
        if meaning := meaning or scope.definitions.stand_in_for(name):
            return meaning
        raise messages.undefined(name, scope.definitions, scope.names)

    def _reference(self, written: nodes.Name | Apply, scope: Scope) -> Node:
        """The tree that a name or a call stands for."""
        name = _word_of(written)
        is_call = isinstance(written, Apply)
        match scope.definitions.find(name.text) if is_call else self._meaning(name, scope):
            case NamedResult(key, _, game):
                self._usage.games += [game] if game else []
                return self._placed(nodes.Name(key), written, scope)
            case nodes.Again() as again:
                return self._again(again._with_origin(written.origin), scope)
            case Inlined(roll):
                size = sum(1 for _ in queries.walk(roll))
                self._length.add(size * _LENGTH_OF_A_NODE if scope.game else 0, name.span)
                return bracketed(roll)
            case Thunk(roll, its_scope, size):
                self._descend(name)
                self._add_text(size + len("()") - len(name.text), name, scope)
                node = self.resolve(roll, its_scope)
            case Definition() as definition if definition.game:
                self._descend(name)
                node = self._game_roll(definition, written, scope)
            case definition:
                assert isinstance(definition, Definition)
                inner = self.enter(definition, written, scope)
                node = self.whole(self._term_of(definition, definition.text, inner), inner)
        self._calls -= 1
        if not scope.game:
            self._notice_retest(name.text, node)
        if not (scope.game or node.game) and queries.constant(node) is not None:
            node = node._annotated(_is_variable=True)
        return node if node.game and not written.origin.is_bracketed else bracketed(node)

    def _notice_retest(self, name: str, node: Node) -> None:
        """Remember a macro with dice that a condition tests, and whether it then comes again."""
        if name in self._usage.tested:
            self._usage.tested[name] = True
        elif self._conditions and queries.has_dice(node):
            self._usage.tested[name] = False

    def _rung(self, word: Token, scope: Scope) -> Inlined | None:
        """The number for a word on the ladder of the roll's game."""
        environment, usage = self._environment, self._usage
        by_default = environment.versus_game if usage.has_target else None
        named = [*usage.games, environment.game or by_default]
        rungs = (self._on_ladder(game, word, scope) for game in [self._game, *named] if game)
        return next(filter(None, rungs), None)

    def _rung_of_fate(self, word: Token, scope: Scope) -> Inlined | None:
        """The number for a word on Fate's ladder, which holds only if the roll has Fate dice."""
        games = self._environment.definitions.games
        rung = self._on_ladder(games.for_fate_dice, word, scope) if games else None
        if rung and not self._usage.unless_fate:
            undefined = messages.undefined(word, scope.definitions, scope.names)
            self._usage.unless_fate = undefined.locate(scope.use)
        return rung

    def _on_ladder(self, game: str, word: Token, scope: Scope) -> Inlined | None:
        games = self._environment.definitions.games
        if games is None or (value := games.rung(game, word.text)) is None:
            return None
        place = nodes.Number(0)._with_origin(Origin(word.span))
        number = self._placed(nodes.Number(abs(value)), place, scope)
        return Inlined(number if value >= 0 else placed_like(nodes.Unary("-", number), number))

    # Calls

    def enter(self, definition: Definition, call: nodes.Name | Apply, scope: Scope) -> Scope:
        """Begin to expand a macro, and return the scope of its text, with its parameters bound."""
        name, parameters = _word_of(call), definition.signature.parameters
        given = {each.parameter: each for each in call.arguments} if isinstance(call, Apply) else {}
        inner = self._scope_of(definition, call, scope)
        self._descend(name)
        # Inner macros pay for their brackets, so that no chain of them is free.
        added = len(definition.text) - len(name.text) + (1 if scope.callers else -1)
        self._add_text(added, name, scope)
        if not scope.game:
            self._usage.texts[definition.text] = None
        if parameters and scope.protected is not None:
            passed = [each.name for each in queries.walk(call) if isinstance(each, nodes.Name)]  # type: ignore[arg-type]
            inner = inner._replace(protected=scope.protected.union(passed, parameters))
        for parameter, default in parameters.items():
            if argument := given.get(parameter):
                inner.names[parameter] = Thunk(argument.roll, scope, argument.size)
            elif default:
                self._add_text(len(default), name, scope)
                so_far = inner._replace(names=dict(inner.names))
                roll = self._term_of(definition, default, so_far)
                inner.names[parameter] = Thunk(roll, so_far, len(default))
            elif parameter in scope.names:  # the name is the whole key `twice(x)`, and passes on x
                inner.names[parameter] = scope.names[parameter]
        return inner

    def _scope_of(self, definition: Definition, call: nodes.Name | Apply, outer: Scope) -> Scope:
        """An empty scope for the text of a macro or a game, or an error if the call is unsound."""
        name = _word_of(call)
        if definition.key in outer.callers:
            raise messages.recursive(name, outer.callers[outer.callers.index(definition.key) + 1 :])
        given = [each.parameter for each in call.arguments] if isinstance(call, Apply) else []
        for parameter, default in definition.signature.parameters.items():
            if default is None and parameter not in given and "(" not in name.text:
                raise messages.missing_argument(name, definition, parameter)
        site = (outer.site, call.origin.span) if outer.use else call.origin.site
        callers, use = (*outer.callers, definition.key), outer.in_line(name)
        return Scope(
            {}, definition.definitions, callers, use, site, outer.game, protected=outer.protected
        )

    def _add_text(self, characters: int, name: Token, scope: Scope) -> None:
        """Count a macro's text toward the line's length. In a game, its nodes count instead."""
        self._length.add(0 if scope.game else characters, name.span)

    def statements(self, definition: Definition, text: str, scope: Scope) -> list[Statement]:
        """The rolls of a definition's text, or of one of its defaults."""
        try:
            return self._statements_of(definition, text)
        except NotationError as error:
            raise error.locate(scope.use) from None

    def _term_of(self, definition: Definition, text: str, scope: Scope) -> Node:
        """The parsed tree of a definition's text, where that must be one term of a larger roll."""
        first, *others = self.statements(definition, text, scope)
        if others or first.comment or first.name or "vs" in kinds_of(first.tokens):
            assert scope.use
            raise messages.must_stand_alone(scope.use).locate(None)
        return self.parsed(first, scope)

    # Games

    def _game_roll(self, definition: Definition, call: nodes.Name | Apply, scope: Scope) -> Node:
        inner, game = self._scope_of(definition, call, scope), definition.game
        assert game
        self._usage.games.append(game.name)
        self._usage.has_games = True
        outer_game, self._game = self._game, game.name
        try:
            given, bonuses = (
                self._arguments(definition, call, scope) if isinstance(call, Apply) else ({}, [])
            )
        except NotationError as error:
            raise error.in_call_of(game) from None
        self._game = outer_game
        roll = self._placed(GameRoll(game.name, (), nodes.Number(0), definition), call, scope)
        if game.bonus and bonuses:
            given = self._with_bonus_given(roll, given, game.bonus, bonuses)
        return self._expanded(roll, given, inner.callers)

    def _arguments(
        self, definition: Definition, call: Apply, scope: Scope
    ) -> tuple[dict[str, Node], list[SignedTerm]]:
        """A game's arguments, resolved and read by their types, and the terms of its bonus."""
        given, bonuses, game = {}, list[SignedTerm](), definition.game
        assert game
        for argument in call.arguments:
            # For a die, the word `8+1` is a d8 and a bonus, as `d8+1` is.
            is_die = game.types.get(argument.parameter) == ParameterType("die")
            splits = is_die and call.are_words and game.bonus
            written, terms = queries.split_sum(argument.roll) if splits else (argument.roll, [])
            value = self.resolve(written, scope)
            given[argument.parameter], more = ArgumentReader(definition, call, argument).read(value)
            bonuses += more + self._terms(terms, scope)
        return given, bonuses + self._terms(call.bonuses, scope)

    def _terms(self, terms: Sequence[SignedTerm], scope: Scope) -> list[SignedTerm]:
        return [SignedTerm(term.sign, self.resolve(term.roll, scope)) for term in terms]

    def with_bonus(
        self, roll: GameRoll, bonus: Bonus | None, terms: Sequence[SignedTerm]
    ) -> GameRoll:
        """A game's roll with resolved terms added to its `bonus`, or with None to its total."""
        if bonus is None:
            return placed_like(roll._changed(added=(*roll.added, *terms)), roll)
        return self._expanded(roll, self._with_bonus_given(roll, _given(roll), bonus, terms))

    def with_argument(self, roll: GameRoll, parameter: str, value: Node) -> GameRoll:
        """A game's roll with another resolved value for one of its parameters."""
        return self._expanded(roll, _given(roll) | {parameter: folding.folded(value)})

    def value_of(self, roll: GameRoll, parameter: str) -> Node:
        """The argument that a game's roll has for a parameter, or else its default."""
        return self._values(roll, _given(roll), self._scope_for(roll, ()))[parameter]

    def _with_bonus_given(
        self, roll: GameRoll, given: Mapping[str, Node], bonus: Bonus, terms: Sequence[SignedTerm]
    ) -> dict[str, Node]:
        """The arguments of a game's roll, with some terms added to that of its bonus."""
        for term in terms:
            if not bonus.takes_dice and queries.has_dice(term.roll):
                start, end = (self._offset + place for place in term.roll.span)
                raise messages.dice_as_bonus((max(start - 1, 0), end), bonus.parameter, roll.game)
        old = self._values(roll, given, self._scope_for(roll, ()))[bonus.parameter]
        return {**given, bonus.parameter: folding.plus(old, terms)}

    def _scope_for(self, roll: GameRoll, callers: tuple[str, ...]) -> Scope:
        """An empty scope for a game's text. Its sites are the same at each expansion."""
        use = Token(WORD, roll.game, roll.span.start + self._offset, roll.span.end + self._offset)
        definitions, callers = roll.recipe.definitions, callers or (roll.recipe.key,)
        return Scope({}, definitions, callers, use, None, _spec_of(roll), is_games_text=True)

    def _values(self, roll: GameRoll, given: Mapping[str, Node], scope: Scope) -> dict[str, Node]:
        """The value of every parameter of a game. A default may read the parameters before it."""
        outer_game, self._game = self._game, roll.game
        values: dict[str, Node] = {}
        for name, default in roll.recipe.signature.parameters.items():
            if name in given:
                values[name] = given[name]
            else:
                so_far = scope._replace(names={key: Inlined(each) for key, each in values.items()})
                written = self._term_of(roll.recipe, default or "", so_far)
                values[name] = self.resolve(written, so_far)
        self._game = outer_game
        return values

    def _expanded(
        self, roll: GameRoll, given: Mapping[str, Node], callers: tuple[str, ...] = ()
    ) -> GameRoll:
        """A game's roll with these arguments, and with the tree that its definition then gives."""
        definition, scope = roll.recipe, self._scope_for(roll, callers)
        assert scope.use
        _check_ranges(_spec_of(roll), given, scope.use)
        outer = self._game, self._agains, self._names, self._types
        values = self._values(roll, given, scope)
        read = {name for value in values.values() for name in value.free_names}
        self._game, self._agains, self._types = roll.game, None, dict(self._types)
        self._names = {name: name for name in (*values, *read)}
        written = self._term_of(definition, definition.text, scope)
        first = self._bind_parameters(values, read, written, scope)
        body: Node | None = bracketed(self.whole(written, scope))
        self._game, self._agains, self._names, self._types = outer
        if body and first:
            named, last = (
                (body.bindings, body.roll) if isinstance(body, nodes.Block) else ((), body)
            )
            body = placed_like(nodes.Block((*first, *named), last), roll)
        if body and roll.advantage:
            body = rewrites.with_advantage(body, roll.advantage)
        if body is None:
            raise messages.advantage_lost(scope.use.span)
        arguments = tuple(Binding(name, given[name]) for name in values if name in given)
        expanded = placed_like(roll._changed(arguments=arguments, roll=body), roll)
        if expanded.depth > MAX_DEPTH:
            raise messages.too_deep(scope.use.span)
        return expanded

    def _bind_parameters(
        self, values: dict[str, Node], read: set[str], body: Node, scope: Scope
    ) -> list[Binding]:
        """Put a game's parameters into its scope, and return the rolls that must be named first.

        Those are the parameters that its rules read, or whose range is checked as it is rolled.
        A result that the arguments `read`, and that a name of the game's would hide, gets an alias.
        """
        assert scope.game
        blocks = (
            [node for node in queries.walk(body) if isinstance(node, nodes.Block)] if read else []
        )
        ranges = {name: scope.game.range_of(name) for name in values}
        unknown = [
            name for name in values if ranges[name] and queries.constant(values[name]) is None
        ]
        once = [name for name in values if name in (*scope.game.rolled_once, *unknown)]
        own = {*once, *(each.name for block in blocks for each in block.bindings)}
        first, aliases = [], {}
        for name in sorted(read & own):
            aliases[name] = next(key for key in keys_for(name) if key not in read | own)
            self._names[aliases[name]] = name
            first.append(
                self._named(aliases[name], self._placed(nodes.Name(name), body, scope), scope)
            )
        for name, value in values.items():
            values[name] = rewrites.renamed(value, aliases)
            scope.names[name] = Inlined(values[name])
        for name in once:
            value = (
                values[name]._annotated(_range=ranges[name]) if name in unknown else values[name]
            )
            first.append(self._named(name, value, scope))
            if queries.literal(values[name]) is None:
                scope.names[name] = NamedResult(name)
        return first

    # Blocks

    def _block(self, written: nodes.Block, scope: Scope) -> Node:
        outer = self._agains, self._types
        agains: list[nodes.Again] = []
        self._agains, self._types = agains, dict(self._types)
        inner, bindings, new_keys = scope, [], []
        for binding in written.bindings:
            key = binding.name
            if not (scope.is_games_text and key in self._names):
                new_keys.append(key := self.new_key(binding.name))
            bindings.append(named := self._named(key, self.resolve(binding.roll, inner), scope))
            local: Local = NamedResult(key, named.roll)
            if self._game and _is_constant(named.roll, binding.name, written):
                local = Inlined(named.roll)
            inner = inner._replace(names=inner.names | {binding.name: local})
        last = self.resolve(written.roll, inner)
        self._agains, self._types = outer
        for key in new_keys:
            del self._names[key]
        block = self._placed(nodes.Block(tuple(bindings), last), written, scope)
        if agains:
            checks.check_loop(block, agains, self._offset)
            return self._placed(nodes.Loop(block), written, scope)
        return last if scope.game and _is_idle(block, scope.game) else block

    def new_key(self, name: str, *, replaces: bool = False) -> str:
        """Reserve a key that is free, or with `replaces` that of an older result of this name."""
        holders = (None, name) if replaces else (None,)
        key = next(key for key in keys_for(name) if self._names.get(key) in holders)
        self._names[key] = name
        return key

    def _named(self, key: str, roll: Node, scope: Scope) -> Binding:
        """Bind a resolved roll to a key. In a game, its dice get any symbols of that name."""
        if scope.game and (faces := scope.game.faces.get(key)):
            roll = rewrites.with_faces(roll, faces)
        self._types[key] = queries.type_of(roll, self._types)
        return Binding(key, roll)

    def _again(self, written: nodes.Again, scope: Scope) -> Node:
        if self._agains is None:
            raise messages.again_without_block(_word_of(written))
        agains, settings = self._agains, []
        for setting in written.settings:
            local = scope.names.get(setting.name)
            key = local.key if isinstance(local, NamedResult) else setting.name
            settings.append(Binding(key, self.resolve(setting.roll, scope)))
        agains.append(again := self._placed(nodes.Again(tuple(settings)), written, scope))
        return again

    # Conditions

    def _conditional(self, written: nodes.If, scope: Scope) -> Node:
        self._conditions += 1
        test = self.condition(written.condition, scope)
        self._conditions -= 1
        if self._game and (holds := folding.truth_of(test)) is not None:
            taken = written.then if holds else written.otherwise
            node = self.resolve(taken, scope) if taken else nodes.Number(0)
            return self._in_place_of(node, written, scope)
        children = [test]
        for branch in written.children[1:]:
            children.append(self.resolve(branch, scope))
        return self._rebuilt(written, children, scope)

    def condition(self, written: Any, scope: Scope) -> Node:
        """Resolve a node that stands where a condition must.

        A name may stand for one. A macro or an argument such as `2d6>=7` then compares the total.
        """
        try:
            if isinstance(written, nodes.Logic | nodes.Not):
                children = []
                for child in written.children:
                    children.append(self.condition(child, scope))
                return self._rebuilt(written, children, scope)
            if isinstance(written, nodes.Comparison):
                return self.resolve(written, scope)
            if isinstance(written, nodes.SuccessCount) and not written.failure:
                sides = [self.resolve(side, scope) for side in written.children]
                return self._placed(
                    nodes.Comparison(written.success.comparator, *sides), written, scope
                )
            if isinstance(written, nodes.Name | Apply) and (
                test := self._named_test(written, scope)
            ):
                return test
            raise messages.no_comparison(checks.whole_of(written), self.resolve(written, scope))
        except NotationError as error:
            raise error.locate(scope.use) from None

    def _named_test(self, written: nodes.Name | Apply, scope: Scope) -> Node | None:
        """The condition that a name stands for, or None if it stands for a plain term."""
        name, is_call = _word_of(written), isinstance(written, Apply)
        match scope.definitions.find(name.text) if is_call else self._meaning(name, scope):
            case NamedResult(key) if test := self._types[key].condition:
                self._length.add(len(unparse(test)), name.span)
                return test
            case Thunk(roll, inner, size):
                self._descend(name)
                self._add_text(size, name, scope)
            case Definition() as definition if not definition.game:
                inner = self.enter(definition, written, scope)
                roll = self._term_of(definition, definition.text, inner)
            case _:
                return None
        may_compare = isinstance(roll, nodes.SuccessCount | nodes.Name | Apply)
        test = self.condition(roll, inner) if may_compare else None
        self._calls -= 1
        if test and not scope.game:
            self._notice_retest(name.text, test)
        return test

    # Copies and rewrites

    def count_of(self, copies: Copies, scope: Scope) -> int:
        """The number of copies, which must be a whole number from 1 up that no die decides."""
        count: Node | None = self.resolve(copies.count, scope)
        if isinstance(count, nodes.Name) and isinstance(copies.count, nodes.Name):
            local = scope.names.get(copies.count.name)
            count = local.roll if isinstance(local, NamedResult) else None
        number = queries.constant(count) if count else None
        if not isinstance(number, int) or number < 1:
            raise messages.not_a_number_of_copies(_word_of(copies)).locate(scope.use)
        return number

    def _items(self, written: Sequence[Any], scope: Scope) -> list[Node]:
        """A group's members, or the arguments of `min` or `max`. Copies share one node."""
        items = []
        for item in written:
            if not isinstance(item, Copies):
                items.append(self.resolve(item, scope))
                continue
            count, before = self.count_of(item, scope), self._length.characters
            copied = self._items([item.roll], scope)
            size = self._length.characters - before + (0 if scope.game else item.size + len(","))
            self._length.add((count - 1) * size, item.span)
            items += copied * count
        return items

    def _list(self, written: nodes.Group | nodes.Call, scope: Scope) -> Node:
        items = self._items(written.children, scope)
        if not any(isinstance(child, Copies) for child in written.children):
            return self._rebuilt(written, items, scope)
        if isinstance(written, nodes.Group):
            return self._placed(nodes.Group(tuple(items)), written, scope)
        if len(items) == 1:  # the greatest of one copy is that copy
            return bracketed(items[0])
        call = self._placed(nodes.Call(written.function, tuple(items)), written, scope)
        return folding.simplified(call) if self._game else call

    def _copies(self, written: Copies, scope: Scope) -> Node:
        """Copies outside a list, where only a single one can stand: `4d6max(1 of 3)`."""
        first, *others = self._items([written], scope)
        if others or not written.origin.is_bracketed:
            raise messages.misplaced_copies(checks.whole_of(written))  # type: ignore[arg-type]
        return bracketed(first)

    def _listed_dice(self, written: nodes.ListedDice, scope: Scope) -> Node:
        """Listed dice, whose runs of faces count toward the line's length as if listed."""
        expanded, count = len(",".join(map(str, written.faces))), written.count
        typed = written.span.end - count.span.end - len("d{}")
        self._length.add(max(expanded - typed, 0), written.span)
        return self._rebuilt(written, [self.resolve(count, scope)], scope)

    def _rewrite(self, written: Rewrite, scope: Scope) -> Node:
        def pay_for(pool: Node) -> None:
            self._length.add(len(unparse(pool)) + len("()+"), written.span)

        roll = rewrites.OF_POOLS[written.function](self.resolve(written.roll, scope), pay_for)
        placed = self._in_place_of(roll, written, scope)
        return bracketed(placed) if roll.origin.is_bracketed else placed

    def _symbol_count(self, written: SymbolCount, scope: Scope) -> Node:
        pool = self.resolve(written.pool, scope)
        counted = queries.is_pool(pool) and rewrites.symbols_counted(
            written.symbol, pool, self._types
        )
        if not counted:
            raise messages.no_symbol_dice(_word_of(written))
        size = sum(1 for _ in queries.walk(counted)) * _LENGTH_OF_A_NODE
        self._length.add(size, written.span)
        return self._in_place_of(counted, written, scope)

    def _advantage(self, written: Advantage, scope: Scope) -> Node:
        word, resolve = _word_of(written), self.whole if written.ends_roll else self.resolve
        roll = resolve(written.roll, scope)
        reaches_d20 = written.ends_roll or (
            written.ends_term and roll.game and not written.steps[1:]
        )
        if reaches_d20 and (changed := rewrites.with_advantage(roll, written.steps[0].kind)):
            if changed.depth > MAX_DEPTH:
                raise messages.too_deep(word)
            return changed if written.ends_roll else self._in_place_of(changed, written, scope)
        if written.ends_roll and (moved := _on_last_die(written)):
            return self.resolve(moved, scope)
        if not (queries.is_single_die(unbracketed(roll)) and word.kind in ("adv", "dis")):
            raise messages.no_die_for_advantage(word)
        steps = [step._replace(count=self.resolve(step.count, scope)) for step in written.steps]
        return self._placed(rewrites.best_of_two(roll, *steps), written, scope)


# How each type of node is resolved, unless it only has its children resolved.
_RULES: dict[type, Callable[[Resolver, Any, Scope], Node]] = {
    nodes.Name: Resolver._reference,
    Apply: Resolver._reference,
    nodes.Versus: Resolver._versus,
    nodes.Block: Resolver._block,
    nodes.Again: Resolver._again,
    nodes.If: Resolver._conditional,
    nodes.Group: Resolver._list,
    nodes.Call: Resolver._list,
    nodes.ListedDice: Resolver._listed_dice,
    Copies: Resolver._copies,
    Rewrite: Resolver._rewrite,
    SymbolCount: Resolver._symbol_count,
    Advantage: Resolver._advantage,
}


def _on_last_die(advantage: Advantage) -> Node | None:
    """A parsed roll with its last `adv` moved onto the die before that, if one stands there."""
    path = [advantage.roll]
    while isinstance(unbracketed(path[-1]), nodes.Binary | nodes.Unary | nodes.If):
        path.append(path[-1].children[-1])
    if len(path) == 1 or not queries.is_single_die(unbracketed(die := path.pop())):
        return None
    moved: Any = advantage._changed(roll=die, ends_roll=False)
    moved = moved._with_origin(moved.origin._replace(span=(die.span.start, advantage.span.end)))
    for parent in reversed(path):
        moved = nodes.with_children(parent, [*parent.children[:-1], moved])
    return moved  # type: ignore[no-any-return]


def _word_of(written: Any) -> Token:
    word: Token = written.origin.word
    return word


def _spec_of(roll: GameRoll) -> GameSpec:
    assert roll.recipe.game
    return roll.recipe.game


def _given(roll: GameRoll) -> dict[str, Node]:
    return {argument.name: argument.roll for argument in roll.arguments}


def _as_again(word: Token, scope: Scope) -> nodes.Again | None:
    """The keyword `again`, if a word is that. In a new macro with no block it may be a variable."""
    may_be_variable = isinstance(scope.definitions, StandIns) and not scope.names
    is_keyword = word.kind == WORD and word.text.lower() == "again" and not may_be_variable
    return nodes.Again() if is_keyword else None


def _is_constant(roll: Node, name: str, block: nodes.Block) -> bool:
    """Whether a block's named roll is a plain number that no `again` sets anew."""
    agains = (node for node in queries.walk(block.roll) if isinstance(node, nodes.Again))
    is_set = (each.name == name for again in agains for each in again.settings)
    return queries.literal(roll) is not None and not any(is_set)


def _is_idle(block: nodes.Block, game: GameSpec) -> bool:
    """Whether a folded block, such as a chart's, only names numbers that no rule reads."""
    return all(
        queries.literal(each.roll) is not None and each.name not in game.named_rolls
        for each in block.bindings
    )


def _check_ranges(game: GameSpec, given: Mapping[str, Node], use: Token) -> None:
    """Refuse an argument that is a number outside the range which the game gives for it."""
    for name, argument in given.items():
        value, allowed = queries.constant(argument), game.range_of(name)
        if value is not None and allowed and (error := allowed.error_for(value)):
            raise (
                NotationError(error.code, error.message, use.span, error.hint or "")
                .surely()
                .locate(None)
            )
