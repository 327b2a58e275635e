"""What can pass between the two processes. Neither has the other's classes."""

from collections.abc import AsyncIterator, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Reply
from workbench.util.values import json_data

_SIMPLE = (type(None), bool, int, float, str, bytes, Decimal, date, datetime, time, timedelta)


class Handle(NamedTuple):
    """Stands for an object that stays in the old process: an environment, or a part of one."""

    environment: int
    position: int


class Callback(NamedTuple):
    """Stands for a function that stays in today's process: an app's `ask`, or its handler."""

    number: int


def is_plain(value: object) -> bool:
    """Whether a value is made of Python's own types alone, so that a copy is as good as it."""
    if type(value) is dict:
        return all(map(is_plain, value.items()))
    if isinstance(value, list | tuple | set | frozenset) and type(value).__module__ == "builtins":
        return all(map(is_plain, value))
    return type(value) in _SIMPLE


def as_result(value: object) -> object:
    """What a function gave, with the user's objects as the data that the store would keep."""
    if isinstance(value, Reply | Message | ToolCall) or type(value) in _SIMPLE:
        return value
    if isinstance(value, Iterator | AsyncIterator):
        return iter(())  # a stream is refused, whatever it holds
    if isinstance(value, Mapping):
        return {as_result(key): as_result(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_result(item) for item in value]
    return json_data(value)
