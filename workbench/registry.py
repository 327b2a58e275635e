"""Classes by name: the built-in ones, and those that other packages register as entry points."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from workbench.core.errors import InputError, describe
from workbench.util.values import Json

T = TypeVar("T")


class Registry(Mapping[str, type[T]]):
    """Entry points are read only for a name that is not built in, so none can replace one.

    `built_in` has each as `module.Class` in the package `group`, imported when it is first used.
    `spelled` gives an entry point's name as suites are read.
    """

    def __init__(
        self, group: str, base: type, spelled: Callable[[str], str], built_in: Mapping[str, str]
    ) -> None:
        self._group, self._base, self._spelled, self._built_in = group, base, spelled, built_in
        self._known: dict[str, type[T]] = {}

    def __getitem__(self, name: str) -> type[T]:
        if name not in self._known and name in self._built_in:
            module, _, kind = self._built_in[name].rpartition(".")
            self._known[name] = getattr(import_module(f"{self._group}.{module}"), kind)
        elif name not in self._known:
            self._known[name] = self._load(self._points[name])
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._built_in or name in self._points

    def __iter__(self) -> Iterator[str]:
        return iter({**self._built_in, **self._points})

    def __len__(self) -> int:
        return len({*self._built_in, *self._points})

    @cached_property
    def _points(self) -> Json:
        from importlib.metadata import entry_points

        return {self._spelled(point.name): point for point in entry_points(group=self._group)}

    def _load(self, point: Any) -> type[T]:
        try:
            found: type[T] = point.load()
            if not (isinstance(found, type) and issubclass(found, self._base)):
                raise TypeError(f"{point.value} is not a subclass of {self._base.__name__}")
            if lacking := sorted(getattr(found, "__abstractmethods__", ())):
                raise TypeError(f"{point.value} does not define {', '.join(lacking)}")
        except Exception as error:
            raise InputError(
                f"{point.name!r}, from the package {point.dist.name}, cannot be loaded "
                f"({describe(error)}). Upgrade that package, or remove it."
            ) from error
        return found
