"""Where each value and each comment stands in a YAML text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import yaml

_GAP = r"(?:\s|#.*)*+"  # white space and comments
_DASH = re.compile(rf"{_GAP}(?:[&!]\S+{_GAP})*-")  # which may follow the list's anchor or tag
_COLON = re.compile(f"{_GAP}:")
_COMMA = re.compile(f"{_GAP},")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*[ \t]*(#.*)?$", re.MULTILINE)  # as in `|-  # why`


class YamlComment(NamedTuple):
    """A comment, from its `#` to the end of its line."""

    position: int
    text: str


class YamlEntry(NamedTuple):
    """An item of a list, or a pair of a mapping."""

    key: str | None  # None in a list
    start: int
    lead_end: int  # just past what leads up to the value: a dash, or a key and its colon
    value: YamlSpan

    @property
    def end(self) -> int:
        return max(self.value.end, self.lead_end)


@dataclass
class YamlSpan:
    """The stretch of text that holds one value."""

    kind: type | None  # dict, list or str; None for an alias
    start: int
    end: int
    anchor: str | None  # the one that it defines or, as an alias, uses
    is_block: bool = False  # laid out by lines, rather than by brackets or quotes
    entries: list[YamlEntry] = field(default_factory=list)

    @property
    def is_alias(self) -> bool:
        return self.kind is None

    def walk(self) -> Iterator[YamlSpan]:
        """This span, and every span inside it."""
        yield self
        for entry in self.entries:
            yield from entry.value.walk()


class Layout:
    """The positions of the values and the comments in a YAML text.

    The text must be valid, hold a list or a mapping, and end with a line break.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._comments: list[YamlComment] = []
        self._read_to = 0  # the comments before this position have been noted
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        root_event = next(
            event for event in self._events if isinstance(event, yaml.CollectionStartEvent)
        )
        self.root = self._read_span(root_event)
        self._pass_over(len(text), len(text))

    def comments(self, start: int, end: int) -> list[YamlComment]:
        """The comments that start between two positions."""
        first = bisect_left(self._comments, start, key=attrgetter("position"))
        last = bisect_left(self._comments, end, key=attrgetter("position"))
        return self._comments[first:last]

    def comma_after(self, entry: YamlEntry) -> int | None:
        """The position of the comma that follows an entry in brackets, if one does."""
        match = _COMMA.match(self.text, entry.end)
        if match is None:
            return None
        return match.end() - 1

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        """The position of the first line break at or after this one."""
        return self.text.index("\n", position)

    def next_line(self, position: int) -> int:
        """The start of the line after the text that ends here."""
        return self.line_end(position - 1) + 1

    def line_before(self, position: int) -> str:
        """What a position's line holds up to it."""
        return self.text[self.line_start(position) : position]

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def starts_line(self, position: int) -> bool:
        """Whether only indentation comes before a position on its line."""
        return not self.line_before(position).strip()

    def _read_span(self, event: Any) -> YamlSpan:
        """Read the value that starts with this event."""
        start = event.start_mark.index
        end = event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            self._pass_over(start, end)
            return YamlSpan(None, start, end, anchor=event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            is_block = event.style in ("|", ">")
            content_start = start
            if is_block and (header := _BLOCK_HEADER.search(self.text[start:end])):
                content_start += header.end()  # the header's line can have a comment
            self._pass_over(content_start, end)
            return YamlSpan(str, start, end, anchor=event.anchor, is_block=is_block)
        return self._read_collection(event)

    def _read_collection(self, start_event: Any) -> YamlSpan:
        kind = dict if isinstance(start_event, yaml.MappingStartEvent) else list
        start = start_event.start_mark.index
        span = YamlSpan(
            kind, start, end=start, anchor=start_event.anchor, is_block=not start_event.flow_style
        )
        event = next(self._events)
        while not _is_collection_end(event):
            entry = self._read_pair(event) if kind is dict else self._read_item(event, span)
            span.entries.append(entry)
            span.end = entry.value.end
            event = next(self._events)
        if not span.is_block:  # it ends with its closing bracket
            span.end = max(span.end, event.end_mark.index)
        return span

    def _read_pair(self, key_event: Any) -> YamlEntry:
        key = self._read_span(key_event)
        colon = _COLON.match(self.text, key.end)
        lead_end = colon.end() if colon else key.end
        value = self._read_span(next(self._events))
        return YamlEntry(key_event.value, start=key.start, lead_end=lead_end, value=value)

    def _read_item(self, event: Any, list_so_far: YamlSpan) -> YamlEntry:
        value = self._read_span(event)
        if list_so_far.is_block and (dash := _DASH.match(self.text, list_so_far.end)):
            return YamlEntry(key=None, start=dash.end() - 1, lead_end=dash.end(), value=value)
        return YamlEntry(key=None, start=value.start, lead_end=value.start, value=value)

    def _pass_over(self, start: int, end: int) -> None:
        """Note the comments up to `start`, and pass over the value that runs on to `end`."""
        gap = self.text[self._read_to : start]
        for comment in re.finditer("#.*", gap):
            self._comments.append(YamlComment(self._read_to + comment.start(), comment[0]))
        self._read_to = max(self._read_to, end)


def _is_collection_end(event: object) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)
