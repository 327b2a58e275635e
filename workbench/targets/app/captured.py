"""Takes the model calls that an app's own code makes, and has the engine answer them."""

import threading
import time
from concurrent.futures import Future
from dataclasses import replace

from workbench.backends.app import AppRequest
from workbench.backends.errors import CallError
from workbench.conversations.recorded_turns import readable_turns
from workbench.core.captured import CapturedPrompt, Traffic
from workbench.core.errors import Cancelled
from workbench.providers.captured.bodies import overridden, prompt_in, turns_in
from workbench.providers.captured.request import answer_in, request_for
from workbench.targets.app.model_calls import ModelCalls
from workbench.usercode.model_calls import ModelAnswer, ModelCall, refusal


class _WouldBlockTheLoop(BaseException):
    """An async app has called a sync client, on the loop that would have to answer it.

    It is no Exception, so that the app and its SDK do not catch it.
    """


class CapturedCalls:
    """The handler of the model calls that an app's code makes during one user turn."""

    def __init__(self, request: AppRequest, calls: ModelCalls) -> None:
        self.traffic = Traffic()
        self.blocked_the_loop = False
        self._request = request
        self._calls = calls
        self._engines_thread = threading.current_thread()

    def __call__(self, call: ModelCall) -> Future[ModelAnswer]:
        if call.blocks and threading.current_thread() is self._engines_thread:
            self.blocked_the_loop = True
            raise _WouldBlockTheLoop
        try:
            self._calls.check_open()
        except (CallError, Cancelled):
            refused = Future[ModelAnswer]()
            refused.set_result(self._refusal())
            return refused
        return self._calls.start(self._answer(call, time.perf_counter()))

    async def _answer(self, call: ModelCall, since: float) -> ModelAnswer:
        self._note(prompt_in(call.body))
        self._calls.shows_tool_calls = True
        call = overridden(call, self._request.override)
        app = self._request.app
        request = request_for(call, app.app.price, app.place)
        turns = readable_turns(turns_in(call.body), self._calls.open_tool_calls)
        try:
            return answer_in(await self._calls.reply_to(request, turns, since))
        except (CallError, Cancelled):
            return self._refusal()

    def _refusal(self) -> ModelAnswer:
        """What the app's SDK is told. The cell's own error has the details."""
        if isinstance(self._calls.error, CallError):
            return refusal("Prompt Workbench has given up on a model call in this case.")
        if self._calls.error:
            return refusal("Prompt Workbench has stopped the run.")
        return refusal(
            "The case that this call belongs to is over. If one thread makes the calls of many "
            "cases, give the variant `capture: false`."
        )

    def _note(self, prompt: CapturedPrompt) -> None:
        override = self._request.override
        found = {old for old in override.replace if _is_in(old, prompt.instructions)}
        found |= {old for old in override.replace_in_user if _is_in(old, list(prompt.user))}
        earlier_turns = {turn.content for turn in self._request.messages[:-1]}  # stored already
        prompt = replace(prompt, user=tuple(t for t in prompt.user if t not in earlier_turns))
        self.traffic = self.traffic.plus(Traffic((prompt,), frozenset(found)))


def _is_in(part: str, texts: list[str]) -> bool:
    return any(part in text for text in texts)
