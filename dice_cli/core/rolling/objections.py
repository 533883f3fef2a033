"""Why a change cannot be made, in words. An error with no span is about the whole line."""

from collections.abc import Sequence

from dice_cli.core import ParseError, quote, visible
from dice_cli.core.rolling.breakdown import face_text
from dice_cli.core.rolling.replay import Side, Throw
from dice_cli.core.rolling.tree import RolledDie
from dice_cli.core.syntax.picks import Pick

_EXAMPLES = "type one such as +2, vs 3, reroll, reroll 1 3, reroll <5 or target +2"
_MOST_FACES_IN_A_HINT = 20


def _objection(message: str, hint: str) -> ParseError:
    return ParseError("UNEXPECTED_TOKEN", message, hint)


def no_change(line: str) -> ParseError:
    return _objection(f"{quote(line)} is no change to the last roll", _EXAMPLES)


def no_roll_yet() -> ParseError:
    return _objection("there is no roll to change yet", "roll first, as in 4dF+2")


def two_targets() -> ParseError:
    return _objection("a roll has only one target", _EXAMPLES)


def several_terms() -> ParseError:
    return _objection("a change is one term, with no name", "join several with +")


def no_target() -> ParseError:
    return _objection("the last roll has no target", "give it one, as in vs 15")


def no_bonus(game: str) -> ParseError:
    return _objection(f"{quote(game)} takes no bonus after this roll", "roll anew")


def no_dice(side: Side) -> ParseError:
    whose = "the last roll" if side == "roll" else "the target"
    return _objection(f"{whose} has no dice of its own to throw again", "roll anew")


def no_such_face(pick: Pick, throws: Sequence[Throw]) -> ParseError:
    """The error for a face that no die shows, or that is named more often than it shows."""
    which = (
        "no other die" if any(pick.meets(kind, faces[0]) for kind, faces in throws) else "no die"
    )
    hint = f"name faces that the dice first showed, which were {_first_faces(throws)}"
    return ParseError("INVALID_FACE", f"{which} shows {quote(pick.text)}", hint, *pick.span)


def _first_faces(throws: Sequence[Throw]) -> str:
    shown = [RolledDie(kind, faces[0]) for kind, faces in throws[:_MOST_FACES_IN_A_HINT]]
    return visible(", ".join(map(face_text, shown))) + " and others" * (len(throws) > len(shown))
