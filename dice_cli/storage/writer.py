"""Changing the macro file, so that neither a crash nor ten saves at once lose anything."""

import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock, Timeout
from tomlkit.exceptions import TOMLKitError

from dice_cli.core.errors import OperationalError
from dice_cli.core.macros import replaced_keys
from dice_cli.storage.macro_file import MacroFile, read_macro_file

_SILENT_SECONDS, _MOST_SECONDS = 1, 60  # of waiting for the lock
_FOR_EVERYONE = 0o666  # who shares the folder must be able to take the lock
_TRIES_TO_SWAP, _SECONDS_BETWEEN_TRIES = 100, 0.02


def set_macro(
    file: MacroFile, name: str, notation: str | None, note: Callable[[str], None]
) -> None:
    """Add or replace a macro, or with None remove it. All else in the file stays as it is."""
    path = file.path
    target = os.path.realpath(path)  # a symlink stays, and what it points to is replaced
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with _locked(os.path.dirname(target), note):
            is_writable = os.path.isfile(target) and os.access(target, os.W_OK)
            if os.path.exists(target) and not is_writable:
                raise OperationalError(f"cannot write {path}: it is read-only, or not a plain file")
            current = read_macro_file(path, file.games, may_be_missing=True)  # it may have changed
            _replace(target, _edited(current, name, notation))
    except OSError as error:
        hint = "the file is as it was; --config FILE keeps macros somewhere else"
        raise OperationalError(f"cannot write {path}: {error.strerror}", hint) from None


def _edited(current: MacroFile, name: str, notation: str | None) -> bytes:
    removed = [name] if notation is None else replaced_keys(current.macros, name, notation)
    expected = {key: value for key, value in current.macros.items() if key not in removed}
    with suppress(TOMLKitError, OperationalError):
        document = tomlkit.parse(current.text)
        document.setdefault(current.table_name, tomlkit.table())
        for old in removed:
            table, key = _place(document, current, old)
            table.pop(key, None)
        if notation is not None:
            table, key = _place(document, current, name)
            if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", notation):
                table[key] = expected[name] = int(notation)
            else:
                # Not tomlkit's own escapes, some of which are newer than tomllib.
                escaped = re.sub(r'["\\\x00-\x1f\x7f-\x9f]', _escape, notation)
                table[key], expected[name] = tomlkit.value(f'"{escaped}"'), notation
        content = current.encode(tomlkit.dumps(document))
        written = MacroFile(current.path, content, current.games)
        if (written.macros, written.game) == (expected, current.game):
            return content
    hint = "put the macros under one [macros] heading, or make this change by hand"
    raise OperationalError(f"cannot change {current.path} without harming its layout", hint)


def _place(document: tomlkit.TOMLDocument, current: MacroFile, name: str) -> tuple[Any, str]:
    """The table that holds a macro, or will, and its key there."""
    table: Any = document[current.table_name]
    *outer_keys, key = current.keys_of.get(name, [name])
    for outer in outer_keys:
        table = table[outer]
    return table, key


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
def _locked(folder: str, note: Callable[[str], None]) -> Iterator[None]:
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
