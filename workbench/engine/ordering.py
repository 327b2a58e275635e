"""Orders calls so that a service's prompt cache, or the embedded model's, gets hits."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import anyio

from workbench.core.messages import Message

T = TypeVar("T")

_HEAD = 200  # characters of a last turn that stand for a passage which cases may share
_CACHED_FROM = 4000  # characters; services cache no prefix under about 1,024 tokens
_WORTH_WARMING = 4  # calls
_LONGEST_WARMING = 10.0  # seconds


class CallQueue(Generic[T]):
    """A queue in which calls that start alike go together, and otherwise stay in order.

    A service caches a prefix only once it has read it. So where many calls share a long one, the
    first goes ahead, and the others wait for it.
    """

    def __init__(self, items: Iterable[T], messages_of: Callable[[T], Sequence[Message]]) -> None:
        self._messages_of = messages_of
        groups: dict[int, list[T]] = {}
        for item in items:
            *earlier, last = [message.content for message in messages_of(item)]
            head = last[:_HEAD] if len(last) > _HEAD else ""
            groups.setdefault(hash((*earlier, head)), []).append(item)
        self._groups = list(groups.values())

    async def work_through(self, call: Callable[[T], Awaitable[bool]], at_once: int) -> None:
        """Call each item, so many at once. `call` returns false to give up."""
        turns = self._turns()

        async def work() -> None:
            for item, position, warm in turns:
                if warm is not None and position and not warm.is_set():
                    with anyio.move_on_after(_LONGEST_WARMING):
                        await warm.wait()
                    warm.set()
                goes_on = await call(item)
                if warm is not None:
                    warm.set()
                if not goes_on:
                    return

        async with anyio.create_task_group() as workers:
            for _ in range(min(at_once, sum(map(len, self._groups)))):
                workers.start_soon(work)

    def _turns(self) -> Iterator[tuple[T, int, anyio.Event | None]]:
        """Each item, its position in its group, and the event that the group's cache is warm."""
        for group in self._groups:
            warm = anyio.Event() if self._worth_warming(group) else None
            for position, item in enumerate(group):
                yield item, position, warm

    def _worth_warming(self, group: list[T]) -> bool:
        if len(group) < _WORTH_WARMING:
            return False
        first, last = (self._messages_of(item) for item in (group[0], group[-1]))
        texts = ["".join(turn.content for turn in messages) for messages in (first, last)]
        return texts[0][:_CACHED_FROM] == texts[1][:_CACHED_FROM] and len(texts[0]) >= _CACHED_FROM
