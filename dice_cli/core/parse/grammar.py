"""The grammar of one roll: the two tables at the end of this file, and their rules."""

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS
from dice_cli.core.diagnostics import messages
from dice_cli.core.parse.modifiers import MODIFIERS, pool_or_group
from dice_cli.core.parse.parser import Infix, Parser, Prefix, Term
from dice_cli.core.resolve import rewrites
from dice_cli.core.tokens import (
    BONUS,
    DIE,
    END,
    GAME,
    LABEL,
    NUMBER,
    RESULT,
    SETTING,
    SYMBOL,
    Token,
    depths_from,
)
from dice_cli.core.tree import nodes, queries, traits, unparser
from dice_cli.core.tree.nodes import Condition, Node, Selection

# The functions of a pool, each with the most arguments that it takes.
POOL_FUNCTIONS = {"size": 1, "sets": 2, "width": 1, "height": 1, "straight": 1}

_POOL_NODES = nodes.DiceTerm | nodes.Modifier
_AFTER_A_CONDITION = ("then", "and", "or", ")", END)


# Arithmetic, names and functions


def _sign(parser: Parser) -> Node:
    sign = parser.advance()
    return parser.place(nodes.Unary(sign.kind, parser.expression(traits.SIGN)), sign)


def _binary(parser: Parser, left: Term, operator: Token) -> Node:
    precedence = traits.OPERATOR_PRECEDENCE[operator.kind]
    right = parser.expression(
        precedence - (precedence == traits.POWER)
    )  # powers bind from the right
    return nodes.Binary(operator.kind, left.node, right)


def _label(parser: Parser, left: Term, label: Token) -> Node:
    if isinstance(left.bare, nodes.Label):
        raise messages.second_label(label)
    return nodes.Label(left.node, label.text)


def _name(parser: Parser) -> Node:
    name = parser.advance()
    return parser.place(nodes.Name(name.text), name)


def _again(parser: Parser) -> Node:
    """Read `again`, and any names that it sets. Its block checks where it stands."""
    word, settings = parser.advance(), list[nodes.Binding]()
    if parser.agains is None:
        raise messages.again_without_block(word)
    if parser.next.kind == "(":
        opener = parser.open()
        while not settings or parser.accept(","):
            if parser.next.kind != SETTING:
                raise messages.no_setting(parser.next)
            name, _ = parser.advance(), parser.advance()
            settings.append(nodes.Binding(name.text, parser.expression()))
        parser.close(opener)
    again = parser.place(nodes.Again(tuple(settings)), word)
    assert isinstance(again, nodes.Again)
    parser.agains.append(again)
    return again


def _call(parser: Parser) -> Node:
    name = parser.advance()
    function = FUNCTIONS[name.kind]
    arguments = _arguments(parser, name, function.least, function.most)
    if len(arguments) < function.least and not queries.is_copies(arguments[0]):
        return arguments[0]  # the greatest of one copy is that copy
    return parser.place(nodes.Call(name.kind, tuple(arguments)), name)


def _pool_call(parser: Parser) -> Node:
    name = parser.advance()
    pool, *operands = _arguments(parser, name, 1, POOL_FUNCTIONS[name.kind])
    if not queries.is_pool(queries.unwrapped(pool)):
        raise messages.not_a_pool_to_read(name)
    pool = pool_or_group(parser, pool, name)
    return parser.place(nodes.PoolCall(pool, name.kind, *operands), name)


def _symbol(parser: Parser) -> Node:
    name = parser.advance()
    (pool,) = _arguments(parser, name, 1, 1)
    counted = queries.is_pool(pool) and rewrites.symbols_counted(name.text, pool, parser.results)
    if not counted:
        raise messages.no_symbol_dice(name)
    parser.length.add(len(unparser.unparse(counted)), name.start, parser.previous.end)
    return parser.place(counted, name)


def _rewrite_of_pools(parser: Parser) -> Node:
    """Read a function such as `crit`, which stands for its argument with each pool rewritten."""

    def pay_for(pool: Node) -> None:
        parser.length.add(len(unparser.unparse(pool)) + len("()+"), name.start, parser.previous.end)

    name = parser.advance()
    (roll,) = _arguments(parser, name, 1, 1)
    if queries.reads_parameters(roll, parser.results):
        return parser.place(nodes.Call(name.kind, (roll,)), name)
    return parser.place(rewrites.OF_POOLS[name.kind](roll, pay_for), name)


def _arguments(parser: Parser, name: Token, least: int, most: int | None) -> list[Node]:
    """Read a function's arguments. Where there may be any number, they may be copies."""
    if parser.next.kind != "(" or parser.next.variable != name.variable:
        raise messages.wrong_call(name, least, most)
    opener = parser.open()
    has_copies = parser.peek(1).kind == "of"
    arguments: list[Node] = []
    while parser.accept(",") if arguments else parser.next.kind != ")":
        arguments += [parser.expression()] if most else parser.copies()(parser.expression())
    parser.close(opener)
    if not (has_copies or least <= len(arguments) <= (most or len(arguments))):
        raise messages.wrong_call(name.through(parser.previous), least, most, len(arguments))
    return arguments


# Games


class GameToken(Token):
    """The token that opens a game's own roll, as the expander writes it."""

    def __init__(self, use: Token, recipe: nodes.Recipe, typed_as_dice: tuple[str, ...]) -> None:
        """`typed_as_dice` are the parameters that take a word such as the `d8+1` of `savage`."""
        super().__init__(GAME, use.text, use.start, use.end)
        self.spaced, self.variable = use.spaced, use.variable
        self.recipe = recipe
        self.typed_as_dice = typed_as_dice


def _game_roll(parser: Parser) -> Node:
    """Read a game's arguments and bonuses. Each is in brackets, after a token of its own."""
    game, opener = parser.advance(), parser.open()
    assert isinstance(game, GameToken)
    arguments: dict[str, Node] = {}
    bonuses: list[nodes.SignedTerm] = []
    while parser.next.kind != ")":
        lead, bracket, first = parser.advance(), parser.advance(), parser.next
        value = parser.with_last_word(parser.expression())
        if not parser.accept(")"):
            raise messages.unclosed(parser, bracket.kind)
        if lead.kind == BONUS:
            bonuses += queries.split_sum(value)[1]
        elif lead.text in game.typed_as_dice:
            arguments[lead.text], more = _sides_and_bonus(value, first, game.recipe)
            bonuses += more
        else:
            arguments[lead.text] = value
    parser.close(opener)
    rolls = parser.game_rolls
    roll = rolls.make(game.recipe, arguments, parser.place(nodes.Number(0), game))
    return rolls.with_bonus(roll, game.recipe.bonus, bonuses) if bonuses else roll


def _sides_and_bonus(
    word: Node, first: Token, recipe: nodes.Recipe
) -> tuple[Node, list[nodes.SignedTerm]]:
    """The 8 and the +1 of a word such as `d8+1` or `8+1`, or of a macro that holds `d8+1`."""
    sides, terms = queries.split_sum(word) if recipe.bonus else (word, [])
    if first.kind == "(" and not first.opens_macro:  # brackets ask for the sides to be worked out
        return sides, terms
    inside = sides._with_origin(sides.origin._replace(is_bracketed=False))
    die, in_macro = queries.split_sum(inside) if recipe.bonus else (inside, [])
    if isinstance(die, nodes.Dice) and queries.literal(die.count) == 1:
        return die.sides, in_macro + terms
    return sides, terms


# Dice and counts


def _unwritten_count(parser: Parser) -> Node:
    """The count of 1 that `d20` leaves out. The `d` is left for the parser's loop to read."""
    return parser.number_at(1, parser.next.start, parser.next.start)


def _dice(parser: Parser, left: Term, die: Token) -> Node:
    """Read a die after its count, or the `d1` of `4d6d1`, which drops the lowest."""
    if isinstance(left.bare, nodes.Label):
        raise messages.labelled_count(die)
    if isinstance(left.bare, nodes.SuccessCount):
        raise messages.drop_or_dice(left.node, left.first, die)
    follows_group = isinstance(left.node, nodes.Group) and parser.peek(-2).kind == "}"
    follows_pool = follows_group or isinstance(left.bare, _POOL_NODES)
    if die.kind == "dF":
        return nodes.FateDice(left.node, _fate_signs(parser))
    if die.kind == "d%":
        return nodes.Dice(left.node, parser.number_at(100, *die.span))
    if parser.next.kind == "{":
        return nodes.ListedDice(left.node, _listed_faces(parser))
    if not parser.at_operand:
        raise messages.no_sides(parser, left.bare)
    if not follows_pool or (parser.next.kind == "(" and parser.next.variable == die.variable):
        return nodes.Dice(left.node, parser.operand(levels=1))
    if is_drop(left.node, parser.next):
        return nodes.KeepDrop(left.node, (Selection("dl", parser.number()),))
    raise messages.drop_or_dice(left.node, left.first, die)


def is_drop(pool: Node, number: Token) -> bool:
    """Whether a `d` between a pool and a number drops dice, as in `4d6d1`."""
    while type(pool) is nodes.Reroll or (type(pool) is nodes.Explode and not pool.threshold):
        pool = pool.target
    if number.kind != NUMBER or not isinstance(pool, nodes.DiceTerm):
        return False
    count = queries.literal(pool.count)
    # With no written count to go by, only a d1 is surely not a die.
    return float(number.text) == 1 if count is None else count > float(number.text)


def _fate_signs(parser: Parser) -> int:
    suffix = parser.next
    if suffix.kind != NUMBER or not suffix.text.startswith("."):
        return 2
    if suffix.text not in (".1", ".2"):
        raise messages.unknown_fate_die(suffix)
    return int(parser.advance().text[1])


def _listed_faces(parser: Parser) -> tuple[int, ...]:
    opener = parser.open()
    faces: list[int] = []
    while not faces or parser.accept(","):
        start, first = parser.next.start, _face(parser)
        if not parser.accept(".."):
            faces.append(first)
            continue
        last, end = _face(parser), parser.previous.end
        if last < first:
            raise messages.falling_run((start, end))
        parser.length.add(-len(f"{first}..{last},"), start, end)
        for face in range(first, last + 1):
            parser.length.add(len(f"{face},"), start, end)
            faces.append(face)
    parser.close(opener)
    return tuple(faces)


def _face(parser: Parser) -> int:
    sign = -1 if not parser.accept("+") and parser.accept("-") else 1
    token = parser.next
    face = queries.literal(parser.number()) if token.kind == NUMBER else None
    if not isinstance(face, int):
        raise messages.not_a_face(token)
    return sign * face


def _success_count(parser: Parser, left: Term, comparator: Token) -> Node:
    if isinstance(left.bare, nodes.Binary | nodes.Unary):
        count = nodes.SuccessCount(left.node, Condition(comparator.kind, parser.operand()))
        whole = left.first.through(parser.previous)
        raise messages.arithmetic_before_count(whole, comparator, count)
    pool = pool_or_group(parser, left.node, comparator)
    success = Condition(comparator.kind, parser.operand())
    failure = parser.condition() if parser.accept("f") else None
    count = nodes.SuccessCount(pool, success, failure)
    labels = int(parser.next.kind == LABEL)
    if parser.peek(labels).kind in traits.OPERATOR_PRECEDENCE:
        raise messages.arithmetic_after_count(parser, left.first, count, parser.peek(labels))
    return count


# Conditions, in which a comparison is about totals and counts no dice


def _conditional(parser: Parser) -> Node:
    word = parser.advance()
    test = _condition(parser)
    if not parser.accept("then"):
        raise messages.no_then(parser.next)
    then = parser.expression(traits.BRANCH)
    otherwise = parser.expression(traits.BRANCH) if parser.accept("else") else None
    return parser.place(nodes.If(test, then, otherwise), word)


def _condition(parser: Parser, min_precedence: int = 0) -> Node:
    """Read comparisons, and the `not`, `and` and `or` that bind tighter than `min_precedence`."""
    first = parser.next
    if parser.accept("not"):
        parser.descend(1)
        node = parser.place(nodes.Not(_condition(parser, traits.NOT)), first)
        parser.descend(-1)
    elif _is_bracketed_condition(parser):
        opener = parser.open()
        node = _condition(parser)
        parser.close(opener)
    else:
        node = _comparison(parser)
    while (precedence := traits.CONNECTIVE_PRECEDENCE.get(parser.next.kind, 0)) > min_precedence:
        joined = nodes.Logic(parser.advance().kind, node, _condition(parser, precedence))
        node = parser.place(joined, first)
    return node


def _comparison(parser: Parser) -> Node:
    first = parser.next
    left = parser.expression(traits.COUNT, levels=2)
    if parser.next.kind not in COMPARATORS:
        named = parser.results[left.name].condition if isinstance(left, nodes.Name) else None
        if named is None:
            raise messages.no_comparison(parser, first, left)
        parser.length.add(len(unparser.unparse(named)), *first.span)
        return named
    comparator, right = parser.advance().kind, parser.expression(traits.COUNT, levels=2)
    return parser.place(nodes.Comparison(comparator, left, right), first)


def _is_bracketed_condition(parser: Parser) -> bool:
    """Whether the next bracket holds a whole condition, and not one side of a comparison."""
    for index, depth in depths_from(parser.tokens, parser.index) if parser.next.kind == "(" else ():
        if not depth:
            return parser.peek(index - parser.index + 1).kind in _AFTER_A_CONDITION
    return False


# What a term may start with.
PREFIX: dict[str, Prefix] = {
    NUMBER: Parser.number,
    "(": Parser.bracket,
    "{": Parser.bracket,
    "+": _sign,
    "-": _sign,
    **dict.fromkeys(DIE, _unwritten_count),
    **dict.fromkeys(FUNCTIONS, _call),
    **dict.fromkeys(POOL_FUNCTIONS, _pool_call),
    SYMBOL: _symbol,
    **dict.fromkeys(rewrites.OF_POOLS, _rewrite_of_pools),
    GAME: _game_roll,
    "if": _conditional,
    "again": _again,
    RESULT: _name,
}

# What may follow a term. The lexer takes its keywords from here.
INFIX: dict[str, Infix] = {
    **dict.fromkeys(COMPARATORS, Infix(traits.COUNT, _success_count)),
    **{
        operator: Infix(precedence, _binary)
        for operator, precedence in traits.OPERATOR_PRECEDENCE.items()
    },
    LABEL: Infix(traits.LABEL, _label, may_end_roll=True),
    **MODIFIERS,
    **{kind: Infix(traits.POOL, _dice, may_end_roll=kind != "d") for kind in DIE},
}


class RollParser(Parser):
    """The parser of one roll's tokens, by the tables above."""

    prefix, infix = PREFIX, INFIX

    def whole_roll(self) -> Node:
        """Read all the tokens as a roll, with any `vs`."""
        first = self.next
        tree = self.with_last_word(self.with_macros_bonus(self.expression(), first))
        if self.accept("vs"):
            opens_target = self.next
            target = self.with_macros_bonus(self.expression(levels=2), opens_target)
            tree = self.with_last_word(self.place(nodes.Versus(tree, target), first))
        return self._at_the_end(tree)

    def whole_condition(self) -> Node:
        """Read all the tokens as a condition, as a game's rules have them."""
        return self._at_the_end(_condition(self))

    def _at_the_end(self, tree: Node) -> Node:
        if not self.at_end:
            raise messages.after_term(self)
        return tree
