"""JSON in a model's answer: reading it, finding it among other text, and comparing it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NoReturn

from workbench.util.values import Json, shorten, to_json

# A Markdown code fence, with or without a language. Group 2 is the code.
_FENCE = re.compile(r"(`{3,}|~{3,})(?:[A-Za-z][\w-]*(?=[\s{\[]+\S))?(.*)\1", re.DOTALL)
# The start of an object, or of a list of objects, lists or strings.
_START_OF_JSON = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*[{\["]""")
# These two also match whole strings, so that a bracket inside a string is passed over.
_BRACKET = re.compile(r'"(?:\\.|[^"\\])*+"|[][{}]')
_BRACE = re.compile(r'"(?:\\.|[^"\\])*"|[{}]')
_MOST_LOOSE_STARTS = 100  # opening braces that a lenient search tries
_LONGEST_YAML = 20_000  # characters


def parse_json(text: str, *, strict: bool = True) -> Any:
    """Parse JSON, which has no NaN. Unless strict, one code fence around it is accepted.

    >>> parse_json('```json\\n{"n": 1}\\n```', strict=False)
    {'n': 1}
    """
    if not strict:
        fenced = _FENCE.fullmatch(text.strip())
        if fenced:
            text = fenced[2]
    try:
        return json.loads(text, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def difference(want: object, got: object, path: str = "$") -> str | None:
    """Say where two JSON values first differ, or give None if they are equal.

    1 equals 1.0, and true does not equal 1.
    """
    if isinstance(want, dict) and isinstance(got, dict):
        return _object_difference(want, got, path)
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        for index, item in enumerate(want):
            if problem := difference(item, got[index], f"{path}[{index}]"):
                return problem
        return None
    if want == got and isinstance(want, bool) == isinstance(got, bool):
        return None
    return f"{path} is {shorten(to_json(got))}, expected {shorten(to_json(want))}"


def _object_difference(want: Json, got: Json, path: str) -> str | None:
    if missing := [key for key in want if key not in got]:
        return f"{path}.{missing[0]} is missing"
    if extra := [key for key in got if key not in want]:
        return f"{path}.{shorten(extra[0])} is not expected"
    for key, item in want.items():
        if problem := difference(item, got[key], f"{path}.{key}"):
            return problem
    return None


def cut_to(want: object, got: object) -> object:
    """Give `got` without the keys that `want` lacks, at every depth. Lists keep their length.

    >>> cut_to({"trip": {"to": "Rome"}}, {"trip": {"to": "Rome", "on": "Monday"}, "seats": 2})
    {'trip': {'to': 'Rome'}}
    """
    if isinstance(want, dict) and isinstance(got, dict):
        return {key: cut_to(want[key], item) for key, item in got.items() if key in want}
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        return [cut_to(*pair) for pair in zip(want, got, strict=True)]
    return got


def unescaped(data: object) -> str:
    r"""Lay data out as JSON, but with no escapes in its texts, so that a search can find them.

    >>> print(unescaped({"files": ["a\\b.pdf", 7]}))
    {"files": ["a\b.pdf", 7]}
    """
    if isinstance(data, dict):
        return "{" + ", ".join(f'"{key}": {unescaped(item)}' for key, item in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(unescaped, data))}]"
    if isinstance(data, str):
        return f'"{data}"'
    return to_json(data)


def loose_objects_in(text: str) -> Iterator[Json]:
    """Yield the objects among other text, read leniently: keys may be bare, and braces open."""
    import yaml

    end = 0
    for brace in islice(re.finditer(r"\{", text), _MOST_LOOSE_STARTS):
        if brace.start() < end:
            continue
        source, still_open = _up_to_closing_brace(text[brace.start() :])
        closing = "}" * still_open
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            try:
                data = json.loads(source + closing)
            except ValueError:
                # A star would start an alias, and aliases could expand without bound.
                without_aliases = source[:_LONGEST_YAML].replace("*", "∗")
                data = yaml.safe_load(without_aliases + closing)
            end = brace.start() + len(source)
            yield data


def _up_to_closing_brace(text: str) -> tuple[str, int]:
    """Cut a text after the brace that closes its first one, and count the braces left open."""
    depth = 0
    for token in _BRACE.finditer(text):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return text[: token.end()], 0
    return text, depth


def objects_in(text: str) -> Iterator[Any]:
    """Yield the whole objects among other text, and lists of them. No part of a broken one counts.

    >>> list(objects_in('Hi {user}: {"n": 1}, not {"a": {"b": 1}, "c": '))
    [{'n': 1}]
    """
    end = 0
    while start := _START_OF_JSON.search(text, end):
        end = _end_of_brackets(text, start.start())
        with suppress(ValueError):
            data = parse_json(text[start.start() : end])
            if isinstance(data, dict):
                yield data
            elif objects := [item for item in data if isinstance(item, dict)]:
                yield data
                yield from objects


def _end_of_brackets(text: str, start: int) -> int:
    """Find where the bracket at `start` has closed, or else the end of the text."""
    depth = 0
    for token in _BRACKET.finditer(text, start):
        if token[0] in "{[":
            depth += 1
        elif token[0] in "}]":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
