"""Users' Python functions: finding them by `file.py:function`, and calling them."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import anyio

from workbench.core.errors import InputError, describe, suggest
from workbench.core.values import digest

REFERENCE = re.compile(r"(.+\.py):(\w+)")
_LOADED: dict[str, ModuleType] = {}


class FunctionLoader:
    """Loads functions from files in a folder. Each loader reads a file afresh, and only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[Path, ModuleType] = {}

    def load(self, reference: str) -> Callable[..., Any]:
        match = REFERENCE.fullmatch(reference)
        if not match:
            raise InputError(f"{reference!r} names no function. Write it as file.py:function.")
        path = self._folder / match[1]
        if path not in self._modules:
            self._modules[path] = _execute(path)
        functions = {k: v for k, v in vars(self._modules[path]).items() if callable(v)}
        if match[2] not in functions:
            raise InputError(f"{path} has no function {match[2]!r}. {suggest(match[2], functions)}")
        return functions[match[2]]  # type: ignore[no-any-return]


def _execute(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"the file {path} does not exist. Paths are relative to the suite.")
    module = ModuleType(f"{path.stem}_{digest(str(path.resolve()))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = _LOADED[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that the file can import its neighbours
    try:
        # Compiled from source: cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be imported: {describe(error)}") from error
    return module


def loaded_modules() -> list[ModuleType]:
    return list(_LOADED.values())


def function_name(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


async def call_function(
    function: Callable[..., Any], threads: anyio.CapacityLimiter, /, *args: Any, **kwargs: Any
) -> Any:
    """Call a sync or async function without blocking the event loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    call = partial(without_exit, partial(function, *args, **kwargs))
    result = await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=threads)
    return await result if inspect.isawaitable(result) else result


def without_exit(call: Callable[[], Any]) -> Any:
    """A function's `exit()` is its own error, and must not end the run."""
    try:
        return call()
    except SystemExit as stop:
        raise RuntimeError(f"it called exit({stop.code!r})") from None
