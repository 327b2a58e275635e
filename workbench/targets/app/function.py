"""The user's own function as an app."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace

from workbench.backends.app import AppBackend, AppRequest, Ask, StartAgain
from workbench.backends.errors import CallError
from workbench.backends.function import FunctionCaller
from workbench.core.reply import Sample, totalled
from workbench.core.trace import Span
from workbench.targets.app.answers import stored_answer
from workbench.targets.app.ask import AskFunction
from workbench.targets.app.captured import CapturedCalls
from workbench.targets.app.model_calls import ModelCalls
from workbench.usercode.app_streams import to_its_end
from workbench.usercode.calling import on_a_loop_of_its_own
from workbench.usercode.http_hooks import http_hooks
from workbench.usercode.model_calls import handled_by
from workbench.util.values import Json


class FunctionApp(AppBackend):
    """Calls the user's function, with the `arguments` in a request's inputs."""

    kind = "function app"

    async def open(self) -> None:
        assert self.app.code.function is not None
        self._function = to_its_end(self.app.code.function)
        self._caller = FunctionCaller(self._function, self.label)
        self._hooks = ExitStack()
        if self.app.captures:
            self._hooks.enter_context(http_hooks())

    async def close(self) -> None:
        self._hooks.close()

    async def answer(self, request: AppRequest, ask: Ask, steps: list[Span]) -> Sample:
        calls = ModelCalls(ask, steps)
        captured = CapturedCalls(request, calls)
        try:
            with handled_by(captured if self.app.captures else None):
                result = await self._caller.call(**self._arguments(request, calls))
            await calls.finish()
        except CallError:
            if calls.error is None and not captured.blocked_the_loop:
                raise
        finally:
            calls.is_over = True
        if captured.blocked_the_loop:
            self._caller = FunctionCaller(on_a_loop_of_its_own(self._function), self.label)
            raise StartAgain
        if calls.error:
            # Even if the app caught it, its answer is not what it would have said.
            raise calls.error
        answer = stored_answer(
            result,
            self.label,
            request,
            model_calls=calls.spans,
            shows_tool_calls=calls.shows_tool_calls,
            traffic=captured.traffic,
        )
        if not calls.replies and request.ask_defaults is None:
            return answer
        reply = replace(
            totalled(answer.reply, calls.replies),
            model=calls.replies[-1].model if calls.replies else None,
            latency_ms=calls.latency_ms(),
        )
        if reply.cost is None:  # the app may know a price that we do not
            reply = replace(reply, cost=answer.reply.cost)
        return replace(answer, reply=reply)

    def _arguments(self, request: AppRequest, calls: ModelCalls) -> Json:
        arguments: Json = deepcopy(request.inputs["arguments"])
        if self.app.code.takes("messages"):
            arguments["messages"] = [turn.in_chat_form() for turn in request.messages]
        if request.ask_defaults is not None:
            arguments["ask"] = AskFunction(request.ask_defaults, calls)
        return arguments
