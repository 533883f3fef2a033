"""Rolling a text's dice and a table's rows, which may lead to further tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from dice_cli.core.numbers import to_decimal
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.text import quote
from dice_cli.tables.prose import Bracketed, Dice, scan
from dice_cli.tables.table import Table, TableError

if TYPE_CHECKING:
    from dice_cli.tables.finder import TableFinder

DEEPEST_NESTING = 20  # tables within tables
MOST_ROLLS = 1_000  # that one result may set off


class RolledText(NamedTuple):
    """A text with its dice rolled. From a table, it has that and the roll on it."""

    text: str
    rolls: list[RollResult]
    table: Table | None = None
    roll: RollResult | None = None

    def to_dict(self) -> dict[str, Any]:
        rolls = [each.to_dict() for each in self.rolls]
        if self.table is None or self.roll is None:
            return {"text": self.text, "rolls": rolls}
        name = self.table.name or None
        return {"table": name, "text": self.text, "roll": self.roll.to_dict(), "rolls": rolls}


class TextRoller:
    def __init__(
        self,
        definitions: Definitions,
        roll: Callable[[list[PreparedRoll]], list[RollResult]],
        note: Callable[[str], None],
        finder: TableFinder | None = None,
    ) -> None:
        """Links to other tables are followed only if there is a `finder`."""
        self._definitions = definitions
        self._roll = roll
        self._note = note
        self._shelf = finder
        self._checked: set[Table] = set()
        self._rolls: list[RollResult] = []

    def text(self, text: str) -> RolledText:
        self._rolls = []
        return RolledText(self._rolled(text, None, "this line", 0), self._rolls)

    def table(self, table: Table, die: PreparedRoll | None = None) -> RolledText:
        """Roll on a table. With no finder, the row's text is returned as it is, unrolled."""
        self._rolls = []
        text = self._row(table, die, 0)
        return RolledText(text, self._rolls[1:], table, self._rolls[0])

    def check(self, table: Table) -> None:
        """Name a table's gaps and overlaps, once."""
        if table not in self._checked and (flaws := table.flaws()):
            self._note(flaws)
        self._checked.add(table)

    def _row(self, table: Table, die: PreparedRoll | None, depth: int) -> str:
        if depth >= DEEPEST_NESTING:
            problem = f"tables lead to each other more than {DEEPEST_NESTING} deep"
            raise TableError(table.place, problem, "give them a row that leads nowhere")
        self.check(table)
        (result,) = self._rolled_within_limit([die or table.own_roll], table.place)
        row = table.row_for(result.total)
        place = f"{table.path}, line {row.line}"
        return self._rolled(row.text, table, place, depth) if self._shelf else row.text

    def _rolled(self, text: str, table: Table | None, place: str, depth: int) -> str:
        texts = []
        for piece in scan(text, self._definitions):
            if isinstance(piece, Dice):
                results = self._rolled_within_limit(piece.rolls, place)
                texts.append(", ".join(to_decimal(each.total) for each in results) + piece.after)
            elif not isinstance(piece, Bracketed):
                texts.append(piece)
            elif table and self._shelf and "#" in piece.inside:
                texts.append(
                    self._row(self._shelf.linked(table.path, piece.inside), None, depth + 1)
                )
            else:
                if piece.error:
                    self._note(f"{quote(piece.inside)} is left as it is: {piece.error.message}")
                texts.append(f"[[{piece.inside}]]")
        return "".join(texts)

    def _rolled_within_limit(self, rolls: list[PreparedRoll], place: str) -> list[RollResult]:
        if len(self._rolls) + len(rolls) > MOST_ROLLS:
            raise TableError(
                place, f"one result sets off more than {MOST_ROLLS:,} rolls", "use fewer"
            )
        results = self._roll(rolls)
        self._rolls += results
        return results
