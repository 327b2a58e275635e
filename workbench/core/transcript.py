"""What a variant did with a case."""

from __future__ import annotations

from typing import NamedTuple

from workbench.core.model import Message, Reply


class Transcript(NamedTuple):
    """`messages` is the conversation before the `reply`, which is what graders see."""

    messages: tuple[Message, ...]
    reply: Reply
