"""A scene as one line sees it: the named rolls, and the last one."""

from collections.abc import Mapping

from dice_cli.core import Record, Value
from dice_cli.core.evaluate.replay import Side
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.tree import nodes
from dice_cli.scene.rolls.state import Identity, RollState

LAST = "last"  # the name that the latest roll has too, unless a variable has it


class Latest(Record):
    """The rolls of the last line that rolled or changed."""

    states: tuple[RollState, ...] = ()
    was_changed: bool = False  # that line was a change
    behind: RollState | None = None  # the roll that it read as `last`
    is_after_table: bool = False  # a table has been rolled on since
    table: str | None = None  # and this is its name, if it has one
    versions: Mapping[str, int | None] = {}  # of the named rolls that the last one is or reads
    margin: Mapping[str, Value] = {}  # of the last verdict, under each word for it


class Contest(Record):
    """A verdict on named rolls, without their dice, so that it can be judged again."""

    prepared: PreparedRoll
    identity: Identity
    sides: Mapping[str, tuple[str, Identity]]  # the name and the roll under each key that it reads


class Snapshot(Record):
    """The rolls that a line may read or change."""

    named: Mapping[str, RollState] = {}
    latest: Latest = Latest()

    @property
    def last(self) -> RollState | None:
        """The roll that a change is for, unless it names another."""
        return self.latest.states[-1] if self.latest.states else None

    def named_side(self, state: RollState, side: Side) -> RollState | None:
        """The roll that one side of a `vs` is, if it is just a name that still holds."""
        tree = state.prepared.tree
        node = getattr(tree, side) if isinstance(tree, nodes.Versus) else None
        if not isinstance(node, nodes.Name):
            return None
        read = state.results[node.name]
        named = [each for each in self.named.values() if each.prepared.source.name]
        rolls = filter(None, [*named, self.latest.behind])
        return next((each for each in rolls if each.stored is read), None)
