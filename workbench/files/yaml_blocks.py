"""A text as a block in YAML, so that a change to one of its lines changes one line of the file."""

import re
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.files.yaml_tree import parse_yaml

_SPACE = re.compile(r"(\s+)")


class YamlBlock(NamedTuple):
    """A block of text: its header, such as `|-`, and its indented lines."""

    header: str
    body: str


def block_of(text: str, *, indent: str, folded_body: str = "") -> YamlBlock | None:
    """Write a text as a block, or give None if no block would read back as that text.

    `folded_body` has the lines of the `>` block that it replaces, whose line breaks are kept.
    """
    content = text.rstrip("\n")
    last_breaks = len(text) - len(content)
    chomping = {0: "-", 1: ""}.get(last_breaks, "+")
    ending = "\n" * max(last_breaks, 1)
    lines = [indent + line if line else "" for line in content.split("\n")]
    blocks = [YamlBlock(f"|{chomping}", "\n".join(lines) + ending)]
    if folded_body:
        body = indent + _refolded(folded_body, content, indent) + ending
        blocks.insert(0, YamlBlock(f">{chomping}", body))
    return next((block for block in blocks if content and _read(block) == text), None)


def _read(block: YamlBlock) -> object:
    with suppress(InputError):
        return parse_yaml(f"text: {block.header}\n{block.body}", Place())["text"]
    return None


def _refolded(body: str, text: str, indent: str) -> str:
    """Write a text as a folded block, with the old line breaks between the words that stay."""
    typed = _SPACE.split(body.strip())
    old = _SPACE.split(str(_read(YamlBlock(">-", body))).strip())
    new = _SPACE.split(text)
    parts = [part + "\n" + indent if "\n" in part else part for part in new]
    if len(typed) == len(old):
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        for old_start, new_start, size in matcher.get_matching_blocks():
            parts[new_start : new_start + size] = typed[old_start : old_start + size]
    return "".join(parts)
