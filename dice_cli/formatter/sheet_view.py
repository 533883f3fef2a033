"""Sheets, counters and the rows of tables in a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from dice_cli.core import to_decimal, visible
from dice_cli.formatter.layout import BREAK, WIDE_BREAK, draw_lines, words
from dice_cli.formatter.roll_view import dice_of
from dice_cli.formatter.screen import Screen
from dice_cli.scene.answers import CounterAnswer, SheetAnswer
from dice_cli.scene.sheets.model import Sheet
from dice_cli.storage.entries import CounterEntry

if TYPE_CHECKING:
    from dice_cli.tables.roller import RolledText

_MOST_BOXES = 10


def draw(answer: CounterAnswer | SheetAnswer, screen: Screen) -> str:
    """A counter as one line, or a line for each sheet."""
    if isinstance(answer, CounterAnswer):
        return draw_lines([list(_counter(answer, screen))], screen)
    return draw_lines([list(_sheet(sheet, screen)) for sheet in answer.sheets], screen)


def draw_row(rolled: RolledText, text: str, screen: Screen) -> str:
    """A table's result after its name, or a card after its owner's."""
    title = rolled.owner or rolled.name
    line = [*words(f"{visible(title)}:", "name"), BREAK] if title else []
    for index, paragraph in enumerate(text.split("\n")):
        line += *[Text("\n")] * bool(index), *words(visible(paragraph), "strong")
    if rolled.roll and not rolled.owner:
        line += (
            WIDE_BREAK,
            Text(f"({visible(rolled.roll.expression)}: {to_decimal(rolled.roll.total)})", "aside"),
        )
    return draw_lines([line], screen)


def _sheet(sheet: Sheet, screen: Screen) -> Iterator[Text]:
    yield Text(f"{visible(sheet.name)}:", "name")
    for entry in sheet.entries.values():
        yield from (WIDE_BREAK, *words(visible(entry.key.name), ""), BREAK)
        if entry.number is None:
            yield from words(visible(str(entry.value)), "strong")
        else:
            maximum = entry.value.maximum if isinstance(entry.value, CounterEntry) else None
            yield _value(entry.number, maximum, screen)


def _counter(counter: CounterAnswer, screen: Screen) -> Iterator[Text]:
    yield from (*words(f"{visible(counter.title)}:", "name"), BREAK)
    if counter.operator:
        yield from (Text(str(counter.before)), BREAK)
        dice = dice_of(counter.amount, screen) if counter.amount else [Text("1")]
        if counter.operator in ("+", "-"):
            yield from (Text(counter.operator), BREAK, *dice, BREAK)
        yield from (Text(screen.glyph("→", "->"), "aside"), BREAK)
        if counter.operator == "=" and counter.amount and counter.amount.rolls:
            yield from (*dice, BREAK, Text("=", "aside"), BREAK)
    yield _value(counter.value, counter.max, screen)
    if counter.over:
        yield from (WIDE_BREAK, Text(f"{counter.over} over", "bad"))
    if counter.amount and counter.amount.comment:
        yield from (WIDE_BREAK, *words(f"# {visible(counter.amount.comment)}", "comment"))


def _value(value: int, maximum: int | None, screen: Screen) -> Text:
    """A number, with its maximum and, if that is small, with boxes."""
    if maximum is None:
        return Text(str(value), "strong")
    text = Text.assemble((str(value), "strong"), f"/{maximum}")
    if 0 <= value <= maximum <= _MOST_BOXES and maximum:
        text += screen.glyph(" ■", " [x]") * value + screen.glyph(" □", " [ ]") * (maximum - value)
    return text
