"""Users' Python functions: finding them by `file.py:function`, and calling them."""

import asyncio
import inspect
import os
import re
import sys
import sysconfig
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from contextvars import copy_context
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

import anyio

from workbench.core.attached import project_of
from workbench.core.edited_modules import forget_edited_modules
from workbench.core.errors import InputError, describe, suggest
from workbench.core.imports import FolderPackage, Line, is_library, line_being_imported
from workbench.core.opened_files import listening
from workbench.core.output_hooks import captured
from workbench.core.source import lines_used, named_source_hash
from workbench.core.values import Json

REFERENCE = re.compile(r"(.+\.py):(\w+)")
_NOT_THE_USERS = (f"{Path(__file__).parents[1]}{os.sep}", sysconfig.get_path("stdlib"), "<frozen")


class FunctionLoader:
    """Loads functions from files in a folder. Each loader reads a file afresh, and only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.home = folder.absolute()  # where a model looks for `.env` from
        self._packages: dict[Path, FolderPackage] = {}
        self._hashes: dict[str, str] = {}
        self._opened: dict[Line, set[Path]] = {}  # by the top-level line that read them

    def load(self, reference: str) -> Callable[..., object]:
        match = REFERENCE.fullmatch(reference)
        if not match:
            raise InputError(f"{reference!r} names no function. Write it as file.py:function.")
        path = self._folder / match[1]
        if not path.is_file():
            raise InputError(f"the file {path} does not exist. Paths are relative to the suite.")
        file = path.resolve()
        if not self._packages:
            forget_edited_modules(project_of(self._folder))
        if file.parent not in self._packages:
            self._packages[file.parent] = FolderPackage(file.parent)
        try:
            with captured(shows=True), exit_as_error(), listening(self._note_opened):
                module = self._packages[file.parent].run(file)
        except Exception as error:
            raise InputError(f"{path} cannot be imported: {located(error)}") from error
        functions = {k: v for k, v in vars(module).items() if callable(v)}
        if match[2] not in functions:
            raise InputError(f"{path} has no function {match[2]!r}. {suggest(match[2], functions)}")
        return functions[match[2]]  # type: ignore[no-any-return]

    def hash(self, reference: str) -> str:
        """A hash of the source of a function that has been loaded."""
        if reference not in self._hashes:
            file, _, name = reference.rpartition(":")
            self._hashes[reference] = named_source_hash(self._folder / file, name)
        return self._hashes[reference]

    def files_read(self, reference: str) -> set[Path]:
        """The data files that were read for a function while its module was imported."""
        if not self._opened:
            return set()
        file, _, name = reference.rpartition(":")
        lines = lines_used((self._folder / file).resolve(), name, self._opened)
        return {each for line in lines for each in self._opened[line]}

    def _note_opened(self, file: Path, for_writing: bool) -> None:
        if for_writing or file.suffix in (".py", ".pyc") or is_library(str(file)):
            return
        if line := line_being_imported():
            self._opened.setdefault(line, set()).add(file)


def function_name(function: Callable[..., object]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def params_taken(function: Callable[..., object], params: Mapping[str, object]) -> Json:
    """Those that a function takes by name, after its first argument."""
    try:
        first, *others = inspect.signature(function).parameters.values()
    except ValueError:
        return {}
    # A bare wrapper's **kwargs says nothing of what the function inside it takes.
    if first.kind is not first.VAR_POSITIONAL and any(p.kind is p.VAR_KEYWORD for p in others):
        return {name: value for name, value in params.items() if name != first.name}
    named = {p.name for p in others if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    return {name: value for name, value in params.items() if name in named}


def located(error: BaseException) -> str:
    """An exception as one line, with the last line of the user's own code that it came through."""
    place = place_of(error)
    return f"{describe(error)} ({place})" if place else describe(error)


def place_of(error: BaseException) -> str:
    """An exception from another process has brought its place along, as `raised_at`."""
    if place := getattr(error, "raised_at", ""):
        return place
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_NOT_THE_USERS) and not is_library(frame.filename)
    ]
    if not frames or isinstance(error, SyntaxError):  # which names its own place
        return ""
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"


class ContextMethods(NamedTuple):
    """How to enter and leave a context manager. Either may give an awaitable."""

    enter: Callable[[], object]
    leave: Callable[[], object]


def context_methods(made: object) -> ContextMethods | None:
    """Of a context manager, or of a generator that yields once. None for anything else."""
    if inspect.isgenerator(made):
        made = contextmanager(lambda generator: generator)(made)
    elif inspect.isasyncgen(made):
        made = asynccontextmanager(lambda generator: generator)(made)
    if isinstance(made, AbstractContextManager):
        return ContextMethods(made.__enter__, partial(made.__exit__, None, None, None))
    if isinstance(made, AbstractAsyncContextManager):
        held = _HeldOpen(made)
        return ContextMethods(held.enter, held.leave)
    return None


class _HeldOpen:
    """Holds an async context manager open in a task of its own, as a task group needs."""

    def __init__(self, manager: AbstractAsyncContextManager[object]) -> None:
        self._manager = manager

    async def enter(self) -> object:
        self._release = asyncio.Event()
        entered: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._hold(entered))
        try:
            either: list[asyncio.Future[Any]] = [entered, self._task]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._task.cancel()
            raise
        if not entered.done():
            await self._task  # which raises what stopped it
        return entered.result()

    async def leave(self) -> None:
        self._release.set()
        await self._task

    async def _hold(self, entered: "asyncio.Future[object]") -> None:
        with exit_as_error():
            async with self._manager as given:
                entered.set_result(given)
                await self._release.wait()


async def call_function(
    function: Callable[..., Any], threads: anyio.CapacityLimiter, /, *args: object, **kwargs: object
) -> Any:
    """Call a sync or async function without blocking the event loop."""
    call = exit_as_error()(partial(function, *args, **kwargs))
    if inspect.iscoroutinefunction(function):
        return await finished(call())
    result = await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=threads)
    return await finished(result) if inspect.isawaitable(result) else result


async def finished(work: Awaitable[object]) -> Any:
    with exit_as_error():
        return await work


@contextmanager
def exit_as_error() -> Iterator[None]:
    """A function's `exit()` is its own error, and must not end the run."""
    try:
        yield
    except (Exception, asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as stop:
        said = f"it called exit({stop.code!r})" if isinstance(stop, SystemExit) else describe(stop)
        raise RuntimeError(said).with_traceback(stop.__traceback__) from None


if sys.platform == "win32":  # where a selector loop cannot start a subprocess
    _SystemLoop = asyncio.ProactorEventLoop
else:
    _SystemLoop = asyncio.SelectorEventLoop


class StayingLoop(_SystemLoop):
    """asyncio stops at an `exit()` in any task. Here only the task's own awaiter gets it."""

    def run_forever(self) -> None:
        while True:
            try:
                return super().run_forever()
            except SystemExit:
                continue


class OwnThread:
    """Runs functions on one thread, for state that only its maker's thread may use, as SQLite's."""

    def __init__(self) -> None:
        self.is_stuck = False  # in a function that timed out, and may never return
        self._work: SimpleQueue[tuple[Callable[[], object], Future[object]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name="workbench", daemon=True).start()

    async def call(
        self, function: Callable[..., object], /, *args: object, **kwargs: object
    ) -> Any:
        done: Future[object] = Future()
        call = exit_as_error()(partial(function, *args, **kwargs))
        self._work.put((partial(copy_context().run, call), done))
        result = await asyncio.wrap_future(done)
        return await finished(result) if inspect.isawaitable(result) else result

    def end(self) -> None:
        self._work.put(None)

    def _serve(self) -> None:
        for call, done in iter(self._work.get, None):
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(call())
                except StopIteration as error:  # which no future can carry
                    done.set_exception(RuntimeError(describe(error)))
                except BaseException as error:
                    done.set_exception(error)
