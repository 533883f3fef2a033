"""Piped lines, read one at a time and in constant memory, in any form of Unicode."""

import io
import json
import os
import select
import sys
from collections.abc import Iterator
from typing import Any

from dice_cli.cli.output import Failure
from dice_cli.core.limits import MAX_LENGTH

_LONGEST_SKIPPED_LINE = 64_000_000  # a line that goes on past this is taken to have no end
_TELLING_BYTES = 4  # as many as json.detect_encoding looks at


def piped_text(keeps_ends: bool = False) -> io.TextIOWrapper:
    stdin, newline = _Stdin(), "" if keeps_ends else None
    return io.TextIOWrapper(io.BufferedReader(stdin), stdin.encoding, "replace", newline)


def piped_lines(longest: int = MAX_LENGTH, keeps_ends: bool = False) -> Iterator[str]:
    """Yield the lines of stdin. One that is too long comes at once, cut just past `longest`."""
    text = piped_text(keeps_ends)
    while line := text.readline(longest + 1):
        yield line if keeps_ends else line.removesuffix("\n")
        skipped = 0
        while len(line) > longest and not line.endswith("\n"):
            line = text.readline(longest + 1)
            if (skipped := skipped + len(line)) > _LONGEST_SKIPPED_LINE:
                raise Failure("that line seems to have no end, so the rest is not read")


class _Stdin(io.RawIOBase):
    """Raw standard input that tells its encoding, and waits for data even if it is non-blocking."""

    def __init__(self) -> None:
        start = b""
        while len(start) < _TELLING_BYTES and not _is_short_line(start):
            if not (more := _read(_TELLING_BYTES - len(start))):
                break
            start += more
        self._start = start
        self.encoding = json.detect_encoding(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._start = self._start or _read(len(buffer)), b""
        buffer[: len(data)] = data
        return len(data)


def _is_short_line(start: bytes) -> bool:
    """Whether these first bytes are a whole line of UTF-8, whose writer may await the answer."""
    return start.endswith(b"\n") and 0 not in start


def _read(size: int) -> bytes:
    while sys.stdin is not None:
        try:
            return os.read(sys.stdin.fileno(), size)
        except BlockingIOError:  # some parents hand over a non-blocking pipe
            select.select([sys.stdin], [], [])
        except OSError as error:
            raise Failure(f"cannot read the input: {error.strerror}") from None
    return b""
