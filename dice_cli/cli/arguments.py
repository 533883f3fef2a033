"""Telling notation from options, and reading the options' values."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import click

from dice_cli.cli import shell_hints
from dice_cli.core.syntax.characters import fold
from dice_cli.core.syntax.signatures import split_outside_brackets
from dice_cli.core.syntax.vocabulary import DIE_START
from dice_cli.core.text import quote

_LONGEST_USAGE_ERROR = 300
# After its dashes: a number, a bracket, a variable, a sign, a die, a call, or nothing at all.
_NEGATED = rf"(?i)-$|-+(\s|[\d.({{@+]|{DIE_START}|[a-z]+\(|[^\x00-\x7f])"


class RollCommand(click.Command):
    """Lets notation start with a dash, by moving its words behind a `--`.

    click's `ignore_unknown_options` would not do: it finds `-h` in `-2d20kh1`.
    """

    def __init__(self, *args: Any, option_groups: Mapping[str, str], **kwargs: Any) -> None:
        """`option_groups` has the names of the options under each heading of the help."""
        super().__init__(*args, **kwargs)
        self._option_groups = option_groups

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {each.name: each.get_help_record(ctx) for each in self.params}
        for heading, names in self._option_groups.items():
            with formatter.section(heading):
                formatter.write_dl([record for name in names.split() if (record := records[name])])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name: each for each in self.params for name in each.opts}
        takes_value = {name for name, each in known.items() if not getattr(each, "is_flag", True)}
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                words += rest
            elif word not in known and not is_option(word):  # which compiles a slow pattern
                words.append(word)
            elif not _awaits_value(word, takes_value):
                options.append(word)
            elif (value := next(rest, None)) is None:
                return super().parse_args(ctx, [*options, word])  # for click to complain
            else:
                options += word, value
        try:
            return super().parse_args(ctx, [*options, "--", *words])
        except click.NoSuchOption as error:
            if hint := shell_hints.for_history_expansion(words):
                raise click.UsageError(f"no such option: {error.option_name}; {hint}") from None
            raise


def usage_message(error: click.UsageError) -> str:
    """click cites a wrong value whole, however long it is."""
    message = error.format_message()
    return message[:_LONGEST_USAGE_ERROR] + "..." * (len(message) > _LONGEST_USAGE_ERROR)


def is_option(word: str) -> bool:
    return word.startswith("-") and not re.match(_NEGATED, word)


def _awaits_value(word: str, takes_value: set[str]) -> bool:
    """`--seed` and `-vn` do; `--seed=1` and `-n3` have theirs."""
    if word.startswith("--"):
        return word in takes_value
    awaiting = [place for place, letter in enumerate(word) if f"-{letter}" in takes_value]
    return awaiting[:1] == [len(word) - 1]


def as_text(word: str) -> str:
    """Bytes that the locale could not decode are read as UTF-8, as far as they are that."""
    try:
        word.encode()
    except UnicodeEncodeError:
        return os.fsencode(word).decode(errors="replace")
    return word


def read_words(
    ctx: click.Context, param: click.Parameter, words: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(map(as_text, words))


def read_text(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    return text and as_text(text)


def read_faces(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    faces = []
    listed = fold(text)[0].strip()
    for face in re.split(r"\s*,\s*|\s+", listed) if listed else ():
        if not re.fullmatch(r"[-+]|[-+]?[0-9]{1,100}", face):
            raise click.BadParameter(f"{quote(face)} is not a whole number; write --faces 6,6,3")
        faces.append(int(face + "1" if face in "+-" else face))
    return faces


def read_settings(
    ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]
) -> dict[str, str]:
    variables = {}
    for setting in settings:
        name, equals, value = split_definition(as_text(setting))
        if not (equals and bare_name(name)):
            raise click.BadParameter(f"{quote(setting)} is not NAME=VALUE, as in --set str=3")
        variables[bare_name(name)] = value
    return variables


def split_definition(text: str) -> tuple[str, str, str]:
    """As `partition("=")`, but past the defaults of a signature: `smite(level=1)=level*d8`."""
    name, *rest = split_outside_brackets(text, "=")
    return (
        (name, "=", "=".join(rest)) if rest and name.rstrip().endswith(")") else text.partition("=")
    )


def bare_name(name: str) -> str:
    """A variable's name, with or without its `@` or `@{}`."""
    name = as_text(name).strip()
    return name[2:-1].strip() if name[:2] == "@{" and name[-1] == "}" else name.removeprefix("@")
