"""What is told beside the results: errors, hints, notes and progress. Rich loads only to style."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from dice_cli.core import RollError, visible
from dice_cli.formatter.screen import Screen
from dice_cli.scene.settings import ReportShare

_Run = tuple[str, str]  # text and its style
_INDENT = "  "
_WIDEST_EXCERPT = 76
_PATIENCE = 0.25  # seconds before the bar appears
_INTERVAL = 0.1


def message(kind: str, text: str, screen: Screen, hint: str | None = None) -> str:
    """Draw a message whose kind is `error`, `note` or `hint`, with any hint below it."""
    return _draw(_line(kind, text, screen) + (_line("hint", hint, screen) if hint else []), screen)


def roll_error(error: RollError, notation: str, place: str, screen: Screen) -> str:
    """Draw an error in a roll: its cause, the line with the fault underlined, and the hint."""
    runs = _line("error", place + error.message, screen)
    if notation.strip() and error.code not in ("INVALID_GAME", "INVALID_TABLE", "FILE_ERROR"):
        width = min(max((screen.width or 80) - 4, 12), _WIDEST_EXCERPT)
        before, culprit, after = _excerpt(notation, error.start, error.end, width)
        underline = " " * _cells(before) + "^" * max(_cells(culprit), 1)
        runs += [(_INDENT + before, ""), (culprit, "error"), (f"{after}\n", "")]
        runs += [(_INDENT + underline, "error"), ("\n", "")]
    return _draw(runs + (_line("hint", error.hint, screen) if error.hint else []), screen)


def _line(kind: str, text: str, screen: Screen) -> list[_Run]:
    """One line of a message as styled runs. Text in backticks is for typing, and is bold."""
    runs = [(f"{kind}:", kind), (" ", "")]
    text = (
        _wrapped(visible(text), len(f"{kind}: "), screen.width) if screen.width else visible(text)
    )
    for index, part in enumerate(text.split("`")):
        runs += [("`" * bool(index), ""), (part, "strong" if index % 2 else "")]
    return [*runs, ("\n", "")]


def _wrapped(text: str, used: int, width: int) -> str:
    """A text that starts after `used` cells, broken between words and outside backticks."""
    wrapped = ""
    for word in re.findall(r"(?:`[^`]{1,60}`|[^ ])+ *", text):
        if wrapped and used + _cells(word.rstrip()) > width:
            wrapped, used = f"{wrapped.rstrip()}\n{_INDENT}", len(_INDENT)
        wrapped, used = wrapped + word, used + _cells(word)
    return wrapped


def _draw(runs: list[_Run], screen: Screen) -> str:
    if not screen.styled:
        return "".join(text for text, _ in runs)
    from rich.text import Text

    from dice_cli.formatter.painter import paint

    return paint(Text.assemble(*runs, end=""), screen).removesuffix("\n")


def _excerpt(line: str, start: int, end: int, width: int) -> tuple[str, str, str]:
    """What stands before, in and after a span, clipped around it to `width` cells in all."""
    head, tail = line[max(start - width, 0) : start], line[end : end + width]
    shown_head, shown_tail = _cells(visible(head)), _cells(visible(tail))
    culprit = line[start : min(end, start + width + 1)]
    culprit = _clip(culprit, max(width // 2, width - shown_head - shown_tail))
    room = width - _cells(culprit)
    before = _clip(head, max(room // 2, room - shown_tail), keep_end=True)
    return before, culprit, _clip(tail, room - _cells(before))


def _clip(text: str, width: int, *, keep_end: bool = False) -> str:
    if _cells(visible(text)) <= width:
        return visible(text)
    while text and _cells(visible(text)) > width - 3:
        text = text[1:] if keep_end else text[:-1]
    return f"...{visible(text)}" if keep_end else f"{visible(text)}..."


def _cells(text: str) -> int:
    if text.isascii():  # so that a plain error loads no rich
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


@contextmanager
def progress(title: str, screen: Screen, terminal: IO[str]) -> Iterator[ReportShare]:
    """Give a function to call with the share of the work done, which draws a bar if it is slow."""
    due = time.monotonic() + _PATIENCE
    update = None

    def report(share: float) -> None:
        nonlocal due, update
        if time.monotonic() >= due:
            update = update or _start(title, screen, terminal, stack)
            update(share)
            due = time.monotonic() + _INTERVAL

    with ExitStack() as stack:
        yield report


def _start(title: str, screen: Screen, terminal: IO[str], stack: ExitStack) -> ReportShare:
    from rich.progress import Progress

    from dice_cli.formatter.painter import console_for

    bar = Progress(
        console=console_for(screen, terminal),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(title, total=1)
    stack.callback(bar.stop)
    bar.start()
    return lambda share: bar.update(task, completed=share, refresh=True)
