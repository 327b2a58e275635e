"""Replaces, removes and inserts entries in a YAML text, and keeps the comments among them."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.files.yaml_blocks import block_of
from workbench.files.yaml_spans import Layout, YamlEntry, YamlSpan
from workbench.files.yaml_text import one_line, to_yaml

_SPACE_BEFORE_ENTRY = re.compile(r" [^\s#]")
_FIRST_INDENT = re.compile(r"(?:[ \t]*\n)*( *)")  # of the next line that is not blank
_LONGEST_LINE = 100
_FOLDED = re.compile(r"(?:[&!]\S+\s+)*>")


class _YamlSplice(NamedTuple):
    """New text for the stretch from `start` to `end`."""

    start: int
    end: int
    text: str


class YamlSplicer:
    """Collects changes to a YAML text. Every position is one in the text as it was given."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._text = layout.text
        self._splices: list[_YamlSplice] = []

    def spliced_text(self) -> str:
        """The text with all the changes. Insertions at one position keep their order."""
        parts = []
        copied_to = 0
        for splice in sorted(self._splices, key=lambda splice: (splice.start, splice.end)):
            parts.append(self._text[copied_to : splice.start])
            parts.append(splice.text)
            copied_to = max(copied_to, splice.end)
        parts.append(self._text[copied_to:])
        return "".join(parts)

    def replace_key(self, entry: YamlEntry, key: str) -> None:
        self._splice(entry.start, entry.lead_end, f"{one_line(key)}:")

    def replace_value(self, entry: YamlEntry, parent: YamlSpan | None, value: object) -> None:
        """Give an entry another value. `parent` holds the entry, and is None for the root."""
        span = entry.value
        in_brackets = parent is not None and not parent.is_block
        if parent and not in_brackets and self._replace_by_block(entry, value):
            return
        start = span.start
        end = entry.end
        text = one_line(value)
        if span.is_block:  # the line breaks after it stay
            end = len(self._text[:end].rstrip("\n"))
        was_empty = span.start == span.end
        if parent is not None and (parent.is_block or was_empty):
            start = entry.lead_end
            has_colon_or_dash = self._text[start - 1] in ":-"
            text = f" {text}" if has_colon_or_dash else f": {text}"
        if in_brackets:
            self._splice(start, end, text + self._comments_in_brackets(start, end))
            return
        if self._layout.comments(start, end):  # one after the value must stay the last of them
            end = self._layout.line_end(end)
        if entry.key and isinstance(value, dict) and _needs_several_lines(value):
            end = self._layout.line_end(end)
            lines = _pair_on_each_line(value, column=self._layout.column(entry.start) + 2)
            self._splice(start, end, self._comments(start, end) + lines)
        else:
            self._splice(start, end, text + self._comments(start, end))

    def _replace_by_block(self, entry: YamlEntry, value: object) -> bool:
        """Write a text as a block, if it was one or has several lines. Tell whether that worked."""
        span = entry.value
        if not isinstance(value, str) or span.kind is not str:
            return False
        if not (span.is_block or "\n" in value):
            return False
        start = entry.lead_end
        end = self._layout.line_end(len(self._text[: entry.end].rstrip())) + 1
        indent = " " * (self._layout.column(entry.start) + 2)
        body = self._text[self._layout.line_end(span.start) + 1 : end] if span.is_block else ""
        if body:
            indent = _first_indent(body)
        is_folded = _FOLDED.match(self._text, span.start)
        block = block_of(value, indent=indent, folded_body=body if is_folded else "")
        comments = self._comments(start, end - 1)
        if block is None or "\n" in comments or self._text[start - 1] not in ":-":
            return False
        # The lines that follow must not be read as part of the block.
        rest = self._text[end:]
        keeps_blank_lines = block.header.endswith("+") and rest.lstrip(" ").startswith("\n")
        if keeps_blank_lines or len(_first_indent(rest)) >= len(indent):
            return False
        self._splice(start, end, f" {block.header}{comments}\n{block.body}")
        return True

    def rearrange(self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]) -> None:
        """Remove the entries of a list or mapping that are not `kept`, and insert new ones.

        `added` has the new items or pairs, by the index of the entry before which they go.
        The index after the last entry stands for the end.
        """
        if all(kept) and not added:
            return
        if span.is_block:
            self._rearrange_lines(span, kept, added)
        else:
            self._rearrange_in_brackets(span, kept, added)

    def _rearrange_lines(
        self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]
    ) -> None:
        indent = " " * self._layout.column(span.entries[0].start)
        for entry, keep in zip(span.entries, kept, strict=True):
            if not keep:
                self._remove_lines(entry, indent)
        for index, new_entries in added.items():
            if index == 0:
                position = self._layout.line_start(span.entries[0].start)
            else:
                position = self._line_after(span.entries[index - 1], indent)
            self._insert(position, textwrap.indent(to_yaml(new_entries), indent))

    def _remove_lines(self, entry: YamlEntry, indent: str) -> None:
        """Remove an entry's lines, but for its comments and any dash that comes before it."""
        start = self._layout.line_start(entry.start)
        end = self._layout.next_line(entry.value.end)
        remains = ""
        if not self._layout.starts_line(entry.start):
            dash = self._text[start : entry.start - 1]  # without the space after it
            if dash:
                remains += f"{dash}\n"
        for comment in self._layout.comments(start, end):
            remains += f"{indent}{comment.text}\n"
        self._splice(start, end, remains)

    def _line_after(self, entry: YamlEntry, indent: str) -> int:
        """The start of the line after an entry, and after the comments indented under it."""
        deeper_comment = re.compile(rf"(?:\s*\n)?{indent} +#.*\n")
        position = self._layout.next_line(entry.value.end)
        while comment := deeper_comment.match(self._text, position):
            position = comment.end()
        return position

    def _rearrange_in_brackets(
        self, span: YamlSpan, kept: Sequence[bool], added: Mapping[int, object]
    ) -> None:
        last_kept = max((index for index, keep in enumerate(kept) if keep), default=None)
        for index, entry in enumerate(span.entries):
            if index in added:
                self._insert(entry.start, f"{_without_brackets(added[index])}, ")
            if not kept[index]:
                comments = self._comments_in_brackets(entry.start, entry.end)
                self._splice(entry.start, entry.end, comments)
            if not kept[index] or index == last_kept:
                self._remove_comma_after(entry)
        if len(span.entries) in added:
            text = _without_brackets(added[len(span.entries)])
            self._append_in_brackets(span, text, last_kept)

    def _remove_comma_after(self, entry: YamlEntry) -> None:
        comma = self._layout.comma_after(entry)
        if comma is None:
            return
        end = comma + 1
        if _SPACE_BEFORE_ENTRY.match(self._text, end):
            end += 1
        self._splice(comma, end, "")

    def _append_in_brackets(self, span: YamlSpan, text: str, last_kept: int | None) -> None:
        """Add entries after the last that stays: on a new line, if the closing bracket has one."""
        if last_kept is None:
            self._insert(span.entries[0].end, text)
            return
        previous = span.entries[last_kept]
        self._insert(previous.end, ",")
        line_end = self._layout.line_end(previous.end)  # which is past any comment
        closes_on_a_later_line = line_end + 1 < span.end
        if closes_on_a_later_line and last_kept == len(span.entries) - 1:
            indent = " " * self._layout.column(previous.start)
            self._insert(line_end, f"\n{indent}{text}")
        else:
            self._insert(previous.end, f" {text}")

    def _comments(self, start: int, end: int) -> str:
        """The comments of a stretch that is taken out, each on the line that it had."""
        text = ""
        for comment in self._layout.comments(start, end):
            is_on_a_later_line = self._layout.line_start(comment.position) > start
            if is_on_a_later_line:
                line = self._layout.line_before(comment.position)
                indent = line.removesuffix(line.lstrip())
                text += f"\n{indent}{comment.text}"
            else:
                text += f"  {comment.text}"
        return text

    def _comments_in_brackets(self, start: int, end: int) -> str:
        """The comments of a stretch, with a line break so that they hide no comma or bracket."""
        text = self._comments(start, end)
        if text:
            text += "\n"
        return text

    def _insert(self, position: int, text: str) -> None:
        self._splice(position, position, text)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._splices.append(_YamlSplice(start, end, text))


def _first_indent(text: str) -> str:
    match = _FIRST_INDENT.match(text)
    return match[1] if match else ""


def _without_brackets(entries: object) -> str:
    """The items of a list or the pairs of a mapping, on one line."""
    return one_line(entries)[1:-1]


def _needs_several_lines(mapping: Mapping[str, object]) -> bool:
    """Whether `to_yaml` would put a mapping on indented lines under its key."""
    return "\n  " in to_yaml({"": mapping})


def _pair_on_each_line(mapping: Mapping[str, object], column: int) -> str:
    """The pairs of a mapping. One that is too long for a line has its own pairs under it."""
    text = ""
    for key, value in mapping.items():
        pair = _without_brackets({key: value})
        if column + len(pair) > _LONGEST_LINE and isinstance(value, Mapping) and value:
            pair = f"{one_line(key)}:{_pair_on_each_line(value, column + 2)}"
        text += f"\n{' ' * column}{pair}"
    return text
