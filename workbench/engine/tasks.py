"""Does one piece of work for each of many things, several at a time."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from workbench.engine.caller import Caller

T = TypeVar("T")
R = TypeVar("R")


async def for_each(
    items: Sequence[T], work: Callable[[T], Awaitable[R]], caller: Caller, step: str
) -> list[R]:
    """The results, in order. `step` names the work in the progress bar."""
    results: dict[int, R] = {}
    waiting = enumerate(items)

    async def worker() -> None:
        for index, item in waiting:
            results[index] = await work(item)
            caller.progress.done += 1

    if items:
        caller.progress.begin(step, len(items))
    async with anyio.create_task_group() as workers:
        for _ in range(min(caller.width, len(items))):
            workers.start_soon(worker)
    return [results[index] for index in range(len(items))]
