"""A campaign: a macro file that a scene writes to, and that other processes may share."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress

from dice_cli.core.errors import OperationalError
from dice_cli.core.games.catalog import Catalog
from dice_cli.storage.keys import KeyedValues
from dice_cli.storage.macro_file import KeyPath, MacroFile, content_of


class Campaign:
    """The file as it was last read. The writer is imported late, since it is slow to load."""

    def __init__(self, path: str, games: Catalog, note: Callable[[str], None]) -> None:
        """`games` are those of the usual macro files. `note` tells of a wait for the lock."""
        self.path, self._note = os.path.expanduser(path), note
        self.file = MacroFile(self.path, b"", games, is_strict=True)

    def open(self) -> None:
        """Read the file, or make an empty one if it is missing."""
        try:
            with suppress(FileExistsError):
                if not os.path.exists(self.path):
                    open(self.path, "x").close()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise OperationalError(
                f"cannot make {self.path}: {cause}", "check its folder"
            ) from None
        self.refresh()

    def create(self, values: KeyedValues) -> None:
        """Make the file with these values, unless there is one already."""
        with self.locked():
            if os.path.lexists(self.path):
                hint = "choose another name, or open that one with --campaign"
                raise OperationalError(f"{self.path} exists, and is not overwritten", hint)
            self.save(values)

    def refresh(self) -> None:
        """Read the file again, if it has changed."""
        content = content_of(self.path, may_be_missing=False)
        if content != self.file.content:
            self.file = MacroFile(self.path, content, self.file.earlier_games, is_strict=True)

    def locked(self) -> AbstractContextManager[None]:
        """A turn at the file, in which to `refresh` it and then `save`."""
        from dice_cli.storage import writer

        return writer.locked(self.path, self._note)

    def save(self, changes: KeyedValues, order: Sequence[KeyPath] = ()) -> None:
        """Write all of some changes, or none. A value of None is removed."""
        from dice_cli.storage import writer

        self.file = writer.write(self.file, changes, order)
