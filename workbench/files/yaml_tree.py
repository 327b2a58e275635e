"""YAML as lists and mappings that know their lines, with each scalar left as it was typed."""

from collections.abc import Iterator
from typing import Any

import yaml

from workbench.core.errors import Place
from workbench.util.values import DEEPEST, TOO_DEEP, LocatedDict, LocatedList, Plain

MOST_ALIASED = 2_000_000  # values that aliases may add, all together

_QUOTE_HINT = "Put text in quotes if it starts with a brace or a symbol, or holds ': ' or ' #'."


def parse_yaml(text: str, place: Place) -> Any:
    """The one document in the text, or None if it is empty.

    >>> parse_yaml("{code: 007, reply: no}", Place())
    {'code': '007', 'reply': 'no'}
    """
    try:
        return _Reader(yaml.parse(text, Loader=yaml.CBaseLoader), place).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        began = error.context_mark and error.context_mark.line + 1
        where = place if place.line or not mark else place._replace(line=mark.line + 1)
        context = f" ({error.context}, from line {began})" if began and not place.line else ""
        raise where.error(
            f"this is not valid YAML: {error.problem}{context}. Indent with spaces. {_QUOTE_HINT} "
            "Put a regex in single quotes."
        ) from None
    except yaml.YAMLError as error:
        raise place.error(f"this is not valid YAML: {' '.join(str(error).split())}.") from None


class _Reader:
    def __init__(self, events: Iterator[object], place: Place) -> None:
        self._events = events
        self._place = place
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each with its size and height
        self._values = self._aliased = self._deepest = 0

    def document(self) -> Any:
        value = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                following = self._value(next(self._events), 0)
                if value is not None and following is not None:
                    raise self._error(event, "a second document starts here. Remove the `---`.")
                value = value if following is None else following
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if depth > DEEPEST:
            raise self._error(event, TOO_DEEP)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(event, f"the tag {event.tag} is not supported. {_QUOTE_HINT}")
        before, deepest, self._deepest = self._values, self._deepest, depth
        self._values += 1
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1)
        elif event.style or event.tag:
            value = event.value
        else:
            value = None if event.value in ("", "~", "null") else Plain(event.value)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"no anchor &{event.anchor} ends before this. {_QUOTE_HINT}")
        value, size, height = self._anchors[event.anchor]
        self._deepest = max(self._deepest, depth + height)
        if self._deepest > DEEPEST:
            raise self._error(event, f"with its aliases, {TOO_DEEP}")
        self._values += size
        self._aliased += size
        if self._aliased > MOST_ALIASED:
            raise self._error(event, f"aliases expand to over {MOST_ALIASED:,} values. Use fewer.")
        return value

    def _sequence(self, depth: int) -> LocatedList:
        items = LocatedList()
        items.lines = {}
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = self._line(event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> LocatedDict:
        pairs = LocatedDict()
        pairs.lines = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, 'a template must be in quotes, as in "{{ input }}".')
            key, value = event.value, self._value(next(self._events), depth)
            if key in pairs.lines:
                raise self._error(
                    event, f"{key!r} is already set on line {pairs.lines[key]}. Keep one of them."
                )
            if key == "<<" and not event.style:
                for merged in value if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise self._error(event, "`<<` merges only mappings.")
                    pairs.update({k: v for k, v in merged.items() if k not in pairs})
            else:
                pairs[key], pairs.lines[key] = value, self._line(event)
        return pairs

    def _line(self, event: Any) -> int:
        return self._place.line or int(event.start_mark.line) + 1

    def _error(self, event: object, message: str) -> Exception:
        return self._place._replace(line=self._line(event)).error(message)
