"""A scene between two lines: its named rolls, and the last one."""

from collections.abc import Mapping, Sequence

from dice_cli.core import Record
from dice_cli.core.evaluate.replay import Side
from dice_cli.core.tree import nodes
from dice_cli.scene.state import RollState

LAST = "last"  # the name that the latest roll has too, unless a variable has it


class Snapshot(Record):
    """What a scene remembers. A line makes a new one, so that `undo` can go back to this."""

    named: Mapping[str, RollState] = {}
    latest: tuple[RollState, ...] = ()  # the rolls of the last line that rolled or changed
    was_changed: bool = False  # that line was a change

    @property
    def last(self) -> RollState | None:
        """The roll that a change is for, unless it names another."""
        return self.latest[-1] if self.latest else None

    def with_rolls(self, states: Sequence[RollState]) -> "Snapshot":
        """The snapshot after a line that made these rolls, each replacing any of its name."""
        new = {name: state for state in states if (name := state.prepared.source.name)}
        return Snapshot({**self.named, **new}, tuple(states))

    def without(self, name: str) -> "Snapshot":
        """The snapshot with no roll of this name."""
        if name not in self.named:
            return self
        return self._replace(named={key: each for key, each in self.named.items() if key != name})

    def named_side(self, state: RollState, side: Side) -> RollState | None:
        """The named roll that one side of a `vs` is, if it is just a name that still holds."""
        tree = state.prepared.tree
        node = getattr(tree, side) if isinstance(tree, nodes.Versus) else None
        if not isinstance(node, nodes.Name):
            return None
        read = state.results[node.name]
        named = (each for each in self.named.values() if each.prepared.source.name)
        return next((each for each in named if each.stored is read), None)
