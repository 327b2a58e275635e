"""A model that calls tools, in each API's form, behind checks of the shapes that it is sent."""

import base64
import io
import json

from PIL import Image

from tests.support.service import Raw, completed, failure


def picture(colour="red", kind="PNG", size=(40, 30)):
    """Give the bytes of an image in one colour."""
    content = io.BytesIO()
    Image.new("RGB", size, colour).save(content, kind)
    return content.getvalue()


def calling(path, calls, step):
    """Give an answer that calls these (name, arguments), after reasoning that must be sent back."""
    body = completed(path, "")
    by_id = {f"id-{step}-{index}": call for index, call in enumerate(calls)}
    if path.endswith("/chat/completions"):
        body["choices"] = [{"message": _chat_message(by_id)}]
    elif path.endswith("/responses"):
        body["output"] = _responses_output(by_id)
    else:
        body["content"] = _anthropic_content(by_id)
        body["stop_reason"] = "tool_use"
    return Raw(body)


def _chat_message(calls):
    tool_calls = []
    for call_id, (name, arguments) in calls.items():
        function = {"name": name, "arguments": json.dumps(arguments)}
        tool_calls.append({"id": call_id, "type": "function", "function": function})
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": tool_calls,
        "reasoning_content": "hm",
    }


def _responses_output(calls):
    output = [{"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "x"}]
    for call_id, (name, arguments) in calls.items():
        output.append(
            {
                "type": "function_call",
                "id": f"fc{call_id}",
                "call_id": call_id,
                "name": name,
                "arguments": json.dumps(arguments),
            }
        )
    return output


def _anthropic_content(calls):
    content = [{"type": "thinking", "thinking": "hm", "signature": "x"}]
    for call_id, (name, arguments) in calls.items():
        content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    return content


def results_in(call):
    """Give each round's tool results. It fails unless the history is as the API requires."""
    assert call.body["tools"]
    for tool in call.body["tools"]:
        assert {"run", "returns"}.isdisjoint([*tool, *tool.get("function", {})])
    rounds = []
    unanswered = []  # the ids of the calls that have no result yet
    for turn in call.messages:
        if turn.get("role") == "system":
            continue
        blocks = turn["content"] if isinstance(turn.get("content"), list) else []
        if turn.get("tool_calls"):  # Chat Completions: the calls
            assert turn["reasoning_content"] == "hm"
            assert unanswered == []
            unanswered = [tool_call["id"] for tool_call in turn["tool_calls"]]
            rounds.append([])
        elif turn.get("type") == "reasoning":  # Responses: the start of a round
            assert turn["encrypted_content"] == "x"
            assert unanswered == []
            rounds.append([])
        elif turn.get("type") == "function_call":  # Responses: a call
            unanswered.append(turn["call_id"])
        elif turn.get("role") == "tool" or turn.get("type") == "function_call_output":
            assert unanswered.pop(0) == turn.get("tool_call_id", turn.get("call_id"))
            rounds[-1].append(turn.get("content", turn.get("output")))
        elif turn["role"] == "assistant" and blocks:  # Anthropic: the calls
            assert blocks[0] == {"type": "thinking", "thinking": "hm", "signature": "x"}
            unanswered = [block["id"] for block in blocks[1:]]
        elif blocks:  # Anthropic: the results
            assert turn["role"] == "user"
            assert [block["tool_use_id"] for block in blocks] == unanswered
            for block in blocks:
                assert block.get("is_error", False) == block["content"].startswith("Error")
            unanswered = []
            rounds.append([block["content"] for block in blocks])
        else:
            assert unanswered == []
    assert unanswered == []
    return rounds


def agent(*rounds):
    """Give an `answer` that makes each round's calls in turn, and then says the last results."""

    def answer(call):
        try:
            results = results_in(call)
        except (AssertionError, LookupError) as error:
            return failure(400, f"bad shape: {error!r}")
        if len(results) < len(rounds):
            return calling(call.path, rounds[len(results)], len(results))
        return " | ".join(results[-1])

    return answer


def files_in(call):
    """Give the last turn's files and its text. A file is a URL, or (media type, bytes)."""
    endpoint = call.path.rpartition("/")[2]
    files = []
    text = ""
    for part in call.messages[-1]["content"]:
        kind = (endpoint, part["type"])
        if kind in (("messages", "text"), ("completions", "text"), ("responses", "input_text")):
            assert part["text"]
            text += part["text"]
        elif kind in (("messages", "image"), ("messages", "document")):
            files.append(_anthropic_file(part))
        else:
            files.append(_file_at(_openai_url(endpoint, part)))
    return files, text


def _anthropic_file(part):
    source = part["source"]
    if source["type"] == "url":
        return source["url"]
    assert (part["type"] == "document") == (source["media_type"] == "application/pdf")
    return source["media_type"], base64.b64decode(source["data"])


def _openai_url(endpoint, part):
    kind = (endpoint, part["type"])
    if kind == ("completions", "image_url"):
        return part["image_url"]["url"]
    if kind == ("completions", "file"):
        assert part["file"]["filename"]
        return part["file"]["file_data"]
    if kind == ("responses", "input_image"):
        assert part["detail"]
        return part["image_url"]
    assert kind == ("responses", "input_file")
    assert part["filename"]
    return part["file_data"]


def _file_at(url):
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    if data:
        return media_type, base64.b64decode(data)
    return url
