"""Values as users typed them.

`007`, `no` and `1.50` must reach a prompt unchanged, while `max_tokens: 200` must reach an API as
a number. So readers leave unquoted scalars as `Plain` text, and the code that knows what a value
is for picks `as_typed` or `as_data`.
"""

import ast
import datetime
import hashlib
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Real
from typing import Any, Self

Json = dict[str, Any]  # a JSON object, whose keys its reader knows

YES = ("true", "yes", "y", "x", "1")  # as typed into a cell
NO = ("false", "no", "n", "0")
DEEPEST = 100  # levels of nesting in any input
TOO_DEEP = f"this is nested over {DEEPEST} levels deep. Flatten it."

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Numbers as JSON spells them, so that a code such as 007 is not one. `.5` counts too.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?")
# What Python would misread in a list: texts with no comma between them, or an unusual escape.
_NOT_PYTHONS_REPR = r"""['"]\s+['"]|\\[^\\'"ntux]"""
_DEFAULT_REPR = r"<.* at 0x\w+>"


class Plain(str):
    """An unquoted YAML scalar: text that may stand for a number or a boolean."""

    __slots__ = ()


class Number(float):
    """A decimal number that remembers its spelling."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str | float) -> Self:
        number = super().__new__(cls, text)
        number.text = str(text)
        return number


class LocatedDict(dict[str, Any]):
    """A mapping from a file, with the line of each key."""

    lines: dict[str, int]


class LocatedList(list[Any]):
    """A list from a file, with the line of each item."""

    lines: dict[int, int]


def as_data(value: object) -> Any:
    """The value with its unquoted numbers and booleans read as such.

    >>> as_data({"n": Plain("2"), "code": Plain("007"), "on": Plain("true")})
    {'n': 2, 'code': '007', 'on': True}
    """
    if isinstance(value, Plain):
        if _INTEGER.fullmatch(value):
            return int(value)
        if _DECIMAL.fullmatch(value):
            return Number(value)
        return {"true": True, "false": False}.get(value.lower(), str(value))
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return value


def as_typed(value: object) -> Any:
    """A scalar as the text that was typed; a list or a mapping as data."""
    if isinstance(value, str):
        return str(value)
    return as_data(value)


def as_text(value: object) -> str:
    """The text that stands for a value in a prompt or a table.

    >>> as_text(None), as_text(Number("1.50")), as_text(["é", 1])
    ('', '1.50', '["é", 1]')
    """
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Number):
        return value.text
    if isinstance(value, bool | dict | list | tuple):
        return to_json(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def data_in(value: object) -> Any:
    """Read a table's cell as a list or mapping, in JSON or as Python prints it.

    Any other value stays as it is.

    >>> data_in("['a', 'b']"), data_in("[note]")
    (['a', 'b'], '[note]')
    """
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    with suppress(ValueError, RecursionError):
        data = json.loads(text, parse_float=Number)
        return value if too_deep(data) else data
    if "'" in text and not re.search(_NOT_PYTHONS_REPR, text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            data = ast.literal_eval(text)
            if isinstance(data, list | dict):
                return data
    return value


def as_number(value: object) -> float | None:
    """Read a finite number, which may be typed with a decimal point or comma, or give None.

    >>> as_number("4,5"), as_number("good")
    (4.5, None)
    """
    try:
        if not isinstance(value, Real):
            value = as_text(value).replace(",", ".")
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def is_blank(value: object) -> bool:
    """Whether a value is missing. Zero and false are values."""
    return value is None or (isinstance(value, str) and not value.strip())


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def encodable(text: str) -> str:
    """The text without the half surrogate pairs that JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def too_deep(value: object) -> bool:
    """Whether lists and mappings nest past the limit, which keeps every recursion safe."""
    level = [value]
    for _ in range(DEEPEST + 1):
        # By identity, since YAML aliases can put one list in very many places.
        containers = {id(item): item for item in level if isinstance(item, dict | list | tuple)}
        if not containers:
            return False
        level = []
        for container in containers.values():
            if isinstance(container, dict):
                level.extend(container.values())
            else:
                level.extend(container)
    return True


json_to_hash = json.JSONEncoder(default=as_text).encode


def digest(value: object) -> str:
    """A stable hash of JSON data. The order of keys counts."""
    return digest_of_json(json_to_hash(value))


def digest_of_json(text: str) -> str:
    """The `digest` of data that `json_to_hash` has written already."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name with its letter case and spacing evened out.

    >>> fold(" Last Answer")
    'last_answer'
    """
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts v2 before v10."""
    parts = re.split(r"(\d+)", name.lower())
    return [int(part) if part.isdecimal() else part for part in parts]


def shorten(text: str, limit: int = 80) -> str:
    """The text, cut to at most `limit` characters. An ellipsis shows the cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def quote(value: object, limit: int = 80) -> str:
    """A value, quoted and cut short, for use in a message."""
    return repr(shorten(str(as_text(value)), limit))


def json_data(value: object) -> Any:
    """A user's value as the store will give it back. Raises ValueError if it cannot be kept."""
    try:
        text = encodable(json.dumps(value, default=_json_form, ensure_ascii=False))
        data = json.loads(text, parse_constant=lambda _: None)  # NaN and infinity become null
    except (TypeError, RecursionError, UnicodeError) as error:
        raise ValueError(str(error)) from None
    if too_deep(data):
        raise ValueError(TOO_DEEP)
    return data


def _json_form(value: Any) -> object:
    """Convert a value that the `json` module cannot write into one that it can."""
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):  # in the same order in every process
        return sorted(value, key=as_text)
    if isinstance(value, bytes | bytearray):
        return _text_in(value)
    if isinstance(value, BaseModel):  # `model_dump` also builds a class that defers its build
        return value.model_dump(mode="json", by_alias=False, fallback=_unknown_object)
    return to_jsonable_python(value, by_alias=False, fallback=_unknown_object)


def _text_in(content: bytes | bytearray) -> str:
    with suppress(UnicodeError):
        text = content.decode().replace("\r", "")
        if not _CONTROL.search(text):
            return text
    raise ValueError("it holds bytes that are not text. Give a description, or a path")


def _unknown_object(value: Any) -> object:
    """NumPy's and pandas' values as lists, and any other as its text, if it has one of its own."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "model_dump"):
        return value.model_dump()
    text = str(value)
    if re.fullmatch(_DEFAULT_REPR, text):
        raise ValueError(f"a {type(value).__name__} has no JSON form. Give its text or its data")
    return text
