"""The one place where a scene's line is run: it is read into a command, which gives answers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, assert_never

from dice_cli.core import EvaluationError, Limits, ParseError, RollError, Value, visible
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.macros import (
    NO_VARIABLES,
    Definitions,
    Variables,
    overlaid,
    replaced_keys,
    signature_of,
    with_macro,
)
from dice_cli.core.resolve import defining, reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import budget_for, markdown_of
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
from dice_cli.scene.commands import (
    AskOdds,
    Command,
    Define,
    Help,
    LineReader,
    List,
    Roll,
    Undo,
    check_not_a_command,
)
from dice_cli.scene.help import HELP, definition_lines
from dice_cli.scene.settings import Settings
from dice_cli.scene.snapshot import LAST, Latest, Snapshot
from dice_cli.scene.state import Plan, RollState, first_plan
from dice_cli.scene.store import Cell, Store
from dice_cli.scene.turns import as_remarks, highest_first, repeated, within_size

if TYPE_CHECKING:
    from dice_cli.core.odds.result import Query

MOST_NAMES = 1_000  # of named rolls, and again of variables


class Interpreter:
    """One scene, for the prompt, a pipe or the library."""

    def __init__(self) -> None:
        self._store = Store()
        self._given: Variables = NO_VARIABLES  # by a `--set` that holds from line to line
        self._cache: tuple[object, Definitions] | None = None

    @property
    def snapshot(self) -> Snapshot:
        """The rolls that the next line may read or change."""
        store, latest = self._store, self._store.latest.get(None, Latest())
        is_variable = self._cache is not None and self._cache[1].has(LAST)
        as_last = {LAST: latest.states[-1]} if latest.states and not is_variable else {}
        return Snapshot(store.rolls | as_last, latest)

    @property
    def results(self) -> dict[str, RolledNode]:
        """The result that each name stands for."""
        return {name: state.stored for name, state in self.snapshot.named.items()}

    @property
    def totals(self) -> dict[str, Value]:
        """The total of each name that a player has given."""
        return {name: result.total for name, result in self.results.items() if name != LAST}

    def note_table(self) -> None:
        """Remember that a table was rolled on, after which there is no last roll to change."""
        self._store.overwrite(
            {("latest", None): self.snapshot.latest._replace(is_after_table=True)}
        )

    def give(self, variables: Variables) -> None:
        """Take variables that hold until a line defines them anew."""
        self._given = overlaid(self._given, variables)

    def environment(self, settings: Settings) -> Environment:
        """All that a name may stand for now."""
        layers = dict(self._store.variables), self._given, settings.variables
        if self._cache is None or self._cache[0] != (settings.macros, layers):
            definitions = reduce(Definitions.with_variables, layers, settings.macros)
            self._cache = (settings.macros, layers), definitions
        types = {name: state.result_type for name, state in self.snapshot.named.items()}
        return Environment(
            self._cache[1], types, settings.game, settings.versus_game, settings.has_options
        )

    def execute(self, line: str, settings: Settings, breaks: Sequence[int] = ()) -> Iterator[Event]:
        """Run a line, and yield its answers. One that fails yields an error, and changes nothing.

        At each of the `breaks`, a roll and its comment end.
        """
        try:
            if not reader.is_no_line(line):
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
                return within_size(self._odds_of_roll(roll, settings), settings)
            case AskOdds(Change() as change):
                return within_size([self._odds_of_change(change, settings)], settings)
            case AskOdds():
                return within_size(self._odds_of_last(settings), settings)
            case Define():
                return self._define(command, settings)
            case Undo():
                return [self._undo()]
            case Help():
                return [MessageAnswer(HELP.rstrip(), is_ours=True)]
            case List():
                variables = self.environment(settings).definitions.variables
                listed = definition_lines(variables, self.totals).rstrip()
                return [MessageAnswer(listed or "no names yet")]
            case _:
                assert_never(command)

    # Rolls and changes

    def _roll(self, roll: Roll, settings: Settings) -> Iterator[Event]:
        """Roll a line. If one of its rolls fails, none counts. Of repeats, the last is kept."""
        rolls = settings.prepare(roll.text, self.environment(settings), roll.breaks)
        self._check_names(rolls)

        def turn(*, is_last: bool) -> Sequence[Answer]:
            states, results, budget = [], self.results, budget_for(rolls, settings.limits)
            for prepared in rolls:
                try:
                    state = first_plan(prepared, results).rolled(settings.rng, settings.limits)
                    states.append(_checked(state))
                except EvaluationError as error:
                    return [ErrorAnswer(error, prepared.source.notation)]
                if budget:
                    budget.pay_for(state.result)
                if prepared.source.key:
                    results[prepared.source.key] = state.stored
            answers = list(within_size((RollAnswer(each.result) for each in states), settings))
            if is_last:
                behind = self.snapshot.named.get(LAST) if LAST in rolls[-1].source.reads else None
                self._keep(Latest(tuple(states), behind=behind))
            return highest_first(answers) if settings.sort else answers

        yield from repeated(turn, settings)
        yield from as_remarks(note for each in rolls for note in each.notes)

    def _check_names(self, rolls: Sequence[PreparedRoll]) -> None:
        """Refuse too many names, a word of the scene as one, and `Ann: +2` where Ann has dice."""
        named = {name: each for each in rolls if (name := each.source.name)}
        if named and len(self._store.rolls.keys() | named.keys()) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)
        for name, prepared in named.items():
            check_not_a_command(name)
            old, first = self._store.rolls.get(name), queries.split_sum(prepared.tree)[0]
            if old and old.counted and isinstance(first, nodes.Unary):
                raise errors.replaces_a_roll(name, prepared.expression)

    def _change(self, change: Change, settings: Settings) -> Iterator[Event]:
        plan = self.plan(change, settings)
        states = list(map(_checked, plan.states(settings.rng, settings.limits)))
        answers = within_size([RollAnswer(each.result, change.text) for each in states], settings)
        behind = self.snapshot.latest.behind if plan.last.before is self.snapshot.last else None
        self._keep(
            Latest(
                tuple(states),
                was_changed=True,
                behind=states[0] if plan.before is behind else behind,
            )
        )
        yield from answers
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

    def _keep(self, latest: Latest) -> None:
        """Remember a line's rolls under their names, and as the latest."""
        writes: dict[Cell, object] = {("latest", None): latest}
        writes |= {
            ("rolls", name): each for each in latest.states if (name := each.prepared.source.name)
        }
        self._store.commit(writes, None)

    def _undo(self) -> Answer:
        """Take back the last line that rolled or changed, and show the roll that is then last."""
        self._store.undo(None)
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
        from dice_cli.core.odds.solver import Allowance, odds_of

        asked = self._queries_of_last(settings.limits)
        shared = Allowance() if settings.size_of else None
        with settings.odds_progress("Working out the odds") as report:
            found = [
                odds_of(each, settings.trials, settings.seed, report, shared) for each in asked
            ]
        return [OddsAnswer(odds, place) for place, odds in enumerate(found)]

    def _queries_of_last(self, limits: Limits) -> list[Query]:
        """What a bare `odds` asks: the last line's rolls as they now read, with all dice fresh."""
        from dice_cli.core.odds.result import Query

        states, last = self.snapshot.latest.states, self.snapshot.last
        if last is None:
            raise errors.no_roll_for_odds()
        if (
            self.snapshot.latest.was_changed
        ):  # then the named rolls that are its sides are fresh too
            sides = self.snapshot.named_side(last, "roll"), self.snapshot.named_side(last, "target")
            states = (*(each for each in sides if each and not each.results), last)
        rolls = [
            PreparedRoll(each.prepared.tree, each.prepared.game_name, each.prepared.games)
            for each in states
        ]
        results = {name: each for state in reversed(states) for name, each in state.results.items()}
        asked = [Query(roll, limits, rolls[:at], results) for at, roll in enumerate(rolls)]
        return asked[-1:] if self.snapshot.latest.was_changed else asked

    # Variables

    def _define(self, variable: Define, settings: Settings) -> Iterator[Event]:
        """Check a new variable and keep it. It replaces any result of its name."""
        key, notation = variable.key, variable.notation
        defining.check_name(key)
        check_not_a_command(signature_of(key).name)
        if len(with_macro(self._store.variables, key, notation)) > MOST_NAMES:
            raise errors.too_many_names(MOST_NAMES)
        if key in self.snapshot.named and key in re.findall(BARE_NAME, notation):
            raise errors.defined_by_itself(key, notation)
        try:
            notes = defining.notes_on_macro(key, notation, self.environment(settings).definitions)
        except defining.InvalidMacro as invalid:
            error, start = invalid.error, variable.start
            span = (start + error.start, start + error.end) if invalid.text == notation else (0, 0)
            raise ParseError(error.code, error.message, error.hint, *span) from None
        replaced = {key, *replaced_keys(self._given, key, notation)}
        self._given = {old: text for old, text in self._given.items() if old not in replaced}
        older = replaced_keys(self._store.variables, key, notation)
        writes: dict[Cell, object] = {("variables", old): None for old in older}
        self._store.overwrite(writes | {("variables", key): notation, ("rolls", key): None})
        yield DefinitionAnswer(visible(f"{key} = {notation}"))
        yield from map(Remark, notes)


def _checked(state: RollState) -> RollState:
    """A roll that can be shown. A user's game may fail only when it is asked for that."""
    markdown_of(state.result, "")
    return state
