"""The grammar of one roll: the two tables at the end of this file, and their rules."""

from __future__ import annotations

from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS
from dice_cli.core.syntax import conditions, diagnostics, nodes
from dice_cli.core.syntax.cursor import Term
from dice_cli.core.syntax.length import Length
from dice_cli.core.syntax.modifiers import MODIFIERS
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.parser import Infix, Parser, Prefix
from dice_cli.core.syntax.pools import dice, require_named_pools, success_count
from dice_cli.core.syntax.precedence import COUNT, LABEL, OF_OPERATOR, POOL, POWER, SIGN, VERSUS
from dice_cli.core.syntax.queries import is_pool
from dice_cli.core.syntax.tokens import DIE, NUMBER, RESULT, Token
from dice_cli.core.syntax.tokens import LABEL as LABEL_TOKEN
from dice_cli.core.syntax.vocabulary import POOL_FUNCTIONS


def parse_roll(tokens: list[Token], origin: int, length: Length, pools: dict[str, bool]) -> Node:
    """The tree of one roll's tokens, with spans that count from `origin`."""
    parser = Parser(tokens, origin, length, pools, _PREFIX, _INFIX)
    tree = parser.expression(0)
    if not parser.at_end:
        raise diagnostics.mistakes.after_term(parser)
    return tree


def _unwritten_count(parser: Parser) -> Node:
    """`d20` is `1d20`. The `d` stays unread, to be found after this 1."""
    return parser.place(nodes.Number(1), parser.next)


def _sign(parser: Parser) -> Node:
    sign = parser.advance()
    return parser.place(nodes.Unary(sign.kind, parser.expression(SIGN)), sign)


def _name(parser: Parser) -> Node:
    name = parser.advance()
    return parser.place(nodes.Name(name.text), name)


def _call(parser: Parser) -> Node:
    name = parser.advance()
    function = FUNCTIONS[name.kind]
    arguments = _arguments(
        parser, name, function.arity, None if function.variadic else function.arity
    )
    return parser.place(nodes.Call(name.kind, tuple(arguments)), name)


def _pool_call(parser: Parser) -> Node:
    name = parser.advance()
    pool, *operands = _arguments(parser, name, 1, POOL_FUNCTIONS[name.kind])
    if not is_pool(pool):
        raise diagnostics.misuses.not_a_pool_to_read(name)
    require_named_pools(parser, pool, name)
    return parser.place(nodes.PoolCall(pool, name.kind, *operands), name)


def _crit(parser: Parser) -> Node:
    from dice_cli.core.syntax.crit import doubled

    name = parser.advance()
    (roll,) = _arguments(parser, name, 1, 1)
    return parser.place(doubled(roll, parser.length, name.start, parser.previous.end), name)


def _arguments(parser: Parser, name: Token, least: int, most: int | None) -> list[Node]:
    if parser.next.kind != "(" or parser.next.variable != name.variable:
        raise diagnostics.mistakes.call_without_brackets(name, least)
    opener = parser.open()
    arguments: list[Node] = []
    while parser.accept(",") if arguments else parser.next.kind != ")":
        copied = parser.copies()
        arguments += copied(parser.expression(0))
    parser.close(opener)
    if not least <= len(arguments) <= (most or len(arguments)):
        raise diagnostics.mistakes.wrong_argument_count(
            name, parser.previous, len(arguments), least, most
        )
    return arguments


def _binary(parser: Parser, left: Term, operator: Token) -> Node:
    level = OF_OPERATOR[operator.kind]
    right = parser.expression(level - 1 if level == POWER else level)  # powers bind from the right
    return nodes.Binary(operator.kind, left.node, right)


def _label(parser: Parser, left: Term, label: Token) -> Node:
    if isinstance(left.bare, nodes.Label):
        raise diagnostics.mistakes.second_label(label)
    return nodes.Label(left.node, label.text)


def _versus(parser: Parser, left: Term, word: Token) -> Node:
    if parser.brackets or isinstance(left.node, nodes.Versus):
        raise diagnostics.mistakes.misplaced_versus(word)
    return nodes.Versus(left.node, parser.expression(VERSUS))


# What a term may start with.
_PREFIX: dict[str, Prefix] = {
    NUMBER: Parser.number,
    "(": Parser.bracket,
    "{": Parser.bracket,
    "+": _sign,
    "-": _sign,
    **dict.fromkeys(DIE, _unwritten_count),
    **dict.fromkeys(FUNCTIONS, _call),
    **dict.fromkeys(POOL_FUNCTIONS, _pool_call),
    "crit": _crit,
    "if": conditions.conditional,
    RESULT: _name,
}

# What may follow a term, and how tightly it binds to it.
_INFIX: dict[str, tuple[int, Infix]] = {
    "vs": (VERSUS, _versus),
    **dict.fromkeys(COMPARATORS, (COUNT, success_count)),
    **{operator: (level, _binary) for operator, level in OF_OPERATOR.items()},
    LABEL_TOKEN: (LABEL, _label),
    **{kind: (POOL, syntax.parse) for kind, syntax in MODIFIERS.items()},
    **dict.fromkeys(DIE, (POOL, dice)),
}
