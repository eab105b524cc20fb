"""The base of all enumerations here."""

from enum import StrEnum
from typing import Any, Self

from armnn_py.core.errors import unknown_name


class NamedEnum(StrEnum):
    """A member's value is its ArmNN spelling, and `Enum("name")` finds it in any letter case."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name

    @classmethod
    def _missing_(cls, value: object) -> Self:
        for member in cls:
            if member.lower() == str(value).strip().lower():
                return member
        raise unknown_name(cls.__name__, value, cls)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self}"


class Operation(NamedEnum):
    """The base of the enumerations by which a descriptor chooses its function."""

    @property
    def _feature(self) -> str:
        """That which a backend must declare to be offered this member. ArmNN's own have none."""
        return ""

    def _is_after(self, other: Self) -> bool:
        members = list(type(self))
        return members.index(self) > members.index(other)

    @classmethod
    def _of_armnn(cls) -> tuple[Self, ...]:
        return tuple(each for each in cls if not each._feature)
