"""The function that an app gets as `ask`, to call its model through the engine."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace

from workbench.conversations.recorded_turns import recorded_turns
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.targets.app.model_calls import ModelCalls
from workbench.util.values import Json


class AskFunction:
    """An app's `ask`, for one user turn. It gives an awaitable in async code, or else waits."""

    def __init__(self, defaults: Request, calls: ModelCalls) -> None:
        self._defaults = defaults
        self._calls = calls
        self._replies: list[Reply] = []

    def __call__(self, messages: object, **params: object) -> Reply | Awaitable[Reply]:
        self._calls.check_open()
        if isinstance(messages, str):
            turns = [Message("user", messages)]
        else:
            turns = recorded_turns(messages)
        work = self._calls.start(self._ask(turns, params, time.perf_counter()))
        try:
            asyncio.get_running_loop()
        except RuntimeError:  # the app is not async, and runs on a thread of its own
            return work.result()
        return asyncio.wrap_future(work)

    async def _ask(self, turns: list[Message], params: Json, since: float) -> Reply:
        turns = [self._with_raw(turn) for turn in turns]
        params = {**self._defaults.params, **params}
        self._calls.shows_tool_calls |= bool(params.get("tools"))
        request = replace(self._defaults, messages=tuple(turns), params=params)
        reply = await self._calls.reply_to(request, turns, since)
        self._replies.append(reply)
        return reply

    def _with_raw(self, turn: Message) -> Message:
        """The turn, with the `raw` of the earlier reply that it repeats.

        An app sends a reply back as plain data, and its provider may need the reasoning too.
        """
        if turn.role != "assistant":
            return turn
        call_id = _first_call_id(turn.tool_calls)
        for reply in reversed(self._replies):
            has_same_calls = call_id == _first_call_id(reply.tool_calls)
            if has_same_calls and (call_id or turn.content == reply.output):
                return replace(turn, raw=reply.raw or None)
        return turn


def _first_call_id(calls: tuple[ToolCall, ...]) -> str | None:
    return calls[0].id if calls else None
