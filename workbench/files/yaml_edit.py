"""Changes values in a YAML text. All else stays as it was typed, and no comment is ever deleted."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from workbench.core.errors import Place
from workbench.files.yaml_spans import Layout, YamlEntry, YamlSpan
from workbench.files.yaml_splices import YamlSplicer
from workbench.files.yaml_tree import parse_yaml
from workbench.util.values import as_data, as_text

_MERGE = "<<"


def editable(value: object) -> Any:
    """A copy in which no two places share an object, as aliases make them do."""
    if isinstance(value, Mapping):
        return {key: editable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [editable(item) for item in value]
    return value


def meaning(value: object) -> Hashable:
    """A form in which two values are equal just if they read the same: 7 is neither "7" nor 7.0."""
    if isinstance(value, Mapping):
        return frozenset((key, meaning(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(meaning, value))
    data = as_data(value)
    if isinstance(data, str | None):
        return data
    return as_text(data).encode()  # as bytes, which no text equals


def rewritten(text: str, wanted: object) -> str:
    """The text, changed as little as it takes to hold the wanted list or mapping.

    >>> rewritten("a: 1  # why\\nb: [x]\\n", {"a": 1, "b": ["x", "no"]})
    "a: 1  # why\\nb: [x, 'no']\\n"
    """
    if meaning(parse_yaml(text, Place())) == meaning(wanted):
        return text
    text = text.removesuffix("\n") + "\n"
    editor = _Editor(Layout(text))
    return editor.edited_text(old=parse_yaml(text, Place()), new=wanted)


def with_keys_renamed(text: str, parent: str, names: Mapping[str, str]) -> str:
    """The text with other names for some keys of the mapping under a top-level key.

    >>> with_keys_renamed("a:\\n  b: 1  # why\\n  c: 2\\n", "a", {"b": "no"})
    "a:\\n  'no': 1  # why\\n  c: 2\\n"
    """
    if not names:
        return text
    layout = Layout(text.removesuffix("\n") + "\n")
    splicer = YamlSplicer(layout)
    for top in layout.root.entries:
        for entry in top.value.entries if top.key == parent else ():
            if entry.key and entry.key in names:
                splicer.replace_key(entry, names[entry.key])
    return splicer.spliced_text()


class _Editor:
    """Compares the old value with the new, and decides which parts of the text must change.

    It goes through the text in order, so an alias is met after all changes to its anchor.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._splicer = YamlSplicer(layout)
        self._stale_anchors: set[str | None] = set()  # whose aliases must be written out

    def edited_text(self, old: object, new: object) -> str:
        root = self._layout.root
        entry = YamlEntry(key=None, start=root.start, lead_end=root.start, value=root)
        self._edit(entry, parent=None, old=old, new=new)
        return self._splicer.spliced_text()

    def _edit(self, entry: YamlEntry, parent: YamlSpan | None, old: Any, new: Any) -> None:
        """Make an entry hold `new`: by edits inside its value if possible, or else as a whole."""
        span = entry.value
        is_same = meaning(old) == meaning(new)
        if span.is_alias:
            if not is_same or span.anchor in self._stale_anchors:
                self._replace(entry, parent, new)
            return
        if span.kind is dict and isinstance(new, Mapping) and self._can_edit_inside(span, new):
            self._edit_mapping(span, old, new)
        elif span.kind is list and isinstance(new, list) and self._can_edit_inside(span, new):
            self._edit_list(span, old, new)
        elif not is_same or self._uses_stale_anchor(span):
            self._replace(entry, parent, new)
            return
        if is_same:  # an anchor's name can be defined again, and then means this value
            self._stale_anchors.discard(span.anchor)
        else:
            self._stale_anchors.add(span.anchor)

    def _can_edit_inside(self, span: YamlSpan, new: Any) -> bool:
        """Whether entries can come and go one by one."""
        if not span.is_block:
            # The mapping in `[a: b]` has no brackets of its own, so it cannot take another pair.
            has_brackets = self._layout.text[span.start] in "[{&"
            return has_brackets and bool(span.entries)
        first = span.entries[0]
        if self._layout.starts_line(first.start):
            return bool(new)  # an empty list or mapping needs brackets
        # The first entry shares its line with a dash, which must not be left with nothing.
        if span.kind is not dict:
            return False
        return first.key in new or (first.key == _MERGE and len(span.entries) > 1)

    def _uses_stale_anchor(self, span: YamlSpan) -> bool:
        return any(part.is_alias and part.anchor in self._stale_anchors for part in span.walk())

    def _edit_mapping(
        self, span: YamlSpan, old: Mapping[str, object], new: Mapping[str, object]
    ) -> None:
        kept = []
        covered_keys = {entry.key for entry in span.entries}  # these need no new entry
        for entry in span.entries:
            key = entry.key or ""
            if key == _MERGE:
                # A merge could bring back a key that is to go.
                keep = old.keys() <= new.keys() and not self._uses_stale_anchor(entry.value)
                if keep:
                    covered_keys |= _unchanged_keys(old, new)
            else:
                keep = key in new
                if keep:
                    self._edit(entry, span, old=old[key], new=new[key])
            kept.append(keep)
            if not keep:
                self._drop_anchors(entry.value)
        added = {}
        if new_pairs := {key: value for key, value in new.items() if key not in covered_keys}:
            added[len(span.entries)] = new_pairs
        self._splicer.rearrange(span, kept, added)

    def _edit_list(self, span: YamlSpan, old: list[Any], new: list[Any]) -> None:
        new_indexes = dict(_matching_indexes(old, new))
        added = {}
        placed = 0  # how many of the new items have their place in the text
        for index, entry in enumerate(span.entries):
            if index not in new_indexes:
                self._drop_anchors(entry.value)
                continue
            new_index = new_indexes[index]
            if items_before := new[placed:new_index]:
                added[index] = items_before
            placed = new_index + 1
            self._edit(entry, span, old=old[index], new=new[new_index])
        if last_items := new[placed:]:
            added[len(old)] = last_items
        kept = [index in new_indexes for index in range(len(old))]
        self._splicer.rearrange(span, kept, added)

    def _replace(self, entry: YamlEntry, parent: YamlSpan | None, value: object) -> None:
        self._drop_anchors(entry.value)
        self._splicer.replace_value(entry, parent, value)

    def _drop_anchors(self, span: YamlSpan) -> None:
        """Note that a span is taken out, and with it the anchors that it defines."""
        self._stale_anchors |= {part.anchor for part in span.walk() if not part.is_alias}


def _unchanged_keys(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {key for key in old if meaning(old[key]) == meaning(new[key])}


def _matching_indexes(old: list[Any], new: list[Any]) -> Iterator[tuple[int, int]]:
    """The old and the new index of each item that stays, whether as it was or edited."""
    before = [meaning(item) for item in old]
    after = [meaning(item) for item in new]
    matcher = SequenceMatcher(None, before, after)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_indexes = range(old_start, old_end)
        new_indexes = range(new_start, new_end)
        if len(old_indexes) == len(new_indexes):
            yield from zip(old_indexes, new_indexes, strict=True)
            continue
        for new_index in new_indexes:
            old_index = _most_alike(after[new_index], before, among=old_indexes)
            if old_index is not None:
                yield old_index, new_index
                old_indexes = range(old_index + 1, old_end)  # since the order is kept


def _most_alike(item: Hashable, others: Sequence[Hashable], among: range) -> int | None:
    """The index of the first mapping that shares the most pairs with this one, if any shares one.

    All are given as `meaning` gives them, where a mapping is the set of its pairs.
    """
    best_index = None
    most_shared = 0
    for index in among:
        other = others[index]
        if isinstance(item, frozenset) and isinstance(other, frozenset):
            shared = len(item & other)
            if shared > most_shared:
                best_index = index
                most_shared = shared
    return best_index
