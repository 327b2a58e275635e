"""Where each value and each comment stands in a YAML text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

_GAP = r"(?:\s|#.*)*+"
_DASH = re.compile(rf"{_GAP}(?:[&!]\S+{_GAP})*-")
_COLON, _COMMA = re.compile(f"{_GAP}:"), re.compile(f"{_GAP},")


class YamlEntry(NamedTuple):
    """An item of a list, or a pair of a mapping. `lead` is just past its dash or its colon."""

    key: str | None
    start: int
    lead: int
    value: YamlSpan


@dataclass
class YamlSpan:
    kind: type | None  # dict, list or str; None for an alias
    start: int
    end: int
    anchor: str | None  # the one that it defines or, as an alias, uses
    block: bool = False  # laid out by lines, rather than by brackets or quotes
    entries: list[YamlEntry] = field(default_factory=list)

    def walk(self) -> Iterator[YamlSpan]:
        yield self
        for entry in self.entries:
            yield from entry.value.walk()


class Layout:
    """The text must be valid, hold a value, and end with a line break."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._comments: list[tuple[int, str]] = []
        self._read_to = 0
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self.root = self._span(
            next(e for e in self._events if isinstance(e, yaml.CollectionStartEvent))
        )
        self._skip(len(text), len(text))

    def comments(self, start: int, end: int) -> list[tuple[int, str]]:
        first, last = (bisect_left(self._comments, (position, "")) for position in (start, end))
        return self._comments[first:last]

    def comma_after(self, entry: YamlEntry) -> int | None:
        found = _COMMA.match(self.text, max(entry.value.end, entry.lead))
        return found.end() - 1 if found else None

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def next_line(self, position: int) -> int:
        """The start of the line after the text that ends here."""
        return self.text.index("\n", position - 1) + 1

    def before(self, position: int) -> str:
        """What its line holds up to here."""
        return self.text[self.line_start(position) : position]

    def _span(self, event: Any) -> YamlSpan:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            self._skip(start, end)
            return YamlSpan(None, start, end, event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            block = event.style in ("|", ">")
            header = re.search(r"[|>][-+\d]*[ \t]*(#.*)?$", self.text[start:end], re.MULTILINE)
            self._skip(start + header.end() if block and header else start, end)
            return YamlSpan(str, start, end, event.anchor, block)
        kind = dict if isinstance(event, yaml.MappingStartEvent) else list
        span = YamlSpan(kind, start, start, event.anchor, not event.flow_style)
        while not _ends(event := next(self._events)):
            span.entries.append(entry := self._entry(span, event))
            span.end = entry.value.end
        if not span.block:
            span.end = max(span.end, event.end_mark.index)
        return span

    def _entry(self, parent: YamlSpan, event: Any) -> YamlEntry:
        first = self._span(event)
        if parent.kind is dict:
            colon = _COLON.match(self.text, first.end)
            lead = colon.end() if colon else first.end
            return YamlEntry(event.value, first.start, lead, self._span(next(self._events)))
        if parent.block and (dash := _DASH.match(self.text, parent.end)):
            return YamlEntry(None, dash.end() - 1, dash.end(), first)
        return YamlEntry(None, first.start, first.start, first)

    def _skip(self, start: int, end: int) -> None:
        """Note the comments up to `start`, and pass over the value that runs on to `end`."""
        gap = self.text[self._read_to : start]
        self._comments += [(self._read_to + m.start(), m[0]) for m in re.finditer("#.*", gap)]
        self._read_to = max(self._read_to, end)


def _ends(event: object) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)
