"""Classes by name: the built-in ones, and those that other packages register as entry points."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from workbench.core.errors import InputError, describe
from workbench.util.values import Json

T = TypeVar("T")


class Registry(Mapping[str, type[T]]):
    """A mapping from names to the subclasses of `base`, each imported when it is first used.

    Entry points are read only for a name that is not built in, so none can replace one.

    `group` names both the group of entry points and the package of the built-in classes.
    `built_in` gives each of those as `module.Class`. `spelled` normalises an entry point's name,
    in the way that the names in a suite are normalised.
    """

    def __init__(
        self, group: str, base: type, spelled: Callable[[str], str], built_in: Mapping[str, str]
    ) -> None:
        self._group = group
        self._base = base
        self._spelled = spelled
        self._built_in = built_in
        self._loaded: dict[str, type[T]] = {}

    def __getitem__(self, name: str) -> type[T]:
        if name not in self._loaded:
            if name in self._built_in:
                self._loaded[name] = self._load_built_in(name)
            else:
                self._loaded[name] = self._load_entry_point(self._entry_points[name])
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._built_in or name in self._entry_points

    def __iter__(self) -> Iterator[str]:
        return iter({**self._built_in, **self._entry_points})

    def __len__(self) -> int:
        return len({*self._built_in, *self._entry_points})

    @cached_property
    def _entry_points(self) -> Json:
        from importlib.metadata import entry_points

        return {self._spelled(point.name): point for point in entry_points(group=self._group)}

    def _load_built_in(self, name: str) -> type[T]:
        module_name, _, class_name = self._built_in[name].rpartition(".")
        module = import_module(f"{self._group}.{module_name}")
        loaded: type[T] = getattr(module, class_name)
        return loaded

    def _load_entry_point(self, point: Any) -> type[T]:
        try:
            loaded: type[T] = point.load()
            if not (isinstance(loaded, type) and issubclass(loaded, self._base)):
                raise TypeError(f"{point.value} is not a subclass of {self._base.__name__}")
            if lacking := sorted(getattr(loaded, "__abstractmethods__", ())):
                raise TypeError(f"{point.value} does not define {', '.join(lacking)}")
        except Exception as error:
            raise InputError(
                f"{point.name!r}, from the package {point.dist.name}, cannot be loaded "
                f"({describe(error)}). Upgrade that package, or remove it."
            ) from error
        return loaded
