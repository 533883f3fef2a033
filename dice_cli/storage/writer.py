"""Changing a macro file, so that neither a crash nor ten saves at once lose anything."""

import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock, Timeout
from tomlkit.exceptions import TOMLKitError

from dice_cli.core.errors import OperationalError
from dice_cli.core.macros import replaced_keys
from dice_cli.storage.entries import EntryValue, as_stored
from dice_cli.storage.keys import KeyedValues, TableKey, VariableKey
from dice_cli.storage.macro_file import KeyPath, MacroFile, content_of

_SILENT_SECONDS, _MOST_SECONDS = 1, 60  # of waiting for the lock
_FOR_EVERYONE = 0o666  # who shares the folder must be able to take the lock
_TRIES_TO_SWAP, _SECONDS_BETWEEN_TRIES = 100, 0.02


Notify = Callable[[str], None]


def set_macro(file: MacroFile, name: str, notation: str | None, note: Notify) -> None:
    """Add or replace a macro, or with None remove it. All else in the file stays as it is."""
    with locked(file.path, note):
        current = _read_again(file)
        older = replaced_keys(current.macros, name, notation) if notation else []
        write(current, {VariableKey(old): None for old in older} | VariableKey(name).to(notation))


def set_table(file: MacroFile, name: str, references: Sequence[str] | None, note: Notify) -> None:
    """Name some tables, or with None remove that name."""
    with locked(file.path, note):
        write(_read_again(file), TableKey(name).to(tuple(references) if references else None))


def _read_again(file: MacroFile) -> MacroFile:
    content = content_of(file.path, may_be_missing=True)
    return MacroFile(file.path, content, file.earlier_games, is_strict=file.is_strict)


@contextmanager
def locked(path: str, note: Notify) -> Iterator[None]:
    """Keep other writers from a file, while it is read and then written."""
    target = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with _folder_locked(os.path.dirname(target), note):
            is_writable = os.path.isfile(target) and os.access(target, os.W_OK)
            if os.path.exists(target) and not is_writable:
                raise OperationalError(f"cannot write {path}: it is read-only, or not a plain file")
            yield
    except OSError as error:
        hint = "the file is as it was; make room for it, or choose another folder"
        raise OperationalError(f"cannot write {path}: {error.strerror}", hint) from None


def write(current: MacroFile, changes: KeyedValues, order: Sequence[KeyPath] = ()) -> MacroFile:
    """Make changes to a file that is `locked`, and return it as it then is.

    A new value goes last in its table, or else to its place in the `order`.
    """
    changes = {
        key: _as_number(value) if type(key) is VariableKey else value
        for key, value in changes.items()
    }
    expected = {path: v for path, v in {**current.values, **changes}.items() if v is not None}
    with suppress(TOMLKitError, OperationalError):
        document = tomlkit.parse(current.text)
        for path, value in changes.items():
            _put(document, current.keys_of(path), value)
        if order:
            _sort(document, [current.keys_of(path) for path in order if path[1:]])
        content = current.encode(tomlkit.dumps(document))
        written = MacroFile(
            current.path, content, current.earlier_games, is_strict=current.is_strict
        )
        if written.values == expected:
            _replace(os.path.realpath(current.path), content)  # a symlink stays one
            return written
    hint = "give each table one heading, such as [macros], or make this change by hand"
    raise OperationalError(f"cannot change {current.path} without harming its layout", hint)


def _as_number(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value):
        return int(value)
    return value


def _put(table: Any, keys: KeyPath, value: object) -> None:
    """Set a value under some keys of a table, or with None remove it."""
    key, inner = keys[0], keys[1:]
    if not inner and value is None:
        table.pop(key, None)
    elif not inner:
        table[key] = tomlkit.value(_as_toml(value))
    elif key in table:
        _put(table[key], inner, value)
        is_blank = not table[key] and "#" not in tomlkit.dumps({key: table[key]})
        if is_blank:
            del table[key]
    elif value is not None:
        _put(new := tomlkit.table(is_super_table=len(inner) > 1), inner, value)
        table[key] = new


def _sort(table: Any, order: Sequence[KeyPath], depth: int = 0) -> None:
    """Move the keys of a table, and of those in it, into an order. The top keys stay."""
    below: dict[str, list[KeyPath]] = {}
    for keys in order:
        if len(keys) > depth and keys[depth] in table:
            below.setdefault(keys[depth], []).append(keys)
    pairs = zip(below, [key for key in table if key in below], strict=True)
    for key, _ in dropwhile(lambda pair: pair[0] == pair[1], pairs) if depth else ():
        table[key] = table.pop(key)
    for key, inner in below.items():
        if isinstance(table[key], dict):
            _sort(table[key], inner, depth + 1)


def _as_toml(value: object) -> str:
    value = _as_number(as_stored(value)) if isinstance(value, EntryValue) else value
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, str):  # not by tomlkit, some of whose escapes are newer than tomllib
        return '"' + re.sub(r'["\\\x00-\x1f\x7f-\x9f]', _escape, value) + '"'
    return repr(value)


def _escape(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found[0] in '"\\' else f"\\u{ord(found[0]):04x}"


def _replace(target: str, content: bytes) -> None:
    # Under the lock one name serves every save, so each clears away what a killed one left.
    draft = Path(target).with_name(f".{Path(target).name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _copy_permissions(target, draft)
        _swap(draft, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _copy_permissions(target: str, draft: Path) -> None:
    try:
        old = os.stat(target)
    except FileNotFoundError:
        os.umask(mask := os.umask(0o077))
        os.chmod(draft, 0o666 & ~mask)
        return
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(draft, old.st_uid, old.st_gid)
    os.chmod(draft, stat.S_IMODE(old.st_mode))


@contextmanager
def _folder_locked(folder: str, note: Notify) -> Iterator[None]:
    """Hold a folder's lock file. A lock on the macro file would be replaced along with it."""
    lock = FileLock(_lock_file(folder), mode=_FOR_EVERYONE)
    try:
        with suppress(Timeout):
            lock.acquire(_SILENT_SECONDS)
        if not lock.is_locked:
            note(f"waiting for another program, which has locked {folder}; Ctrl-C gives up")
            lock.acquire(_MOST_SECONDS)
        yield
    except Timeout:
        hint = "end the other save, and try again"
        raise OperationalError(f"{folder} has been locked for a minute", hint) from None
    finally:
        lock.release()


def _lock_file(folder: str) -> str:
    """The path of a folder's lock file, which this user may open.

    One that another user has left closed to others is removed. Where the folder forbids that, it
    also forbids replacing that user's files, and so a lock of this user's own is enough.
    """
    path = os.path.join(folder, ".roll.lock")
    if sys.platform != "win32" and os.path.exists(path) and not os.access(path, os.W_OK):
        try:
            os.unlink(path)
        except PermissionError:
            return f"{path}.{os.getuid()}"
    return path


def _swap(draft: Path, target: str) -> None:
    """Put the draft in the target's place. On Windows that must wait while anyone reads it."""
    for _ in range(_TRIES_TO_SWAP - 1):
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(_SECONDS_BETWEEN_TRIES)
    return os.replace(draft, target)
