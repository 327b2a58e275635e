"""What a variant did with a case."""

from collections.abc import Callable
from typing import NamedTuple

from workbench.core.model import Message, Reply


class Transcript(NamedTuple):
    """`prompt` gives the messages before the `reply`. They are rendered only for who asks."""

    reply: Reply
    prompt: Callable[[], tuple[Message, ...]] = tuple
