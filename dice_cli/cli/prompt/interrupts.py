"""Ctrl-C during a line that is being saved."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred(unless: Callable[[], bool]) -> Iterator[None]:
    """Hold Ctrl-C back until the end of a block, so that a saved line always gets its answer."""
    pressed = []

    def hold(number: int, frame: object) -> None:
        if unless():
            raise KeyboardInterrupt
        pressed.append(number)

    usual = signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt
