"""Standard output and standard error, in whatever state they are handed over."""

from __future__ import annotations

import errno
import io
import os
import sys
from contextlib import suppress
from typing import Any, Literal, TextIO

from dice_cli.formatter import messages
from dice_cli.formatter.screen import Screen

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class Failure(Exception):
    """Something other than a roll went wrong, and the command ends with status 1."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        self.message = message
        self.hint = hint


class ReaderGone(Exception):
    """The reader has closed the pipe. This is no OSError, which click would catch itself."""


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


class _Patient(io.RawIOBase):
    """A raw stream that waits for a slow reader, even if its descriptor is non-blocking."""

    def __init__(self, raw: Any) -> None:
        self._raw = raw

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._raw.fileno())

    def isatty(self) -> bool:
        return bool(self._raw.isatty())

    def write(self, data: Any) -> int:
        try:
            while (written := self._raw.write(data)) is None:
                import select

                select.select([], [self._raw], [])
        except OSError as error:
            if error.errno in _CLOSED_PIPE:
                raise ReaderGone from None
            raise
        return int(written)


class Channel:
    def __init__(self, name: Literal["stdout", "stderr"]) -> None:
        stream = getattr(sys, name)  # None where the descriptor is closed
        if isinstance(stream, io.TextIOWrapper):
            stream = io.TextIOWrapper(
                io.BufferedWriter(_Patient(getattr(stream.buffer, "raw", stream.buffer))),
                stream.encoding,
                errors="backslashreplace",
                line_buffering=stream.line_buffering or stream.write_through,
            )
        self.stream: TextIO | None = stream
        self.is_terminal = is_terminal(self.stream)
        self.color = "auto"

    @property
    def screen(self) -> Screen:
        """What the stream can show. It is worked out each time, since a terminal can be resized."""
        is_capable = self.is_terminal and os.environ.get("TERM") != "dumb"
        if is_capable and sys.platform == "win32":
            from dice_cli.formatter.painter import is_classic_console

            is_capable = not is_classic_console()
        styled = self.color == "always" or (self.color == "auto" and is_capable)
        colored = self.color == "always" or (styled and not os.environ.get("NO_COLOR"))
        unicode = self.stream is not None and self.stream.encoding.lower().startswith("utf")
        if not self.is_terminal:
            return Screen(styled, colored, None, unicode)
        return Screen(
            styled, colored, self._size(0, "COLUMNS") or 80, unicode, self._size(1, "LINES")
        )

    def write(self, text: str) -> None:
        if self.stream is None:
            raise OSError(errno.EBADF, "it is closed")
        self.stream.write(text)

    def flush(self) -> None:
        if self.stream:
            self.stream.flush()

    def tell(self, text: str) -> None:
        """Write a message at once, and ignore a failure, since there is nowhere to report it."""
        try:
            self.write(text)
            self.flush()
        except (OSError, ReaderGone):
            self.abandon()

    def say(self, kind: str, text: str, hint: str | None = None) -> None:
        self.tell(messages.message(kind, text, self.screen, hint))

    def abandon(self) -> None:
        """Discard what is still buffered, or Python would fail on it again as it exits."""
        if self.stream:
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self.stream.fileno())

    def _size(self, axis: int, variable: str) -> int:
        """The terminal's columns or lines, unless the environment says otherwise."""
        size = 0
        with suppress(OSError):
            size = os.get_terminal_size(self.stream.fileno() if self.stream else 1)[axis]
        wanted = os.environ.get(variable, "")
        is_set = wanted.isascii() and wanted.isdigit() and len(wanted) < 5
        return (int(wanted) if is_set else 0) or size
