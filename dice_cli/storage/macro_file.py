"""Reading the macro file, which people also edit by hand."""

import math
import os
import re
from typing import Any

from dice_cli.core import quote
from dice_cli.core.arithmetic import TOO_LARGE
from dice_cli.core.errors import OperationalError
from dice_cli.core.games.catalog import BUILT_IN, Catalog
from dice_cli.core.limits import MAX_DIGITS
from dice_cli.core.resolve.reader import is_notation
from dice_cli.core.tokens import DIE_START, reference

_BYTE_ORDER_MARK = "\ufeff"
_LARGEST_FILE = 64_000_000
_DEEPEST_TABLE = 20
_MOST_WARNINGS = 3
_LONGEST_DECIMAL_BITS = 14_000  # Python will not write more than 4,300 digits
_ADVICE = {
    "verbose": "it is true or false",
    "log": "it is a file's name in quotes",
    "games": "a game goes under [games.NAME]",
}
_UNTOUCHED = "mend it in an editor; roll has not changed it"


class MacroFile:
    """What a file holds, and how it was saved, so that it can be written back the same way."""

    def __init__(self, path: str, content: bytes = b"", games: Catalog = BUILT_IN) -> None:
        """`games` are those of any earlier files, to which this one's are added."""
        self.path = path
        self.text = ""  # with LF line ends and no byte-order mark
        self.game: str | None = None
        self.games = games
        self.is_verbose = False
        self.log: str | None = None
        self.macros: dict[str, str | int | float] = {}
        self.keys_of: dict[str, tuple[str, ...]] = {}  # ("a", "b") for the macro a.b, if nested
        self.table_name = "macros"  # in the letter case that the file has it
        self.warnings: list[str] = []
        self._encoding, self._mark, self._newline = "utf-8", "", "\n"
        if content:
            self._decode(content)
            self._interpret(self._parse())

    def encode(self, text: str) -> bytes:
        """A text as bytes, in the encoding and with the line ends that the file had."""
        return (self._mark + text.replace("\n", self._newline)).encode(self._encoding)

    def _decode(self, content: bytes) -> None:
        from json import detect_encoding

        # With its byte order named, an encoding leaves the mark in the text, for a save to keep.
        self._encoding = detect_encoding(content).removesuffix("-sig")
        if self._encoding in ("utf-16", "utf-32"):
            self._encoding += "-le" if content.startswith(b"\xff") else "-be"
        try:
            text = content.decode(self._encoding)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            problem = f"{self.path}, line {line}: this is not {self._encoding.upper()} text"
            raise OperationalError(problem, "save the file as UTF-8") from None
        self._mark = _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.text = text.removeprefix(self._mark).replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            problem, _, where = str(error).partition(" (at ")
            lines = self.text.rstrip("\n").split("\n")
            found = re.search(r"line (\d+)", where)
            number = min(int(found[1]), len(lines)) if found else len(lines)
            if pasted := re.search("[\u00a0\u2000-\u200d\u2018-\u201f\ufeff]", lines[number - 1]):
                problem += f"; the line holds a pasted quote or space, U+{ord(pasted[0]):04X}"
            hint = f'a macro is written as in sword = "1d20+5"; {_UNTOUCHED}'
            if re.search(r'"[^"]*\\', lines[number - 1]):
                hint = f"put a path with backslashes between single quotes; {_UNTOUCHED}"
            raise OperationalError(
                f"{self.path}, line {number}: not TOML: {problem[-200:]}", hint
            ) from None

    def _interpret(self, document: dict[str, Any]) -> None:
        seen: set[str] = set()
        # The games come first, since `game` may name one of them.
        for key, value in sorted(document.items(), key=lambda item: item[0].lower() != "games"):
            if key.lower() in seen & {"game", "macros", *_ADVICE}:
                raise self._broken(key, f"{quote(key)} stands twice, in different letter case")
            if advice := self._take(key, value):
                self._warn(key, f"{quote(key)} is not used; {advice}")
            seen.add(key.lower())

    def _take(self, key: str, value: object) -> str | None:
        """Take one of the file's top keys, or else return how it should be written."""
        match key.lower(), value:
            case "verbose", bool(is_verbose):
                self.is_verbose = is_verbose
            case "log", str(path) if re.search("[\b\t\n\f\r]", path):  # as "C:\new" gives
                return "put a path with \\ between single quotes"
            case "log", str(path) if path and "\0" not in path:
                self.log = os.path.join(os.path.dirname(self.path), os.path.expanduser(path))
            case "games", dict(games):  # each is checked at its first use, and stops no other
                self.games = Catalog(games, self.path, self.games)
            case "game", str(name) if name.strip() in self.games:
                self.game = name.strip().lower()
            case "game", _:
                given = quote(value) if isinstance(value, str) else "no name in quotes"
                known = ", ".join(self.games.names)
                raise self._broken(key, f"the game is {given}, not one of {known}")
            case "macros", dict(macros):
                self.table_name = key
                self._read_table(macros, ())
                if str(self.macros.get("game", "")) in self.games:
                    advice = "to name the game, put it above [macros]"
                    self._warn("game", f"'game' is a macro here; {advice}")
            case "macros", _:
                raise self._broken(key, "the macros must stand in a table, under [macros]")
            case _:
                return _ADVICE.get(key.lower(), "macros go under [macros]")
        return None

    def _read_table(self, table: dict[str, Any], outer_keys: tuple[str, ...]) -> None:
        """Take the macros of a table. A nested table gives dotted names, as in `abilities.str`."""
        for key, value in table.items():
            keys = (*outer_keys, key)
            name = ".".join(keys)
            if isinstance(value, dict) and len(keys) < _DEEPEST_TABLE:
                self._read_table(value, keys)
            elif name in self.macros:
                raise self._broken(key, f"{quote(name)} stands twice")
            else:
                self.macros[name], self.keys_of[name] = self._checked(name, key, value), keys

    def _checked(self, name: str, key: str, value: Any) -> Any:
        if type(value) not in (str, int) and not (type(value) is float and math.isfinite(value)):
            raise self._broken(key, f"{quote(name)} is neither a number nor notation in quotes")
        if len(self.warnings) < _MOST_WARNINGS and _may_be_notation(name) and is_notation(name):
            problem = f"is notation, so that macro rolls only as {reference(name)}"
            self._warn(key, f"{quote(name)} {problem}")
        if type(value) is int and abs(value) >= TOO_LARGE:
            problem = f"has more than {MAX_DIGITS} digits, and cannot be rolled"
            self._warn(key, f"{quote(name)} {problem}")
            return hex(value) if value.bit_length() > _LONGEST_DECIMAL_BITS else value
        return value

    def _warn(self, key: str, problem: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(f"{self._place_of(key)}: {problem}")

    def _broken(self, key: str, problem: str) -> OperationalError:
        return OperationalError(f"{self._place_of(key)}: {problem}", _UNTOUCHED)

    def _place_of(self, key: str) -> str:
        """The file and line of a key. tomllib keeps no positions, so the text is searched."""
        name = rf"""["']?{re.escape(key)}["']?"""
        found = re.search(rf"(?m)^[ \t\[]*(?:\w+\.)?{name}[ \t]*[]=.]|[{{,] *{name} *=", self.text)
        line = self.text.count("\n", 0, found.start()) + 1 if found else None
        return f"{self.path}, line {line}" if line else self.path


def _may_be_notation(name: str) -> bool:
    """Whether a name is worth parsing to see if it is notation. A plain word is not."""
    return not (name.isascii() and name.isidentifier()) or re.match(DIE_START, name) is not None


def read_macro_file(
    path: str, games: Catalog = BUILT_IN, *, may_be_missing: bool, hint: str | None = None
) -> MacroFile:
    """Read the macro file at a path. `hint` goes with the error if it cannot be opened."""
    try:
        with open(path, "rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        if may_be_missing and isinstance(error, FileNotFoundError):
            return MacroFile(path, b"", games)
        raise OperationalError(f"cannot read {path}: {error.strerror}", hint) from None
    if len(content) > _LARGEST_FILE:
        raise OperationalError(f"{path} is too large to be a macro file")
    return MacroFile(path, content, games)
