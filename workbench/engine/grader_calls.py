"""What graders get from the engine: judges, embeddings, and a place to run the user's code."""

import copy
import inspect
import json
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import anyio

from workbench.backends.errors import CallError
from workbench.core.errors import CannotGrade, Place
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.core.reply import Reply
from workbench.engine import worker
from workbench.engine.caller import JUDGE_SERIES
from workbench.engine.job import Job
from workbench.graders.judging import Inquiry, Judge, Ruling, Unusable, read_answer
from workbench.usercode.calling import DedicatedThread, exit_as_error, finished
from workbench.usercode.opened_files import Listener, listening
from workbench.util.values import quote


class StoredCalls:
    """Makes graders' calls. A model's reply goes through the store, and code has a time limit."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._one_at_a_time = anyio.Lock(fast_acquire=True)  # graders need not be thread-safe
        self._threads = anyio.CapacityLimiter(math.inf)
        self._thread: DedicatedThread | None = None
        self._case_id = ""

    def for_cell(self, case_id: str, thread: DedicatedThread | None) -> "StoredCalls":
        """The same, with the user's code on the thread that has the cell's environment, if any."""
        other = copy.copy(self)
        vars(other).update(_thread=thread, _case_id=case_id)
        return other

    async def call(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        cluster = self._job.clients.cluster
        if (opened := self._job.opened_files) is not None:
            function = _listened_to(function, partial(opened.note, self._case_id))
            cluster = None  # a worker would not tell what it opens
        if self._thread is not None or cluster is None:
            return await self._call_here(partial(function, *args, **kwargs))
        with self._job.cancellation.on_trouble(Place()):
            await cluster.open()
            return await cluster.run(worker.grade, function, args, kwargs)

    async def _call_here(self, call: Callable[[], object]) -> Any:
        """Raises CannotGrade past the time limit. The wait for other graders does not count."""
        if self._thread is None and inspect.iscoroutinefunction(call):
            result: object = call()
        else:
            result = await self._on_a_thread(call)
        if not inspect.isawaitable(result):
            return result
        with anyio.move_on_after(self._job.settings.timeout):
            return await finished(result)
        raise self._timed_out()

    async def _on_a_thread(self, call: Callable[[], object]) -> object:
        async with self._one_at_a_time:
            with anyio.move_on_after(self._job.settings.timeout):
                if self._thread is not None:
                    return await self._thread.call(call)
                return await anyio.to_thread.run_sync(
                    exit_as_error()(call), abandon_on_cancel=True, limiter=self._threads
                )
        if self._thread is not None:
            self._thread.is_stuck = True
        raise self._timed_out()

    def _timed_out(self) -> CannotGrade:
        return CannotGrade(f"timed out: it took over {self._job.settings.timeout:g} s")

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
        return await ask_judge(self._job, judge, inquiry, sample=sample)

    async def embed(self, model: Model, text: str) -> list[float]:
        request = Request(model, (Message("user", text),), {})
        try:
            sample = await self._job.caller.ask(request, 0, JUDGE_SERIES)
        except CallError as error:
            raise CannotGrade(f"no embedding: {error}") from None
        return list(json.loads(sample.reply.text))


def _listened_to(function: Callable[..., Any], listener: Listener) -> Callable[..., Any]:
    """The function, but the listener hears of each file that it opens."""

    async def finish(work: Awaitable[object]) -> object:
        with listening(listener):
            return await work

    def call(*args: object, **kwargs: object) -> object:
        with listening(listener):
            result = function(*args, **kwargs)
        return finish(result) if inspect.isawaitable(result) else result

    return call


async def ask_judge(job: Job, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
    """A judge's ruling. Only a usable reply is stored, and an unusable one is asked for once more.

    Raises CannotGrade if there is no usable answer, or Cancelled if the run stops.
    """

    def check(reply: Reply) -> None:
        try:
            if reply.finish == "truncated":
                raise Unusable("it is cut off; raise the judge's `max_tokens`")
            read_answer(reply.output, inquiry.schema)
        except Unusable as error:
            raise CallError(
                f"its reply is unusable ({error}): {quote(reply.text, 300)}", reply
            ) from None

    shape = None if judge.model.function else inquiry.schema
    params = {"schema": shape, **judge.params}  # null there turns structured output off
    request = Request(
        judge.model, inquiry.messages, {k: v for k, v in params.items() if v is not None}
    )
    ask = partial(job.caller.ask, request, sample, JUDGE_SERIES, vet=check)
    try:
        try:
            reply = (await ask()).reply
        except CallError as error:
            if error.paid is None:  # no reply at all, and that was retried already
                raise
            reply = (await ask()).reply
    except CallError as error:
        raise CannotGrade(f"the judge failed: {error}") from None
    return Ruling(read_answer(reply.output, inquiry.schema), reply.cost)
