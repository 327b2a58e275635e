"""The user's own function as an app."""

from copy import deepcopy
from dataclasses import replace

from workbench.backends.app import AppBackend, AppRequest, Ask
from workbench.backends.errors import CallError
from workbench.backends.function import FunctionCaller
from workbench.core.reply import Sample, totalled
from workbench.core.trace import Span
from workbench.targets.app.answers import stored_answer
from workbench.targets.app.ask import AskFunction


class FunctionApp(AppBackend):
    """Calls the user's function, with the `arguments` in a request's inputs."""

    kind = "function app"

    async def open(self) -> None:
        assert self.app.code.function is not None
        self._caller = FunctionCaller(self.app.code.function, self.label)

    async def answer(self, request: AppRequest, ask: Ask, steps: list[Span]) -> Sample:
        arguments = deepcopy(request.inputs["arguments"])
        if self.app.code.takes("messages"):
            arguments["messages"] = [turn.in_chat_form() for turn in request.messages]
        if request.ask_defaults is None:
            return stored_answer(await self._caller.call(**arguments), self.label, request)
        ask_function = AskFunction(request.ask_defaults, ask, steps)
        arguments["ask"] = ask_function
        try:
            result = await self._caller.call(**arguments)
        except CallError:
            if ask_function.error is None:
                raise
        finally:
            ask_function.is_over = True
        if ask_function.error:
            # Even if the app caught it, its answer is not what it would have said.
            raise ask_function.error
        answer = stored_answer(
            result,
            self.label,
            request,
            model_calls=ask_function.spans,
            offered_tools=ask_function.offered_tools,
        )
        model = ask_function.replies[-1].model if ask_function.replies else None
        reply = replace(
            totalled(answer.reply, ask_function.replies),
            model=model,
            latency_ms=ask_function.latency_ms(),
        )
        return replace(answer, reply=reply)
