"""Changes values in a YAML text. All else stays as it was typed, and no comment is ever deleted."""

import re
import textwrap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from workbench.core.errors import Place
from workbench.files.yaml_spans import Layout, YamlEntry, YamlSpan
from workbench.files.yaml_text import one_line, to_yaml
from workbench.files.yaml_tree import parse_yaml
from workbench.util.values import as_data, as_text

_MERGE = "<<"


def editable(value: object) -> Any:
    """A copy in which no two places share an object, as aliases make them do."""
    if isinstance(value, Mapping):
        return {key: editable(item) for key, item in value.items()}
    return [editable(item) for item in value] if isinstance(value, list | tuple) else value


def meaning(value: object) -> Hashable:
    """What is equal for two values just if they read the same: 7 is neither "7" nor 7.0."""
    if isinstance(value, Mapping):
        return frozenset((key, meaning(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(meaning, value))
    data = as_data(value)
    return data if isinstance(data, str | None) else as_text(data).encode()


def rewritten(text: str, wanted: object) -> str:
    """The text, changed as little as it takes to hold the wanted list or mapping.

    >>> rewritten("a: 1  # why\\nb: [x]\\n", {"a": 1, "b": ["x", "no"]})
    "a: 1  # why\\nb: [x, 'no']\\n"
    """
    if meaning(parse_yaml(text, Place())) == meaning(wanted):
        return text
    text = text.removesuffix("\n") + "\n"
    editor = _Editor(Layout(text))
    root = editor.layout.root
    editor.visit(
        YamlEntry(None, root.start, root.start, root), None, parse_yaml(text, Place()), wanted
    )
    parts, done = [], 0
    for start, end, new in sorted(editor.splices, key=lambda splice: splice[:2]):
        parts += [text[done:start], new]
        done = max(done, end)
    return "".join([*parts, text[done:]])


class _Editor:
    """It goes through the text in order, so an alias is met after all changes to its anchor."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._text = layout, layout.text
        self.splices: list[tuple[int, int, str]] = []
        self._changed: set[str | None] = set()  # anchors whose aliases must be written out

    def visit(self, entry: YamlEntry, parent: YamlSpan | None, old: Any, new: Any) -> None:
        span, same = entry.value, meaning(old) == meaning(new)
        if span.kind is None:
            if not same or span.anchor in self._changed:
                self._replace(entry, parent, new)
            return
        if span.kind is dict and isinstance(new, Mapping) and self._can_edit(span, new):
            self._mapping(span, old, new)
        elif span.kind is list and isinstance(new, list) and self._can_edit(span, new):
            self._list(span, old, new)
        elif not same or self._leans_on_changes(span):
            self._replace(entry, parent, new)
            return
        (self._changed.discard if same else self._changed.add)(span.anchor)

    def _can_edit(self, span: YamlSpan, new: Any) -> bool:
        """Whether entries can come and go one by one."""
        if not span.block:
            return self._text[span.start] in "[{&" and bool(span.entries)
        first = span.entries[0]
        if not self.layout.before(first.start).strip():
            return bool(new)
        stays = first.key in new or (first.key == _MERGE and len(span.entries) > 1)
        return span.kind is dict and stays  # it shares its line with a dash

    def _leans_on_changes(self, span: YamlSpan) -> bool:
        return any(part.kind is None and part.anchor in self._changed for part in span.walk())

    def _mapping(
        self, span: YamlSpan, old: Mapping[str, object], new: Mapping[str, object]
    ) -> None:
        kept, settled = [], {entry.key for entry in span.entries}
        for entry in span.entries:
            if entry.key == _MERGE:
                keep = old.keys() <= new.keys() and not self._leans_on_changes(entry.value)
                settled |= {k for k in old if keep and meaning(old[k]) == meaning(new[k])}
            elif keep := entry.key in new:
                self.visit(entry, span, old[entry.key or ""], new[entry.key or ""])
            kept.append(keep)
            if not keep:
                self._forget(entry.value)
        added = {key: value for key, value in new.items() if key not in settled}
        self._arrange(span, kept, {len(kept): added} if added else {})

    def _list(self, span: YamlSpan, old: list[Any], new: list[Any]) -> None:
        partners = dict(_paired(old, new))
        added: dict[int, list[Any]] = {}
        done = 0
        for index, entry in enumerate(span.entries):
            if index in partners:
                added[index], done = new[done : partners[index]], partners[index] + 1
                self.visit(entry, span, old[index], new[partners[index]])
            else:
                self._forget(entry.value)
        added[len(old)] = new[done:]
        kept = [index in partners for index in range(len(old))]
        self._arrange(span, kept, {index: items for index, items in added.items() if items})

    def _forget(self, span: YamlSpan) -> None:
        self._changed |= {part.anchor for part in span.walk() if part.kind is not None}

    def _replace(self, entry: YamlEntry, parent: YamlSpan | None, value: object) -> None:
        span, layout = entry.value, self.layout
        self._forget(span)
        on_lines = parent is None or parent.block
        start, end, text = span.start, max(span.end, entry.lead), one_line(value)
        if span.block:
            end = len(self._text[:end].rstrip("\n"))
        if parent and (on_lines or start == span.end):
            start, text = entry.lead, f"{'' if self._text[entry.lead - 1] in ':-' else ':'} {text}"
        if on_lines and layout.comments(start, end):
            end = layout.next_line(end + 1) - 1
        if on_lines and entry.key and isinstance(value, dict) and "\n  " in to_yaml({"": value}):
            indent = " " * (len(layout.before(entry.start)) + 2)
            lines = (f"\n{indent}{one_line({key: item})[1:-1]}" for key, item in value.items())
            end = layout.next_line(end + 1) - 1
            self.splices.append((start, end, self._comments(start, end) + "".join(lines)))
        else:
            self.splices.append((start, end, text + self._comments(start, end, not on_lines)))

    def _comments(self, start: int, end: int, more_follows: bool = False) -> str:
        """The comments of a stretch that is taken out, each on the line that it had."""
        text = ""
        for position, comment in self.layout.comments(start, end):
            line = self.layout.before(position)
            indent = line[: len(line) - len(line.lstrip())]
            text += (f"\n{indent}" if position - len(line) > start else "  ") + comment
        return text + "\n" * bool(text and more_follows)

    def _arrange(self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]) -> None:
        """Take entries out, and put in those `added` before the entry of each index."""
        if added or not all(kept):
            (self._arrange_lines if span.block else self._arrange_brackets)(span, kept, added)

    def _arrange_lines(
        self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]
    ) -> None:
        layout, entries = self.layout, span.entries
        indent = " " * len(layout.before(entries[0].start))
        for entry in (entry for entry, keep in zip(entries, kept, strict=True) if not keep):
            start, end = layout.line_start(entry.start), layout.next_line(entry.value.end)
            dash = self._text[start : entry.start] if layout.before(entry.start).strip() else ""
            left = [indent + comment for _, comment in layout.comments(start, end)]
            self.splices.append((start, end, "".join(f"{t}\n" for t in [dash[:-1], *left] if t)))
        deeper = re.compile(rf"(?:\s*\n)?{indent} +#.*\n")
        for index, items in added.items():
            position = layout.line_start(entries[0].start)
            if index:
                position = layout.next_line(entries[index - 1].value.end)
                while belongs_above := deeper.match(self._text, position):
                    position = belongs_above.end()
            self.splices.append((position, position, textwrap.indent(to_yaml(items), indent)))

    def _arrange_brackets(
        self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]
    ) -> None:
        layout, entries = self.layout, span.entries
        last = max((index for index, keep in enumerate(kept) if keep), default=-1)
        for index, entry in enumerate(entries):
            end = max(entry.value.end, entry.lead)
            if index in added:
                self.splices.append((entry.start, entry.start, f"{one_line(added[index])[1:-1]}, "))
            if not kept[index]:
                self.splices.append((entry.start, end, self._comments(entry.start, end, True)))
            comma = layout.comma_after(entry)
            if comma is not None and (not kept[index] or index == last):
                spaced = re.match(r" [^\s#]", self._text[comma + 1 : comma + 3])
                self.splices.append((comma, comma + 1 + bool(spaced), ""))
        if len(entries) in added:
            text, anchor = one_line(added[len(entries)])[1:-1], entries[max(last, 0)]
            position = max(anchor.value.end, anchor.lead)
            if last >= 0:
                self.splices.append((position, position, ","))
            if layout.next_line(position + 1) < span.end and last == len(entries) - 1:
                position = layout.next_line(position + 1) - 1  # past the comment on its line
                text = "\n" + " " * len(layout.before(anchor.start)) + text
            elif last >= 0:
                text = f" {text}"
            self.splices.append((position, position, text))


def _paired(old: list[Any], new: list[Any]) -> Iterator[tuple[int, int]]:
    """The positions of each item that stays, whether as it was or edited."""
    before, after = [*map(meaning, old)], [*map(meaning, new)]
    for tag, i, end_i, j, end_j in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal" or end_i - i == end_j - j:
            yield from zip(range(i, end_i), range(j, end_j), strict=True)
            continue
        for position in range(j, end_j):
            shared = {k: _shared(before[k], after[position]) for k in range(i, end_i)}
            if any(shared.values()):
                i = max(shared, key=shared.__getitem__) + 1
                yield i - 1, position


def _shared(old: Hashable, new: Hashable) -> int:
    return len(old & new) if isinstance(old, frozenset) and isinstance(new, frozenset) else 0
