"""Frozen records that cost next to nothing to define.

A frozen dataclass takes about a millisecond to define, and every `roll` would pay for thirty.
"""

from typing import Any, ClassVar, NoReturn, dataclass_transform


@dataclass_transform(frozen_default=True)
class Record:
    """Turns a subclass's annotations into fields, as `dataclass(frozen=True)` does."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)
        cls.__match_args__ = cls._fields  # type: ignore[attr-defined, misc]

    def __init__(self, *values: object, **named: object) -> None:
        fields = self._fields
        if named or len(values) != len(fields):
            rest = fields[len(values) :]
            missing = [name for name in rest if name not in named and not hasattr(self, name)]
            if missing or len(values) > len(fields) or named.keys() - rest:
                raise TypeError(f"{type(self).__name__}() takes {', '.join(fields)}")
        known = vars(self)
        for index, value in enumerate(values):
            known[fields[index]] = value
        if named:
            known.update(named)
        self._finish()

    def _finish(self) -> None:
        """For a subclass to work out more from its fields."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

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
