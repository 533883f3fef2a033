"""How much one roll may ask for."""

from dice_cli.core.errors import EvaluationError
from dice_cli.core.record import Record

MAX_LENGTH = 10_000  # characters, with variables expanded
MAX_DEPTH = 200  # brackets within brackets, and levels of the tree
MAX_DIGITS = 100  # of any number, numerator or denominator
MAX_TRIALS = 10_000_000  # rolls in one simulation


class Limits(Record):
    """The limits that a caller may move: draws in a roll, explosions and rerolls of a die."""

    max_dice: int = 10_000
    max_explosions: int = 1_000
    max_rerolls: int = 1_000

    def __init__(
        self,
        max_dice: int = max_dice,
        max_explosions: int = max_explosions,
        max_rerolls: int = max_rerolls,
    ) -> None:
        super().__init__(max_dice, max_explosions, max_rerolls)
        if not all(isinstance(limit, int) and limit >= 0 for limit in self._values()):
            raise ValueError(f"limits are whole numbers of 0 or more: {self}")


DEFAULT_LIMITS = Limits()


def too_many_dice(limits: Limits) -> EvaluationError:
    return EvaluationError(
        "DICE_LIMIT_EXCEEDED",
        f"the roll needs more than {limits.max_dice:,} dice",
        "roll fewer dice, or raise the limit with --max-dice",
    )


def too_many_explosions(limits: Limits) -> EvaluationError:
    return EvaluationError(
        "EXPLODE_LIMIT_EXCEEDED",
        f"a die explodes more than {limits.max_explosions:,} times",
        "leave faces that do not explode, explode once as in `1d6!o`, or raise --max-explosions",
    )


def too_many_rerolls(limits: Limits) -> EvaluationError:
    return EvaluationError(
        "REROLL_LIMIT_EXCEEDED",
        f"a die is rerolled more than {limits.max_rerolls:,} times",
        "leave faces that may stay, reroll once as in `1d6ro<3`, or raise --max-rerolls",
    )
