"""Frozen records that cost next to nothing to define.

A frozen dataclass takes about a millisecond to define, and every `roll` would pay for thirty.
"""

from typing import Any, ClassVar, NoReturn, Self, dataclass_transform


@dataclass_transform(frozen_default=True)
class Record:
    """A base class whose subclass's annotations become frozen fields, as in a dataclass."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _required: ClassVar[int] = 0  # how many fields come before those that all have defaults
    _known: ClassVar[frozenset[str]] = frozenset()
    _lacking: ClassVar[set[str]] = set()  # a default

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)
        lacking = [count for count, name in enumerate(cls._fields, 1) if not hasattr(cls, name)]
        cls._required = max(lacking, default=0)
        cls._known, cls._lacking = frozenset(cls._fields), {cls._fields[at - 1] for at in lacking}
        cls.__match_args__ = cls._fields  # type: ignore[attr-defined, misc]

    def __init__(self, *values: object, **named: object) -> None:
        fields = self._fields
        if not named and self._required <= len(values) <= len(fields):
            # A field that is left out is read from the class.
            self.__dict__.update(zip(fields, values, strict=False))
            return
        given = dict(zip(fields, values, strict=False), **named)
        if (
            len(given) != len(values) + len(named)
            or not self._lacking <= given.keys() <= self._known
        ):
            raise TypeError(f"{type(self).__name__}() takes {', '.join(fields)}")
        self.__dict__.update({name: given[name] for name in fields if name in given})  # in order

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash((type(self), *self._values()))

    def __repr__(self) -> str:
        fields = []
        for name in self._fields:  # not a comprehension: its frame would overflow a deep tree
            fields.append(f"{name}={getattr(self, name)!r}")
        return f"{type(self).__name__}({', '.join(fields)})"

    def _values(self) -> list[Any]:
        return [getattr(self, name) for name in self._fields]

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: object) -> Self:
        """A copy with some fields changed. As in a namedtuple, the `_` keeps the name free."""
        known = self._known
        kept = {name: value for name, value in self.__dict__.items() if name in known}
        return type(self)(**kept | changes)
