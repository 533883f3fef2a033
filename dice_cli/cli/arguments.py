"""The command's arguments: telling notation from options, one roll from the next, and values."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any

import click

from dice_cli.cli import shells
from dice_cli.core import MAX_LENGTH, quote
from dice_cli.core.syntax import macros, queries, reader, tokens
from dice_cli.core.syntax.lexer import PHRASE

_LONGEST_USAGE_ERROR = 300
# After its dashes: a number, a bracket, a variable, a sign, a die, a call, or nothing at all.
_NEGATED = rf"(?i)-$|-+(\s|[\d.({{@+]|{tokens.DIE_START}|[a-z]+\(|[^\x00-\x7f])"


class RollCommand(click.Command):
    """Lets notation start with a dash, by moving its words behind a `--`.

    click's `ignore_unknown_options` would not do: it finds `-h` in `-2d20kh1`.
    """

    def __init__(self, options: Mapping[str, list[click.Option]], **settings: Any) -> None:
        """`options` has the options under each heading of the help."""
        super().__init__(add_help_option=False, **settings)
        self.context_settings["max_content_width"] = 100
        self.params += chain(*options.values())
        self._options = options

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in self._options.items():
            with formatter.section(heading):
                formatter.write_dl([row for each in options if (row := each.get_help_record(ctx))])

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
            if hint := shells.history_hint(words):
                raise click.UsageError(f"no such option: {error.option_name}; {hint}") from None
            raise


def usage_message(error: click.UsageError) -> str:
    """The message of a usage error, cut short, since click cites a wrong value whole."""
    message = error.format_message()
    return message[:_LONGEST_USAGE_ERROR] + "..." * (len(message) > _LONGEST_USAGE_ERROR)


def is_option(word: str) -> bool:
    return word.startswith("-") and not re.match(_NEGATED, word)


def _awaits_value(word: str, takes_value: set[str]) -> bool:
    """Whether an option's value is the next word, as for `--seed` and `-vn`, but not `-n3`."""
    if word.startswith("--"):
        return word in takes_value
    awaiting = [place for place, letter in enumerate(word) if f"-{letter}" in takes_value]
    return awaiting[:1] == [len(word) - 1]


def as_text(word: str) -> str:
    """An argument as text. Bytes that the locale could not decode are read as UTF-8."""
    try:
        return word.encode().decode()
    except UnicodeEncodeError:
        return os.fsencode(word).decode(errors="replace")


def as_faces(text: str) -> list[int]:
    faces = re.split(r"\s*,\s*|\s+", listed) if (listed := tokens.fold(text)[0].strip()) else []
    for face in faces:
        if not re.fullmatch(r"[-+]|[-+]?[0-9]{1,100}", face):
            raise click.BadParameter(f"{quote(face)} is not a whole number; write --faces 6,6,3")
    return [int(face + "1" if face in "+-" else face) for face in faces]


def as_setting(text: str) -> tuple[str, str]:
    name, equals, value = split_definition(as_text(text))
    if not (equals and bare_name(name)):
        raise click.BadParameter(f"{quote(text)} is not NAME=VALUE, as in --set str=3")
    return bare_name(name), value


def split_definition(text: str) -> tuple[str, str, str]:
    """Split `NAME=VALUE` as `partition` does, but not at the `=` inside `smite(level=1)`."""
    name, *rest = macros.split_outside_brackets(text, "=")
    has_signature = rest and name.rstrip().endswith(")")
    return (name, "=", "=".join(rest)) if has_signature else text.partition("=")


def bare_name(name: str) -> str:
    """A variable's name, without the `@` or `@{}` that it may have been given with."""
    name = as_text(name).strip()
    return name[2:-1].strip() if name[:2] == "@{" and name[-1] == "}" else name.removeprefix("@")


def breaks_between(words: Sequence[str], definitions: macros.Definitions) -> list[int]:
    """The places, in the words joined by spaces, between two arguments that are whole rolls.

    There is one more before a last comment that is an argument of its own, and so for all rolls.
    """
    line = " ".join(words)
    if len(words) < 2 or len(line) > MAX_LENGTH:
        return []
    names = {word.partition(":")[0].strip().lower() for word in words if _is_named(word)}
    is_whole = cache(lambda word: _is_whole(word, names, definitions))
    breaks: list[int] = []
    place = first = 0  # `first` is the word that opens the present roll
    for index, (before, word) in enumerate(pairwise(words), 1):
        place += len(before) + 1
        so_far, start = line[breaks[-1] if breaks else 0 : place], tokens.fold(word)[0].strip()
        if "#" in so_far[: -len(before) - 1]:
            continue  # all this is the comment of an earlier word
        if start.startswith("#") and "#" not in so_far and reader.read_line(so_far, definitions):
            return [*breaks, place] if breaks else []
        # `d1` is how other rollers drop a die, and nobody rolls one.
        may_start_roll = not start.startswith(("+", "-")) and start.lower() != "d1"
        takers = filter(definitions.parameters_of, words[first:index])
        if not may_start_roll or (not _is_named(word) and any(takers)):  # it may be an argument
            continue
        is_between_rolls = is_whole(word) and is_whole(before) and not _is_in_a_phrase(line, place)
        if is_between_rolls and (index == first + 1 or reader.read_line(so_far, definitions)):
            breaks.append(place)
            first = index
    return breaks


def _is_whole(word: str, names: set[str], definitions: macros.Definitions) -> bool:
    """Whether an argument is a roll with dice by itself, given the names of the line's results."""
    if _is_named(word):
        return True
    if used := names.intersection(re.findall(tokens.BARE_NAME, word.lower())):
        word = "".join(f"{name}: 2d6, " for name in used) + word
    trees = reader.read_line(word, definitions)
    return bool(trees) and (bool(used) or all(map(queries.has_dice, trees)))


def _is_named(word: str) -> bool:
    """Whether an argument is a roll with a name, which may use earlier names and so not parse."""
    name, _, roll = word.partition(":")
    return tokens.is_result_name(name.strip()) and roll.strip()[-1:] not in ("", *"+-*/,(")


def _is_in_a_phrase(line: str, place: int) -> bool:
    """Whether a place is in a phrase of several words, such as `drop lowest`, or at its start."""
    near = re.compile(PHRASE).finditer(line, max(place - len("keep the highest"), 0), place + 40)
    return any(" " in found[0] and found.start() <= place < found.end() for found in near)
