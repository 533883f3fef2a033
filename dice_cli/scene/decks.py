"""Named tables in a scene: rolling on them, and drawing their rows as from a deck."""

import os
from collections import Counter
from functools import cache

from dice_cli.core import plural, quote, visible
from dice_cli.scene import errors
from dice_cli.scene.answers import Event, MessageAnswer, Remark, TextAnswer
from dice_cli.scene.commands import Deal, Draw, RollTable, Shuffle
from dice_cli.scene.context import Context, Effect
from dice_cli.scene.sheets import CARDS
from dice_cli.scene.store import Cell
from dice_cli.tables.distinct import Deck, deck_of
from dice_cli.tables.finder import TableFinder, split_reference
from dice_cli.tables.roller import RolledText, TextRoller
from dice_cli.tables.table import Route, Table, table_of

MOST_DRAWN = 1_000  # by one line
_RANKS = (*map(str, range(2, 11)), "J", "Q", "K", "A")
_JOKERS = ("Black Joker", "Red Joker")


@cache
def _cards() -> Table:
    return table_of(CARDS, [*(rank + suit for rank in _RANKS for suit in "♣♦♥♠"), *_JOKERS])


class _Source:
    """The tables that one name stands for. A result has a row of each."""

    def __init__(self, name: str, context: Context) -> None:
        self._name, self._settings = name, context.settings
        self.notes: list[Event] = []
        self.drawn: list[str] = []  # the key of each row that is out
        self._decks: list[Deck[Route]] = []
        self._keys: dict[tuple[int, Route], str] = {}

        @cache
        def roller_in(folder: str) -> TextRoller:
            rng, limits, finder = self._settings.rng, self._settings.limits, TableFinder(folder)
            return TextRoller(context.environment, rng, limits, context.results, self._note, finder)

        self._tables: list[tuple[TextRoller, Table]] = []
        for path, part in map(split_reference, self._settings.tables.get(name, ())):
            roller = roller_in(os.path.dirname(path))
            self._tables.append((roller, roller.finder.named(path, part)))
        self._tables = self._tables or [(roller_in(""), _cards())]

    def _note(self, note: str) -> None:
        self.notes.append(Remark(note))

    def roll(self) -> list[RolledText]:
        return [roller.table(table) for roller, table in self._tables]

    def take_out(self, drawn: tuple[str, ...]) -> int:
        """Make the decks without the `drawn` rows, and return how many results are left.

        A row's key is its text, so that editing a table puts no drawn row back.
        """
        rng, limits = self._settings.rng, self._settings.limits
        seen, out = Counter[str](), set(drawn)
        self.drawn = list(drawn)
        self._decks = [deck_of(table, table.own_roll, rng, limits) for _, table in self._tables]
        for index, deck in enumerate(self._decks):
            for route in deck.left:
                seen[text := route[-1].text] += 1
                key = text if seen[text] == 1 else f"{text} ({seen[text]})"
                if key in out:
                    deck.remove(route)
                self._keys[index, route] = key
        return min(len(deck.left) for deck in self._decks)

    def draw(self) -> list[RolledText]:
        results = []
        for index, ((roller, table), deck) in enumerate(
            zip(self._tables, self._decks, strict=True)
        ):
            results.append(roller.table(table, None, deck))
            self.drawn.append(self._keys[index, deck.last])
        return results

    def check_enough(self, wanted: int, left: int) -> None:
        if wanted > min(left, MOST_DRAWN):
            held = f"{quote(self._name)} has {plural(left, 'row')} left"
            problem = held if wanted > left else f"a line draws at most {MOST_DRAWN:,} rows"
            hint = f"draw fewer, or put all back with shuffle {visible(self._name)}"
            raise errors.refused(f"{problem}, and {wanted:,} are asked for", hint)


def obey(command: RollTable | Draw | Shuffle | Deal, context: Context) -> Effect:
    """Roll on a named table, or draw, shuffle or deal its rows."""
    cell = "drawn", command.table
    last_deal: dict[Cell, object] = {("last_deal",): None} if command.table == CARDS else {}
    if isinstance(command, Shuffle):
        return Effect(
            [MessageAnswer(visible(f"shuffled {command.table}"), is_logged=True)],
            {cell: None} | last_deal,
        )
    source, drawn = _Source(command.table, context), context.store.get(cell) or ()
    if isinstance(command, RollTable):
        rows = [row for _ in range(context.settings.repeat) for row in source.roll()]
        return Effect(
            [*map(TextAnswer, rows), *source.notes], context.after_a_table, is_undoable=False
        )
    left = source.take_out(drawn)
    if isinstance(command, Draw):
        source.check_enough(count := command.count * context.settings.repeat, left)
        rows, last_deal = [row for _ in range(count) for row in source.draw()], {}
    else:
        had_joker = not set(_JOKERS).isdisjoint(context.store.get(("last_deal",)) or ())
        if had_joker or (drawn and left < len(command.names)):
            left = source.take_out(())
            source.notes.append(
                Remark(
                    f"shuffled first, {'after a Joker' if had_joker else 'as too few were left'}"
                )
            )
        source.check_enough(len(command.names), left)
        rows = [source.draw()[0]._replace(owner=name) for name in command.names]
        rows.sort(key=lambda row: -row.roll.total if row.roll else 0)
        last_deal = {("last_deal",): tuple(row.text for row in rows)}
    writes = {cell: tuple(source.drawn)} | last_deal | context.after_a_table
    return Effect([*map(TextAnswer, rows), *source.notes], writes)
