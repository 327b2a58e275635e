"""The tasks that a Dask worker runs. Each process keeps its models and functions loaded."""

import asyncio
import inspect
import pickle
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from workbench.backends.errors import Refused, TransientError
from workbench.backends.scrubbing import scrubbed
from workbench.core.errors import InputError
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.providers import provider_for
from workbench.providers.base import Provider
from workbench.usercode.calling import ExitProofLoop, exit_as_error, finished
from workbench.usercode.output_hooks import captured
from workbench.util.secrets import Secrets

_LOADING = threading.RLock()
_ONE_GRADER = threading.Lock()  # as on the driver, graders need not be thread-safe


def run(task: Callable[..., object], *arguments: object) -> tuple[object, str]:
    """A task's result and what it printed. An error carries that text as `printed`."""
    try:
        with captured(shows=False) as capture:
            result = task(*arguments)
    except Exception as error:
        vars(error)["printed"] = capture.text
        raise
    return result, capture.text


def complete(folders: Sequence[str], model: bytes, request: bytes) -> Reply:
    with _LOADING:
        _see(folders)
        provider = _provider(model)
    timeout, *parts = pickle.loads(request)
    _wait(provider.prepare(asked := Request(provider.model, *parts)))
    _begin_only_once()
    started = time.perf_counter()
    try:
        reply: Reply = _wait(asyncio.wait_for(provider.complete(asked), timeout))
    except TimeoutError:
        raise provider.timed_out(timeout) from None
    reply = scrubbed(reply, asked.texts, Secrets())
    took = (time.perf_counter() - started) * 1000
    return replace(reply, latency_ms=took) if reply.latency_ms is None else reply


def grade(folders: Sequence[str], function: bytes, arguments: bytes) -> Any:
    _see(folders)
    args, kwargs = pickle.loads(arguments)
    with _ONE_GRADER, exit_as_error():
        result = _function(function)(*args, **kwargs)
    return _wait(finished(result)) if inspect.iscoroutine(result) else result


def _begin_only_once() -> None:
    """Dask runs a task again if its worker dies. The driver must count each try itself."""
    from distributed import get_client, get_worker

    scheduler: Any = get_client()
    task = [str(get_worker().get_current_task())]
    if scheduler.get_metadata(task, default=False):
        raise TransientError("a Dask worker died during this call", possibly_billed=True)
    scheduler.set_metadata(task, True)


def _see(folders: Sequence[str]) -> None:
    """Let a suite's files import their neighbours, where the worker has the same folders."""
    sys.path.extend(folder for folder in folders if folder not in sys.path)


@lru_cache(maxsize=32)
def _function(packed: bytes) -> Any:
    return pickle.loads(packed)


@lru_cache(maxsize=32)
def _provider(packed: bytes) -> Provider:
    provider = provider_for(pickle.loads(packed))
    try:
        provider.check_access()
    except InputError as error:
        raise Refused(f"on a Dask worker, {error}") from None
    _wait(provider.open())
    return provider


def _wait(work: Coroutine[object, object, object]) -> Any:
    with _LOADING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = ExitProofLoop()
    threading.Thread(target=loop.run_forever, name="workbench", daemon=True).start()
    return loop
