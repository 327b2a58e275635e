"""Keeps one suite's Python from reaching another's in the same process."""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType

from workbench.usercode.imports import file_of_module, is_library, is_suite_module

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[2])


def is_users_file(file: Path) -> bool:
    """Tell whether a file belongs neither to Python, nor to a package, nor to this tool."""
    return not (is_library(str(file)) or any(map(file.is_relative_to, _NOT_THE_USERS)))


class Isolation:
    """A suite's own modules, import path, variables and working folder.

    Two suites may each import an `app` from a folder of their own, or load a `.env` of their own.
    Python would give both the first one's.
    """

    def __init__(self) -> None:
        self._modules: dict[str, ModuleType] = {}
        self._path = list(sys.path)
        self._variables = dict(os.environ)
        self._folder = Path.cwd()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Put the suite's state in place for a block, and take it away afterwards."""
        other_modules = dict(sys.modules)
        other_path = list(sys.path)
        other_variables = dict(os.environ)
        sys.modules.update(self._modules)
        sys.path[:] = self._path
        _set_variables(self._variables)
        with chdir(self._folder):
            try:
                yield
            finally:
                self._modules = _take_users_modules(other_modules)
                self._path = list(sys.path)
                self._variables = dict(os.environ)
                self._folder = Path.cwd()
                sys.path[:] = other_path
                _set_variables(other_variables)


def _set_variables(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def _take_users_modules(before: Mapping[str, ModuleType]) -> dict[str, ModuleType]:
    """Remove the user's modules that were imported since `before`, and return them."""
    taken = {
        name: module
        for name, module in list(sys.modules.items())
        if before.get(name) is not module and _is_users_module(name, module)
    }
    for name in taken:
        del sys.modules[name]
    return taken


def _is_users_module(name: str, module: ModuleType) -> bool:
    if is_suite_module(name):
        return True
    file = file_of_module(module)
    if isinstance(file, str):  # a compiled module cannot be imported twice
        return file.endswith(".py") and is_users_file(Path(file).resolve())
    folders = getattr(module, "__dict__", {}).get("__path__") or ()  # of a namespace package
    return any(Path(each).is_dir() and is_users_file(Path(each).resolve()) for each in folders)
