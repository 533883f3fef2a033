"""The lines that a save removed from a file, so that `undo` can put them back as they were."""

from collections.abc import Sequence
from typing import NamedTuple


class Hunk(NamedTuple):
    """Some removed lines, and where they stood: at an index of the new text, after a line."""

    index_after: int
    previous: str | None
    lines: list[str]


def removed_from(before: str, after: str) -> list[Hunk]:
    """The hunks that make `after` into `before`, or none if lines were also changed."""
    old, new = before.split("\n"), after.split("\n")
    hunks: list[Hunk] = []
    at = 0
    for line in old:
        if at < len(new) and line == new[at]:
            at += 1
        elif hunks and hunks[-1].index_after == at:
            hunks[-1].lines.append(line)
        else:
            hunks.append(Hunk(at, new[at - 1] if at else None, [line]))
    return hunks if at == len(new) else []


def restored(text: str, hunks: Sequence[Hunk]) -> str:
    """A text with some hunks put back. If lines have moved, each follows the line that it did."""
    lines = text.split("\n")
    places: dict[str | None, list[int]] = {None: [0]}
    for at, line in enumerate(lines, 1):
        places.setdefault(line, []).append(at)
    inserted: dict[int, list[str]] = {}
    for hunk in hunks:
        at = hunk.index_after
        if not 0 < at <= len(lines) or lines[at - 1] != hunk.previous:
            at = min(places.get(hunk.previous, [at]), key=lambda each: abs(each - hunk.index_after))
        inserted.setdefault(min(at, len(lines)), []).extend(hunk.lines)
    parts = ([*inserted.get(at, ()), *lines[at : at + 1]] for at in range(len(lines) + 1))
    return "\n".join(line for part in parts for line in part)
