"""Lists that were typed as one text."""

import json
import re
from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator

from workbench.util.values import Number, as_text

_COMMA = re.compile(r"[，、]|(?<!\d),|,(?!\d{3}(?!\d))")  # not the one in 2,500
_QUOTED = r"""'[^']*'|"[^"]*\""""
_AS_NUMPY_PRINTS = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\]")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;|\n→]|-?>)\s*")


def listed_values(value: object) -> list[str]:
    """A list, or the list that was typed into one cell.

    >>> listed_values("refund, $2,500，退款"), listed_values("a, b; c"), listed_values('["a, b"]')
    (['refund', '$2,500', '退款'], ['a, b', 'c'], ['a, b'])
    """
    if not isinstance(value, list | tuple | set):
        text = as_text(value).strip()
        value = re.split(r"[;|\n；]", text) if re.search(r"[;|\n；]", text) else _COMMA.split(text)
        if text.startswith("[") and text.endswith("]"):
            value = [part.strip(" '\"") for part in _COMMA.split(text[1:-1])]  # as Python prints it
            if _AS_NUMPY_PRINTS.fullmatch(text):
                value = [item[1:-1] for item in re.findall(_QUOTED, text)]
            with suppress(ValueError, RecursionError):
                value = json.loads(text, parse_float=Number)
    return list(dict.fromkeys(text for item in value if (text := as_text(item).strip())))


def split_names(value: object) -> object:
    """The names in a text, in order. Anything but a text stays as it is."""
    if not isinstance(value, str):
        return value
    return [part for part in _BETWEEN_NAMES.split(value.strip()) if part]


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
