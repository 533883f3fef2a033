"""A scene as one player's line sees it, and the plan for a change that such a line makes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from dice_cli.core import Record, RollError, Value, visible
from dice_cli.core.evaluate.rng import NO_DICE, DiceNeeded
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.games.game import Game
from dice_cli.core.games.rule_inputs import RuleInputs, StoredResult
from dice_cli.core.macros import Variables, overlaid
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree.nodes import ResultType
from dice_cli.scene.answers import Event
from dice_cli.scene.changes import (
    Add,
    Change,
    ChangeContext,
    Reread,
    RerollDice,
    SpendPoint,
    plan_change,
)
from dice_cli.scene.settings import Settings
from dice_cli.scene.sheets import Sheet, Sheets, SheetScopes
from dice_cli.scene.snapshot import LAST, Latest, Snapshot
from dice_cli.scene.state import Plan, RollState
from dice_cli.scene.store import Cell, Store, Writes


class Effect(Record):
    """What a command comes to: its answers, and the writes that are made before those are given."""

    answers: Sequence[Event]
    writes: Writes = {}
    is_undoable: bool = True


class Globals(Record):
    """The variables and the sheets of a scene, which most lines leave as they are."""

    variables: Variables  # without the sheets' entries
    sheets: Sheets
    scopes: SheetScopes

    @classmethod
    def of(cls, store: Store, settings: Settings) -> "Globals":
        def table(name: str) -> dict[str, str]:
            return {cell[1]: value for cell, value in store.data.items() if cell[0] == name}

        stored = settings.macros.with_variables(table("macros"))
        entries = [(cell, value) for cell, value in store.data.items() if cell[0] == "sheets"]
        sheets = Sheets([*settings.entries.items(), *entries])
        given = overlaid(table("given"), settings.variables)
        return cls(overlaid(stored.variables, given), sheets, SheetScopes(stored, sheets, given))


class Context:
    """All that one line may read. It changes nothing, and it holds only until the store changes."""

    def __init__(self, store: Store, settings: Settings, known: Globals) -> None:
        self.store, self.settings = store, settings
        self.variables, self.sheets, self.scopes = known.variables, known.sheets, known.scopes
        self.player = settings.player
        self.own_sheet_name = visible(self.player).strip() if self.player else None
        self._definitions = known.scopes.of(self.own_sheet_name)

    @property
    def own_sheet(self) -> Sheet | None:
        """The player's sheet."""
        return self.sheets.get(self.own_sheet_name)

    @property
    def game(self) -> Game | None:
        """The game that rolls the sheets' entries."""
        name = self.settings.game or self.settings.versus_game
        return self.settings.games[name] if name else None

    @cached_property
    def snapshot(self) -> Snapshot:
        """The rolls that the line may read or change."""
        latest = self._caught_up(self.store.latest.get(self.player, Latest()))
        is_free = latest.states and not self._definitions.has(LAST)
        return Snapshot(self.store.rolls | ({LAST: latest.states[-1]} if is_free else {}), latest)

    @cached_property
    def results(self) -> dict[str, RolledNode]:
        """The result that each name stands for, and the last margin unless a variable hides it."""
        margins = {
            word: StoredResult(margin, (), RuleInputs())
            for word, margin in self.snapshot.latest.margin.items()
            if not self._definitions.has(word)
        }
        return {**margins, **{name: state.stored for name, state in self.snapshot.named.items()}}

    @property
    def totals(self) -> dict[str, Value]:
        """The total of each roll that a player has named."""
        return {name: state.result.total for name, state in self.store.rolls.items()}

    @property
    def listed(self) -> Variables:
        """The variables that `list` shows: the shared ones, and the player's own."""
        own = self.own_sheet.entries.values() if self.own_sheet else ()
        return {**self.variables, **{entry.key: entry.text for entry in own}}

    @cached_property
    def environment(self) -> Environment:
        """All that a name may stand for."""
        types = dict.fromkeys(self.results, ResultType(is_fixed=True))
        types |= {name: state.result_type for name, state in self.snapshot.named.items()}
        return self._environment_with(types)

    def _environment_with(self, types: Mapping[str, ResultType]) -> Environment:
        settings = self.settings
        games = settings.game, settings.versus_game
        return Environment(self._definitions, types, *games, settings.has_options)

    def plan(self, change: Change) -> Plan:
        """What a change would do: to the roll that it is for, and to a roll that reads that one."""
        last, context = self.snapshot.last, ChangeContext(self.environment, self.results)
        subject = self.snapshot.named[change.name] if change.name else last
        assert subject
        first, *others = change.edits
        if isinstance(first, Add | RerollDice | SpendPoint) and (
            named := self.snapshot.named_side(subject, first.side)
        ):
            own = change._replace(edits=(first._replace(side="roll"),))
            return plan_change(named, own, context, subject, others)
        is_read = last is not None and any(each is subject.stored for each in last.results.values())
        return plan_change(subject, change, context, last if is_read else None)

    def writes_for(self, latest: Latest) -> dict[Cell, object]:
        """The writes that remember a line's rolls under their names, and as the player's latest."""
        rolls, named = self.store.rolls, dict[str, RollState]()
        for state in latest.states:
            name = state.prepared.source.name
            is_taken = name in rolls and rolls[name].identity is not state.identity
            if name and not (latest.was_changed and is_taken):  # by another roll, since this one
                named[name] = state
        last = latest.states[-1]
        related = {
            last.identity,
            *(getattr(each, "identity", None) for each in last.results.values()),
        }
        versions = {
            name: self.store.next_version
            if name in named
            else self.store.version_of(("rolls", name))
            for name, state in (rolls | named).items()
            if state.identity in related
        }
        margin = _margin_of(latest.states) or self.snapshot.latest.margin
        kept = latest._replace(versions=versions, margin=margin)
        return {("latest", self.player): kept, **{("rolls", n): each for n, each in named.items()}}

    @property
    def after_a_table(self) -> dict[Cell, object]:
        """The write which remembers that a table was rolled on, and so leaves no roll to change."""
        return {("latest", self.player): self.snapshot.latest._replace(is_after_table=True)}

    def _caught_up(self, latest: Latest) -> Latest:
        """A player's latest rolls, with others' later changes to the last one or its sides."""
        changed = [
            self.store.rolls[name]
            for name, version in latest.versions.items()
            if self.store.version_of(("rolls", name)) not in (version, None)
        ]
        if not changed:
            return latest
        last = latest.states[-1]
        last = next((each for each in changed if each.identity is last.identity), last)
        newer = {
            key: state
            for key, result in last.results.items()
            for state in changed
            if state.is_behind(result) and state.stored is not result
        }
        edits = tuple(Reread(key, state.result_type) for key, state in newer.items())
        with suppress(RollError, DiceNeeded):  # then it stays as its player saw it
            if edits:
                plan = plan_change(
                    last, Change(edits), ChangeContext(self._environment_with({}), {})
                )
                results = {**plan.results, **{key: state.stored for key, state in newer.items()}}
                last = plan._replace(results=results).rolled(NO_DICE, self.settings.limits)
        states = *latest.states[:-1], last
        return latest._replace(states=states, margin=_margin_of([last]) or latest.margin)


def _margin_of(states: Sequence[RollState]) -> dict[str, Value]:
    """The margin of the last verdict among some rolls, under each of its names."""
    for state in reversed(states):
        if (verdict := state.result.verdict) and verdict.margin is not None:
            unit = state.prepared.game.margin_unit
            return dict.fromkeys(["margin", *([unit, f"{unit}s"] if unit else [])], verdict.margin)
    return {}
