"""Changing the macro file, so that neither a crash nor ten saves at once lose anything."""

import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError

from dice_cli.cli.channels import Failure
from dice_cli.cli.macros.file import MacroFile, load_macros


def set_macro(path: str, name: str, notation: str | None) -> None:
    """Add or replace a macro, or with None remove it. All else in the file stays as it is."""
    target = os.path.realpath(path)  # a symlink stays, and what it points to is replaced
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with _locked(os.path.dirname(target)):
            if os.path.exists(target) and not (
                os.path.isfile(target) and os.access(target, os.W_OK)
            ):
                raise Failure(f"cannot write {path}: it is read-only, or not a plain file")
            current = load_macros(path, may_be_missing=True)
            _replace(target, _edited(current, name, notation))
    except OSError as error:
        hint = "the file is as it was; --config FILE keeps macros somewhere else"
        raise Failure(f"cannot write {path}: {error.strerror}", hint) from None


def _edited(current: MacroFile, name: str, notation: str | None) -> bytes:
    expected = {key: value for key, value in current.macros.items() if key != name}
    with suppress(TOMLKitError, Failure):
        document = tomlkit.parse(current.text)
        table = document.setdefault(current.table_name, tomlkit.table())
        if notation is None:
            table.pop(name, None)
        elif re.fullmatch(r"0|-?[1-9][0-9]{0,17}", notation):
            table[name] = expected[name] = int(notation)
        else:
            # Not tomlkit's own escapes, some of which are newer than tomllib.
            escaped = re.sub(r'["\\\x00-\x1f\x7f-\x9f]', _escape, notation)
            table[name], expected[name] = tomlkit.value(f'"{escaped}"'), notation
        content = current.encode(tomlkit.dumps(document))
        written = MacroFile(current.path, content)
        if (written.macros, written.game) == (expected, current.game):
            return content
    hint = "put the macros under one [macros] heading, or make this change by hand"
    raise Failure(f"cannot change {current.path} without harming its layout", hint)


def _escape(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found[0] in '"\\' else f"\\u{ord(found[0]):04x}"


def _replace(target: str, content: bytes) -> None:
    folder, name = os.path.split(target)
    descriptor, draft = tempfile.mkstemp(dir=folder, prefix=f".{name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        _copy_permissions(target, draft)
        os.replace(draft, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _copy_permissions(target: str, draft: str) -> None:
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
def _locked(folder: str) -> Iterator[None]:
    """Lock the folder: a lock on the file itself would be replaced along with it."""
    if sys.platform == "win32":
        import msvcrt

        with open(os.path.join(folder, ".roll.lock"), "w") as lock:
            msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
            yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
