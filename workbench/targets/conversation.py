"""A prompt with more to it than one text and one reply: files, tools that answer, further turns."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from workbench.backends.app import Callee
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall, shared_start
from workbench.core.model import Model, Request
from workbench.core.reply import Reply
from workbench.core.trace import Span
from workbench.core.transcript import Transcript
from workbench.core.variant import ConversationVariant
from workbench.providers import provider_for
from workbench.targets.base import Calls
from workbench.targets.case_tools import params_for
from workbench.targets.multi_turn import Conversation, MultiTurnTarget
from workbench.targets.tools import Tools
from workbench.util.formatting import counted

MAX_STEPS = 10


class ConversationTarget(MultiTurnTarget):
    """Answers a case with a model, and answers that model's tool calls."""

    variant: ConversationVariant

    @cached_property
    def deterministic(self) -> bool:
        if self.variant.functions or self.variant.mcp_tools:
            return False
        user = self.variant.simulate
        if user and not provider_for(user.model).deterministic(user.params):
            return False
        return provider_for(self._model).deterministic(self.variant.params)

    def check(self, case: Case) -> None:
        super().check(case)
        if self.variant.environment is None:
            return
        try:
            self.variant.environment.arguments(case, {}, {})
        except InputError as error:
            raise self.variant.place.error(str(error)) from None

    async def run(self, case: Case, calls: Calls) -> Transcript:
        conversation = await self._begin(case, calls)
        tools = Tools(self.variant, case, calls)
        await tools.set_up()
        with conversation.keeping_steps():
            await self._converse(conversation, partial(self._answer, tools))
            return replace(conversation.transcript(), env=await tools.final_state())

    async def restore(self, case: Case, transcript: Transcript, calls: Calls) -> Transcript:
        tools = Tools(self.variant, case, calls)
        await tools.set_up()
        for step in transcript.steps:
            if step.message.answers is not None:
                await tools.result_of(step.message.answers)
        return replace(transcript, env=await tools.final_state())

    @property
    def _model(self) -> Model:
        assert self.variant.model is not None
        return self.variant.model

    def _assistants_callees(self) -> list[Callee]:
        return [self._model]

    def _request(self, case: Case, messages: Sequence[Message]) -> Request:
        shared = shared_start(messages[:-1], self.variant.turns[:-1])
        return Request(self._model, tuple(messages), params_for(self.variant, case), shared=shared)

    async def _answer(self, tools: Tools, conversation: Conversation) -> None:
        """Take one turn as the assistant: call the model, and answer its tool calls, until done."""
        limit = self.variant.max_steps or MAX_STEPS
        for step in range(1, limit + 1):
            reply, turn = await self._call_model(conversation)
            if reply.finish == "truncated" or not tools.can_answer(turn.tool_calls):
                conversation.is_stuck = bool(turn.tool_calls)
                return
            if step < limit:
                for call in turn.tool_calls:
                    await _call_tool(tools, call, conversation)
        conversation.failure = f"it reached max_steps: {counted(limit, 'model call')} in one turn"

    async def _call_model(self, conversation: Conversation) -> tuple[Reply, Message]:
        request = partial(self._request, conversation.case, conversation.messages)
        sample = await conversation.ask(request)
        reply = sample.reply
        turn = _as_turn(reply, position=len(conversation.messages) - len(conversation.prompt))
        conversation.replies.append(reply)
        conversation.add(
            Span(
                "model",
                reply.model or self._model.name,
                output=turn,
                reply=reply,
                reply_id=sample.id,
                latency_ms=reply.latency_ms,
            )
        )
        return reply, turn


async def _call_tool(tools: Tools, call: ToolCall, conversation: Conversation) -> None:
    started = time.perf_counter()
    result = await tools.result_of(call)
    latency_ms = None  # where a stored result stands in
    if not conversation.calls.is_read_only:
        latency_ms = (time.perf_counter() - started) * 1000
    conversation.add(Span("tool", call.name, output=result, latency_ms=latency_ms))


def _as_turn(reply: Reply, position: int) -> Message:
    """The reply as a turn to send back. A result must name its call, and some have no id."""
    if all(call.id for call in reply.tool_calls):
        return replace(reply.as_message(), raw=reply.raw or None)
    calls = [
        replace(call, id=f"call_{position}_{index}") for index, call in enumerate(reply.tool_calls)
    ]
    return replace(reply.as_message(), tool_calls=tuple(calls))
