"""The work that one answer may take, counted in steps so that every machine decides alike.

A step is about one operation on small integers inside a Python loop.
"""

from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.queries import literal

STEPS = 30_000_000
_BYTES_IN_A_TABLE = 100_000_000
_BYTES_IN_ALL_TALLIES = 250_000_000
_DIGIT_BITS = 30  # of CPython's integers
_KARATSUBA_DIGITS = 70
_STEPS_FOR_A_ROOT = 1_200


class TooHard(Exception):
    """No exact method fits the budget, so the roll must be simulated."""


class Budget:
    def __init__(self) -> None:
        self.left: float = STEPS
        self._tallied = 0

    def spend(self, steps: float) -> None:
        """Pay before the work is done."""
        if steps > self.left:
            raise TooHard
        self.left -= steps

    def hold(self, entries: int, bits: int) -> None:
        """Check that a table with so many weights of so many bits fits in memory."""
        if _bytes(entries, bits) > _BYTES_IN_A_TABLE:
            raise TooHard

    def tally(self, entries: int, bits: int) -> None:
        """Count new entries of the tables in the making, many of which may be held at once."""
        self._tallied += _bytes(entries, bits)
        if self._tallied > _BYTES_IN_ALL_TALLIES:
            raise TooHard
        self.spend(2 * entries)  # to put them in order later


def _bytes(entries: int, bits: int) -> int:
    return entries * (120 + bits // 7)


def steps_to_add(bits: int) -> float:
    return 1 + bits / _DIGIT_BITS / 40


def steps_to_multiply(bits: int, other_bits: int) -> float:
    if bits + other_bits < 8 * _DIGIT_BITS:
        return 1
    short, long = sorted((bits / _DIGIT_BITS + 1, other_bits / _DIGIT_BITS + 1))
    if short > _KARATSUBA_DIGITS:
        short = _KARATSUBA_DIGITS * (short / _KARATSUBA_DIGITS) ** 0.585
    return steps_to_add(bits + other_bits) + short * long / 60


def steps_for(node: nodes.Node) -> int:
    """What a node's own operator or function costs, once."""
    match node:
        case nodes.Binary("**", _, exponent) | nodes.Call("pow", (_, exponent)):
            is_whole = isinstance(literal(exponent), int) or isinstance(exponent, nodes.DiceTerm)
            return 15 if is_whole else _STEPS_FOR_A_ROOT
        case nodes.Call("sqrt"):
            return _STEPS_FOR_A_ROOT
        case nodes.Binary("/"):
            return 40
    return 4
