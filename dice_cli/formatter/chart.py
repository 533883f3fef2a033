"""The odds as a chart that fits the terminal, or, off a terminal, as a plain table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dice_cli.core.probability.result import Odds, chances_of, roll_of
from dice_cli.core.syntax import nodes
from dice_cli.core.text import visible
from dice_cli.formatter.chart_rows import Row, Series, rows_for
from dice_cli.formatter.figures import FLOAT_DIGITS, draw_bar, figure, percent
from dice_cli.formatter.painter import SERIES, paint
from dice_cli.formatter.screen import Screen

_CHANCE, _AT_LEAST = "chance", "at least"
_SHORTEST_BAR, _LONGEST_BAR = 3, 60
# The most rows, and the chances below which a tail is folded, or may be to avoid bins.
_TERMINAL_ROWS = 28, 1e-3, 1e-2
_PIPED_ROWS = 200, 1e-5, 1e-4


class _Charted:
    """One roll of a chart."""

    def __init__(self, odds: Odds, place: int) -> None:
        self.data: dict[str, Any] = odds.to_dict()
        prepared = roll_of(odds)
        name, shown = (
            prepared.source.name,
            prepared.notation.strip() if prepared.roll.game else odds.expression,
        )
        self.name = visible(f"{name}: {shown}" if name else shown)
        self.series = Series(*chances_of(odds))
        self.color = SERIES[place % len(SERIES)]
        tree = roll_of(odds).tree
        while isinstance(tree, nodes.Versus | nodes.Label):
            tree = tree.children[0]
        self.counts_successes = isinstance(tree, nodes.SuccessCount)


def draw_odds(all_odds: Sequence[Odds], screen: Screen) -> str:
    rolls = [_Charted(odds, place) for place, odds in enumerate(all_odds)]
    width = screen.width or (80 if screen.styled else None)
    parts: list[RenderableType] = []
    for roll in rolls:
        parts += [*_summary(roll, width, screen), Text()]
    for table in _tables(rolls, width, screen):
        parts += [table, Text()]
    drawn = paint(Group(*parts[:-1]), screen, wrap=True)
    return "".join(line.rstrip() + "\n" for line in drawn.splitlines())


def _summary(roll: _Charted, width: int | None, screen: Screen) -> Iterator[RenderableType]:
    data = roll.data
    yield Text(roll.name, f"bold {roll.color}")
    if verdicts := data["verdicts"]:
        table = _table()
        table.add_column(no_wrap=True)
        table.add_column(justify="right", no_wrap=True)
        room = min(width - max(map(len, verdicts)) - len(_CHANCE) - 2, _LONGEST_BAR) if width else 0
        for outcome, chance in verdicts.items():
            bar = [Text(draw_bar(chance, room, screen), roll.color)] if room > 0 else []
            table.add_row(
                Text(visible(outcome), "strong"), percent(chance, is_sure=len(verdicts) == 1), *bar
            )
        yield table
    figures = {
        "mean": figure(data["mean"]),
        "std dev": figure(data["stdev"]),
        "median": figure(data["median"]),
        "range": f"{figure(data['min'])} to {figure(data['max'])}",
    }
    line = Text()
    for name, text in figures.items():
        entry = Text.assemble((f"{name} ", "aside"), (text, "strong"))
        if line and width and len(line) + 3 + len(entry) > width:
            yield line
            line = Text()
        line = line + Text("   " if line else "") + entry
    yield line
    if data["trials"]:
        error = f"standard error of the mean {data['standard_error']:.3g}"
        yield Text(f"an estimate, simulated from {data['trials']:,} trials; {error}", "note")
    elif data["tail"]:
        yield Text(f"exact, but for a tail of {data['tail']:.0e}", "aside")


def _tables(rolls: Sequence[_Charted], width: int | None, screen: Screen) -> Iterator[Table]:
    """One table where the rolls fit side by side, and else as few as they need."""
    series = [roll.series for roll in rolls]
    rows = rows_for(series, *(_TERMINAL_ROWS if width else _PIPED_ROWS))
    labels = _labels(rows, screen if width else Screen(unicode=False))
    axis = "successes" if all(roll.counts_successes for roll in rolls) else "total"
    room = width - max(map(len, [axis, *labels])) if width else None
    per_table = max(room // (len(_CHANCE) + _SHORTEST_BAR + 2), 1) if room else len(rolls)
    chances = {roll: [roll.series.chance(row.low, row.below) for row in rows] for roll in rolls}
    peak = max(chance or 0 for column in chances.values() for chance in column)
    for first in range(0, len(rolls), per_table):
        shown = rolls[first : first + per_table]
        columns = [[Text(""), Text(axis, "aside"), *(Text(label, "strong") for label in labels)]]
        each = None if room is None else room // len(shown) - 1
        columns += [_column(roll, rows, chances[roll], peak, each, screen) for roll in shown]
        table = _table()
        for column in columns:
            table.add_column(
                justify="right" if column is columns[0] else "left", no_wrap=True, overflow="crop"
            )
        for cells in list(zip(*columns, strict=True))[len(rolls) == 1 :]:
            table.add_row(*cells)
        yield table


def _column(
    roll: _Charted,
    rows: Sequence[Row],
    chances: Sequence[float | None],
    peak: float,
    room: int | None,
    screen: Screen,
) -> list[Text]:
    """A roll's name, its headings, and for each row its chance, bar and chance of at least that."""
    margin = " "
    bar = 0 if room is None else min(room - len(f" {_CHANCE} {_AT_LEAST} "), _LONGEST_BAR)
    has_at_least = room is None or bar >= _SHORTEST_BAR
    if room is not None and not has_at_least:
        margin, bar = "", max(room - len(_CHANCE) - 1, 0)

    def cell(chance: str, at_least: str, drawn: str = "", style: str = "") -> Text:
        figures = f"{margin}{chance:>{len(_CHANCE)}} "
        if has_at_least:
            figures += f"{at_least:>{len(_AT_LEAST)}} "
        return Text.assemble((figures, style), (f"{drawn:{bar}}", roll.color))

    totals = roll.series.totals
    cells = [cell(_CHANCE, _AT_LEAST, style="aside")]
    for row, chance in zip(rows, chances, strict=True):
        at_least = percent(roll.series.at_least(row.low), is_sure=row.low <= totals[0])
        drawn = draw_bar((chance or 0) / peak, bar, screen)
        cells.append(cell(percent(chance, is_sure=len(totals) == 1), at_least, drawn))
    name = Text(margin + roll.name, f"bold {roll.color}")
    name.truncate(len(cells[0]), overflow="ellipsis" if screen.unicode else "crop")
    return [name, *cells]


def _table() -> Table:
    return Table.grid(padding=(0, 1, 0, 0))


def _labels(rows: Sequence[Row], screen: Screen) -> list[str]:
    """Large and long numbers get as few digits as still tell the rows apart."""
    for digits in range(3, FLOAT_DIGITS + 2):
        if len({figure(row.low, digits) for row in rows}) == len(rows):
            break
    labels = []
    for row in rows:
        low, high = figure(row.low, digits), figure(row.high, digits)
        if row.fold:
            at_most, at_least = screen.glyph("≤", "<="), screen.glyph("≥", ">=")
            labels.append(at_most + high if row.fold < 0 else at_least + low)
        else:
            labels.append(low if low == high else f"{low}..{high}")
    return labels
