"""Making a game's own roll: its arguments are put into its recipe, and the result is folded.

Folding works out all that no die decides, so that `blades 3` rolls a plain `3d6`. A bonus replaces
one argument, and the roll is then made again from the recipe.
"""

from collections.abc import Mapping, Sequence

from dice_cli.core import MAX_DEPTH, quote, to_decimal
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.length import LengthLimit
from dice_cli.core.resolve import rewrites
from dice_cli.core.resolve.rewrites import placed_like
from dice_cli.core.tokens import Faces, keys_for
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import (
    Binding,
    Bonus,
    GameRoll,
    Node,
    Recipe,
    ResultType,
    SignedTerm,
)
from dice_cli.core.tree.traits import pooled_children

_Values = Mapping[str, Node]  # what takes the place of each of some names
_LENGTH_OF_A_NODE = 0.5  # characters, toward the limit on a line


class GameRolls:
    """Makes games' rolls for one line, given the named results in force and the line's length."""

    def __init__(self, types: Mapping[str, ResultType], length: LengthLimit) -> None:
        self._types = types
        self._length = length

    def make(self, recipe: Recipe, arguments: _Values, place: Node) -> GameRoll:
        """The roll that a recipe gives with these arguments. It takes the span of `place`."""
        given = tuple(Binding(name, roll) for name, roll in arguments.items())
        return self.remade(GameRoll(recipe.game, given, place, recipe)._with_origin(place.origin))

    def with_bonus(
        self, roll: GameRoll, bonus: Bonus | None, terms: Sequence[SignedTerm]
    ) -> GameRoll:
        """The roll with some terms added to its `bonus` parameter, or with None to its total."""
        if bonus is None:
            return self.remade(roll._changed(added=(*roll.added, *terms)))
        for term in terms:
            if not bonus.takes_dice and queries.has_dice(term.roll):
                with_its_sign = max(term.roll.span.start - 1, 0), term.roll.span.end
                raise messages.dice_as_bonus(with_its_sign, bonus.parameter, roll.game)
        old = self.value_of(roll, bonus.parameter)
        return self.with_argument(roll, bonus.parameter, _plus(old, terms))

    def with_sum_as_bonus(self, node: Node) -> Node:
        """A game's roll and the terms that follow it as one roll, if the game takes them so.

        Any other node is returned as it is, and so is a sum of two games' rolls.
        """
        roll, terms = queries.split_sum(node)
        if not (terms and isinstance(roll, GameRoll) and (bonus := roll.recipe.bonus)):
            return node
        refused = GameRoll if bonus.takes_dice else GameRoll | nodes.DiceTerm
        if any(isinstance(each, refused) for term in terms for each in queries.walk(term.roll)):
            return node
        return placed_like(self.with_bonus(roll, bonus, terms), node)

    def with_argument(self, roll: GameRoll, parameter: str, value: Node) -> GameRoll:
        """The roll with another value for one of its parameters."""
        others = [each for each in roll.arguments if each.name != parameter]
        return self.remade(roll._changed(arguments=(*others, Binding(parameter, value))))

    def value_of(self, roll: GameRoll, parameter: str) -> Node:
        """The argument that a roll has for a parameter, or else its default."""
        return self._values(roll, self._folder_for(roll))[parameter]

    def remade(self, roll: GameRoll) -> GameRoll:
        """The roll with its tree worked out anew from its recipe and its arguments."""
        in_arguments, recipe = _Folder(self._types, self._length), roll.recipe
        given = {each.name: in_arguments.fold(each.roll, {}) for each in roll.arguments}
        arguments = [Binding(name, given[name]) for name in recipe.parameters if name in given]
        roll = roll._changed(arguments=tuple(arguments))
        _check_ranges(roll)
        folder = self._folder_for(roll)
        tree: Node | None = folder.body(recipe, self._values(roll, folder))
        if tree and roll.advantage:
            tree = rewrites.with_advantage(tree, roll.advantage)
        if tree is None:
            raise messages.advantage_lost(roll.span)
        made = placed_like(roll._changed(roll=rewrites.summed(tree, roll.added)), roll)
        if made.depth > MAX_DEPTH:
            raise messages.too_deep(roll.span)
        return made

    def _folder_for(self, roll: GameRoll) -> "_Folder":
        return _Folder(self._types, self._length, roll)

    @staticmethod
    def _values(roll: GameRoll, folder: "_Folder") -> dict[str, Node]:
        """The value of every parameter. A default may read the parameters before it."""
        given, defaults = {each.name: each.roll for each in roll.arguments}, roll.recipe.defaults
        values: dict[str, Node] = {}
        for name in roll.recipe.parameters:
            values[name] = given.get(name) or folder.fold(defaults[name], values)
        return values


def _check_ranges(roll: GameRoll) -> None:
    """Refuse an argument that is a number outside the range which the game gives for it."""
    for argument in roll.arguments:
        name, value = argument.name, queries.constant(argument.roll)
        if value is None:
            continue
        if name in {*roll.recipe.least, *roll.recipe.most} and not isinstance(value, int):
            raise messages.out_of_range(roll, name, "whole", to_decimal(value))
        if value < (least := roll.recipe.least.get(name, value)):
            raise messages.out_of_range(roll, name, f"at least {least}", value)
        if value > (most := roll.recipe.most.get(name, value)):
            raise messages.out_of_range(roll, name, f"at most {most}", value)


def _plus(old: Node, terms: Sequence[SignedTerm]) -> Node:
    """An argument with some terms added. A first 0, which most bonuses start as, is left out."""
    if old != nodes.Number(0) or not terms:
        return rewrites.summed(old, terms)
    first, *others = terms
    signed = placed_like(nodes.Unary("-", first.roll), first.roll)
    return rewrites.summed(first.roll if first.sign == "+" else signed, others)


class _Folder:
    """Puts values in the place of names in a tree, and works out all that no die decides."""

    def __init__(
        self, types: Mapping[str, ResultType], length: LengthLimit, use: GameRoll | None = None
    ) -> None:
        """With a `use`, the trees are of that roll's recipe, and their nodes take its span."""
        self._types = dict(types)
        self._length = length
        self._use = use

    def body(self, recipe: Recipe, arguments: _Values) -> Node:
        """A recipe's body with its arguments in it.

        Those that are rolled once are named first, in one block with the body's own named rolls.
        """
        first: list[Binding] = []
        aliases: dict[str, str] = {}
        read = {name for value in arguments.values() for name in value.free_names}
        for name in sorted(read & recipe.own_names):  # the body's own names would hide these
            aliases[name] = next(
                key for key in keys_for(name) if key not in read | recipe.own_names
            )
            first.append(self._named(aliases[name], self._placed(nodes.Name(name), recipe.body)))
        values = {name: rewrites.renamed(value, aliases) for name, value in arguments.items()}
        for name in recipe.rolled_once:
            first.append(self._named(name, values[name]))
            if queries.literal(values[name]) is None:
                del values[name]
        body = self.fold(recipe.body, values)
        if first and isinstance(body, nodes.Block):
            return self._placed(nodes.Block((*first, *body.bindings), body.roll), body)
        return self._placed(nodes.Block(tuple(first), body), body) if first else body

    def fold(self, node: Node, values: _Values) -> Node:
        """The tree with `values` in the place of their names, and as simple as it can be made."""
        if isinstance(node, nodes.Name) and node.name in values:
            return self._put_in(values[node.name])
        if isinstance(node, nodes.Block):
            block = self._block(node, values)
            return block.roll if self._is_idle(block) else block
        if isinstance(node, nodes.Loop):
            block = self._block(node.round, values)
            return self._placed(nodes.Loop(block), node) if queries.agains_in(block.roll) else block
        if isinstance(node, nodes.If):
            return self._conditional(node, values)
        if isinstance(node, GameRoll):
            return self._other_game(node, values)
        children = []
        for child in node.children:  # a comprehension's frame would overflow a deep tree
            children.append(self.fold(child, values))
        return self._placed(self._finished(node, children), node)

    def _put_in(self, value: Node) -> Node:
        self._pay_for(sum(1 for _ in queries.walk(value)))
        return value._with_origin(value.origin._replace(is_bracketed=True))

    def _block(self, node: nodes.Block, values: _Values) -> nodes.Block:
        inner, bindings = dict(values), []
        set_again = {each.name for again in queries.agains_in(node.roll) for each in again.settings}
        for binding in node.bindings:
            bindings.append(named := self._named(binding.name, self.fold(binding.roll, inner)))
            inner.pop(named.name, None)
            if queries.literal(named.roll) is not None and named.name not in set_again:
                inner[named.name] = named.roll
        return self._placed(nodes.Block(tuple(bindings), self.fold(node.roll, inner)), node)

    def _is_idle(self, block: nodes.Block) -> bool:
        """Whether a recipe's block, such as a chart's, only names numbers that nothing reads."""
        return self._use is not None and all(
            queries.literal(each.roll) is not None and each.name not in self._use.recipe.named_rolls
            for each in block.bindings
        )

    def _named(self, name: str, roll: Node) -> Binding:
        """A named roll, whose dice have the symbols that the game lists under that name."""
        if self._use and (faces := self._use.recipe.faces.get(name)):
            roll = self._with_faces(roll, faces)
        self._types[name] = queries.type_of(roll, self._types)
        return Binding(name, roll)

    def _with_faces(self, pool: Node, faces: Faces) -> Node:
        if isinstance(pool, nodes.Dice) and queries.constant(pool.sides) == len(faces.words):
            return pool._with_origin(pool.origin._replace(faces=faces))
        if queries.reads_parameters(pool, self._types) and not pooled_children(pool):
            return pool  # it is checked once the game around this one has its arguments
        if not (queries.is_pool(pool) and (pools := pooled_children(pool))):
            raise messages.wrong_faces(pool.span, faces, pool)
        parts = [self._with_faces(part, faces) for part in pool.children[:pools]]
        marked = nodes.with_children(pool, [*parts, *pool.children[pools:]])
        return marked._with_origin(pool.origin._replace(faces=faces))

    def _conditional(self, node: nodes.If, values: _Values) -> Node:
        test = self.fold(node.condition, values)
        if (holds := _truth_of(test)) is not None:
            taken = node.then if holds else node.otherwise
            return self._placed(self.fold(taken, values) if taken else nodes.Number(0), node)
        then = self.fold(node.then, values)
        otherwise = self.fold(node.otherwise, values) if node.otherwise else None
        return self._placed(nodes.If(test, then, otherwise), node)

    def _other_game(self, roll: GameRoll, values: _Values) -> Node:
        """Another game's roll inside this tree, made again if its arguments read the `values`."""
        if not (self._use or roll.free_names & values.keys()):
            return roll
        given = [Binding(each.name, self.fold(each.roll, values)) for each in roll.arguments]
        moved = self._placed(roll._changed(arguments=tuple(given)), roll)
        return GameRolls(self._types, self._length).remade(moved)

    def _finished(self, node: Node, children: list[Node]) -> Node:
        """A node with its folded children, and with whatever had to wait for them now done."""
        match node:
            case nodes.Call(function) if function in rewrites.OF_POOLS:
                if not queries.reads_parameters(children[0], self._types):
                    return rewrites.OF_POOLS[function](children[0], self._put_in)
            case nodes.Group():
                return nodes.Group(self._with_copies(children))
            case nodes.Call("min" | "max" as function):
                items = self._with_copies(children)
                is_alone = len(items) == 1 and not queries.is_copies(items[0])
                return items[0] if is_alone else _simplified(nodes.Call(function, items))
            case _ if isinstance(node, nodes.OnPool) and queries.names_in_pool(node):
                pool, *operands = children
                return self._checked(
                    nodes.with_children(node, [queries.unwrapped(pool), *operands])
                )
        return _simplified(nodes.with_children(node, children))

    def _with_copies(self, items: Sequence[Node]) -> tuple[Node, ...]:
        """The items of a list, with each `n of d6` written out if its number is known by now."""
        written: list[Node] = []
        for item in items:
            if not queries.is_copies(item) or queries.reads_parameters(
                item.children[0], self._types
            ):
                written.append(item)
                continue
            number, copied = item.children
            if not isinstance(count := queries.literal(number), int) or count < 1:
                raise messages.not_a_number_of_copies(number.span)
            self._pay_for((count - 1) * sum(1 for _ in queries.walk(copied)))
            written += self._with_copies([copied]) * count
        return tuple(written)

    def _checked(self, node: Node) -> Node:
        """A modifier or a count, unless an argument has left it no pool to stand on."""
        assert isinstance(node, nodes.OnPool)
        types = [self._types[name] for name in queries.names_in_pool(node)]
        may_read = queries.only_reads(node) or all(
            result_type.is_parameter for result_type in types
        )
        if (
            queries.suits_its_target(node)
            and may_read
            and all(result_type.is_pool for result_type in types)
        ):
            return node
        raise messages.argument_is_no_pool(node, quote(self._use.game if self._use else ""))

    def _placed(self, node: rewrites.SomeNode, model: Node) -> rewrites.SomeNode:
        self._pay_for(1)
        if self._use:
            model = model._with_origin(model.origin._replace(span=self._use.origin.span))
        return placed_like(node, model)

    def _pay_for(self, count: int) -> None:
        if self._use:
            self._length.add(min(count, 10**9) * _LENGTH_OF_A_NODE, *self._use.span)


def _truth_of(test: Node) -> bool | None:
    """Whether a condition holds, or None if dice decide that."""
    if isinstance(test, nodes.Comparison):
        sides = [queries.literal(side) for side in test.children]
        return None if None in sides else bool(queries.function_of(test)(*sides))
    if isinstance(test, nodes.Logic) and (first := _truth_of(test.left)) is not None:
        return first if first == (test.operator == "or") else _truth_of(test.right)
    if isinstance(test, nodes.Not) and (holds := _truth_of(test.operand)) is not None:
        return not holds
    return None


def _simplified(node: Node) -> Node:
    """Arithmetic on whole numbers as its result, and a sum without a 0 or a doubled sign."""
    match node:
        case _ if node.children and isinstance(value := queries.constant(node), int):
            number = placed_like(nodes.Number(abs(value)), node.children[0])
            return number if value >= 0 else nodes.Unary("-", number)
        case nodes.Binary("+", left, nodes.Number(0)):
            return left
        case nodes.Binary("+", left, nodes.Unary("-", subtracted)):
            return nodes.Binary("-", left, subtracted)
    return node
