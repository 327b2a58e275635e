"""Calls users' Python functions, sync or async, and says where in their code an error arose."""

import asyncio
import inspect
import os
import sys
import sysconfig
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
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

from workbench.core.errors import describe
from workbench.usercode.imports import is_library
from workbench.util.values import Json

_OUR_FOLDER = f"{Path(__file__).parents[1]}{os.sep}"
# How the name of a file starts that is not the user's.
_NOT_THE_USERS = (_OUR_FOLDER, sysconfig.get_path("stdlib"), "<frozen")
_MOST_THREADS = 256
_PASSED_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def function_name(function: Callable[..., object]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def params_taken(function: Callable[..., object], params: Mapping[str, object]) -> Json:
    """The `params` that a function takes by name, after its first argument."""
    try:
        first, *others = inspect.signature(function).parameters.values()
    except ValueError:
        return {}
    takes_kwargs = any(other.kind is other.VAR_KEYWORD for other in others)
    # A bare wrapper's **kwargs says nothing of what the function inside it takes.
    if takes_kwargs and first.kind is not first.VAR_POSITIONAL:
        return {name: value for name, value in params.items() if name != first.name}
    named = {other.name for other in others if other.kind in _PASSED_BY_NAME}
    return {name: value for name, value in params.items() if name in named}


def located(error: BaseException) -> str:
    """An exception as one line, with the last line of the user's own code that it came through."""
    if place := place_of(error):
        return f"{describe(error)} ({place})"
    return describe(error)


def place_of(error: BaseException) -> str:
    """The last file and line of the user's code that an exception came through, or an empty text.

    An exception from another process has brought its place along, as `raised_at`.
    """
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
    """How to enter and leave a context manager, or a generator that yields once.

    Anything else gives None.
    """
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
    if inspect.isawaitable(result):
        return await finished(result)
    return result


def on_a_loop_of_its_own(function: Callable[..., Any]) -> Callable[..., Any]:
    """A sync function that runs whatever is async in this one on a new event loop."""

    def call(**arguments: object) -> Any:
        result = function(**arguments)
        return asyncio.run(finished(result)) if inspect.isawaitable(result) else result

    return call


async def finished(work: Awaitable[object]) -> Any:
    """Await the user's work, in which an `exit()` becomes an error."""
    with exit_as_error():
        return await work


@contextmanager
def exit_as_error() -> Iterator[None]:
    """Turn a function's `exit()` into a RuntimeError, so that it does not end the run."""
    try:
        yield
    except (Exception, asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as stop:
        if isinstance(stop, SystemExit):
            message = f"it called exit({stop.code!r})"
        else:
            message = describe(stop)
        raise RuntimeError(message).with_traceback(stop.__traceback__) from None


if sys.platform == "win32":  # where a selector loop cannot start a subprocess
    _SystemLoop = asyncio.ProactorEventLoop
else:
    _SystemLoop = asyncio.SelectorEventLoop


class ExitProofLoop(_SystemLoop):
    """An event loop that keeps running after an `exit()` in a task.

    The usual loop stops. Here only the code that awaits that task gets the exception.
    """

    def __init__(self) -> None:
        super().__init__()
        # Async apps run their sync parts there. The usual few threads would hold up their cells.
        self.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))

    def run_forever(self) -> None:
        while True:
            try:
                return super().run_forever()
            except SystemExit:
                continue


class _QueuedCall(NamedTuple):
    run: Callable[[], object]
    outcome: Future[object]


class DedicatedThread:
    """A thread that runs functions one after another.

    It is for state that only the thread that made it may use, such as a SQLite connection.
    """

    def __init__(self) -> None:
        self.is_stuck = False  # in a function that timed out, and may never return
        self._queue: SimpleQueue[_QueuedCall | None] = SimpleQueue()  # None ends the thread
        threading.Thread(target=self._serve, name="workbench", daemon=True).start()

    async def call(
        self, function: Callable[..., object], /, *args: object, **kwargs: object
    ) -> Any:
        outcome: Future[object] = Future()
        call = exit_as_error()(partial(function, *args, **kwargs))
        self._queue.put(_QueuedCall(partial(copy_context().run, call), outcome))
        result = await asyncio.wrap_future(outcome)
        if inspect.isawaitable(result):
            return await finished(result)
        return result

    def end(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while call := self._queue.get():
            if not call.outcome.set_running_or_notify_cancel():
                continue
            try:
                call.outcome.set_result(call.run())
            except StopIteration as error:  # which no future can carry
                call.outcome.set_exception(RuntimeError(describe(error)))
            except BaseException as error:
                call.outcome.set_exception(error)
