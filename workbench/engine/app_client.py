"""Calls to one app, each under a time limit that leaves out our own queues."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio

from workbench.backends.app import AppBackend, AppRequest, Ask, StartAgain
from workbench.backends.errors import CallError
from workbench.backends.scrubbing import keys_to_hide, scrubbed
from workbench.core.model import Request
from workbench.core.reply import Sample
from workbench.core.trace import Span
from workbench.core.transcript import Transcript, unfinished
from workbench.engine.app_bill import AppBill
from workbench.engine.client import Client, JobControls
from workbench.store.codecs.traces import Stored, decode_spans, encode_spans
from workbench.util.secrets import Secrets, without_keys

NewAsk = Callable[[], Ask]  # gives an `ask` that has asked nothing yet


class AppClient(Client[AppRequest]):
    """Makes a job's calls to one app."""

    def __init__(self, backend: AppBackend, controls: JobControls) -> None:
        super().__init__(backend, controls)
        self._app = backend
        self._bill = AppBill(backend, controls)

    def warn_before_calls(self) -> None:
        self._bill.warn_if_unseen()

    async def call(self, request: AppRequest, new_ask: NewAsk) -> Sample:
        """A usable answer. Raises CallError once the retries are spent, or Cancelled."""
        steps: list[Span] = []
        try:
            async with self._under_way(request):
                answer = await self.retrying(partial(self._try, request, new_ask, [], steps=steps))
        except CallError as error:
            error.transcript = self._unfinished_turn(request, steps)
            raise
        self._secrets = self._secrets.with_new_keys()  # which a captured call may have shown
        if not self._secrets.keys:
            return answer
        keys = keys_to_hide(str(answer.app_details), request.texts, self._secrets)
        return Sample(
            scrubbed(answer.reply, request.texts, self._secrets),
            app_details=without_keys(answer.app_details, keys) if keys else answer.app_details,
        )

    def _unfinished_turn(self, request: AppRequest, steps: list[Span]) -> Transcript | None:
        """The steps that an app took before it failed, without keys."""
        if not steps:
            return None
        rows = encode_spans(steps, request.messages, by_id=False)
        rows = without_keys(rows, keys_to_hide(str(rows), request.texts, Secrets()))
        children = decode_spans(rows, request.messages, Stored())
        *prompt, user_turn = request.messages
        turn = Span("step", self._app.label, inputs=(user_turn,), children=children)
        return unfinished(prompt, [turn])

    async def _try(
        self, request: AppRequest, new_ask: NewAsk, refused_at: list[int], *, steps: list[Span]
    ) -> Sample:
        attempt = partial(
            self._timed, partial(self._answer, request, new_ask, steps), refused_at, None
        )
        return await self._bill.pay_for(attempt, request, partial(self._wait_for_rate, 0))

    async def _answer(self, request: AppRequest, new_ask: NewAsk, steps: list[Span]) -> Sample:
        while True:
            steps.clear()
            clock = _AppClock(self._settings.timeout, partial(self._ask_model, new_ask()))
            with suppress(StartAgain):
                with self._cancellation.working(), clock.scope:
                    return await self._app.answer(request, clock.ask, steps)
                raise self._app.timed_out(self._settings.timeout)

    async def _ask_model(self, ask: Ask, request: Request) -> Sample:
        await self._bill.see_model_call()
        sample = await ask(request)
        self._progress.cached += sample.cached
        return sample


class _AppClock:
    """Counts an app's own time and its model's, and not the time that our queues hold its calls.

    Its `scope` is cancelled when the time is up.
    """

    def __init__(self, limit: float, ask: Ask) -> None:
        self._ask = ask
        self._deadline = anyio.current_time() + limit
        self.scope = anyio.CancelScope(deadline=self._deadline)
        self._waiting = 0  # calls
        self._paused_at = 0.0
        self._slowest = 0.0  # of the model's answers during this pause, in seconds

    async def ask(self, request: Request) -> Sample:
        """The model's reply. The clock stops meanwhile, since that call has its own limit."""
        if not self._waiting:
            self._paused_at = anyio.current_time()
            self._slowest = 0.0
            self.scope.deadline = math.inf
        self._waiting += 1
        try:
            sample = await self._ask(request)
            self._slowest = max(self._slowest, (sample.reply.latency_ms or 0) / 1000)
            return sample
        finally:
            self._waiting -= 1
            if not self._waiting:
                held = anyio.current_time() - self._paused_at - self._slowest
                self._deadline += max(held, 0)
                self.scope.deadline = self._deadline
