"""How a file differs from what `export` would write."""

import difflib
import json
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.runtime.prompt_file import read_json_object
from workbench.util.secrets import Secrets
from workbench.util.values import Json, shorten

_ABSENT = object()
_SHOWN = 200  # characters of a value
_MOST_LINES = 40  # of a text's diff


def file_differences(path: Path, wanted: Json) -> list[str]:
    """List what differs, with its place. The layout of the JSON does not count."""
    try:
        found = read_json_object(path)
    except InputError as error:
        return [str(error)]
    return list(_differences(Secrets().out_of(found), wanted, place=""))


def _differences(found: Any, wanted: Any, place: str) -> Iterator[str]:
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in wanted | found:
            inner = f"{place}.{key}".lstrip(".")
            yield from _differences(found.get(key, _ABSENT), wanted.get(key, _ABSENT), inner)
        # A model writes a schema's properties in their order, so that is part of the prompt.
        is_reordered = found.keys() == wanted.keys() and list(found) != list(wanted)
        if is_reordered and place.endswith(".properties"):
            yield f"{place}: the file has them in another order."
    elif isinstance(found, list) and isinstance(wanted, list):
        for index, pair in enumerate(zip_longest(found, wanted, fillvalue=_ABSENT)):
            yield from _differences(pair[0], pair[1], f"{place}[{index}]")
    elif found != wanted or isinstance(found, bool) != isinstance(wanted, bool):
        yield _described(found, wanted, place)


def _described(found: object, wanted: object, place: str) -> str:
    if isinstance(found, str) and isinstance(wanted, str) and place.endswith(".content"):
        return "\n".join(
            [f"{place} differs (- is the file, + is the suite):", *_changed_lines(found, wanted)]
        )
    return f"{place}: the file has {_shown(found)}, and the suite has {_shown(wanted)}."


def _changed_lines(found: str, wanted: str) -> list[str]:
    """Give the lines that differ, in quotes, so that a space at the end shows."""
    diff = difflib.unified_diff(found.splitlines(True), wanted.splitlines(True), n=0)
    changed = [line for line in list(diff)[2:] if not line.startswith("@@")]
    lines = [f"  {line[0]} {json.dumps(line[1:], ensure_ascii=False)}" for line in changed]
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], f"  and {len(lines) - _MOST_LINES:,} more lines"]
    return lines


def _shown(value: object) -> str:
    if value is _ABSENT:
        return "none"
    return shorten(json.dumps(value, ensure_ascii=False), _SHOWN)
