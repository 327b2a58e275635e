"""What an app gave back, as a reply that the store can keep."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.core.app_output import with_plain_output
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.model import Reply
from workbench.core.recorded_turns import recorded_turns
from workbench.core.secrets import Secrets
from workbench.core.values import as_text, json_data, shorten
from workbench.providers.base import CallError
from workbench.providers.function import checked_reply
from workbench.providers.streams import is_event_stream


def app_reply(
    result: object,
    source: str,
    inner: Sequence[Message] = (),
    code: str = "",
    offered_tools: bool = False,
) -> Reply:
    """Its data and its steps go into `raw`.

    `inner` is what it said to its model, and heard. If it `offered_tools` to that model, those
    turns show its tool calls.
    """
    try:
        data = with_plain_output(result)
    except ValueError as error:
        raise CallError(f"{source} gave an output that cannot be graded: {error}.") from None
    if (output := data.pop("output")) is None:
        has = f" It has the keys {', '.join(map(str, data))}." if data else ""
        raise CallError(Secrets().out_of(f"{source} gave nothing at `output`.{shorten(has, 200)}"))
    if isinstance(output, str) and is_event_stream(output):
        raise CallError(f"{source} gave a stream's raw events. Return the text that they make up.")
    try:
        own = [] if (steps := data.pop("transcript", None)) is None else recorded_turns(steps)
        if own:  # which is the whole story of its tool calls
            inner = [step.carrying(tool_calls=()) for step in inner]
        raw = json_data({"data": data, "steps": [step.as_json() for step in (*inner, *own)]})
        if not isinstance(output, Reply):
            output = Reply(as_text(output))
    except InputError as error:
        raise CallError(Secrets().out_of(f"in the `transcript` of {source}, {error}")) from None
    except ValueError as error:
        raise CallError(f"{source} gave data that cannot be stored: {error}") from None
    facts = {"code": code, "reports_calls": steps is not None or offered_tools}
    return replace(checked_reply(output, source), raw=raw | facts)
