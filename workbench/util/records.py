"""Classes for the values that a run makes for every cell."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """Make a dataclass that only the type checker keeps from changing.

    A frozen one takes five times as long to make. Whatever users' code gets is really frozen.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)
