"""Yields the spans of a JSON file one at a time, so that a large file is never in memory whole.

The file may be one document, JSON lines, or documents one after another.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from workbench.util.values import Json

# The keys under which exporters list spans, or lists of them.
_CONTAINERS = frozenset(
    {"resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans"}
    | {"instrumentationLibrarySpans", "resourceLogs", "scopeLogs", "logRecords"}
    | {"data", "result", "trace", "traces", "observations", "runs", "child_runs"}
)
_WINDOW = 2**20  # characters; a longer value is read piece by piece
_LONGEST_TOKEN = 16  # such as a number or an escape, which the window's end may cut
_NEXT_VALUE = re.compile(r"\n[{\[]")
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder(parse_constant=lambda _: None).raw_decode


class JsonItem(NamedTuple):
    """An object of the file, less its lists of spans. One that had such lists is a container."""

    keys: Json
    is_container: bool = False


class TornText(NamedTuple):
    """A stretch of the file that is not JSON."""

    line: int
    text: str
    is_in_document: bool  # so the items just before it may lack some that belonged with them


class JsonStream:
    """The objects of a JSON text, with each span taken out of whatever lists it."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._position = 0
        self._lines_before = 0
        self._has_all = False
        self._open_objects: list[Json] = []  # what has been read of each

    def __iter__(self) -> Iterator[JsonItem | TornText]:
        while self._next_character():
            if self._is_torn_line():
                yield self._skip_to_next_object(is_in_document=False)
                continue
            try:
                yield from self._items()
            except (ValueError, RecursionError):
                yield self._skip_to_next_object(is_in_document=True)

    def _is_torn_line(self) -> bool:
        """Tell whether this is stray text, or an object cut short by the next line's."""
        if self._text[self._position] not in "[{":
            return True
        end = self._text.find("\n", self._position)
        if end < 0 or not self._text.startswith("{", end + 1):
            return False
        return not self._text[self._position : end].rstrip().endswith(("}", "["))

    def _items(self) -> Iterator[JsonItem]:
        opener = self._next_character()
        try:
            value, end = _decode(self._text, self._position)
        except json.JSONDecodeError:
            if opener == "[":
                yield from self._items_of_array()
            elif opener == "{":
                yield from self._items_of_object()
            else:
                self._value()
        else:
            self._position = end
            yield from _items_in(value)

    def _items_of_array(self) -> Iterator[JsonItem]:
        self._take("[")
        while True:
            yield from self._items()
            if self._take(",]") == "]":
                return

    def _items_of_object(self) -> Iterator[JsonItem]:
        self._take("{")
        keys: Json = {}
        self._open_objects.append(keys)
        is_container = False
        while True:
            key = str(self._value())
            self._take(":")
            if key in _CONTAINERS and self._next_character() in ("[", "{"):
                is_container = True
                yield from self._items()
            else:
                keys[key] = self._value()
            if self._take(",}") == "}":
                break
        yield JsonItem(self._open_objects.pop(), is_container)

    def _value(self) -> Any:
        """Read one whole value, however long."""
        self._next_character()
        while True:
            try:
                value, self._position = _decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self._text) - _LONGEST_TOKEN
                if self._has_all or not (is_at_end or error.msg.startswith("Unterminated")):
                    raise
                self._read(len(self._text))
            else:
                return value

    def _take(self, allowed: str) -> str:
        character = self._next_character()
        if not character or character not in allowed:
            raise ValueError(f"expected one of {allowed}")
        self._position += 1
        return character

    def _next_character(self) -> str:
        """Move to the next character that is no space, and give it. At the end it is empty."""
        character = self._text[self._position : self._position + 1]
        if character.strip() and len(self._text) - self._position >= _WINDOW:
            return character
        while True:
            space = _SPACE.match(self._text, self._position)
            assert space is not None
            self._position = space.end()
            if self._has_all or len(self._text) - self._position >= _WINDOW:
                return self._text[self._position : self._position + 1]
            self._read(2 * _WINDOW)

    def _read(self, size: int) -> None:
        more = self._file.read(size)
        self._has_all = not more
        self._lines_before += self._text.count("\n", 0, self._position)
        self._text = self._text[self._position :] + more
        self._position = 0

    def _skip_to_next_object(self, *, is_in_document: bool) -> TornText:
        """Move on to the next line that starts an object or a list."""
        line = self._lines_before + self._text.count("\n", 0, self._position) + 1
        if is_in_document and self._text.startswith("\n{", self._position - 1):
            self._position -= 1  # the tear was only found at the start of the next object
            line -= 1
        while not (found := _NEXT_VALUE.search(self._text, self._position)) and not self._has_all:
            self._read(max(len(self._text), _WINDOW))
        end = found.start() if found else len(self._text)
        text = json.dumps(self._open_objects) + self._text[self._position : end]
        self._open_objects = []
        self._position = end
        return TornText(line, text, is_in_document)


def _items_in(value: object) -> Iterator[JsonItem]:
    if isinstance(value, list):
        for item in value:
            yield from _items_in(item)
    elif isinstance(value, dict):
        if _CONTAINERS.isdisjoint(value):
            yield JsonItem(value)
            return
        names = [key for key in value if key in _CONTAINERS and isinstance(value[key], list | dict)]
        for name in names:
            yield from _items_in(value.pop(name))
        yield JsonItem(value, is_container=bool(names))
