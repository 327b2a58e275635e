"""What graders get from the engine: judges, embeddings, and a place to run the user's code."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import anyio

from workbench.core.errors import CannotGrade, Place
from workbench.core.functions import call_function
from workbench.core.judging import Inquiry, Judge, Ruling
from workbench.core.model import Message, Model, Request
from workbench.engine import worker
from workbench.engine.caller import JUDGE_SERIES, Caller
from workbench.engine.judging import ask_judge
from workbench.providers.base import CallError


class StoredHelpers:
    """Every model's reply goes through the store."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._one_thread = anyio.CapacityLimiter(1)  # so that graders need not be thread-safe

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if (cluster := self._caller.cluster) is None:
            return await call_function(function, self._one_thread, *args, **kwargs)
        with self._caller.ending_the_run(Place()):
            await cluster.open()
            return await cluster.run(worker.grade, function, args, kwargs)

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
        return await ask_judge(self._caller, judge, inquiry, sample)

    async def embed(self, model: Model, text: str) -> list[float]:
        request = Request(model, (Message("user", text),), {})
        try:
            sample = await self._caller.ask(request, 0, JUDGE_SERIES)
        except CallError as error:
            raise CannotGrade(f"no embedding: {error}") from None
        return list(json.loads(sample.reply.text))
