"""A key, a case and vendors' answers, for the tests of providers."""

from tests.support.service import Raw

KEY = "k3y-0f-the-t3st"
ONE_CASE = [{"id": "a", "input": "a", "expected": "a"}]
PRICE = {"input": 1, "output": 10}


def chat(stop="stop", usage=None, **message):
    """An answer in Chat Completions' form, with these keys in its message."""
    choice = {"message": {"role": "assistant", "content": "a"} | message, "finish_reason": stop}
    counts = {"prompt_tokens": 100, "completion_tokens": 10} | (usage or {})
    return Raw({"choices": [choice], "usage": counts})


def claude(stop, *blocks):
    """An answer in Anthropic's form. A block that is a string becomes a text block."""
    content = []
    for block in blocks:
        if isinstance(block, str):
            content.append({"type": "text", "text": block})
        else:
            content.append(block)
    usage = {"input_tokens": 100, "output_tokens": 10}
    return Raw({"content": content, "stop_reason": stop, "usage": usage})
