"""Piped rolls: each line is answered before the next is awaited, in constant memory."""

import codecs
import os
import select
import sys
from collections.abc import Iterable, Iterator

from dice_cli.cli.channels import Failure
from dice_cli.cli.encodings import BYTE_ORDER_MARK, encoding_of, is_undecided
from dice_cli.cli.session import Session
from dice_cli.core.errors import EvaluationError, ParseError
from dice_cli.core.limits import MAX_LENGTH
from dice_cli.core.syntax.reader import is_blank

_CHUNK = 65_536
_LONGEST_SKIPPED_LINE = 64_000_000  # a line that goes on past this is taken to have no end


def roll_stream(session: Session) -> None:
    has_rolled = False
    for number, line in enumerate(lines_of(_decoded(_chunks())), 1):
        if is_blank(line):
            continue
        session.place, has_rolled = f"line {number}: ", True
        session.answer(line)
        if "\ufffd" in line:
            session.note("the input is not UTF-8, so letters are lost; save it as UTF-8")
    session.place = ""
    if not has_rolled:
        hint = "give one as in `roll 4dF+2`, or pipe in one on each line"
        session.fail(ParseError("UNEXPECTED_END", "the input holds no roll", hint), "")
    elif not session.has_failed:
        try:
            session.check_faces_used("")
        except EvaluationError as error:
            session.fail(error, "")


def lines_of(texts: Iterable[str]) -> Iterator[str]:
    """Lines that end in LF, CRLF or CR. One past the limit comes at once, cut just over it."""
    pending = ""
    skipped = 0  # characters of an overlong line, which has been given out already
    after_return = False
    for text in filter(None, texts):
        # Python's own newline decoder would hold a CR back until it had seen what follows.
        text, after_return = text.removeprefix("\n" * after_return), text.endswith("\r")
        *ended, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        for end in ended:
            if not skipped:
                yield (pending + end)[: MAX_LENGTH + 1]
            pending, skipped = "", 0
        if skipped:
            skipped += len(rest)
        elif len(pending := pending + rest) > MAX_LENGTH:
            yield pending[: MAX_LENGTH + 1]
            pending, skipped = "", len(pending)
        if skipped > _LONGEST_SKIPPED_LINE:
            raise Failure("that line seems to have no end, so the rest of the input is not read")
    if pending:
        yield pending


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    start = b""
    while is_undecided(start) and (chunk := next(chunks, None)):
        start += chunk
    decoder = codecs.getincrementaldecoder(encoding_of(start))(errors="replace")
    yield decoder.decode(start).removeprefix(BYTE_ORDER_MARK)
    yield from map(decoder.decode, chunks)
    yield decoder.decode(b"", final=True)


def _chunks() -> Iterator[bytes]:
    """Whatever has arrived on stdin, as soon as it has."""
    while sys.stdin is not None:
        try:
            chunk = os.read(sys.stdin.fileno(), _CHUNK)
        except BlockingIOError:  # some parents hand over a non-blocking pipe
            select.select([sys.stdin], [], [])
            continue
        except OSError as error:
            raise Failure(f"cannot read the input: {error.strerror}") from None
        if not chunk:
            return
        yield chunk
