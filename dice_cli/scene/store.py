"""What a scene holds, as tables of immutable values, and the steps by which `undo` goes back."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from dice_cli.scene import errors
from dice_cli.scene.snapshot import Latest
from dice_cli.scene.state import RollState

MOST_UNDONE = 100  # lines, for each player
MOST_DICE = 100_000  # in all the rolls that a scene holds

Table = Literal["rolls", "latest", "variables"]
Cell = tuple[Table, Any]  # a table, and a key in it
Writes = Mapping[Cell, Any]  # new values. None removes one


class _Step(NamedTuple):
    """What one line has changed."""

    player: str | None
    old: dict[Cell, Any]
    new: dict[Cell, Any]


class Store:
    """The named rolls, each player's last rolls, and the variables."""

    def __init__(self) -> None:
        # In each, the newest value comes last.
        self.rolls: dict[str, RollState] = {}
        self.latest: dict[str | None, Latest] = {}  # by player
        self.variables: dict[str, str] = {}
        self._steps: deque[_Step] = deque()
        self._steps_of: Counter[str | None] = Counter()
        self._dice = 0  # at least as many as it holds

    def get(self, cell: Cell) -> Any:
        """The value in a cell, or None."""
        return getattr(self, cell[0]).get(cell[1])

    def commit(self, writes: Writes, player: str | None) -> None:
        """Make a line's changes, as one step that its player can undo."""
        self._steps.append(_Step(player, {cell: self.get(cell) for cell in writes}, dict(writes)))
        self._steps_of[player] += 1
        if self._steps_of[player] > MOST_UNDONE:
            self._drop(next(step for step in self._steps if step.player == player))
        self._write(writes)
        self._dice += sum(sum(state.holdings.values()) for state in _states_in(writes.values()))
        if self._dice > MOST_DICE:
            self._shrink(player)

    def overwrite(self, writes: Writes) -> None:
        """Make changes that no `undo` takes back, so that none may bring back an older value."""
        for step in self._steps:
            for cell in writes.keys() & step.new.keys():
                if cell[0] != "latest":
                    del step.old[cell], step.new[cell]
        self._write(writes)

    def undo(self, player: str | None) -> None:
        """Take back a player's last step, or raise an error if that cannot be."""
        step = next((step for step in reversed(self._steps) if step.player == player), None)
        if step is None:
            raise errors.nothing_to_undo(MOST_UNDONE if player in self.latest else None)
        self._drop(step)
        self._write(step.old)

    def _write(self, writes: Writes) -> None:
        for (name, key), value in writes.items():
            table = getattr(self, name)
            if value is None or name != "variables":
                table.pop(key, None)
            if value is not None:
                table[key] = value

    def _drop(self, step: _Step) -> None:
        del self._steps[next(at for at, each in enumerate(self._steps) if each is step)]
        self._steps_of[step.player] -= 1

    def _shrink(self, player: str | None) -> None:
        """Drop the oldest steps, and then the dice of the oldest rolls, down to `MOST_DICE`."""
        held: dict[int, int] = {}
        self._dice = 0

        def fits(states: Iterable[RollState]) -> bool:
            new = {key: n for each in states for key, n in each.holdings.items() if key not in held}
            if held and self._dice + sum(new.values()) > MOST_DICE and any(new.values()):
                return False
            held.update(new)
            self._dice += sum(new.values())
            return True

        totals: dict[int, RollState] = {}  # one stand-in for each roll, wherever it is held

        def kept(state: RollState) -> RollState:
            return state if fits([state]) else totals.setdefault(id(state), state.as_total())

        fits(self.latest.get(player, Latest()).states[-1:])
        rolls = {name: kept(state) for name, state in reversed(self.rolls.items())}
        self.rolls = dict(reversed(rolls.items()))
        for who, latest in reversed(self.latest.items()):
            states = tuple(reversed(list(map(kept, reversed(latest.states)))))
            self.latest[who] = latest._replace(
                states=states, behind=latest.behind and kept(latest.behind)
            )
        steps = list(self._steps)
        while steps and not totals and fits(_states_in(steps[-1].old.values())):
            steps.pop()
        for step in steps:
            self._drop(step)


def _states_in(values: Iterable[object]) -> list[RollState]:
    """The rolls among some cells' values."""
    states: list[RollState] = []
    for value in values:
        if isinstance(value, Latest):
            states += filter(None, [*value.states, value.behind])
        elif isinstance(value, RollState):
            states.append(value)
    return states
