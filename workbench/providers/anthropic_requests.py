"""A request's messages and tools, in the form that Anthropic's Messages API takes."""

from collections.abc import Sequence
from itertools import groupby

from workbench.core.attachments import PDF, Attachment
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.util.values import Json


def system_and_messages(request: Request, cache_control: object) -> Json:
    """The `messages` of a request's body, after its `system` if it begins with system turns.

    `cache_control`, if set, goes at the end of the turns that the request shares with others.
    """
    turns = [_turn(message) for message in request.messages]
    system_count = _count_leading_system_turns(request.messages)
    shared_count = len(turns) - 1 if request.shared is None else request.shared
    while shared_count > system_count and _is_empty(turns[shared_count - 1]):
        shared_count -= 1

    body: Json = {}
    if system_count:
        body["system"] = _joined_text(turns[:system_count])
    if cache_control and shared_count > system_count:
        last_shared = turns[shared_count - 1]
        last_shared["content"] = _with_cache_control(last_shared["content"], cache_control)
    elif cache_control and shared_count:  # what is shared ends inside the system prompt
        shared_text = _joined_text(turns[:shared_count])
        rest = body["system"][len(shared_text) :]
        body["system"] = _with_cache_control(shared_text, cache_control)
        if rest.strip():
            body["system"].append(_text_block(rest))
    later_turns = [turn for turn in turns[system_count:] if not _is_empty(turn)]
    body["messages"] = _with_results_joined(later_turns)
    return body


def tool_definition(tool: Json) -> Json:
    """A tool from `read_tools`, with its `parameters` under the name `input_schema`."""
    definition = {}
    for key, value in tool.items():
        name = "input_schema" if key == "parameters" else key
        definition[name] = value
    return definition


def _count_leading_system_turns(messages: Sequence[Message]) -> int:
    for index, message in enumerate(messages):
        if message.role != "system":
            return index
    return len(messages)


def _joined_text(turns: list[Json]) -> str:
    return "\n\n".join(turn["content"] for turn in turns)


def _is_empty(turn: Json) -> bool:
    """Whether it is an assistant turn with no content. Models give some, and the API takes none."""
    content = turn["content"]
    return turn["role"] == "assistant" and isinstance(content, str) and not content.strip()


def _with_cache_control(content: str | list[Json], cache_control: object) -> list[Json]:
    """A turn's content as blocks, of which the last asks the service to cache all up to it."""
    if isinstance(content, str):
        content = [_text_block(content)]
    *earlier, last = content
    return [*earlier, last | {"cache_control": cache_control}]


def _turn(message: Message) -> Json:
    """A message in the API's form. A tool's result keeps the role "tool" until it is joined."""
    if message.answers is not None:
        result: Json = {
            "type": "tool_result",
            "tool_use_id": message.answers.id,
            "content": message.content,
        }
        if message.failed:
            result["is_error"] = True
        return {"role": "tool", "content": [result]}
    if message.raw:
        return {"role": message.role, "content": message.raw}
    if not (message.attachments or message.tool_calls):
        return {"role": message.role, "content": message.content}
    blocks = [_file_block(file) for file in message.attachments]
    if message.content.strip():
        blocks.append(_text_block(message.content))
    for call in message.tool_calls:
        blocks.append(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        )
    return {"role": message.role, "content": blocks}


def _with_results_joined(turns: list[Json]) -> list[Json]:
    """The turns, with the results of one turn's tool calls together in one user turn."""
    joined: list[Json] = []
    for is_result, group in groupby(turns, lambda turn: turn["role"] == "tool"):
        if not is_result:
            joined += group
            continue
        results = []
        for turn in group:
            results += turn["content"]
        joined.append({"role": "user", "content": results})
    return joined


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _file_block(file: Attachment) -> Json:
    if file.is_remote:
        source = {"type": "url", "url": file.key}
    else:
        source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    kind = "document" if file.media_type == PDF else "image"
    return {"type": kind, "source": source}
