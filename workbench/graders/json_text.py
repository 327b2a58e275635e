"""JSON in a model's answer: reading it, finding it among other text, and comparing it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NoReturn

from workbench.util.values import Json, shorten, to_json

_FENCE = re.compile(r"(`{3,}|~{3,})(?:[A-Za-z][\w-]*(?=[\s{\[]+\S))?(.*)\1", re.DOTALL)
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*[{\["]""")
_BRACKET = re.compile(r'"(?:\\.|[^"\\])*+"|[][{}]')


def parse_json(text: str, *, strict: bool = True) -> Any:
    """Parse JSON, which has no NaN. Unless strict, one code fence around it is accepted.

    >>> parse_json('```json\\n{"n": 1}\\n```', strict=False)
    {'n': 1}
    """

    if not strict and (fenced := _FENCE.fullmatch(text.strip())):
        text = fenced[2]
    try:
        return json.loads(text, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def difference(want: object, got: object, path: str = "$") -> str | None:
    """Where two JSON values first differ. 1 equals 1.0, and true does not equal 1."""
    if isinstance(want, dict) and isinstance(got, dict):
        if missing := [key for key in want if key not in got]:
            return f"{path}.{missing[0]} is missing"
        if extra := [key for key in got if key not in want]:
            return f"{path}.{shorten(extra[0])} is not expected"
        pairs = [(want[key], got[key], f"{path}.{key}") for key in want]
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        pairs = [(item, got[i], f"{path}[{i}]") for i, item in enumerate(want)]
    elif want == got and isinstance(want, bool) == isinstance(got, bool):
        return None
    else:
        return f"{path} is {shorten(to_json(got))}, expected {shorten(to_json(want))}"
    return next(filter(None, (difference(*pair) for pair in pairs)), None)


def cut_to(want: object, got: object) -> object:
    """`got` without the keys that `want` lacks, at every depth. Lists keep their length.

    >>> cut_to({"trip": {"to": "Rome"}}, {"trip": {"to": "Rome", "on": "Monday"}, "seats": 2})
    {'trip': {'to': 'Rome'}}
    """
    if isinstance(want, dict) and isinstance(got, dict):
        return {key: cut_to(want[key], item) for key, item in got.items() if key in want}
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        return [cut_to(*pair) for pair in zip(want, got, strict=True)]
    return got


def unescaped(data: object) -> str:
    r"""Data laid out as JSON, with each text as it is, so that a search can find it.

    >>> print(unescaped({"files": ["a\\b.pdf", 7]}))
    {"files": ["a\b.pdf", 7]}
    """
    if isinstance(data, dict):
        return "{" + ", ".join(f'"{key}": {unescaped(item)}' for key, item in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(unescaped, data))}]"
    return f'"{data}"' if isinstance(data, str) else to_json(data)


def loose_objects_in(text: str) -> Iterator[Json]:
    """The objects among other text, read leniently: keys may be bare, and braces left open."""
    import yaml

    end = 0
    for opening in islice(re.finditer(r"\{", text), 100):
        if opening.start() < end:
            continue
        depth, span = 0, text[opening.start() :]
        for brace in re.finditer(r'"(?:\\.|[^"\\])*"|[{}]', span):
            if (depth := depth + (brace[0] == "{") - (brace[0] == "}")) == 0:
                span = span[: brace.end()]
                break
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            try:
                data = json.loads(span + "}" * depth)
            except ValueError:  # with no aliases, which could expand without bound
                data = yaml.safe_load(span[:20_000].replace("*", "∗") + "}" * depth)
            end = opening.start() + len(span)
            yield data


def objects_in(text: str) -> Iterator[Any]:
    """The whole objects among other text, and lists of them. No part of a broken one counts.

    >>> list(objects_in('Hi {user}: {"n": 1}, not {"a": {"b": 1}, "c": '))
    [{'n': 1}]
    """
    position = 0
    while opening := _OPENING.search(text, position):
        depth, position = 0, len(text)
        for bracket in _BRACKET.finditer(text, opening.start()):
            if (depth := depth + (bracket[0] in "{[") - (bracket[0] in "}]")) == 0:
                position = bracket.end()
                break
        with suppress(ValueError):
            data = parse_json(text[opening.start() : position])
            inner = [item for item in data if isinstance(item, dict)]
            yield from [data, *inner] if inner or isinstance(data, dict) else ()


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
