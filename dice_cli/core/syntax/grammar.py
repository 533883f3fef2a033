"""The grammar of one roll: the two tables at the end of this file, and their rules."""

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS
from dice_cli.core.syntax import kinds, nodes, queries, rewrites, spelling
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.modifiers import MODIFIERS, require_pool_or_group
from dice_cli.core.syntax.nodes import Condition, Node, Selection
from dice_cli.core.syntax.parser import Infix, Parser, Prefix, Term
from dice_cli.core.syntax.tokens import DIE, END, LABEL, NUMBER, RESULT, SYMBOL, Token, depths_from

# The functions of a pool, each with the most arguments that it takes.
POOL_FUNCTIONS = {"size": 1, "sets": 2, "width": 1, "height": 1, "straight": 1}

_POOL_NODES = nodes.DiceTerm | nodes.Modifier
_AFTER_A_CONDITION = ("then", "and", "or", ")", END)


# Arithmetic, names and functions


def _sign(parser: Parser) -> Node:
    sign = parser.advance()
    return parser.place(nodes.Unary(sign.kind, parser.expression(kinds.SIGN)), sign)


def _binary(parser: Parser, left: Term, operator: Token) -> Node:
    level = kinds.LEVEL_OF_OPERATOR[operator.kind]
    right = parser.expression(level - (level == kinds.POWER))  # powers bind from the right
    return nodes.Binary(operator.kind, left.node, right)


def _label(parser: Parser, left: Term, label: Token) -> Node:
    if isinstance(left.bare, nodes.Label):
        raise messages.second_label(label)
    return nodes.Label(left.node, label.text)


def _name(parser: Parser) -> Node:
    name = parser.advance()
    return parser.place(nodes.Name(name.text), name)


def _call(parser: Parser) -> Node:
    name = parser.advance()
    function = FUNCTIONS[name.kind]
    arguments = _arguments(parser, name, function.least, function.most)
    if len(arguments) < function.least:  # the greatest of one copy is that copy
        return arguments[0]
    return parser.place(nodes.Call(name.kind, tuple(arguments)), name)


def _pool_call(parser: Parser) -> Node:
    name = parser.advance()
    pool, *operands = _arguments(parser, name, 1, POOL_FUNCTIONS[name.kind])
    if not queries.is_pool(pool):
        raise messages.not_a_pool_to_read(name, name.kind)
    require_pool_or_group(parser, pool, name)
    return parser.place(nodes.PoolCall(pool, name.kind, *operands), name)


def _symbol(parser: Parser) -> Node:
    name = parser.advance()
    (pool,) = _arguments(parser, name, 1, 1)
    counted = queries.is_pool(pool) and rewrites.symbols_counted(name.text, pool, parser.results)
    if not counted:
        raise messages.no_symbol_dice(name)
    parser.length.add(len(spelling.spell(counted)), name.start, parser.previous.end)
    return parser.place(counted, name)


def _crit(parser: Parser) -> Node:
    def pay_for(pool: Node) -> None:
        parser.length.add(len(spelling.spell(pool)) + len("()+"), name.start, parser.previous.end)

    name = parser.advance()
    (roll,) = _arguments(parser, name, 1, 1)
    return parser.place(rewrites.doubled(roll, pay_for), name)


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


# Dice and counts


def _unwritten_count(parser: Parser) -> Node:
    """The 1 that `d20` leaves out. The `d` stays unread, for the loop to find after this count."""
    return parser.place(nodes.Number(1), parser.next)


def _dice(parser: Parser, left: Term, die: Token) -> Node:
    """Read a die after its count, or the `d1` of `4d6d1`, which drops the lowest."""
    if isinstance(left.bare, nodes.Label):
        raise messages.labelled_count(die)
    if isinstance(left.bare, nodes.SuccessCount):
        raise messages.drop_or_dice(left.node, left.first, die)
    follows_group = isinstance(left.node, nodes.Group) and parser.peek(-2).kind == "}"
    follows_pool = follows_group or isinstance(left.bare, _POOL_NODES)
    term: Node
    if die.kind == "dF":
        term = nodes.FateDice(left.node, _fate_signs(parser))
    elif die.kind == "d%":
        term = nodes.Dice(left.node, parser.place(nodes.Number(100), die))
    elif parser.next.kind == "{":
        term = nodes.ListedDice(left.node, _listed_faces(parser))
    elif not parser.at_operand:
        raise messages.no_sides(parser, left.bare is not None and queries.is_pool(left.bare))
    elif not follows_pool or (parser.next.kind == "(" and parser.next.variable == die.variable):
        term = nodes.Dice(left.node, parser.operand(levels=1))
    elif is_drop(left.node, parser.next):
        return nodes.KeepDrop(left.node, (Selection("dl", parser.number()),))
    else:
        raise messages.drop_or_dice(left.node, left.first, die)
    term.origin.die = die
    return term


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
    require_pool_or_group(parser, left.node, comparator)
    success = Condition(comparator.kind, parser.operand())
    failure = parser.condition() if parser.accept("f") else None
    count = nodes.SuccessCount(left.node, success, failure)
    labels = int(parser.next.kind == LABEL)
    if parser.peek(labels).kind in kinds.LEVEL_OF_OPERATOR:
        raise messages.arithmetic_after_count(parser, left.first, count, parser.peek(labels))
    return count


# Conditions, in which a comparison is about totals and counts no dice


def _conditional(parser: Parser) -> Node:
    word = parser.advance()
    test = _condition(parser)
    if not parser.accept("then"):
        raise messages.no_then(parser.next)
    then = parser.expression(kinds.BRANCH)
    otherwise = parser.expression(kinds.BRANCH) if parser.accept("else") else None
    return parser.place(nodes.If(test, then, otherwise), word)


def _condition(parser: Parser, looser: int = 0) -> Node:
    """Read comparisons, and the `not`, `and` and `or` that bind tighter than `looser`."""
    first = parser.next
    if parser.accept("not"):
        parser.descend(1)
        node = parser.place(nodes.Not(_condition(parser, kinds.NOT)), first)
        parser.descend(-1)
    elif _is_bracketed_condition(parser):
        opener = parser.open()
        node = _condition(parser)
        parser.close(opener)
    else:
        node = _comparison(parser)
    while (level := kinds.LEVEL_OF_CONNECTIVE.get(parser.next.kind, 0)) > looser:
        joined = nodes.Logic(parser.advance().kind, node, _condition(parser, level))
        node = parser.place(joined, first)
    return node


def _comparison(parser: Parser) -> Node:
    first = parser.next
    left = parser.expression(kinds.COUNT, levels=2)
    if parser.next.kind not in COMPARATORS:
        named = parser.results[left.name].condition if isinstance(left, nodes.Name) else None
        if named is None:
            raise messages.no_comparison(parser, first, left)
        parser.length.add(len(spelling.spell(named)), *first.span)
        return named
    comparator, right = parser.advance().kind, parser.expression(kinds.COUNT, levels=2)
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
    "crit": _crit,
    "if": _conditional,
    RESULT: _name,
}

# What may follow a term. The lexer takes its keywords from here.
INFIX: dict[str, Infix] = {
    **dict.fromkeys(COMPARATORS, Infix(kinds.COUNT, _success_count)),
    **{operator: Infix(level, _binary) for operator, level in kinds.LEVEL_OF_OPERATOR.items()},
    LABEL: Infix(kinds.LABEL, _label, False),
    **MODIFIERS,
    **{kind: Infix(kinds.POOL, _dice, kind == "d") for kind in DIE},
}


class RollParser(Parser):
    """The parser of one roll's tokens, by the tables above."""

    prefix, infix = PREFIX, INFIX

    def whole(self, is_condition: bool = False) -> Node:
        """Read them all: a roll with any `vs`, or else a condition, as a game's rules have."""
        tree = _condition(self) if is_condition else self.with_last_word(self.expression())
        if not is_condition and self.accept("vs"):
            versus = nodes.Versus(tree, self.expression(levels=2))
            tree = self.with_last_word(self.place(versus, self.tokens[0]))
        if not self.at_end:
            raise messages.after_term(self)
        return tree
