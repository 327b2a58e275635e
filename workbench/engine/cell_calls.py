"""What a target gets from the engine for one cell: replies, and a place to run the user's code."""

from collections.abc import Awaitable, Callable
from functools import cached_property

import anyio

from workbench.core.cell import Cell
from workbench.core.failures import TIMED_OUT
from workbench.core.functions import OwnThread, context_methods, function_name, located
from workbench.core.model import Reply, Request
from workbench.engine.job import Job
from workbench.providers.base import CallError
from workbench.store import Sample
from workbench.targets.base import Target

_TIDYING = 60.0  # seconds


class CellCalls:
    """`first` is the opening's reply, if that is at hand. Later calls use no stored reply from
    before `not_before`."""

    def __init__(
        self,
        job: Job,
        target: Target,
        cell: Cell,
        series: str,
        first: Sample | None,
        not_before: float,
    ) -> None:
        self._not_before = not_before
        self._job, self._target, self._case, self._series = job, target, cell.case, series
        self.repeat, self._first = cell.repeat, first
        self.samples: list[Sample] = []
        self.thread: OwnThread | None = None
        self._exits: list[Callable[[], object]] = []

    async def opening(self) -> Reply:
        if (sample := self._first) is None:
            request = self._target.opening(self._case)
            assert request is not None
            sample = await self._job.caller.ask(request, self.repeat, self._series)
        self.samples.append(sample)
        variant = self._target.variant
        if variant.app and variant.model and sample.cached:  # and so are the calls that it made
            self._job.freshness.served.note(variant.model, sample)
        return self._job.caller.use(sample, self._target.models[0])

    async def ask(self, request: Request) -> Reply:
        self.samples.append(sample := await self._follow_up(request))
        return sample.reply

    async def run(self, function: Callable[..., object], /, **arguments: object) -> object:
        self.thread = self.thread or OwnThread()
        limit = self._job.settings.timeout
        with self._job.halt.working(), anyio.move_on_after(limit):
            return await self.thread.call(function, **arguments)
        error = CallError(f"timed out: {function_name(function)} took over {limit:g} s")
        error.failure, self._exits = TIMED_OUT, []  # its thread may never come back
        raise error

    async def enter(self, made: object) -> object:
        if (methods := context_methods(made)) is None:
            return made
        given = await self.run(methods.enter)
        self._exits.append(methods.leave)
        return made if given is None else given

    async def close(self) -> None:
        """Raises CallError if the user's code fails in tidying up."""
        assert self.thread is not None
        try:
            with anyio.move_on_after(_TIDYING, shield=True):
                for leave in self._exits:
                    await self.thread.call(leave)
        except Exception as error:
            raise CallError(f"closing the environment raised {located(error)}") from error
        finally:
            self.thread.end()

    @cached_property
    def _follow_up(self) -> Callable[[Request], Awaitable[Sample]]:
        return self._job.caller.follow_ups(self._series, self.repeat, self._not_before)
