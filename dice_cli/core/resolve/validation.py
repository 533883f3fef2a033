"""Checks a tree that a program built itself, so that it rolls rightly or not at all."""

from fractions import Fraction
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from dice_cli.core import ParseError, Record, dice
from dice_cli.core.arithmetic import COMPARATORS, FUNCTIONS, OPERATORS, SIGNS
from dice_cli.core.parse.grammar import PAIR_FUNCTIONS, POOL_FUNCTIONS
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree import nodes, queries, unparser
from dice_cli.core.tree.nodes import Block, Comparison, If, Logic, Name, Node, Not, PoolCall

_CHOICES: dict[tuple[type, str], Any] = {
    (nodes.Unary, "operator"): SIGNS,
    (nodes.Binary, "operator"): OPERATORS,
    (nodes.Call, "function"): FUNCTIONS,
    (nodes.FateDice, "signs"): dice.FATE_DICE,
    (nodes.Condition, "comparator"): COMPARATORS,
    (nodes.Selection, "kind"): ("kh", "kl", "dh", "dl"),
    (nodes.Explode, "variant"): get_args(nodes.Variant),
    (nodes.Comparison, "comparator"): COMPARATORS,
    (nodes.Logic, "operator"): ("and", "or"),
    (nodes.PoolCall, "function"): POOL_FUNCTIONS,
    **{
        (kind, "function"): [f for f in PAIR_FUNCTIONS if PAIR_FUNCTIONS[f] is kind]
        for kind in PAIR_FUNCTIONS.values()
    },
    (nodes.Filter, "kind"): ("keep", "drop"),
    (nodes.Clamp, "kind"): ("min", "max"),
    (nodes.Critical, "kind"): ("cs", "cf"),
}
_hints_of: Any = cache(lambda kind: get_type_hints(kind, vars(nodes) | {"Fraction": Fraction}))
_OF_THE_LANGUAGE = (
    nodes.OnTwoPools
    | Name
    | Block
    | If
    | Comparison
    | Logic
    | Not
    | PoolCall
    | nodes.GameRoll
    | nodes.Again
)


def check_tree(tree: Node, environment: Environment) -> None:
    """Raise a `TypeError` or a `ValueError` that names the first thing wrong with a tree."""
    if not isinstance(tree, Node):
        raise TypeError(f"a tree comes from parse, and is no {type(tree).__name__}")
    for node in queries.walk(tree):
        if not isinstance(node, nodes.GameRoll):  # unparsing and parsing it checks that
            _check_fields(node)
    for node in queries.walk(tree):
        if problem := _problem_with(node, is_root=node is tree):
            raise ValueError(f"{type(node).__name__}: {problem}")
    if any(isinstance(node, _OF_THE_LANGUAGE) for node in queries.walk(tree)):
        try:  # parsing its text checks where names and conditions stand
            reader.parse_one(unparser.unparse(tree), environment)
        except ParseError as error:
            raise ValueError(f"{type(tree).__name__}: {error.message}") from None


def _check_fields(record: Record) -> None:
    hints = _hints_of(type(record))
    for field in record._fields:
        value, place = getattr(record, field), f"{type(record).__name__}.{field}"
        if not _fits(value, hints[field]):
            written = type(record).__annotations__.get(field, hints[field])
            raise TypeError(f"{place} is {written}, not {value!r:.60}")
        if value == () and not isinstance(record, nodes.Again):
            raise ValueError(f"{place} is empty")
        if (choices := _CHOICES.get((type(record), field))) and value not in choices:
            raise ValueError(f"{place} is one of {', '.join(map(repr, choices))}, not {value!r}")
        for part in value if isinstance(value, tuple) else [value]:
            if isinstance(part, Record) and not isinstance(part, Node):
                _check_fields(part)


def _fits(value: object, annotation: Any) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in arguments)
    if origin is tuple:
        # A list of numbers does as well; the nodes in a list would not be found as children.
        is_sequence = type(value) is tuple or (type(value) is list and arguments[0] is int)
        return is_sequence and all(_fits(each, arguments[0]) for each in value)  # type: ignore[attr-defined]
    return isinstance(value, {bool: int}.get(annotation, str if origin is Literal else annotation))


def _lacks_a_loop(node: Node, *, is_root: bool) -> bool:
    """Whether a child of a node, or the root itself, is a block with an `again` and in no Loop."""
    outside = [] if isinstance(node, nodes.Loop) else list(node.children)
    outside += [node] if is_root else []
    return any(isinstance(each, Block) and queries.agains_in(each.roll) for each in outside)


def _problem_with(node: Node, *, is_root: bool) -> str | None:
    match node:
        case nodes.Versus() if not is_root:
            return "it is only ever the root"
        case nodes.Reroll(once=False, cap=cap) if cap:
            return "only a reroll that is made once has a cap"
        case _ if _lacks_a_loop(node, is_root=is_root):
            return "a block with an 'again' stands in a Loop"
        case nodes.Call(function, arguments):
            least, most = FUNCTIONS[function].least, FUNCTIONS[function].most
            if not least <= len(arguments) <= (most or len(arguments)):
                return f"{function} cannot take {len(arguments)} arguments"
        case nodes.Explode(target) if not queries.has_dice(target):
            return None
    is_off_a_pool = isinstance(node, nodes.OnPool) and not queries.suits_its_target(node)
    return "its target is not a pool of dice" if is_off_a_pool else None
