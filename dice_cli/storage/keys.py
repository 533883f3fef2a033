"""The keys of the values that a macro file or a scene holds. Each knows the type of its value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar, cast

if TYPE_CHECKING:
    from dice_cli.core.macros import VariableValue  # noqa: F401
    from dice_cli.storage.entries import EntryValue  # noqa: F401

Held = TypeVar("Held")
KeyedValues: TypeAlias = "Mapping[Key[Any], object]"  # as writes, None removes a value


class Key(tuple[str, ...], Generic[Held]):
    """The name of a table, and the names of a value in it."""

    table: ClassVar[str]

    def __new__(cls, *names: str) -> Self:
        return super().__new__(cls, (cls.table, *names))

    def __getnewargs__(self) -> tuple[str, ...]:
        return self.names

    @property
    def names(self) -> tuple[str, ...]:
        return self[1:]

    @property
    def name(self) -> str:
        return self[-1]

    def to(self, value: Held | None) -> dict[Key[Any], object]:
        """The write that gives this key a value, or with None removes it."""
        return {self: value}

    def of(self, values: KeyedValues) -> Held | None:
        """The value that this key has among some values."""
        return cast("Held | None", values.get(self))

    @classmethod
    def all_in(cls, values: KeyedValues) -> Iterator[tuple[Self, Held]]:
        """Yield the keys of this type among some values, each with its value."""
        return ((key, cast(Held, value)) for key, value in values.items() if isinstance(key, cls))


class SavedKey(Key[Held]):
    """A key that a file may hold. It is the value's path there."""


class GameKey(SavedKey[str]):
    """`GameKey()`: the game that rolls the sheets, and judges rolls with a target."""

    table = "game"


class VariableKey(SavedKey["VariableValue"]):
    """`VariableKey("smite(level=1)")`."""

    table = "macros"


class EntryKey(SavedKey["EntryValue"]):
    """`EntryKey("Zird", "Lore")`."""

    table = "sheets"

    @property
    def sheet(self) -> str:
        return self[1]


class OwnerKey(SavedKey[str]):
    """`OwnerKey("Zird")`: the player who made a sheet."""

    table = "owners"


class TableKey(SavedKey[tuple[str, ...]]):
    """`TableKey("loot")`: the `FILE#NAME` of each table that a name rolls on."""

    table = "tables"


class DrawnKey(SavedKey[tuple[str, ...]]):
    """`DrawnKey("loot")`: the rows that are out of a named table."""

    table = "drawn"


class RoundKey(SavedKey[tuple[tuple[str, str], ...]]):
    """`RoundKey()`: each name that the present round of cards was dealt to, with its card."""

    table = "round"
