"""Sends calls and Python graders to a Dask cluster. Only this side, the driver, has the store."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import anyio

from workbench.backends.errors import CallError, Refused
from workbench.core.errors import describe
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.engine import worker
from workbench.package import missing_extra
from workbench.providers.base import Provider
from workbench.usercode.imports import suite_modules
from workbench.util.values import shorten

MOST_TASKS = 256
_CONNECT_SECONDS = 10


class ClusterLost(Exception):
    """The scheduler has gone, so no other task can work."""


class Cluster:
    """A Dask cluster, which it connects to at its first task."""

    def __init__(self, dask: Any) -> None:
        if not find_spec("distributed"):
            raise missing_extra("dask", "a Dask cluster")
        self.threads = 1
        self._dask = dask
        self._client: Any = None
        self._trouble: Refused | None = None
        self._opening = anyio.Lock()
        self._packed: dict[int, tuple[object, bytes]] = {}

    async def open(self) -> None:
        async with self._opening:
            if self._client is None and self._trouble is None:
                try:
                    await anyio.to_thread.run_sync(self._connect, abandon_on_cancel=True)
                except Exception as error:
                    self._trouble = Refused(
                        f"the Dask scheduler at {self._dask} cannot be used "
                        f"({shorten(describe(error), 200)}). Check the address, as in "
                        "tcp://HOST:8786, and that it has workers."
                    )
        if self._trouble is not None:
            raise self._trouble

    async def close(self) -> None:
        if self._client not in (None, self._dask):
            await anyio.to_thread.run_sync(self._client.close)

    async def run(self, task: Callable[..., Any], subject: object, *arguments: object) -> Any:
        """Run one of `worker`'s tasks. `subject` is a model or a function, which workers keep."""
        from distributed import KilledWorker

        try:
            if id(subject) not in self._packed:
                self._packed[id(subject)] = subject, _pack(subject)
            packed = self._packed[id(subject)][1], _pack(arguments)
        except Exception as error:
            raise Refused(
                f"a function cannot be sent to the Dask workers ({shorten(describe(error), 200)}). "
                "Have it make its clients and locks when it is called."
            ) from None
        try:
            future = self._client.submit(worker.run, task, _folders(), *packed, pure=False)
            done = asyncio.Event()
            loop = asyncio.get_running_loop()
            future.add_done_callback(
                lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set)
            )
            try:
                await done.wait()
                result, printed = await anyio.to_thread.run_sync(
                    future.result, abandon_on_cancel=True
                )
            finally:
                future.release()
        except KilledWorker:
            raise CallError(
                "every Dask worker that tried this died", possibly_billed=True
            ) from None
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, CancelledError):
                raise ClusterLost("the connection to the Dask scheduler was lost") from None
            sys.stderr.write(getattr(error, "printed", ""))
            raise
        sys.stderr.write(printed)  # here, where its cell collects it
        return result

    def _connect(self) -> None:
        from distributed import Client

        client = self._dask
        is_client = isinstance(self._dask, Client)
        if not is_client or client.asynchronous:
            address = client.scheduler.address if is_client else client
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        self._client = client
        client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        self.threads = sum(client.nthreads().values())


class OnCluster(Provider):
    """A provider whose calls the workers make, with the keys in their own environment."""

    applies_own_timeout = True

    def __init__(self, provider: Provider, cluster: Cluster, timeout: float) -> None:
        super().__init__(provider.model)
        self._provider = provider
        self._cluster = cluster
        self._timeout = timeout
        self.reusable = provider.reusable
        self.chats = provider.chats
        self.remote = provider.remote
        self.states_cost = provider.states_cost
        self.routing = provider.routing
        self.most_at_once = MOST_TASKS

    @property
    def endpoint(self) -> str:
        return self._provider.endpoint

    def deterministic(self, params: Mapping[str, object]) -> bool:
        return self._provider.deterministic(params)

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        return self._provider.sent_params(params)

    def most_tokens(self, request: Request) -> tuple[float, float]:
        return self._provider.most_tokens(request)

    def may_exceed_most_cost(self, request: Request, reply: Reply) -> bool:
        return self._provider.may_exceed_most_cost(request, reply)

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        return self._provider.quote(input_tokens, output_tokens, cached)

    def quote_with(
        self, params: Mapping[str, object], input_tokens: float, output_tokens: float, batched: bool
    ) -> float | None:
        return self._provider.quote_with(params, input_tokens, output_tokens, batched)

    async def open(self) -> None:
        await self._cluster.open()
        # For each thread, one task at work and one on its way.
        self.at_once = self.most_at_once = 2 * self._cluster.threads

    async def complete(self, request: Request) -> Reply:
        try:
            reply: Reply = await self._cluster.run(
                worker.complete,
                self.model,
                self._timeout,
                tuple(map(_to_travel, request.messages)),
                request.params,
                request.shared,
            )
        except (CallError, ClusterLost):
            raise
        except Exception as error:
            raise Refused(
                f"a Dask worker cannot run this ({shorten(describe(error), 200)}). Install the "
                "same release of Prompt Workbench there, and whatever your functions import."
            ) from None
        return reply


def _to_travel(turn: Message) -> Message:
    return replace(turn, attachments=tuple(file.in_memory() for file in turn.attachments))


def _pack(value: object) -> bytes:
    import cloudpickle

    for module in suite_modules():  # a suite's own files cannot be imported by name
        cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(value))


def _folders() -> tuple[str, ...]:
    packages = (module for module in suite_modules() if "." not in module.__name__)
    return tuple(folder for package in packages for folder in package.__path__)
