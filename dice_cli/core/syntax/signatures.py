"""A macro's key, read as its name and its parameters."""

from __future__ import annotations

import re

from dice_cli.core.record import Record
from dice_cli.core.syntax.names import BARE_NAME
from dice_cli.core.syntax.tokens import NESTING


class Signature(Record):
    """`smite(level=1)`: a name, and each parameter with its default or None."""

    name: str
    parameters: dict[str, str | None]

    def __str__(self) -> str:
        written = [
            f"{name}={default}" if default else name for name, default in self.parameters.items()
        ]
        return f"{self.name}({', '.join(written)})" if written else self.name


def signature_of(key: str) -> Signature:
    """A key that is no signature is a name with no parameters."""
    if not (key.endswith(")") and (found := re.fullmatch(rf"({BARE_NAME})\((.*)\)", key))):
        return Signature(key, {})
    parameters: dict[str, str | None] = {}
    for part in split_outside_brackets(found[2], ","):
        name, equals, default = map(str.strip, part.partition("="))
        if not re.fullmatch(BARE_NAME, name) or name in parameters or (equals and not default):
            return Signature(key, {})
        parameters[name] = default or None
    return Signature(found[1], parameters)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for place, character in enumerate(text):
        depth += NESTING.get(character, 0)
        if character == separator and not depth:
            parts.append(text[start:place])
            start = place + 1
    return [*parts, text[start:]]
