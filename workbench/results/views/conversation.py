"""Where two transcripts part."""

from itertools import zip_longest
from typing import NamedTuple

from workbench.core.transcript import Transcript


def parting(first: Transcript | None, second: Transcript | None) -> tuple[int | None, int | None]:
    """Give the position of the first step that differs, in each of two transcripts.

    A differing tool call comes before any difference in wording. A position is None where there
    is no such step. The first turn is not compared, since it is the variant's own. An app's inner
    steps are compared only if both transcripts have some.
    """
    if not first or not second:
        return None, None
    with_inner = _has_inner_steps(first) and _has_inner_steps(second)
    positions = _first_difference(_tool_calls(first), _tool_calls(second))
    if positions != (None, None):
        return positions
    return _first_difference(_comparable(first, with_inner), _comparable(second, with_inner))


def _first_difference(
    first: list["_Compared"], second: list["_Compared"]
) -> tuple[int | None, int | None]:
    for one, other in zip_longest(first, second):
        if one is None:
            return None, other.position
        if other is None:
            return one.position, None
        if one.content != other.content:
            return one.position, other.position
    return None, None


def _has_inner_steps(transcript: Transcript) -> bool:
    return any(step.is_inner for step in transcript.steps)


class _Compared(NamedTuple):
    """A step of a transcript, without what differs between any two, such as the ids of calls."""

    position: int
    content: object


def _tool_calls(transcript: Transcript) -> list[_Compared]:
    return [
        _Compared(position, (call.name, call.arguments))
        for position, step in enumerate(transcript.steps)
        for call in step.message.tool_calls
    ]


def _comparable(transcript: Transcript, with_inner: bool) -> list[_Compared]:
    compared = []
    for position, step in enumerate(transcript.steps):
        if position > 0 and (with_inner or not step.is_inner):
            message = step.message
            calls = [(call.name, call.arguments) for call in message.tool_calls]
            compared.append(_Compared(position, (message.role, message.content, calls)))
    return compared
