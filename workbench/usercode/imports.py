"""Runs a suite's Python files so that each sees the modules beside it, as they are on disk now.

Python keeps one module of each name for the whole process, so two suites with a `rules.py` each
would share the first one's. Here every folder is a package of its own, and the `import` statements
of its files are led there, whether they run at the top of a file or later inside a function.
"""

from __future__ import annotations

import builtins
import inspect
import sys
import traceback
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from workbench.util.values import digest

_PREFIX = "_suite_"
_PACKAGES: dict[str, FolderPackage] = {}
_ADDED_TO_PATH: list[str] = []


class SourceLine(NamedTuple):
    """One line of a Python file."""

    file: Path
    number: int


def line_being_imported() -> SourceLine | None:
    """The line that is now running in the top-level code of a suite's module."""
    for frame, number in traceback.walk_stack(inspect.currentframe()):
        is_top_level = frame.f_code.co_name == "<module>"
        if is_top_level and str(frame.f_globals.get("__name__")).startswith(_PREFIX):
            return SourceLine(Path(frame.f_code.co_filename), number)
    return None


class FolderPackage:
    """The package for one folder. Making one forgets what was imported from there before."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = _PREFIX + digest(str(folder))[:8]
        # Its modules get these builtins, so that their `import` statements call `_import`.
        self.builtins = vars(builtins) | {"__import__": self._import}
        _PACKAGES[self._name] = self
        for name in list(sys.modules):
            if name.startswith(self._name):
                del sys.modules[name]
        self._package = module_from_spec(ModuleSpec(self._name, None, is_package=True))
        self._package.__path__ = [str(folder)]
        sys.modules[self._name] = self._package
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        _put_on_path(str(folder))
        invalidate_caches()

    def run(self, path: Path) -> ModuleType:
        """The module in this file, which runs unless a neighbour has imported it already."""
        name = f"{self._name}.{path.stem.replace('.', '_')}"
        imported = sys.modules.get(name)
        if imported is not None and getattr(imported, "__file__", None) == str(path):
            return imported
        loader = _Loader(name, str(path))
        spec = spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        module = module_from_spec(spec)
        sys.modules[name] = module
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """Stand in for `__import__`, and take a module from this folder if it is here."""
        top = name.partition(".")[0]
        is_relative = level != 0
        if is_relative or not self._holds(top):
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        module = builtins.__import__(f"{self._name}.{name}", globals, locals, fromlist or ())
        if fromlist:
            return module
        return import_module(f"{self._name}.{top}")  # `import a.b` binds `a`

    def _holds(self, name: str) -> bool:
        """Whether the module is in the folder, or in one below it that was put on `sys.path`."""
        if _is_installed(name):
            return False
        if f"{self._name}.{name}" in sys.modules:
            return True
        entries = [Path(entry).resolve() for entry in sys.path if not is_library(entry)]
        below = [str(entry) for entry in entries if self._folder in entry.parents]
        self._package.__path__[:] = [*below, str(self._folder)]
        spec = PathFinder.find_spec(name, self._package.__path__)
        if spec is None:
            return False
        if spec.origin is not None:
            return True
        # It is a folder with no __init__.py, which gives way to a real module anywhere else.
        elsewhere = PathFinder.find_spec(name)
        return elsewhere is None or elsewhere.origin is None


def suite_modules() -> list[ModuleType]:
    """The modules that have been imported from suites' folders."""
    return [module for name, module in list(sys.modules.items()) if name.startswith(_PREFIX)]


def is_suite_module(name: str) -> bool:
    return name.startswith(_PREFIX)


def is_library(path: str) -> bool:
    """Whether a path is among the installed packages."""
    parts = Path(path).parts
    return "site-packages" in parts or "dist-packages" in parts


def file_of_module(module: object) -> object:
    """A module's `__file__`, or None. Unlike `getattr`, this runs no `__getattr__` of a module."""
    return getattr(module, "__dict__", {}).get("__file__")


class _Loader(SourceFileLoader):
    """Runs a suite's module with the builtins of its folder's package."""

    def get_code(self, fullname: str) -> CodeType:
        """Compile the source, since cached bytecode misses an edit within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        package = _PACKAGES[self.name.partition(".")[0]]
        vars(module)["__builtins__"] = package.builtins
        super().exec_module(module)


class _Finder:
    """Gives `_Loader` to the modules that a suite's files import from their folder."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not is_suite_module(name):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


@cache
def _is_installed(name: str) -> bool:
    """Whether a module comes with Python or is installed.

    Such a module keeps its name, so that a suite's `openai.py` can import the SDK.
    """
    if name in sys.stdlib_module_names or name == "workbench":
        return True
    libraries = [entry for entry in sys.path if is_library(entry)]
    spec = PathFinder.find_spec(name, libraries)
    return bool(spec and spec.origin)


def _put_on_path(folder: str) -> None:
    """Put a folder on `sys.path`, in place of the one that was loaded before.

    This serves imports by `importlib`, which therefore see only the folder that was loaded last.
    """
    while _ADDED_TO_PATH:
        _take_off_path(_ADDED_TO_PATH.pop())
    if not any(str(Path(entry).resolve()) == folder for entry in sys.path):
        sys.path.append(folder)
        _ADDED_TO_PATH.append(folder)


def _take_off_path(folder: str) -> None:
    """Remove a folder from `sys.path`, and forget the modules that were imported through it."""
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    for name, module in list(sys.modules.items()):
        top_package = Path(folder, name.partition(".")[0])
        if str(file_of_module(module)).startswith(str(top_package)):
            del sys.modules[name]
