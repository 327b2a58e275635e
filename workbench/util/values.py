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

YES, NO = ("true", "yes", "y", "x", "1"), ("false", "no", "n", "0")  # as typed into a cell
DEEPEST = 100  # levels of nesting in any input
TOO_DEEP = f"this is nested over {DEEPEST} levels deep. Flatten it."

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?")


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
    return str(value) if isinstance(value, str) else as_data(value)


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
    """The list or mapping that a table's cell spells, as JSON or as Python prints it; else itself.

    >>> data_in("['a', 'b']"), data_in("[note]")
    (['a', 'b'], '[note]')
    """
    if isinstance(value, str) and (text := value.strip())[:1] + text[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            data = json.loads(text, parse_float=Number)
            return value if too_deep(data) else data
        if "'" in text and not re.search(r"""['"]\s+['"]|\\[^\\'"ntux]""", text):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                data = ast.literal_eval(text)
                return data if isinstance(data, list | dict) else value
    return value


def as_number(value: object) -> float | None:
    """A number, or one that was typed into a cell with a decimal point or comma.

    >>> as_number("4,5"), as_number("good")
    (4.5, None)
    """
    try:
        number = float(value if isinstance(value, Real) else as_text(value).replace(",", "."))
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
        nests = [each for each in level if isinstance(each, dict | list | tuple)]
        if not nests:
            return False
        unique = {id(each): each for each in nests}.values()
        level = [x for each in unique for x in (each.values() if isinstance(each, dict) else each)]
    return True


_to_hash = json.JSONEncoder(default=as_text).encode


def digest(value: object) -> str:
    """A stable hash of JSON data. The order of keys counts."""
    return hashlib.sha256(_to_hash(value).encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name with its letter case and spacing evened out.

    >>> fold(" Last Answer")
    'last_answer'
    """
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts v2 before v10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.lower())]


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quote(value: object, limit: int = 80) -> str:
    """A value, quoted and cut short, for use in a message."""
    return repr(shorten(str(as_text(value)), limit))


def json_data(value: object) -> Any:
    """A user's value as the store will give it back. Raises ValueError if it cannot be kept."""

    def plain(part: Any) -> object:
        from pydantic_core import to_jsonable_python

        if isinstance(part, Mapping):
            return dict(part)
        if isinstance(part, set | frozenset):  # in the same order in every process
            return sorted(part, key=as_text)
        if isinstance(part, bytes | bytearray):
            return _text_in(part)
        return to_jsonable_python(part, by_alias=False, fallback=_unknown_object)

    try:
        text = encodable(json.dumps(value, default=plain, ensure_ascii=False))
        data = json.loads(text, parse_constant=lambda _: None)
    except (TypeError, RecursionError, UnicodeError) as error:
        raise ValueError(str(error)) from None
    if too_deep(data):
        raise ValueError(TOO_DEEP)
    return data


def _text_in(content: bytes | bytearray) -> str:
    with suppress(UnicodeError):
        if not _CONTROL.search(text := content.decode().replace("\r", "")):
            return text
    raise ValueError("it holds bytes that are no text. Give a description, or a path")


def _unknown_object(value: Any) -> object:
    """NumPy's and pandas' values as lists, and any other as its text, if it has one of its own."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if re.fullmatch(r"<.* at 0x\w+>", text := str(value)):
        raise ValueError(f"a {type(value).__name__} has no JSON form. Give its text or its data")
    return text
