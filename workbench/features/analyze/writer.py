"""Asking the writer, and reading its replies in the shapes that models give them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from workbench.backends.errors import CallError
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.engine.job import Job
from workbench.features.analyze.modes import one_line
from workbench.graders.json_text import objects_in, parse_json
from workbench.graders.judging import Judge
from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, encodable, fold, shorten, to_json

_NAME_KEYS = ("name", "mode", "failure_mode", "title", "label")
_DESCRIPTION_KEYS = ("description", "summary", "definition")
_ITEM_KEYS = ("items", "ids", "item_ids", "failures", "members", "notes", "cases", "id", "item")
_CRITERIA_KEYS = ("criteria", "criterion", "rubric", "prompt")
_LONGEST_NAME = 80

T = TypeVar("T")


class NoUsableReply(Exception):
    """The writer's call failed, or its reply cannot be used. The message says which."""


class _Rejected(CallError):
    """The call worked, and its reply is not to be stored."""


class WrittenGroup(NamedTuple):
    """A group as the writer gave it, before its items are checked."""

    name: str
    description: str
    items: list[int | None]  # None for one that is no number


async def ask_writer(
    job: Job, writer: Judge, *, task: str, facts: Json, schema: Json, read: Callable[[str], T]
) -> T:
    """Give what `read` makes of the writer's reply. Raises NoUsableReply, or Cancelled.

    A reply for which `read` raises NoUsableReply is not stored, so the next try asks again.
    """

    def vet(reply: Reply) -> None:
        try:
            read(_whole_output(reply))
        except NoUsableReply as error:
            raise _Rejected(str(error), reply) from None

    takes_schema = writer.model.provider not in ("python", "local")  # the latter fills no lists
    params = {"schema": schema if takes_schema else None, **writer.params}
    params = {name: value for name, value in params.items() if value is not None}
    messages = (Message("system", task), Message("user", to_json(facts)))
    request = Request(writer.model, messages, params)
    try:
        reply = (await job.caller.ask(request, 0, "writer", vet=vet)).reply
    except _Rejected as error:
        raise NoUsableReply(str(error)) from None
    except CallError as error:
        raise NoUsableReply(f"the writer failed: {shorten(str(error), 200)}") from None
    return read(_whole_output(reply))


def _whole_output(reply: Reply) -> str:
    if reply.finish == "truncated":
        raise NoUsableReply("the writer's reply is cut off; raise its `max_tokens`")
    if reply.finish == "refusal":
        raise NoUsableReply("the writer refused")
    return reply.output


def read_groups(reply: str) -> list[WrittenGroup]:
    """Read a list of groups, under any key or none, or a mapping of names to items."""
    readings = [_groups_in(data) for data in _data_in(reply)]
    return max(reversed(readings), key=len, default=[])


def _data_in(reply: str) -> list[Any]:
    with suppress(ValueError):
        return [parse_json(reply, strict=False)]
    return list(objects_in(reply))


def _groups_in(data: object) -> list[WrittenGroup]:
    if isinstance(data, list):
        return [group for entry in data for group in _groups_in(entry)]
    if not isinstance(data, dict):
        return []
    name = _value_in(data, _NAME_KEYS)
    if isinstance(name, str):
        return _group(name, data)
    groups = []
    for key, value in data.items():
        if inner := _groups_in(value):
            groups += inner
        elif isinstance(value, dict):
            groups += _group(key, value)
        elif isinstance(value, list):
            groups += _group(key, {"items": value})
        elif key.isdecimal() and isinstance(value, str):
            groups += _group(value, {"items": key})
    return groups


def _group(name: str, keys: Json) -> list[WrittenGroup]:
    items = _value_in(keys, _ITEM_KEYS)
    if isinstance(items, str):
        items = items.split(",")
    elif not isinstance(items, list):
        items = [] if items is None else [items]
    name = shorten(one_line(name), _LONGEST_NAME)
    if not (name and items):
        return []
    description = shorten(one_line(as_text(_value_in(keys, _DESCRIPTION_KEYS))), 400)
    return [WrittenGroup(name, description, list(map(_number, items)))]


def _number(item: object) -> int | None:
    if isinstance(item, dict):
        item = _value_in(item, ("id", "item"))
    match = re.fullmatch(r"[#a-z ]{0,8}(\d{1,9})(\.0)?", as_text(item).strip().lower())
    return int(match[1]) if match else None


def _value_in(data: Mapping[str, object], keys: Sequence[str]) -> object:
    folded = {fold(key): value for key, value in data.items()}
    return next((folded[key] for key in keys if key in folded), None)


def read_criteria(reply: str) -> str:
    """Read criteria from a JSON object, or from plain text. Raises NoUsableReply."""
    found = _data_in(reply)
    objects = [data for data in found if isinstance(data, dict)]
    values = [_value_in(data, _CRITERIA_KEYS) for data in objects]
    criteria = next((value for value in reversed(values) if value), None)
    is_prose = not reply.lstrip().startswith(("{", "[", "`")) and '"criteria"' not in reply
    if criteria is None and is_prose:
        criteria = reply
    if isinstance(criteria, list):
        criteria = "\n".join(map(as_text, criteria))
    if not isinstance(criteria, str) or not criteria.strip():
        raise NoUsableReply("the writer's reply has no criteria")
    return encodable(Secrets().out_of(criteria.strip()))
