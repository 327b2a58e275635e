"""A model that calls tools, in each API's form, behind checks of the shapes that it is sent."""

import base64
import io
import json

from PIL import Image

from tests.support.service import Raw, completed, failure


def picture(colour="red", kind="PNG", size=(40, 30)):
    Image.new("RGB", size, colour).save(content := io.BytesIO(), kind)
    return content.getvalue()


def calling(path, calls, step):
    """An answer with these (name, arguments), after reasoning that must be sent back."""
    body = completed(path, "")
    calls = [(f"id-{step}-{i}", name, arguments) for i, (name, arguments) in enumerate(calls)]
    if path.endswith("/chat/completions"):
        listed = [
            {"id": i, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
            for i, n, a in calls
        ]
        message = {"role": "assistant", "content": None, "tool_calls": listed}
        body["choices"] = [{"message": message | {"reasoning_content": "hm"}}]
    elif path.endswith("/responses"):
        body["output"] = [{"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "x"}]
        body["output"] += [
            {"type": "function_call", "id": f"fc{i}", "call_id": i, "name": n}
            | {"arguments": json.dumps(a)}
            for i, n, a in calls
        ]
    else:
        body["content"] = [{"type": "thinking", "thinking": "hm", "signature": "x"}]
        body["content"] += [
            {"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls
        ]
        body["stop_reason"] = "tool_use"
    return Raw(body)


def results_in(call):
    """Each round's tool results. Fails unless the history is as the API requires."""
    assert call.body["tools"]
    assert not any({"run", "returns"} & {*t, *t.get("function", {})} for t in call.body["tools"])
    turns = [turn for turn in call.messages if turn.get("role") != "system"]
    rounds, asked = [], []
    for turn in turns:
        blocks = turn["content"] if isinstance(turn.get("content"), list) else []
        if turn.get("tool_calls"):
            assert (turn["reasoning_content"], asked) == ("hm", [])
            asked, rounds = [c["id"] for c in turn["tool_calls"]], [*rounds, []]
        elif turn.get("type") == "reasoning":
            assert (turn["encrypted_content"], asked) == ("x", [])
            rounds.append([])
        elif turn.get("type") == "function_call":
            asked.append(turn["call_id"])
        elif turn.get("role") == "tool" or turn.get("type") == "function_call_output":
            assert asked.pop(0) == turn.get("tool_call_id", turn.get("call_id"))
            rounds[-1].append(turn.get("content", turn.get("output")))
        elif turn["role"] == "assistant" and blocks:
            assert blocks[0] == {"type": "thinking", "thinking": "hm", "signature": "x"}
            asked = [block["id"] for block in blocks[1:]]
        elif blocks:
            assert (turn["role"], [block["tool_use_id"] for block in blocks]) == ("user", asked)
            assert all(b.get("is_error", False) == b["content"].startswith("Error") for b in blocks)
            asked, rounds = [], [*rounds, [block["content"] for block in blocks]]
        else:
            assert asked == []
    assert asked == []
    return rounds


def agent(*rounds):
    """Makes each round's calls in turn, then says the last results."""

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
    """The last turn's (media type, bytes) or URLs, and its text, by each API's own form."""
    files, text = [], ""
    for part in call.messages[-1]["content"]:
        kind = call.path.rpartition("/")[2], part["type"]
        if kind in (("messages", "text"), ("completions", "text"), ("responses", "input_text")):
            assert part["text"]
            text += part["text"]
        elif kind in (("messages", "image"), ("messages", "document")):
            source = part["source"]
            if source["type"] == "url":
                files.append(source["url"])
            else:
                assert (kind[1] == "document") == (source["media_type"] == "application/pdf")
                files.append((source["media_type"], base64.b64decode(source["data"])))
        else:
            url = {
                ("completions", "image_url"): lambda p: p["image_url"]["url"],
                ("completions", "file"): lambda p: p["file"]["filename"] and p["file"]["file_data"],
                ("responses", "input_image"): lambda p: p["detail"] and p["image_url"],
                ("responses", "input_file"): lambda p: p["filename"] and p["file_data"],
            }[kind](part)
            head, _, data = url.removeprefix("data:").partition(";base64,")
            files.append((head, base64.b64decode(data)) if data else url)
    return files, text
