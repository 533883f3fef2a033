"""A scene as one player's line sees it, and the plan for a change that such a line makes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dice_cli.core import Record, RollError, Value, visible
from dice_cli.core.evaluate.rng import NO_DICE, DiceNeeded
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.games.rule_inputs import RuleInputs, StoredResult
from dice_cli.core.macros import Variables, overlaid
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.tree.nodes import ResultType
from dice_cli.scene import errors
from dice_cli.scene.rolls.changes import (
    Add,
    Change,
    ChangeContext,
    Reread,
    RerollDice,
    SpendPoint,
    plan_change,
)
from dice_cli.scene.rolls.snapshot import LAST, Latest, Snapshot
from dice_cli.scene.rolls.state import Plan, RollState
from dice_cli.scene.settings import Settings
from dice_cli.scene.sheets.model import Entry, Sheet, Sheets
from dice_cli.scene.sheets.rolls import EntryRolls
from dice_cli.scene.sheets.scopes import SheetScopes
from dice_cli.scene.sheets.view import SheetView
from dice_cli.scene.store import GivenKey, LatestKey, RollKey, Store
from dice_cli.scene.vocabulary import Usage
from dice_cli.storage.keys import EntryKey, Key, VariableKey

if TYPE_CHECKING:
    from dice_cli.core.games.game import Game


class Globals(Record):
    """The commands, the variables and the sheets of a scene, which most lines leave as they are."""

    commands: Sequence[Usage]
    topics: Mapping[str, str]  # of each reserved word
    variables: Variables  # without the sheets' entries
    sheets: Sheets
    scopes: SheetScopes

    @classmethod
    def of(cls, store: Store, settings: Settings, commands: Sequence[Usage]) -> Globals:
        topics = {
            each.word: each.topic for each in commands if each.word and not each.is_for_prompt
        }
        own = {key.name: value for key, value in VariableKey.all_in(store.data)}
        given = {key.name: value for key, value in GivenKey.all_in(store.data)}
        stored, hiding = settings.macros.with_variables(own), overlaid(given, settings.variables)
        sheets = Sheets([*settings.entries.items(), *EntryKey.all_in(store.data)])
        scopes = SheetScopes(stored, sheets, hiding, frozenset(topics))
        return cls(commands, topics, overlaid(stored.variables, hiding), sheets, scopes)


class Context:
    """All that one line may read. It changes nothing, and it holds only until the store changes."""

    def __init__(self, store: Store, settings: Settings, known: Globals) -> None:
        self.store, self.settings, self._known = store, settings, known
        self.variables, self.sheets, self.scopes = known.variables, known.sheets, known.scopes
        self.commands = known.commands
        self.player = settings.player or ""
        self.own_sheet_name = visible(self.player).strip() or None
        self._definitions = known.scopes.of(self.own_sheet_name)

    def at(self, settings: Settings) -> Context:
        """The scene with its rolls as they are by now, under some settings."""
        return Context(self.store, settings, self._known)

    def topic_of(self, word: str) -> str | None:
        """The help topic of a reserved word, or None for any other word."""
        return self._known.topics.get(word)

    def check_not_reserved(self, name: str) -> None:
        """Raise an error if a new variable or result would hide one of the scene's words."""
        if name.lower() in self._known.topics:
            raise errors.hides_a_command(name)

    @property
    def own_sheet(self) -> Sheet | None:
        """The player's sheet."""
        return self.sheets.get(self.own_sheet_name)

    def entry_named(self, name: str) -> Entry | None:
        """The entry that all of a text names. The player's own need no sheet's name."""
        return self.sheets.entry_named(name, self.own_sheet)

    @property
    def game(self) -> Game | None:
        """The game that rolls the sheets' entries."""
        name = self.settings.game or self.settings.versus_game
        return self.settings.games[name] if name else None

    @property
    def games_in_play(self) -> list[Game]:
        """The game of the last roll, and the scene's."""
        last = self.snapshot.last
        own = [last.prepared.game] if last and last.prepared.game_for_words else []
        return [*own, *filter(None, [self.game])]

    @cached_property
    def view(self) -> SheetView:
        reserved, limits = {*self._known.topics, LAST}, self.settings.limits
        game = self.game if self.sheets.by_name else None
        return SheetView(
            self.sheets, self.own_sheet, game, self._definitions, reserved, limits, self.is_a_side
        )

    @cached_property
    def entries(self) -> EntryRolls:
        return EntryRolls(self.view, rolls=True)

    def is_a_side(self, name: str) -> bool:
        """Whether a name's roll is of an entry that the game rolled, which another may oppose."""
        state, game = self.snapshot.named.get(name), self.game
        if not (state and game and state.prepared.source.entry):
            return False
        return state.prepared.roll.game == game.name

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
        return {**self.variables, **{entry.key.name: str(entry.value) for entry in own}}

    @cached_property
    def without_entries(self) -> Environment:
        """The variables and named results, for text such as a table's that has no `Zird Lore`."""
        types = dict.fromkeys(self.results, ResultType(is_fixed=True))
        types |= {name: state.result_type for name, state in self.snapshot.named.items()}
        return self._environment_with(types)

    @cached_property
    def environment(self) -> Environment:
        """All that a name may stand for in a roll."""
        plain = self.without_entries
        return plain._replace(entries=self.entries) if self.sheets.by_name else plain

    @cached_property
    def for_terms(self) -> Environment:
        """The same for a bonus or a value, in which `Zird Lore` is a number and is not rolled."""
        plain = self.without_entries
        return (
            plain._replace(entries=EntryRolls(self.view, rolls=False))
            if self.sheets.by_name
            else plain
        )

    @cached_property
    def for_amounts(self) -> Environment:
        """The same for a counter's amount, which may be a word of the game's ladder."""
        return self.for_terms._replace(game=self.game.name if self.game else None)

    def _environment_with(self, types: Mapping[str, ResultType]) -> Environment:
        settings = self.settings
        games = settings.game, settings.versus_game
        return Environment(self._definitions, types, *games, settings.has_options)

    def plan(self, change: Change) -> Plan:
        """What a change would do: to the roll that it is for, and to a roll that reads that one."""
        last, context = self.snapshot.last, ChangeContext(self.without_entries, self.results)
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

    def writes_for(self, latest: Latest) -> dict[Key[Any], object]:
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
            name: self.store.next_version if name in named else self.store.version_of(RollKey(name))
            for name, state in (rolls | named).items()
            if state.identity in related
        }
        margin = _margin_of(latest.states) or self.snapshot.latest.margin
        kept = latest._replace(versions=versions, margin=margin)
        return LatestKey(self.player).to(kept) | {
            RollKey(name): each for name, each in named.items()
        }

    def after_table(self, name: str | None) -> dict[Key[Any], object]:
        """The write which remembers that a table was used, and so leaves no roll to change."""
        latest = self.snapshot.latest._replace(is_after_table=True, table=name)
        return LatestKey(self.player).to(latest)

    def _caught_up(self, latest: Latest) -> Latest:
        """A player's latest rolls, with others' later changes to the last one or its sides."""
        changed = [
            self.store.rolls[name]
            for name, version in latest.versions.items()
            if self.store.version_of(RollKey(name)) not in (version, None)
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
