"""An app that gives its answer in pieces, from a generator or an SDK's stream."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import Any

from workbench.util.values import quote


def to_its_end(function: Callable[..., Any]) -> Callable[..., Any]:
    """The app's function, made to read a stream that it gives, and to give the whole text."""

    async def call_async(**arguments: object) -> object:
        return await _read_async(function(**arguments))

    def call(**arguments: object) -> object:
        result = function(**arguments)
        if inspect.isawaitable(result) or isinstance(_output_of(result), AsyncIterator):
            return _read_async(result)
        return _read(result)

    return call_async if inspect.iscoroutinefunction(function) else call


async def _read_async(result: Awaitable[object] | object) -> object:
    if inspect.isawaitable(result):
        result = await result
    output = _output_of(result)
    if isinstance(output, AsyncIterator):
        return _with_output(result, _joined([piece async for piece in output]))
    if hasattr(output, "stream_events") and hasattr(output, "final_output"):
        async for _ in output.stream_events():  # the Agents SDK has no answer until then
            pass
    return _read(result)


def _read(result: object) -> object:
    output = _output_of(result)
    if isinstance(output, Iterator):
        return _with_output(result, _joined(list(output)))
    return result


def _output_of(result: object) -> Any:
    return result.get("output") if isinstance(result, Mapping) else result


def _with_output(result: object, text: str) -> object:
    return {**result, "output": text} if isinstance(result, Mapping) else text


def _joined(pieces: list[object]) -> str:
    for piece in pieces:
        if not isinstance(piece, str | None):
            raise TypeError(
                f"it yielded {quote(type(piece).__name__)} instead of text. "
                "Yield the text of each piece"
            )
    return "".join(piece for piece in pieces if isinstance(piece, str))
