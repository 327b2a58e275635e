"""What an app's calls count as: each as one call, or else as the model calls that it makes."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from workbench.backends.app import AppBackend, AppRequest
from workbench.backends.errors import CallError
from workbench.core.reply import Reply, Sample
from workbench.engine.client import JobControls
from workbench.usercode.printed_output import own_output


class AppBill:
    """Counts an app's calls at the cost that it states, until one of its model calls is seen.

    From then on only its model calls count, and they wait for room under the cap.
    """

    def __init__(self, app: AppBackend, controls: JobControls) -> None:
        self._app = app
        self._controls = controls
        self._spending = controls.spending
        self._sees_models = app.app.asks
        self._counted = 0  # calls of the app
        self._unpriced = 0  # of those
        self._rooms: set[AsyncExitStack] = set()  # under the cap, of the calls under way
        self._has_warned = False

    async def pay_for(
        self,
        attempt: Callable[[], Awaitable[Sample]],
        request: AppRequest,
        wait_for_rate: Callable[[], Awaitable[None]],
    ) -> Sample:
        """Make one try, once there is room for it, and count it."""
        async with AsyncExitStack() as room:
            if not self._sees_models:
                await room.enter_async_context(self._spending.room_for(self._app, request))
                self._rooms.add(room)
                room.callback(self._rooms.discard, room)
            await wait_for_rate()
            if not self._sees_models:
                self._spending.count_call(judging=False)
                self._controls.progress.app_calls += 1
                self._counted += 1
                room.enter_context(self._controls.progress.awaiting(self._app.label))
            try:
                answer = await attempt()
            except CallError as error:
                if error.paid is not None and not self._sees_models:
                    self._pay(request, error.paid)
                raise
            has_model_calls = self._app.app.asks or "traffic" in (answer.app_details or {})
            if not has_model_calls:
                self._pay(request, answer.reply)
            return answer

    async def see_model_call(self) -> None:
        """Take back what was counted of the app itself, since its models' calls count instead."""
        if self._sees_models:
            return
        self._sees_models = True
        self._controls.progress.calls -= self._counted
        self._controls.progress.app_calls -= self._counted
        self._controls.progress.unpriced -= self._unpriced
        self._spending.exempt(self._app)
        for room in list(self._rooms):
            await room.aclose()

    def warn_if_unseen(self) -> None:
        """Name an app whose model calls cannot go through us, before it is called."""
        if self._app.app.http:
            self._warn("it is an HTTP service")
        elif not (self._app.app.captures or self._app.app.asks):
            self._warn("it has `capture: false`. Only a `cost` that it returns counts")

    def _pay(self, request: AppRequest, reply: Reply) -> None:
        if reply.cost is None and self._sees_models:
            return  # this answer needed no model
        self._spending.pay(self._app, request, reply, judging=False)
        if reply.cost is None:
            self._unpriced += 1
            self._warn("it has answered with no model call that we could capture")

    def _warn(self, why: str) -> None:
        if self._spending.cap is None or self._has_warned:
            return
        self._has_warned = True
        note = f"The cost cap cannot see what {self._app.label} spends: {why}."
        self._spending.note(self._app, note)
        if self._controls.settings.progress:
            with own_output():
                print(note, file=sys.stderr, flush=True)
