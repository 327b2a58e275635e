"""The inputs of a logged call, with the turns that came before its last one."""

from collections.abc import Mapping
from typing import Any

from workbench.conversations.recorded_turns import readable_turns
from workbench.conversations.tool_rounds import paired
from workbench.conversations.turns import as_written, is_conversation
from workbench.core.messages import Message
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text, data_in, fold, is_blank

_HISTORY = "history"  # the field for earlier turns, where no variant names one


def history_field(suite: Suite) -> str:
    return next((v.history for v in suite.variants.values() if v.history), _HISTORY)


def logged_inputs(entry: Mapping[str, Any], suite: Suite) -> Json:
    fields = entry.get("fields")
    if not isinstance(fields, dict):
        fields = {"input": entry.get("input")}
    name = history_field(suite)
    if name in fields or any(map(is_conversation, fields.values())):
        return fields
    column = entry.get(name, entry.get(fold(name)))
    if is_conversation(column):
        return {name: data_in(column), **fields}
    if earlier := _earlier_turns(entry, suite):
        return {name: [as_written(turn) for turn in earlier], **fields}
    return fields


def _earlier_turns(entry: Mapping[str, Any], suite: Suite) -> list[Message]:
    """Read what was said before the input, in the entry's transcript or else in its prompt."""
    turns = _spoken(entry.get("transcript"))
    if not turns and "prompt_version" not in entry:  # which marks a prompt made of the fields
        turns = _spoken(entry.get("prompt"))
    asked = as_text(entry.get("input")).strip()
    user_turns = [index for index, turn in enumerate(turns) if turn.role == "user"]
    if is_blank(asked) or not user_turns or asked not in turns[user_turns[-1]].content:
        return []
    earlier = turns[: user_turns[-1]]
    for variant in suite.variants.values():
        examples = [turn for turn in variant.turns[:-1] if turn.role != "system"]
        if examples and earlier[: len(examples)] == examples:
            return earlier[len(examples) :]
    return earlier


def _spoken(value: object) -> list[Message]:
    """Give the turns that a case can hold: texts, and the tool calls that have results."""
    turns = data_in(value)
    if not isinstance(turns, list):
        return []
    messages = paired(readable_turns(turns, earlier_calls=()), drop_unpaired=True)
    return [message for message in messages if message.role != "system"]
