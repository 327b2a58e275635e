"""Lists that were typed as one text."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator

from workbench.util.values import Number, as_text

_SEPARATOR = re.compile(r"[;|\n；]")  # in a text that has one, a comma separates nothing
_COMMA = re.compile(r"[，、]|(?<!\d),|,(?!\d{3}(?!\d))")  # not the one in 2,500
_QUOTED = r"""'[^']*'|"[^"]*\""""
_AS_NUMPY_PRINTS = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\]")  # ['a' 'b']
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;|\n→]|-?>)\s*")  # punctuation, or an arrow


def listed_values(value: object) -> list[str]:
    """The distinct texts in a list, or in a list that was typed into one cell.

    >>> listed_values("refund, $2,500，退款"), listed_values("a, b; c"), listed_values('["a, b"]')
    (['refund', '$2,500', '退款'], ['a, b', 'c'], ['a, b'])
    """
    items = value if isinstance(value, list | tuple | set) else _split(as_text(value).strip())
    texts = [as_text(item).strip() for item in items]
    return list(dict.fromkeys(text for text in texts if text))


def _split(text: str) -> Iterable[object]:
    if text.startswith("[") and text.endswith("]"):
        return _split_bracketed(text)
    if _SEPARATOR.search(text):
        return _SEPARATOR.split(text)
    return _COMMA.split(text)


def _split_bracketed(text: str) -> Iterable[object]:
    """Read a list as JSON, or else as NumPy or Python prints one."""
    with suppress(ValueError, RecursionError):
        items: list[object] = json.loads(text, parse_float=Number)
        return items
    if _AS_NUMPY_PRINTS.fullmatch(text):
        return [quoted[1:-1] for quoted in re.findall(_QUOTED, text)]
    return [part.strip(" '\"") for part in _COMMA.split(text[1:-1])]


def split_names(value: object) -> object:
    """The names in a text, in order. Anything but a text stays as it is."""
    if not isinstance(value, str):
        return value
    return [part for part in _BETWEEN_NAMES.split(value.strip()) if part]


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
