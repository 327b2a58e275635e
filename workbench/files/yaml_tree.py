"""YAML as lists and mappings that know their lines, with each scalar left as it was typed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from workbench.core.errors import InputError, Place
from workbench.util.values import DEEPEST, TOO_DEEP, LocatedDict, LocatedList, Plain

MOST_ALIASED = 2_000_000  # values that aliases may add, all together

_QUOTE_HINT = "Put text in quotes if it starts with a brace or a symbol, or holds ': ' or ' #'."


def parse_yaml(text: str, place: Place) -> Any:
    """The one document in the text, or None if it is empty.

    If `place` has a line, the text is a part of that line, and all its values are placed there.

    >>> parse_yaml("{code: 007, reply: no}", Place())
    {'code': '007', 'reply': 'no'}
    """
    try:
        return _Reader(yaml.parse(text, Loader=yaml.CBaseLoader), place).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, place) from None
    except yaml.YAMLError as error:
        problem = " ".join(str(error).split())
        raise place.error(f"this is not valid YAML: {problem}.") from None


def _syntax_error(error: yaml.MarkedYAMLError, place: Place) -> InputError:
    context = ""
    if not place.line:
        if mark := error.problem_mark or error.context_mark:
            place = place._replace(line=mark.line + 1)
        if error.context_mark:
            context = f" ({error.context}, from line {error.context_mark.line + 1})"
    return place.error(
        f"this is not valid YAML: {error.problem}{context}. Indent with spaces. {_QUOTE_HINT} "
        "Put a regex in single quotes."
    )


class _AnchoredValue(NamedTuple):
    """A value that aliases can repeat, with what each repeat adds to the document."""

    value: Any
    size: int  # how many values it is made of
    height: int  # how many levels are below it


class _Reader:
    """Builds a document from the parser's events, and limits its depth and its aliases."""

    def __init__(self, events: Iterator[object], place: Place) -> None:
        self._events = events
        self._place = place
        self._anchors: dict[str, _AnchoredValue] = {}
        self._value_count = 0  # so far, with aliases expanded
        self._aliased_count = 0  # those among them that aliases added
        self._deepest = 0  # the greatest depth reached inside the value that is being read

    def document(self) -> Any:
        """Read the one document that is not empty."""
        document = None
        for event in self._events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            value = self._value(next(self._events), depth=0)
            if value is None:
                continue
            if document is not None:
                raise self._error(event, "a second document starts here. Remove the `---`.")
            document = value
        return document

    def _value(self, event: Any, depth: int) -> Any:
        """Read the value that starts with this event."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if depth > DEEPEST:
            raise self._error(event, TOO_DEEP)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(event, f"the tag {event.tag} is not supported. {_QUOTE_HINT}")
        count_before = self._value_count
        deepest_before = self._deepest
        self._value_count += 1
        self._deepest = depth
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1)
        elif event.style or event.tag:  # it is quoted, a block, or tagged as text
            value = event.value
        elif event.value in ("", "~", "null"):
            value = None
        else:
            value = Plain(event.value)
        if event.anchor:
            self._anchors[event.anchor] = _AnchoredValue(
                value, size=self._value_count - count_before, height=self._deepest - depth
            )
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event,
                f"the alias *{event.anchor} needs a complete anchor &{event.anchor} above it. "
                f"{_QUOTE_HINT}",
            )
        anchored = self._anchors[event.anchor]
        self._deepest = max(self._deepest, depth + anchored.height)
        if self._deepest > DEEPEST:
            raise self._error(event, f"with its aliases, {TOO_DEEP}")
        self._value_count += anchored.size
        self._aliased_count += anchored.size
        if self._aliased_count > MOST_ALIASED:
            raise self._error(event, f"aliases expand to over {MOST_ALIASED:,} values. Use fewer.")
        return anchored.value

    def _sequence(self, depth: int) -> LocatedList:
        items = LocatedList()
        items.lines = {}
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            items.lines[len(items)] = self._line(event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> LocatedDict:
        pairs = LocatedDict()
        pairs.lines = {}
        for event in self._events:
            if isinstance(event, yaml.MappingEndEvent):
                break
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, 'a template must be in quotes, as in "{{ input }}".')
            key = event.value
            value = self._value(next(self._events), depth)
            if key in pairs.lines:
                raise self._error(
                    event, f"{key!r} is already set on line {pairs.lines[key]}. Keep one of them."
                )
            if key == "<<" and not event.style:
                self._merge(pairs, value, event)
            else:
                pairs[key] = value
                pairs.lines[key] = self._line(event)
        return pairs

    def _merge(self, pairs: LocatedDict, merged: object, event: object) -> None:
        """Add what `<<` brings from a mapping or a list of them. A key that is set stays."""
        mappings = merged if isinstance(merged, list) else [merged]
        for mapping in mappings:
            if not isinstance(mapping, dict):
                raise self._error(
                    event,
                    "`<<` merges only mappings. Give it `key: value` pairs, or an alias of some.",
                )
            for key, value in mapping.items():
                pairs.setdefault(key, value)

    def _line(self, event: Any) -> int:
        return self._place.line or int(event.start_mark.line) + 1

    def _error(self, event: object, message: str) -> Exception:
        return self._place._replace(line=self._line(event)).error(message)
