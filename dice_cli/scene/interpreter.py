"""The one place where a scene's line is run: it is read into a command, which gives answers."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, assert_never

from dice_cli.core import EvaluationError, Limits, ParseError, RollError, Value, quote, visible
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.macros import (
    NO_VARIABLES,
    Definitions,
    Variables,
    overlaid,
    replaced_keys,
    with_macro,
)
from dice_cli.core.notes.notes import Note
from dice_cli.core.resolve import defining, reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import markdown_of
from dice_cli.core.tokens import BARE_NAME
from dice_cli.core.tree import nodes, queries
from dice_cli.scene import errors
from dice_cli.scene.answers import (
    Answer,
    DefinitionAnswer,
    ErrorAnswer,
    Event,
    MessageAnswer,
    OddsAnswer,
    Remark,
    RollAnswer,
)
from dice_cli.scene.changes import Add, Change, ChangeContext, RerollDice, plan_change
from dice_cli.scene.commands import AskOdds, Command, Define, Help, LineReader, List, Roll, Undo
from dice_cli.scene.help import HELP, definition_lines
from dice_cli.scene.settings import Settings
from dice_cli.scene.snapshot import LAST, Snapshot
from dice_cli.scene.state import Plan, RollState, first_plan
from dice_cli.scene.turns import as_remarks, highest_first, repeated

if TYPE_CHECKING:
    from dice_cli.core.odds.result import Query

MOST_NAMES = 1_000  # of named rolls, and again of variables
MOST_UNDONE = 100  # lines


class Interpreter:
    """One scene, for the prompt, a pipe or the library."""

    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self._earlier: deque[Snapshot] = deque(maxlen=MOST_UNDONE)
        self._variables: Variables = NO_VARIABLES  # that its lines have defined
        self._given: Variables = NO_VARIABLES  # by a `--set` that holds from line to line
        self._cache: tuple[object, Definitions] | None = None

    @property
    def results(self) -> dict[str, RolledNode]:
        """The result that each name stands for."""
        return {name: state.stored for name, state in self.snapshot.named.items()}

    @property
    def totals(self) -> dict[str, Value]:
        """The total of each name that a player has given."""
        return {name: result.total for name, result in self.results.items() if name != LAST}

    def give(self, variables: Variables) -> None:
        """Take variables that hold until a line defines them anew."""
        self._given = overlaid(self._given, variables)

    def environment(self, settings: Settings) -> Environment:
        """All that a name may stand for now."""
        layers = self._variables, self._given, settings.variables
        if self._cache is None or self._cache[0] != (settings.macros, layers):
            definitions = reduce(Definitions.with_variables, layers, settings.macros)
            self._cache = (settings.macros, layers), definitions
        types = {name: state.result_type for name, state in self.snapshot.named.items()}
        return Environment(self._cache[1], types, settings.game, settings.versus_game)

    def execute(self, line: str, settings: Settings, breaks: Sequence[int] = ()) -> Iterator[Event]:
        """Run a line, and yield its answers. One that fails yields an error, and changes nothing.

        At each of the `breaks`, a roll and its comment end.
        """
        try:
            if not reader.is_blank(line):
                yield from self.obey(self.read(line, settings, breaks), settings)
        except RollError as error:
            yield ErrorAnswer(error.at((0, len(line))), line)

    def read(self, line: str, settings: Settings, breaks: Sequence[int] = ()) -> Command:
        """The command that a line gives. A faulty one raises a `ParseError`."""
        environment, allows_changes = self.environment(settings), settings.allows_changes
        command = LineReader(
            environment, self.snapshot, breaks, allows_changes=allows_changes
        ).read(line)
        return AskOdds(command) if settings.odds and isinstance(command, Roll | Change) else command

    def obey(self, command: Command, settings: Settings) -> Iterable[Event]:
        """The answers to a command. Its work may wait until they are iterated."""
        match command:
            case Roll():
                return self._roll(command, settings)
            case Change():
                return self._change(command, settings)
            case AskOdds(Roll() as roll):
                return self._odds_of_roll(roll, settings)
            case AskOdds(Change() as change):
                return [self._odds_of_change(change, settings)]
            case AskOdds():
                return self._odds_of_last(settings)
            case Define():
                return self._define(command, settings)
            case Undo():
                return [self._undo()]
            case Help():
                return [MessageAnswer(HELP.rstrip())]
            case List():
                variables = self.environment(settings).definitions.variables
                listed = definition_lines(variables, self.totals).rstrip()
                return [MessageAnswer(listed or "no names yet")]
            case _:
                assert_never(command)

    # Rolls and changes

    def _roll(self, roll: Roll, settings: Settings) -> Iterator[Event]:
        """Roll a line. If one of its rolls fails, none counts. Of repeats, the last is kept."""
        rolls = told = settings.prepare(roll.text, self.environment(settings), roll.breaks)
        names = {*self.snapshot.named, *(each.source.name or LAST for each in rolls)} - {LAST}
        if len(names) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)

        def turn(*, is_last: bool) -> Sequence[Answer]:
            nonlocal told
            states, results = [], self.results
            for prepared in rolls:
                plan = first_plan(prepared, results, self._notes_on_naming(prepared))
                try:
                    states.append(state := _checked(plan.rolled(settings.rng, settings.limits)))
                except EvaluationError as error:
                    return [ErrorAnswer(error, prepared.source.notation)]
                if prepared.source.key:
                    results[prepared.source.key] = state.stored
            if is_last:
                self._keep(states, settings, is_change=False)
                told = [state.prepared for state in states]
            answers = [RollAnswer(state.result) for state in states]
            return highest_first(answers) if settings.sort else answers

        yield from repeated(turn, settings)
        yield from as_remarks(note for each in told for note in each.notes)

    def _notes_on_naming(self, prepared: PreparedRoll) -> list[Note]:
        """A note on `Zird: +2`, which replaces Zird's roll and may be meant to add to it."""
        name, first = prepared.source.name or "", queries.split_sum(prepared.tree)[0]
        old = self.snapshot.named.get(name)
        if not (old and old.counted and isinstance(first, nodes.Unary)):
            return []
        advice = f"to add to it, undo this and type {prepared.expression} for {visible(name)}"
        return [Note("OTHER_MEANING", f"this replaces the roll of {quote(name)}; {advice}")]

    def _change(self, change: Change, settings: Settings) -> Iterator[Event]:
        plan = self.plan(change, settings)
        states = list(map(_checked, plan.states(settings.rng, settings.limits)))
        self._keep(states, settings, is_change=True)
        yield from (RollAnswer(state.result, change.text) for state in states)
        assert plan.last.before
        told_before = plan.last.before.prepared.notes_on_roll
        notes = (note for state in states for note in state.result.notes)
        yield from as_remarks(note for note in notes if note not in told_before)

    def plan(self, change: Change, settings: Settings) -> Plan:
        """What a change would do: to the roll that it is for, and to a roll that reads that one."""
        last, context = self.snapshot.last, ChangeContext(self.environment(settings), self.results)
        subject = self.snapshot.named[change.name] if change.name else last
        assert subject
        first, *others = change.edits
        side = first.side if isinstance(first, Add | RerollDice) else None
        if side and (named := self.snapshot.named_side(subject, side)):
            own = change._replace(edits=(first._replace(side="roll"),))
            return plan_change(named, own, context, subject, others)
        is_read = last is not None and any(each is subject.stored for each in last.results.values())
        return plan_change(subject, change, context, last if is_read else None)

    def _keep(self, states: Sequence[RollState], settings: Settings, *, is_change: bool) -> None:
        """Remember a line's rolls under their names, and its latest as the last."""
        as_last = {} if self.environment(settings).definitions.has(LAST) else {LAST: states[-1]}
        self._earlier.append(self.snapshot)
        snapshot = self.snapshot.with_rolls(states)
        self.snapshot = Snapshot({**snapshot.named, **as_last}, snapshot.latest, is_change)

    def _undo(self) -> Answer:
        """Take back the last line that rolled or changed, and show the roll that is then last."""
        if not self._earlier:
            raise errors.nothing_to_undo(MOST_UNDONE if self.snapshot.last else None)
        self.snapshot = self._earlier.pop()
        if last := self.snapshot.last:
            return RollAnswer(last.result, "undo")
        return MessageAnswer("undone, and no roll is left", is_logged=True)

    # Odds

    def _odds_of_roll(self, roll: Roll, settings: Settings) -> Iterator[Event]:
        from dice_cli.scene.line_odds import odds_of_line  # the odds are slow to load

        environment = self.environment(settings)
        swept = settings._replace(variables=overlaid(self._given, settings.variables))
        return odds_of_line(roll.text, roll.breaks, swept, environment, self.results)

    def _odds_of_change(self, change: Change, settings: Settings) -> OddsAnswer:
        from dice_cli.scene.change_odds import odds_of_change

        plan = self.plan(change, settings)
        with settings.odds_progress("Working out the odds") as report:
            odds = odds_of_change(plan, settings.limits, settings.trials, settings.seed, report)
        assert plan.last.before
        answer = OddsAnswer(odds)
        answer.now, answer.change = plan.last.before.result, change.text
        return answer

    def _odds_of_last(self, settings: Settings) -> list[OddsAnswer]:
        from dice_cli.core.odds.solver import odds_of

        asked = self._queries_of_last(settings.limits)
        with settings.odds_progress("Working out the odds") as report:
            found = [odds_of(each, settings.trials, settings.seed, report) for each in asked]
        return [OddsAnswer(odds, place) for place, odds in enumerate(found)]

    def _queries_of_last(self, limits: Limits) -> list[Query]:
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

    # Variables

    def _define(self, variable: Define, settings: Settings) -> Iterator[Event]:
        """Check a new variable and keep it. It replaces any result of its name."""
        key, notation = variable.key, variable.notation
        defining.check_name(key)
        variables = with_macro(self._variables, key, notation)
        if len(variables) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)
        if key in self.snapshot.named and key in re.findall(BARE_NAME, notation):
            raise errors.defined_by_itself(key, notation)
        try:
            notes = defining.notes_on_macro(key, notation, self.environment(settings).definitions)
        except defining.InvalidMacro as invalid:
            error, start = invalid.error, variable.start
            span = (start + error.start, start + error.end) if invalid.text == notation else (0, 0)
            raise ParseError(error.code, error.message, error.hint, *span) from None
        if key.lower() == "reroll" and re.fullmatch(r"[-+]?[0-9]+", notation):
            notes.append(f"this defines a variable; to reroll those dice, type reroll ={notation}")
        replaced = {key, *replaced_keys(self._given, key, notation)}
        self._given = {old: text for old, text in self._given.items() if old not in replaced}
        self._variables = variables
        # No `undo` may bring back a result that would hide the variable.
        self._earlier = deque((each.without(key) for each in self._earlier), MOST_UNDONE)
        self.snapshot = self.snapshot.without(key)
        yield DefinitionAnswer(visible(f"{key} = {notation}"))
        yield from map(Remark, notes)


def _checked(state: RollState) -> RollState:
    """A roll that can be shown. A user's game may fail only when it is asked for that."""
    markdown_of(state.result, "")
    return state
