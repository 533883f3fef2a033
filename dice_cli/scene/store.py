"""What a scene holds, as cells with immutable values, and the steps by which `undo` goes back."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from dice_cli.core.macros import as_notation
from dice_cli.scene import errors
from dice_cli.scene.snapshot import Latest
from dice_cli.scene.state import RollState

MOST_UNDONE = 100  # lines, for each player
MOST_PLAYERS = 200  # whose last rolls and steps are kept
MOST_DICE = 100_000  # in all the rolls that a scene holds

# ("rolls", name), ("latest", player), ("given", variable), or the path of a value in a campaign.
Cell = tuple[Any, ...]
Writes = Mapping[Cell, Any]  # new values. None removes one
_UNSAVED = ("rolls", "latest", "given")


def lasting(writes: Writes) -> dict[Cell, Any]:
    """Those of some cells that a campaign keeps."""
    return {cell: value for cell, value in writes.items() if cell[0] not in _UNSAVED}


class Step(NamedTuple):
    """What one line has changed."""

    number: int
    line: str
    old: dict[Cell, Any]
    old_versions: dict[Cell, int | None]
    new_versions: dict[Cell, int | None]
    order: Sequence[Cell]  # of the `data` before it, if it removed any


class Store:
    """The named rolls, each player's last rolls, and all other `data`, such as the sheets."""

    def __init__(self) -> None:
        self.rolls: dict[str, RollState] = {}  # the newest comes last
        self.latest: dict[str | None, Latest] = {}  # by player, likewise
        self.data: dict[Cell, Any] = {}
        self.data_version = 0
        self._steps: dict[str | None, deque[Step]] = {}  # by player, likewise
        self._versions: dict[Cell, int | None] = {}  # the number of the write that each cell holds
        self.next_version = 1
        self._dice = 0  # at least as many as it holds

    def get(self, cell: Cell) -> Any:
        """The value in a cell, or None."""
        table, key = self._place_of(cell)
        return table.get(key)

    def version_of(self, cell: Cell) -> int | None:
        """A number that changes with each write to a cell, and that an `undo` brings back."""
        return self._versions.get(_folded(cell))

    def commit(self, writes: Writes, player: str | None, line: str) -> None:
        """Make a line's changes, as one step that its player can undo."""
        old = {cell: self.get(cell) for cell in writes}
        old_versions = {cell: self.version_of(cell) for cell in writes}
        order = tuple(self.data) if None in lasting(writes).values() else ()
        number = self._write_anew(writes)
        new_versions = {cell: self.version_of(cell) for cell in writes if cell[0] != "latest"}
        steps = self._steps[player] = self._steps.pop(player, deque(maxlen=MOST_UNDONE))
        steps.append(Step(number, line, old, old_versions, new_versions, order))
        self._drop_idle_players()
        self._dice += sum(sum(state.holdings.values()) for state in _states_in(writes.values()))
        if self._dice > MOST_DICE:
            self._shrink(player)

    def overwrite(self, writes: Writes, player: str | None) -> None:
        """Make changes that no `undo` takes back, so that none may bring back an older value."""
        for step in self._steps.get(player, ()):
            for cell in writes.keys() & step.new_versions.keys():
                del step.old[cell], step.new_versions[cell]
        self._write_anew(writes)
        self._drop_idle_players()

    def load(self, saved: Writes) -> None:
        """Take a campaign's values as they now are. Any that differ, someone else has changed."""
        held = lasting(self.data)
        differing = [c for c in {**held, **saved} if _plain(held.get(c)) != _plain(saved.get(c))]
        self._write_anew({cell: saved.get(cell) for cell in differing})
        self.data = {**saved, **{cell: v for cell, v in self.data.items() if cell not in saved}}
        self.data_version += 1

    def last_step(self, player: str | None) -> Step:
        """The step that a player's `undo` would take back, or an error if it cannot."""
        if not (steps := self._steps.get(player)):
            raise errors.nothing_to_undo(MOST_UNDONE if player in self.latest else None)
        for cell, version in steps[-1].new_versions.items():
            if self.version_of(cell) != version:
                raise errors.changed_since(" ".join(cell[1:] or cell))
        return steps[-1]

    def undo(self, player: str | None) -> None:
        """Take back a player's `last_step`."""
        step = self._steps[player].pop()
        for cell, value in step.old.items():
            self._write({cell: value}, step.old_versions[cell])
        if step.order:
            self.data = {
                cell: self.data[cell] for cell in step.order if cell in self.data
            } | self.data

    def _place_of(self, cell: Cell) -> tuple[dict[Any, Any], Any]:
        if cell[0] in ("rolls", "latest"):
            return getattr(self, cell[0]), cell[1]
        return self.data, cell

    def _write_anew(self, writes: Writes) -> int:
        self._write(writes, version := self.next_version)
        self.next_version += 1
        return version

    def _write(self, writes: Writes, version: int | None) -> None:
        for cell, value in sorted(writes.items(), key=lambda write: write[1] is not None):
            table, key = self._place_of(cell)
            if value is None or table is not self.data:
                table.pop(key, None)
                self._versions.pop(_folded(cell), None)
            if value is not None:
                table[key], self._versions[_folded(cell)] = value, version
            self.data_version += table is self.data and cell[0] in ("macros", "sheets", "given")

    def _drop_idle_players(self) -> None:
        if len(self._steps) > MOST_PLAYERS:
            del self._steps[next(iter(self._steps))]
        if len(self.latest) > MOST_PLAYERS:
            self._write({("latest", next(iter(self.latest))): None}, None)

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
        steps = sorted(chain(*self._steps.values()), key=lambda step: step.number)
        while steps and not totals and fits(_states_in(steps[-1].old.values())):
            steps.pop()
        for own in self._steps.values():
            while steps and own and own[0].number <= steps[-1].number:
                own.popleft()


def _folded(cell: Cell) -> Cell:
    """One key for all the spellings of an entry."""
    return tuple(map(str.lower, cell)) if cell[0] == "sheets" else cell


def _plain(value: Any) -> object:
    return as_notation(value) if isinstance(value, int | float) else value


def _states_in(values: Iterable[object]) -> list[RollState]:
    """The rolls among some cells' values."""
    states: list[RollState] = []
    for value in values:
        if isinstance(value, Latest):
            states += filter(None, [*value.states, value.behind])
        elif isinstance(value, RollState):
            states.append(value)
    return states
