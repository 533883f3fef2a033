"""What a scene remembers from line to line: its named rolls, and the last one."""

import re
from collections.abc import Iterator, Mapping, Sequence

from dice_cli.core import Limits, ParseError, Record, quote, visible
from dice_cli.core.rolling.changes import Surroundings, changed
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.rolling.state import RollState, first_plan
from dice_cli.core.rolling.tree import RolledNode
from dice_cli.core.scene.commands import Amend, Command, Define, LineReader
from dice_cli.core.syntax import defining
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.nodes import Shape
from dice_cli.core.syntax.tokens import BARE_NAME

LAST = "last"  # the name that the latest roll has too, unless a variable has it


class Memory(Record):
    """A scene between two lines."""

    named: Mapping[str, RollState] = {}
    latest: tuple[RollState, ...] = ()  # the rolls of the last line that rolled or changed

    @property
    def last(self) -> RollState | None:
        """The roll that a change is for."""
        return self.latest[-1] if self.latest else None


class Stage:
    """Holds a scene's memory, and obeys the commands that change it."""

    def __init__(self) -> None:
        self.memory = Memory()

    @property
    def results(self) -> dict[str, RolledNode]:
        """The result that each name stands for."""
        return {name: state.digest for name, state in self.memory.named.items()}

    @property
    def shapes(self) -> dict[str, Shape]:
        """What each name holds."""
        return {name: state.shape for name, state in self.memory.named.items()}

    def read(self, line: str, definitions: Definitions) -> Command:
        """The command that a line gives, which is not yet obeyed."""
        last = self.memory.last
        for_changes = definitions.judged_by(last.prepared.game_for_words) if last else None
        return LineReader(definitions, for_changes).read(line)

    def rolled(
        self, rolls: Sequence[PreparedRoll], rng: Rng, limits: Limits
    ) -> Iterator[RollState]:
        """Yield the state of each roll of a line. The scene has none of them until `keep`."""
        results = self.results
        for prepared in rolls:
            yield (state := first_plan(prepared, results).rolled(rng, limits))
            if prepared.source.key:
                results[prepared.source.key] = state.digest

    def amended(
        self, command: Amend, definitions: Definitions, rng: Rng, limits: Limits
    ) -> list[RollState]:
        """The states of the rolls that a change makes. The scene has none of them until `keep`."""
        assert self.memory.last
        around = Surroundings(definitions, self.results)
        return [changed(self.memory.last, command.amendment, around, rng, limits)]

    def keep(self, states: Sequence[RollState], definitions: Definitions) -> None:
        """Remember a line's rolls under their names, and its latest as the last."""
        named = dict(self.memory.named)
        for state in states:
            if state.prepared.source.name:
                named[state.prepared.source.name] = state
        if not definitions.has(LAST):
            named[LAST] = states[-1]
        self.memory = Memory(named, tuple(states))

    def make_room_for(self, variable: Define, definitions: Definitions) -> list[str]:
        """Check a new variable, forget any result of its name, and return the notes on it."""
        key, notation, named = variable.key, variable.notation, self.memory.named
        defining.check_name(key)
        if key in named and key in re.findall(BARE_NAME, notation):
            message = f"{quote(key)} is a result, and = would define it by itself"
            hint = f"a result is named with a colon: {visible(key)}: {visible(notation)}"
            raise ParseError("RECURSIVE_VARIABLE", message, hint)
        try:
            notes = defining.notes_on_macro(key, notation, definitions)
        except defining.UnsoundMacro as fault:
            error, start = fault.error, variable.start
            span = (start + error.start, start + error.end) if fault.text == notation else (0, 0)
            raise ParseError(error.code, error.message, error.hint, *span) from None
        if key.lower() == "reroll" and re.fullmatch(r"[-+]?[0-9]+", notation):
            notes.append(f"this defines a variable; to reroll those dice, type reroll ={notation}")
        self.memory = self.memory._replace(
            named={name: named[name] for name in named if name != key}
        )
        return notes
