"""The base class of a scene's commands, and the effects that they yield."""

from collections.abc import Iterable
from typing import Literal

from dice_cli.core import Record
from dice_cli.scene import errors
from dice_cli.scene.answers import Event
from dice_cli.scene.context import Context
from dice_cli.storage.keys import KeyedValues


class Effect(Record):
    """Some answers, and the writes that are made before they are given.

    The writes are a `step` that `undo` takes back, are `final`, or are the `undo` of a step.
    """

    answers: Iterable[Event]
    writes: KeyedValues = {}
    kind: Literal["step", "final", "undo"] = "step"


class Command(Record):
    """A parsed line. It holds names and unresolved trees, and changes nothing by itself."""

    rolls_dice = False  # and so under `--odds` it is asked for its odds, and not run

    def effects(self, context: Context) -> Iterable[Effect]:
        """Yield its answers and writes, or raise a `RollError`.

        The interpreter commits each effect before it asks for the next.
        """
        raise NotImplementedError

    def check(self, context: Context) -> None:
        """Raise any error that it would get before a die is rolled or a file is read."""
        list(self.effects(context))

    def saves(self, context: Context) -> bool:
        """Whether it may write to the campaign, which is then locked first."""
        return False

    def odds(self, context: Context) -> Iterable[Event]:
        """The answers that tell its odds, or an error if it has none."""
        raise errors.has_no_odds()


class Update(Command):
    """A command whose whole point is to change what a campaign keeps."""

    def saves(self, context: Context) -> bool:
        return True
