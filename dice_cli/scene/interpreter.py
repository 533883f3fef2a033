"""The stage on which a scene is played: it holds the memory, and obeys commands."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dice_cli.core import Limits, ParseError, Value, quote, visible
from dice_cli.core.evaluate.rng import Rng
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.macros import Definitions
from dice_cli.core.notes.notes import Note
from dice_cli.core.resolve import defining
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.tokens import BARE_NAME
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import ResultType
from dice_cli.scene import errors
from dice_cli.scene.changes import Add, ChangeContext, RerollDice
from dice_cli.scene.commands import Amend, Command, Define, LineReader
from dice_cli.scene.revision import Revision, revision_of
from dice_cli.scene.snapshot import LAST, Snapshot
from dice_cli.scene.state import RollState, first_plan

if TYPE_CHECKING:
    from dice_cli.core.odds.result import Query

MOST_NAMES = 1_000  # of named rolls, and again of variables
MOST_UNDONE = 100  # lines


class Interpreter:
    """One scene, for the prompt, a pipe or the library.

    Working a line out changes nothing. Only `keep`, `undo` and `check_variable` do.
    """

    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self._earlier: deque[Snapshot] = deque(maxlen=MOST_UNDONE)
        self._variables: set[str] = set()

    @property
    def results(self) -> dict[str, RolledNode]:
        """The result that each name stands for."""
        return {name: state.stored for name, state in self.snapshot.named.items()}

    @property
    def totals(self) -> dict[str, Value]:
        """The total of each name that a player has given."""
        return {name: result.total for name, result in self.results.items() if name != LAST}

    @property
    def types(self) -> dict[str, ResultType]:
        """What each name holds."""
        return {name: state.result_type for name, state in self.snapshot.named.items()}

    def read(self, line: str, definitions: Definitions) -> Command:
        """The command that a line gives. A faulty change raises a `ParseError`."""
        return LineReader(definitions, self.snapshot).read(line)

    # Working a line out

    def rolled(
        self, rolls: Sequence[PreparedRoll], rng: Rng, limits: Limits
    ) -> Iterator[RollState]:
        """Yield the state of each roll of a line."""
        names = {*self.snapshot.named, *(each.source.name or LAST for each in rolls)} - {LAST}
        if len(names) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)
        results = self.results
        for prepared in rolls:
            plan = first_plan(prepared, results, self._notes_on_naming(prepared))
            yield (state := plan.rolled(rng, limits))
            if prepared.source.key:
                results[prepared.source.key] = state.stored

    def _notes_on_naming(self, prepared: PreparedRoll) -> list[Note]:
        """A note on `Zird: +2`, which replaces Zird's roll and may be meant to add to it."""
        name, first = prepared.source.name or "", queries.split_sum(prepared.tree)[0]
        old = self.snapshot.named.get(name)
        if not (old and old.counted and isinstance(first, nodes.Unary)):
            return []
        advice = f"to add to it, undo this and type {prepared.expression} for {visible(name)}"
        return [Note("OTHER_MEANING", f"this replaces the roll of {quote(name)}; {advice}")]

    def revision(self, command: Amend, definitions: Definitions) -> Revision:
        """What a change would do: to the roll that it is for, and to a roll that reads that one."""
        last, context = self.snapshot.last, ChangeContext(definitions, self.results)
        subject = self.snapshot.named[command.name] if command.name else last
        assert subject
        first, *others = command.amendment.changes
        side = first.side if isinstance(first, Add | RerollDice) else None
        if side and (named := self.snapshot.named_side(subject, side)):
            own = command.amendment._replace(changes=(first._replace(side="roll"),))
            return revision_of(named, own, context, subject, others)
        is_read = last is not None and any(each is subject.stored for each in last.results.values())
        return revision_of(subject, command.amendment, context, last if is_read else None, [])

    def queries_of_last(self, limits: Limits) -> list[Query]:
        """What a bare `odds` asks: the last line's rolls as they now read, with all dice fresh."""
        from dice_cli.core.odds.result import Query

        states, last = self.snapshot.latest, self.snapshot.last
        if last is None:
            raise errors.no_roll_for_odds()
        if self.snapshot.was_changed:  # then the named rolls that are its sides are fresh too
            sides = self.snapshot.named_side(last, "roll"), self.snapshot.named_side(last, "target")
            states = (*(each for each in sides if each and not each.results), last)
        rolls = [
            PreparedRoll(each.prepared.tree, each.prepared.game_name, each.prepared.games)
            for each in states
        ]
        results = {name: each for state in reversed(states) for name, each in state.results.items()}
        asked = [Query(roll, limits, rolls[:at], results) for at, roll in enumerate(rolls)]
        return asked[-1:] if self.snapshot.was_changed else asked

    # Changing the memory

    def keep(
        self, states: Sequence[RollState], definitions: Definitions, *, is_change: bool
    ) -> None:
        """Remember a line's rolls under their names, and its latest as the last."""
        self._earlier.append(self.snapshot)
        snapshot = self.snapshot.with_rolls(states)
        as_last = {} if definitions.has(LAST) else {LAST: states[-1]}
        self.snapshot = Snapshot({**snapshot.named, **as_last}, snapshot.latest, is_change)

    def undo(self) -> RollState | None:
        """Take back the last line that rolled or changed, and return the roll that is then last."""
        if not self._earlier:
            raise errors.nothing_to_undo(MOST_UNDONE if self.snapshot.last else None)
        self.snapshot = self._earlier.pop()
        return self.snapshot.last

    def check_variable(self, variable: Define, definitions: Definitions) -> list[str]:
        """Check a new variable, forget any result of its name, and return the notes on it."""
        key, notation = variable.key, variable.notation
        defining.check_name(key)
        if len(self._variables | {key}) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)
        if key in self.snapshot.named and key in re.findall(BARE_NAME, notation):
            raise errors.defined_by_itself(key, notation)
        try:
            notes = defining.notes_on_macro(key, notation, definitions)
        except defining.InvalidMacro as invalid:
            error, start = invalid.error, variable.start
            span = (start + error.start, start + error.end) if invalid.text == notation else (0, 0)
            raise ParseError(error.code, error.message, error.hint, *span) from None
        if key.lower() == "reroll" and re.fullmatch(r"[-+]?[0-9]+", notation):
            notes.append(f"this defines a variable; to reroll those dice, type reroll ={notation}")
        self._variables.add(key)
        # No `undo` may bring back a result that would hide the variable.
        self._earlier = deque((each.without(key) for each in self._earlier), MOST_UNDONE)
        self.snapshot = self.snapshot.without(key)
        return notes
