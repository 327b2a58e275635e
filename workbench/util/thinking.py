"""The thinking that some models write before their answer."""

import re

_START_TAG = re.compile(r"\s*(?:<(think|thinking|thought)>|\[(THINK)\])", re.IGNORECASE)
# Where a chat template opens the block, the reply holds only its end. A quoted tag ends nothing.
_LONE_END = re.compile(r"""(?<![`"' ])</think>|(?<![`"'])</think>(?![`"' ])""")


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking at the start of a reply, and the rest. A block that never ends is all thinking.

    >>> split_thinking("<think>maybe no</think>\\nyes"), split_thinking("Use <think> tags.")
    (('maybe no', 'yes'), ('', 'Use <think> tags.'))
    """
    thoughts = []
    if end_tag := _lone_end_tag(text):
        thoughts.append(text[: end_tag.start()].strip())
        text = text[end_tag.end() :].lstrip()
    while start_tag := _START_TAG.match(text):
        either_tag = f"<(/?){start_tag[1]}>" if start_tag[1] else r"\[(/?)THINK\]"
        thought_end, rest_start = _span_of_end_tag(text, either_tag)
        thoughts.append(text[start_tag.end() : thought_end].strip())
        text = text[rest_start:].lstrip()
    return "\n\n".join(filter(None, thoughts)), text


def without_thinking(text: str) -> str:
    """The rest that `split_thinking` gives. Most replies have no tag, and are not searched."""
    if "<" in text or "[" in text:
        return split_thinking(text)[1]
    return text


def _lone_end_tag(text: str) -> re.Match[str] | None:
    """Find a `</think>` that has no start tag, unless the reply is JSON or code."""
    if "</think>" not in text or "<think>" in text:
        return None
    if text.lstrip().startswith(("{", "`")):
        return None
    return _LONE_END.search(text)


def _span_of_end_tag(text: str, either_tag: str) -> tuple[int, int]:
    """Where the tag stands that closes the first. If too few close, it is the last that does.

    `either_tag` matches a start tag or an end tag, and its group holds the end tag's slash.
    """
    depth = 0
    span = (len(text), len(text))
    for tag in re.finditer(either_tag, text, re.IGNORECASE):
        if tag[1]:
            depth -= 1
            span = tag.span()
        else:
            depth += 1
        if depth == 0:
            break
    return span
