"""The one place where a scene's line is run: it is read into a command, which gives answers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from dice_cli.core import EvaluationError, ParseError, RollError, visible
from dice_cli.core.errors import OperationalError
from dice_cli.core.macros import Definitions, Variables, replaced_keys
from dice_cli.core.resolve import reader
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import budget_for, markdown_of
from dice_cli.core.tree import nodes, queries
from dice_cli.scene import counters, definitions, errors
from dice_cli.scene.answers import (
    Answer,
    CounterAnswer,
    ErrorAnswer,
    Event,
    HelpAnswer,
    MessageAnswer,
    RollAnswer,
)
from dice_cli.scene.changes import Change
from dice_cli.scene.commands import (
    AskOdds,
    Command,
    Deal,
    Draw,
    Help,
    List,
    Roll,
    RollTable,
    Shuffle,
    Undo,
    Update,
    read_command,
)
from dice_cli.scene.context import Context, Effect, Globals
from dice_cli.scene.counters import CounterUpdate
from dice_cli.scene.definitions import (
    MOST_NAMES,
    Define,
    Forget,
    SetGame,
    SetSheet,
    ShowEntry,
    ShowSheets,
)
from dice_cli.scene.help import definition_lines, help_on
from dice_cli.scene.settings import Settings
from dice_cli.scene.sheets import DATA_WORDS
from dice_cli.scene.snapshot import LAST, Latest
from dice_cli.scene.state import RollState, first_plan
from dice_cli.scene.store import Store, Writes, lasting
from dice_cli.scene.turns import as_remarks, highest_first, repeated, within_size
from dice_cli.storage.campaign import Campaign
from dice_cli.storage.macro_file import MacroFile

MOST_ENTRIES = 10_000  # of all sheets
MOST_CHARACTERS = 1_000_000  # in those and the variables


class Interpreter:
    """One scene, for the prompt, a pipe or the library. A campaign may keep its data."""

    def __init__(self, campaign: Campaign | None = None) -> None:
        self.campaign = campaign
        self._store = Store()
        self._loaded: MacroFile | None = None  # the campaign's file, as the store has it
        self._globals: tuple[object, Globals] | None = None

    @property
    def data(self) -> Writes:
        """All that a campaign would keep."""
        return lasting(self._store.data)

    def give(self, variables: Variables) -> None:
        """Take the variables of `--set`, which hold until a line defines them anew."""
        for key, value in variables.items():
            given = {cell[1]: old for cell, old in self._store.data.items() if cell[0] == "given"}
            replaced = {("given", old): None for old in replaced_keys(given, key, value)}
            self._store.overwrite({**replaced, ("given", key): value}, None)

    def note_table(self, settings: Settings) -> None:
        """Remember that a table was rolled on outside the scene."""
        self._store.overwrite(self.context(settings).after_a_table, settings.player)

    def context(self, settings: Settings, *, refreshes: bool = True) -> Context:
        """The scene as a line would now see it, perhaps without reading the campaign again."""
        store = self._store
        if self.campaign:
            if refreshes:
                self.campaign.refresh()
            if (file := self.campaign.file) is not self._loaded:
                store.load({path: v for path, v in file.values.items() if path[0] != "tables"})
                self._loaded = file
            settings = settings._replace(
                games=file.games, tables={**settings.tables, **file.tables}
            )
        if game := store.get(("game",)):
            settings = settings._replace(versus_game=game)
        key = (
            store.data_version,
            settings.macros,
            settings.variables,
            settings.games,
            settings.entries,
        )
        if self._globals is None or self._globals[0] != key:
            stored = Definitions(settings.macros.variables, settings.games)
            self._globals = key, Globals.of(store, settings._replace(macros=stored))
        return Context(store, settings, self._globals[1])

    def execute(self, line: str, settings: Settings, breaks: Sequence[int] = ()) -> Iterator[Event]:
        """Run a line, and yield its answers. One that fails yields an error, and changes nothing.

        At each of the `breaks`, a roll and its comment end.
        """
        if reader.is_no_line(line := line.encode(errors="replace").decode()):
            return
        notation = line
        try:
            command = read_command(line, context := self.context(settings), breaks)
            if self.campaign and _saves(command, context):
                with self.campaign.locked():  # and read again, since another may have been first
                    command = read_command(line, context := self.context(settings), breaks)
                    answers: Iterable[Event] = list(self.obey(command, context, line))
            else:
                notation = command.text if isinstance(command, Roll) else line
                answers = self.obey(command, context, line)
            yield from answers
        except RollError as error:
            yield ErrorAnswer(error.at((0, len(notation))), notation)
        except OperationalError as failure:
            yield ErrorAnswer(RollError("FILE_ERROR", failure.message, failure.hint), line)

    def execute_alone(
        self, line: str, settings: Settings, breaks: Sequence[int], error: ParseError | None
    ) -> Iterable[Event]:
        """Run a line that no other follows. It may read sheets and tables, and can keep nothing.

        `error` is why the line is no notation, if that is known.
        """
        settings = settings._replace(allows_changes=False)
        opens_with_word = re.match(rf"(?i)\s*({'|'.join(DATA_WORDS)})\b", line)
        try:
            if re.match(r"[^\W\d][\w .]*[-+]=", line):
                raise errors.needs_a_campaign()
            try:
                command = read_command(line, self.context(settings), breaks)
            except ParseError as other:
                raise other if opens_with_word or not error else error from None
            if error and not (opens_with_word or isinstance(command, RollTable | Help)):
                raise error
            if isinstance(command, Update) and not isinstance(command, Draw | Deal):
                raise errors.needs_a_campaign()
        except ParseError as refusal:
            return [ErrorAnswer(refusal if refusal is error else refusal.at((0, len(line))), line)]
        return self.execute(line, settings, breaks)

    def obey(self, command: Command, context: Context, line: str) -> Iterable[Event]:
        """The answers to a command. Its work may wait until they are iterated."""
        if isinstance(command, Roll):
            return self._roll(command, context)
        if isinstance(command, Undo):
            return self._undo(context)
        if isinstance(command, AskOdds):
            from dice_cli.scene.asking import odds_for  # the odds are slow to load

            return within_size(odds_for(command.of, context), context.settings)
        effect = effect_of(command, context)
        answers = within_size(effect.answers, context.settings)
        if effect.writes:
            self._commit(effect, context.player, line)
        return answers

    def _commit(self, effect: Effect, player: str | None, line: str) -> None:
        """Save a line's writes, and then make them."""
        store = self._store
        writes = {
            c: v for c, v in effect.writes.items() if v is not None or store.get(c) is not None
        }
        if saved := lasting(writes):
            _check_size(store.data, saved)
            if self.campaign:
                self.campaign.save(saved)
        if effect.is_undoable:
            store.commit(writes, player, line)
        else:
            store.overwrite(writes, player)

    def _roll(self, roll: Roll, context: Context) -> Iterator[Event]:
        """Roll a line. If one of its rolls fails, none counts. Of repeats, the last is kept."""
        settings, rolls = context.settings, roll.prepared(context)
        check_names(rolls, self._store.rolls)

        def turn(*, is_last: bool) -> Sequence[Answer]:
            states, results, budget = [], dict(context.results), budget_for(rolls, settings.limits)
            try:
                for prepared in rolls:
                    state = first_plan(prepared, results).rolled(settings.rng, settings.limits)
                    states.append(state)
                    if budget:
                        budget.pay_for(state.result)
                    if prepared.source.key:
                        results[prepared.source.key] = state.stored
                answers = list(within_size((RollAnswer(each.result) for each in states), settings))
                for state in states:
                    prepared = state.prepared
                    _checked(state)
            except EvaluationError as error:
                if error.code == "LINE_LIMIT_EXCEEDED":
                    raise
                return [ErrorAnswer(error, prepared.source.notation)]
            if is_last:
                reads_last = LAST in rolls[-1].source.reads
                latest = Latest(
                    tuple(states), behind=context.snapshot.named.get(LAST) if reads_last else None
                )
                self._store.commit(context.writes_for(latest), context.player, roll.text)
            return highest_first(answers) if settings.sort else answers

        yield from repeated(turn, settings)
        yield from as_remarks(note for each in rolls for note in each.notes)

    def _undo(self, context: Context) -> list[Answer]:
        """Take back a player's last line, and show each counter and the roll as they then are."""
        store, player = self._store, context.player
        step, answers = store.last_step(player), list[Answer]()
        for cell, value in step.old.items():
            new, old = counters.counter_in(cell, store.get(cell)), counters.counter_in(cell, value)
            is_rolled = cell[0] == "rolls" and ("latest", player) in step.old
            if old and new and old != new and not is_rolled:
                answers.append(CounterAnswer(cell[1:], new.value, old.value, old.maximum, "undo"))
        if self.campaign and (saved := lasting(step.old)):
            self.campaign.save(saved, step.order)
        latest = store.latest.get(player, Latest())
        store.undo(player)
        before = store.latest.get(player, Latest())
        if before.states is latest.states or before.states == latest.states == ():
            return answers or [MessageAnswer(visible(f"undid {step.line}"), is_logged=True)]
        if last := self.context(context.settings, refreshes=False).snapshot.last:
            return [*answers, RollAnswer(last.result, "undo")]
        return [MessageAnswer("undone, and no roll is left", is_logged=True)]


def _saves(command: Command, context: Context) -> bool:
    """Whether a command may write to the campaign."""
    match command:
        case Change():
            return counters.payer_of(context.plan(command).cost, context) is not None
        case Undo():
            return bool(lasting(context.store.last_step(context.player).old))
    return isinstance(command, Update) and command != SetGame(None)


def effect_of(command: Command, context: Context) -> Effect:
    """What any command comes to, but for a roll, its odds and `undo`."""
    match command:
        case Change():
            return _change(command, context)
        case CounterUpdate():
            return counters.update(command, context)
        case Define():
            return definitions.define(command, context)
        case SetSheet():
            return definitions.set_sheet(command, context)
        case ShowSheets():
            return definitions.show_sheets(command, context)
        case ShowEntry():
            return definitions.show_entry(command)
        case Forget():
            return definitions.forget(command, context)
        case SetGame():
            return definitions.set_game(command, context)
        case RollTable() | Draw() | Shuffle() | Deal():
            from dice_cli.scene import decks  # the tables are slow to load

            return decks.obey(command, context)
        case Help():
            return Effect([HelpAnswer(help_on(command.topic, context.settings.games))])
        case List():
            listed = definition_lines(
                context.listed, context.totals, context.settings.tables
            ).rstrip()
            return Effect([MessageAnswer(listed or "no names yet")])
    raise AssertionError(command)


def _change(change: Change, context: Context) -> Effect:
    """Pay for a change, and make it."""
    plan, snapshot, settings = context.plan(change), context.snapshot, context.settings
    payer = counters.payer_of(plan.cost, context)
    payment = counters.spend(payer) if payer else Effect([])
    states = list(map(_checked, plan.states(settings.rng, settings.limits)))
    behind = snapshot.latest.behind if plan.last.before is snapshot.last else None
    latest = Latest(
        tuple(states), was_changed=True, behind=states[0] if plan.before is behind else behind
    )
    assert plan.last.before
    told_before = plan.last.before.prepared.notes_on_roll
    notes = [note for state in states for note in state.result.notes if note not in told_before]
    changed, *dependents = [each.result for each in states]
    answers = [*payment.answers, RollAnswer(changed, change.text, change.comment)]
    answers += [RollAnswer(each, change.text) for each in dependents]
    return Effect([*answers, *as_remarks(notes)], {**payment.writes, **context.writes_for(latest)})


def check_names(rolls: Sequence[PreparedRoll], held: dict[str, RollState]) -> None:
    """Refuse too many names, a word of the scene as one, and `Ann: +2` where Ann has dice."""
    named = {name: each for each in rolls if (name := each.source.name)}
    if named and len(held.keys() | named.keys()) > MOST_NAMES:
        raise errors.too_many_names(MOST_NAMES)
    for name, prepared in named.items():
        definitions.check_not_a_command(name)
        old, first = held.get(name), queries.split_sum(prepared.tree)[0]
        if old and old.counted and isinstance(first, nodes.Unary):
            raise errors.replaces_a_roll(name, prepared.expression)


def _check_size(data: Writes, writes: Writes) -> None:
    """Refuse writes that take the sheets past their limits, or further past them."""

    def size(values: Writes) -> tuple[int, int]:
        held = {cell: v for cell, v in values.items() if v is not None and cell[0] != "drawn"}
        entries = sum(cell[0] == "sheets" for cell in held)
        characters = sum(len("".join(cell[1:])) + len(str(v)) for cell, v in held.items())
        return max(entries, MOST_ENTRIES), max(characters, MOST_CHARACTERS)

    if any(new > old for new, old in zip(size({**data, **writes}), size(data), strict=True)):
        raise errors.too_many_entries(MOST_ENTRIES, MOST_CHARACTERS)


def _checked(state: RollState) -> RollState:
    """A roll that can be shown. A user's game may fail only when it is asked for that."""
    markdown_of(state.result)
    return state
