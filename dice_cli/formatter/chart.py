"""The odds as a chart that fits the terminal, or, off a terminal, as a plain table."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from dice_cli.core.probability.result import Odds, roll_of, series_of
from dice_cli.core.syntax import nodes
from dice_cli.formatter.chart_rows import Room, Row, chance_in, rows_for, with_gaps
from dice_cli.formatter.digest import Digest
from dice_cli.formatter.figures import FLOAT_DIGITS, draw_bar, figure, percent
from dice_cli.formatter.painter import SERIES, paint_lines
from dice_cli.formatter.screen import Screen

_CHANCE, _AT_LEAST, _AT_MOST = "chance", "at least", "at most"
_FIGURES = len(f" {_CHANCE} {_AT_LEAST} ")
_SHORTEST_BAR, _LONGEST_BAR = 3, 60
_IN_A_TERMINAL = Room(few=28, most=28, thin=1e-3, thick=1e-2)
_IN_A_PIPE = Room(few=200, most=200, thin=1e-5, thick=1e-4)
_LINES_AROUND = 10  # of a table's rows: its head and headings, its tails, and the next prompt


class Charted:
    """What a chart needs of one roll. It holds floats, which take less memory than exact odds."""

    def __init__(self, odds: Odds) -> None:
        self.digest = Digest(odds)
        self.series = series_of(odds)
        tree = roll_of(odds).roll
        while isinstance(tree, nodes.Label):
            tree = tree.target
        self.counts_successes = isinstance(tree, nodes.SuccessCount)


def draw_chart(rolls: Sequence[Charted], screen: Screen, at_most: bool = False) -> str:
    """Draw the odds of some rolls side by side, with `at_most` in the place of "at least"."""
    chart = _Chart(rolls, screen, at_most)
    parts: list[RenderableType] = []
    for roll in rolls:
        parts += [*chart.head(roll), Text()]
    for table in chart.tables():
        parts += [table, Text()]
    return paint_lines(parts[:-1], screen)


class _Chart:
    def __init__(self, rolls: Sequence[Charted], screen: Screen, at_most: bool) -> None:
        self._rolls, self._screen, self._at_most = rolls, screen, at_most
        self._width = screen.for_charts().width
        self._colors = {roll: SERIES[place % len(SERIES)] for place, roll in enumerate(rolls)}
        room = _IN_A_TERMINAL if self._width else _IN_A_PIPE
        spare = (screen.height or 0) - _LINES_AROUND
        rows = rows_for([roll.series for roll in rolls], room._replace(most=max(room.most, spare)))
        rows = self._rows = with_gaps(rows) if self._width else rows
        self._chances = {roll: [chance_in(roll.series, row) for row in rows] for roll in rolls}
        self._peak = max(chance or 0 for column in self._chances.values() for chance in column)

    def head(self, roll: Charted) -> Iterator[RenderableType]:
        digest, color, width = roll.digest, self._colors[roll], self._width
        is_titled = not digest.notation.startswith(digest.title)
        yield Text(f"{digest.title}: " * is_titled + digest.notation, f"bold {color}")
        if verdicts := digest.verdicts:
            table = Table.grid(padding=(0, 1, 0, 0))
            table.add_column(no_wrap=True)
            table.add_column(justify="right", no_wrap=True)
            room = min((width or 0) - max(map(len, verdicts)) - len(_CHANCE) - 2, _LONGEST_BAR)
            for outcome, chance in verdicts.items():
                bar = [Text(draw_bar(chance, room, self._screen), color)] if room > 0 else []
                table.add_row(Text(outcome, "strong"), percent(chance, is_sure=chance == 1), *bar)
            yield table
        figures = {"mean": figure(digest.mean), "std dev": figure(digest.stdev)}
        figures |= {"median": figure(digest.median), "range": _range(digest)}
        line = Text()
        for name, text in figures.items():
            entry = Text.assemble((f"{name} ", "aside"), (text, "strong"))
            if line and width and len(line) + 3 + len(entry) > width:
                yield line
                line = Text()
            line = line + Text("   " if line else "") + entry
        yield line
        if digest.trials:
            error = f"standard error of the mean {digest.standard_error:.3g}"
            yield Text(f"an estimate, simulated from {digest.trials:,} trials; {error}", "note")
        elif digest.tail:
            yield Text(f"exact, but for a tail of {digest.tail:.0e}", "aside")

    def tables(self) -> Iterator[Table]:
        """Yield the tables of chances: one if the rolls fit side by side, and else several."""
        rolls, width = self._rolls, self._width
        labels = _labels(self._rows, self._screen if width else Screen(unicode=False))
        axis = "successes" if all(roll.counts_successes for roll in rolls) else "total"
        room = width - max(map(len, [axis, *labels])) if width else None
        totals = [Text(""), Text(axis, "aside"), *(Text(label, "strong") for label in labels)]
        per_table = len(rolls) if room is None else max(room // _FIGURES, 1)
        for first in range(0, len(rolls), per_table):
            shown = rolls[first : first + per_table]
            share = None if room is None else room // len(shown) - 1
            columns = [totals, *(self._column(roll, share) for roll in shown)]
            table = Table.grid(padding=(0, 1, 0, 0))
            for index in range(len(columns)):
                table.add_column(
                    justify="left" if index else "right", no_wrap=True, overflow="crop"
                )
            for cells in list(zip(*columns, strict=True))[len(rolls) == 1 :]:
                table.add_row(*cells)
            yield table

    def _column(self, roll: Charted, room: int | None) -> list[Text]:
        """The cells of one roll: its title, its headings and its figures, with bars if they fit."""
        screen, color, series = self._screen, self._colors[roll], roll.series
        bar = min((room or 0) - _FIGURES, _LONGEST_BAR)
        bar = bar if bar >= _SHORTEST_BAR else 0
        is_cumulative = room is None or room >= _FIGURES - len("  ")
        margin = " " * (room is None or room >= _FIGURES - len(" "))
        at_most = self._at_most or (roll.digest.rolls_under and screen.width is not None)

        def cell(chance: str, so_far: str, drawn: str = "", style: str = "") -> Text:
            text = margin + chance.rjust(len(_CHANCE))
            text += f" {so_far:>{len(_AT_LEAST)}}" * is_cumulative + " " * (room is None or bar > 0)
            return Text.assemble((text, style), (f"{drawn:{bar}}", color))

        cells = [cell(_CHANCE, _AT_MOST if at_most else _AT_LEAST, style="aside")]
        for row, chance in zip(self._rows, self._chances[roll], strict=True):
            first = bisect_left(series.totals, row.low)
            last = bisect_left(series.totals, row.below) - 1
            if at_most:
                is_sure = last == len(series.totals) - 1
                so_far = percent(series.at_most[last] if last >= 0 else None, is_sure)
            else:
                is_reached = first < len(series.totals)
                so_far = percent(series.at_least[first] if is_reached else None, not first)
            drawn = draw_bar((chance or 0) / self._peak, bar, screen)
            cells.append(cell(percent(chance, is_sure=len(series.totals) == 1), so_far, drawn))
        title = Text(margin + roll.digest.title, f"bold {color}")
        title.truncate(len(cells[0]), overflow="ellipsis" if screen.unicode else "crop")
        return [title, *cells]


def _range(digest: Digest) -> str:
    """The range of a roll's totals in words, which is open where an explosion has no end."""
    if digest.is_open_below:
        return "without end" if digest.is_open_above else f"{figure(digest.max)} and down"
    return figure(digest.min) + (" and up" if digest.is_open_above else f" to {figure(digest.max)}")


def _labels(rows: Sequence[Row], screen: Screen) -> list[str]:
    """The label of each row, with as few digits as still tell the rows apart."""
    for digits in range(3, FLOAT_DIGITS + 2):
        if len({figure(row.low, digits) for row in rows}) == len(rows):
            break
    labels = []
    for row in rows:
        low, high = figure(row.low, digits), figure(row.high, digits)
        folded = {-1: screen.glyph("≤", "<=") + high, 1: screen.glyph("≥", ">=") + low}
        labels.append(folded.get(row.fold, low if low == high else f"{low}..{high}"))
    return labels
