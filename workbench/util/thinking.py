"""The thinking that some models write before their answer."""

import re

_OPENING = re.compile(r"\s*(?:<(think|thinking|thought)>|\[(THINK)\])", re.IGNORECASE)
# Where a chat template opens the block, the reply holds only its end. A quoted tag ends nothing.
_LONE_END = re.compile(r"""(?<![`"' ])</think>|(?<![`"'])</think>(?![`"' ])""")


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking at the start of a reply, and the rest. A block that never ends is all thinking.

    >>> split_thinking("<think>maybe no</think>\\nyes"), split_thinking("Use <think> tags.")
    (('maybe no', 'yes'), ('', 'Use <think> tags.'))
    """
    thoughts = []
    is_prose = "</think>" in text and not text.lstrip().startswith(("{", "`"))
    if is_prose and "<think>" not in text and (end := _LONE_END.search(text)):
        thoughts, text = [text[: end.start()].strip()], text[end.end() :].lstrip()
    while opening := _OPENING.match(text):
        tags = f"<(/?){opening[1]}>" if opening[1] else r"\[(/?)THINK\]"
        closing, after = _end_of_block(text, tags)
        thoughts.append(text[opening.end() : closing].strip())
        text = text[after:].lstrip()
    return "\n\n".join(filter(None, thoughts)), text


def _end_of_block(text: str, tags: str) -> tuple[int, int]:
    """Where the tag stands that closes the first. If too few close, it is the last that does."""
    depth, last = 0, (len(text), len(text))
    for tag in re.finditer(tags, text, re.IGNORECASE):
        depth += -1 if tag[1] else 1
        if tag[1]:
            last = tag.span()
        if depth == 0:
            break
    return last
