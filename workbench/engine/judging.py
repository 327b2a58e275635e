"""Asks a judge. Only a usable reply is stored, and an unusable one is asked for once more."""

from __future__ import annotations

from workbench.core.errors import CannotGrade
from workbench.core.judging import Inquiry, Judge, Ruling, Unusable, read_answer
from workbench.core.model import Reply, Request
from workbench.core.values import quote
from workbench.engine.caller import JUDGE_SERIES, Caller
from workbench.providers.base import CallError


async def ask_judge(caller: Caller, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
    """Raises CannotGrade if there is no usable answer, or Halted if the run stops."""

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
    try:
        try:
            reply = (await caller.ask(request, sample, JUDGE_SERIES, check)).reply
        except CallError as error:
            if error.paid is None:  # no reply at all, and that was retried already
                raise
            reply = (await caller.ask(request, sample, JUDGE_SERIES, check)).reply
    except CallError as error:
        raise CannotGrade(f"the judge failed: {error}") from None
    return Ruling(read_answer(reply.output, inquiry.schema), reply.cost)
