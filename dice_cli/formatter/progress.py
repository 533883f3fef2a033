"""A progress bar that appears only when the work turns out to be long."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from dice_cli.formatter.screen import Screen

_PATIENCE = 0.25  # seconds before the bar appears
_INTERVAL = 0.1


@contextmanager
def progress(title: str, screen: Screen, terminal: IO[str]) -> Iterator[Callable[[float], None]]:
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


def _start(
    title: str, screen: Screen, terminal: IO[str], stack: ExitStack
) -> Callable[[float], None]:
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
