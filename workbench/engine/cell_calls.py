"""What a target gets from the engine for one cell: replies, and a place to run the user's code."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import anyio

from workbench.backends.app import AnyRequest, AppRequest
from workbench.backends.errors import CallError
from workbench.core.cell import Cell
from workbench.core.errors import StoreError
from workbench.core.failures import TIMED_OUT
from workbench.core.mcp import McpServer, McpTool
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Sample
from workbench.engine.job import Job
from workbench.engine.tool_results import ToolResults
from workbench.targets.base import Target
from workbench.targets.mcp.connection import McpConnection
from workbench.usercode.calling import DedicatedThread, context_methods, function_name, located
from workbench.util.values import Json

_TIDYING = 60.0  # seconds


class CellCalls:
    """Makes the calls of one cell, and runs its user's code on one thread.

    `first` is the reply to its first request, if that is at hand. Its later calls use no stored
    reply from before `not_before`.
    """

    def __init__(
        self,
        job: Job,
        target: Target,
        cell: Cell,
        *,
        series: str,
        first: Sample | None,
        not_before: float,
    ) -> None:
        self._not_before = not_before
        self._job = job
        self._target = target
        self._case = cell.case
        self._series = series
        self.repeat = cell.repeat
        self._first = first
        self.is_read_only = job.caller.cache_only
        self.skipped_code = False  # of tools, whose stored results stood in
        self._tool_calls = 0
        self.samples: list[Sample] = []
        self.thread: DedicatedThread | None = None
        self._exits: list[Callable[[], object]] = []
        self._started_over_at = 0.0
        self._connections: dict[McpServer, McpConnection] = {}

    async def first_reply(self) -> Sample:
        sample = self._first
        if sample is None:
            request = self._target.first_request(self._case)
            assert request is not None
            sample = await self._job.caller.ask(
                self._since_start(request), self.repeat, self._series
            )
        self.samples.append(sample)
        model = self._target.variant.model
        if model and sample.app_details and sample.cached:  # and so are the calls that it made
            self._job.freshness.served.note(model, sample)
        return self._job.caller.use(sample, self._target.callees[0])

    async def ask(self, request: AnyRequest) -> Sample:
        sample = await self._follow_up(self._since_start(request))
        self.samples.append(sample)
        return sample

    def start_over(self) -> None:
        self._started_over_at = time.time()
        self._first = None
        self.samples.clear()
        vars(self).pop("_follow_up", None)  # which counts the requests that it has seen

    async def run(self, function: Callable[..., object], /, **arguments: object) -> object:
        self.thread = self.thread or DedicatedThread()
        limit = self._job.settings.timeout
        with self._job.cancellation.working(), anyio.move_on_after(limit):
            return await self.thread.call(function, **arguments)
        error = CallError(f"timed out: {function_name(function)} took over {limit:g} s")
        error.failure = TIMED_OUT
        self.thread.is_stuck = True
        raise error

    async def tool_result(self, call: ToolCall, run: Callable[[], Awaitable[Message]]) -> Message:
        if not self.samples:  # the conversation is being replayed for its environment
            return await run()
        self._tool_calls += 1
        key = [self._target.variant.version, self._case.id, self.samples[-1].id, self._tool_calls]
        if self.is_read_only:
            self.skipped_code = True
            return ToolResults(self._job).recall(key, call)
        result = await run()
        with suppress(StoreError):  # which the next reply will meet and report
            ToolResults(self._job).keep(key, result)
        return result

    async def call_server(self, tool: McpTool, arguments: Json) -> str:
        if tool.server not in self._connections:
            self._connections[tool.server] = self._job.tool_servers.borrow(tool.server)
        connection = self._connections[tool.server]
        with self._job.cancellation.waiting():
            await connection.ready()
        connection.check(tool)
        with self._job.cancellation.working():
            return await connection.call(tool.listed["name"], arguments, self._job.settings.timeout)

    async def enter(self, made: object) -> object:
        if (methods := context_methods(made)) is None:
            return made
        given = await self.run(methods.enter)
        self._exits.append(methods.leave)
        return made if given is None else given

    async def close(self) -> None:
        """Give back its servers, and leave the environment. Raises CallError if leaving fails."""
        for connection in self._connections.values():
            await self._job.tool_servers.give_back(connection)
        if self.thread is None:
            return
        if self.thread.is_stuck:
            self._exits.clear()
        try:
            with anyio.move_on_after(_TIDYING, shield=True):
                for leave in self._exits:
                    await self.thread.call(leave)
        except Exception as error:
            raise CallError(f"closing the environment raised {located(error)}") from error
        finally:
            self.thread.end()

    def _since_start(self, request: AnyRequest) -> AnyRequest:
        if self._started_over_at and isinstance(request, AppRequest):
            return replace(request, not_before=self._started_over_at)
        return request

    @cached_property
    def _follow_up(self) -> Callable[[AnyRequest], Awaitable[Sample]]:
        return self._job.caller.follow_ups(self._series, self.repeat, self._not_before)
