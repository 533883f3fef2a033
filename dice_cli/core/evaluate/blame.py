"""Finding the argument that left a game's roll with too few dice or sides, for its error."""

from contextlib import suppress

from dice_cli.core import EvaluationError, dice, quote
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.parse.length import LengthLimit
from dice_cli.core.resolve.game_rolls import GameRolls
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import GameRoll, Node

_CODES = ("INVALID_DICE_COUNT", "INVALID_DICE_SIDES")
_TRIED = range(21)  # as the least value of a parameter


def with_its_cause(error: EvaluationError, tree: Node) -> EvaluationError:
    """The error in the words of the game whose argument caused it. Any other stays as it is."""
    rolls = [node for node in queries.walk(tree) if isinstance(node, GameRoll)]
    for roll in rolls if error.code in _CODES else ():
        if roll.span.start <= error.start < roll.span.end and not _can_be_thrown(roll):
            for argument in roll.arguments:
                value = queries.literal(argument.roll)
                least = _least(roll, argument.name, value) if isinstance(value, int) else None
                if least is not None:
                    what = f"the {quote(argument.name)} of {quote(roll.game)}"
                    message = f"{what} must be at least {least}, and is {value}"
                    hint = f"give it a whole number of {least} or more"
                    return EvaluationError(error.code, message, hint, error.start, error.end)
    return error


def _least(roll: GameRoll, parameter: str, value: int) -> int | None:
    """The least value above this one with which the roll's dice can be thrown, if one is found."""
    for number in _TRIED:
        with suppress(NotationError, KeyError):  # its other arguments may read names that are gone
            other = GameRolls({}, LengthLimit("")).with_argument(
                roll, parameter, nodes.Number(number)
            )
            if number > value and _can_be_thrown(other):
                return number
    return None


def _can_be_thrown(roll: GameRoll) -> bool:
    """Whether each number of dice or of sides that is written out in a roll is a valid one."""
    try:
        for term in queries.walk(roll.roll):
            if isinstance(term, nodes.DiceTerm):
                dice.dice_count(queries.literal(term.count) or 0)
            if isinstance(term, nodes.Dice) and (sides := queries.literal(term.sides)) is not None:
                dice.numbered_die(sides)
    except EvaluationError:
        return False
    return True
