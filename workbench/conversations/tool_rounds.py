"""Pairs tool calls with their results, as every API requires of the turns that it is sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall

# Anthropic limits the characters of a call's id, and Chat Completions its length.
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def paired(turns: Sequence[Message], *, drop_unpaired: bool) -> list[Message]:
    """Put each round's calls into one turn, each with an id of its own, and their results next.

    A call with no result, or the reverse, raises InputError unless `drop_unpaired` is set.
    """
    if not any(turn.tool_calls or turn.answers for turn in turns):
        return list(turns)
    messages: list[Message] = []
    used_ids: set[str] = set()
    for group in _rounds(turns):
        if group[0].tool_calls or group[0].answers:
            messages += _paired_round(group, used_ids, drop_unpaired=drop_unpaired)
        else:
            messages += group
    return messages


def _rounds(turns: Sequence[Message]) -> Iterator[list[Message]]:
    """Group the turns that call tools with the results after them. Any other turn is alone."""
    group: list[Message] = []
    open_calls = 0
    for turn in turns:
        belongs = turn.answers is not None or (turn.role == "assistant" and open_calls > 0)
        if group and not (belongs and group[0].tool_calls):
            yield group
            group = []
            open_calls = 0
        group.append(turn)
        open_calls += len(turn.tool_calls) - (turn.answers is not None)
    yield group


def _paired_round(
    group: Sequence[Message], used_ids: set[str], *, drop_unpaired: bool
) -> list[Message]:
    waiting = [turn for turn in group if turn.answers is not None]
    asked = [call for turn in group for call in turn.tool_calls]
    ids = {call.id for call in asked if call.id}
    calls = []
    results = []
    for call in asked:
        result = _take_result(call, waiting, ids)
        if result is not None:
            calls.append(_portable(call, used_ids))
            results.append(replace(result, answers=calls[-1]))
        elif not drop_unpaired:
            raise InputError(
                f"the call of {call.name!r} has no result, and a model's API requires one. "
                "Add a turn {role: tool, content} after it, or leave the call out."
            )
    if waiting and not drop_unpaired:
        raise InputError("a tool's result does not follow its call. Put it right after that call.")
    text = "\n\n".join(turn.content for turn in group if turn.answers is None and turn.content)
    if not (text or calls):
        return []
    return [Message("assistant", text, tool_calls=tuple(calls)), *results]


def _take_result(call: ToolCall, waiting: list[Message], ids: set[str]) -> Message | None:
    """Take the result with the call's id, or else the first that can be no other call's."""
    answered = [result.answers for result in waiting if result.answers is not None]
    for index, other in enumerate(answered):
        if call.id and other.id == call.id:
            return waiting.pop(index)
    for index, other in enumerate(answered):
        has_other_id = other.id in ids or (other.id and call.id)
        if not has_other_id and other.name in ("", call.name):
            return waiting.pop(index)
    return None


def _portable(call: ToolCall, used_ids: set[str]) -> ToolCall:
    """Give a call whose id and arguments every API takes."""
    call_id = call.id
    if call_id in used_ids or not _PORTABLE_ID.fullmatch(call_id):
        fresh_ids = (f"call{number:05}" for number in count(len(used_ids) + 1))
        call_id = next(each for each in fresh_ids if each not in used_ids)
    used_ids.add(call_id)
    arguments = call.arguments
    if arguments is None:
        arguments = {}
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    return ToolCall(call.name, arguments, call_id)
