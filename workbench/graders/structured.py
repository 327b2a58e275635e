"""Graders that read JSON and tool calls."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Attempt, Grade
from workbench.core.model import ToolCall
from workbench.core.values import as_text, quote, shorten, to_json
from workbench.graders.base import Grader, Typed, ValueGrader

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_FENCE = re.compile(r"(`{3,}|~{3,})(?:[A-Za-z][\w-]*(?=[\s{\[]+\S))?(.*)\1", re.DOTALL)


def parse_json(text: str, *, strict: bool = True) -> Any:
    """Parse JSON, which has no NaN. Unless strict, one code fence around it is accepted.

    >>> parse_json('```json\\n{"n": 1}\\n```', strict=False)
    {'n': 1}
    """

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    if not strict and (fenced := _FENCE.fullmatch(text.strip())):
        text = fenced[2]
    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def difference(want: Any, got: Any, path: str = "$") -> str | None:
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


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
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


def _json_value(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return parse_json(value, strict=False)
    except ValueError as error:
        raise InputError(
            f"{quote(value)} is not JSON ({error}). JSON puts keys and text in double quotes."
        ) from None


class _ReadsJson(Grader):
    strict: bool = False
    anywhere: bool = False

    def grade(self, attempt: Attempt, value: Any) -> Grade:
        if self.anywhere:
            grades = [self.grade_data(data, value) for data in _objects_in(attempt.answer)]
            none = Grade(False, 0.0, "no JSON object", {"class": "format"})
            return max(grades, key=lambda grade: grade.passed, default=none)
        try:
            data = parse_json(attempt.answer, strict=self.strict)
        except ValueError as error:
            return Grade(False, 0.0, f"not JSON: {error}", {"class": "format"})
        return self.grade_data(data, value)

    @abstractmethod
    def grade_data(self, data: Any, value: Any) -> Grade:
        """The verdict on one parsed JSON value."""


class JsonValid(_ReadsJson):
    """The answer parses as JSON."""

    def grade_data(self, data: Any, value: None) -> Grade:
        return Grade(True, 1.0, "valid JSON")


class JsonEquals(_ReadsJson, ValueGrader):
    """The answer is JSON that is deeply equal to the value."""

    value_hint: ClassVar[str] = "the JSON to compare with"

    def convert(self, value: Any) -> Any:
        return _json_value(value)

    def grade_data(self, data: Any, value: Any) -> Grade:
        differs = difference(value, data)
        return Grade(differs is None, reason=differs or "equal JSON")


class JsonSchema(_ReadsJson, ValueGrader):
    """The answer is JSON that fits the schema. A reference to another document is not fetched."""

    value_hint: ClassVar[str] = "a JSON Schema"

    @property
    def failure_class(self) -> str:
        return "format"

    def convert(self, value: Any) -> Validator:
        return _validator(to_json(_json_value(value)))

    def grade_data(self, data: Any, value: Validator) -> Grade:
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            problem = best_match(value.iter_errors(data))
        except Unresolvable as error:
            raise CannotGrade(f"the schema refers to {error.ref!r}, which is not in it") from None
        if problem is None:
            return Grade(True, 1.0, "fits the schema")
        return Grade(False, 0.0, shorten(f"{problem.json_path}: {problem.message}", 200))


@lru_cache(maxsize=256)
def _validator(text: str) -> Validator:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = json.loads(text)
    if not isinstance(schema, dict):
        raise InputError(f"{quote(text)} is not a JSON Schema. Give one like {{type: object}}.")
    kind = validators.validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise InputError(f"the schema is wrong at {error.json_path}: {error.message}") from None
    return kind(schema, registry=Registry())


class ToolCalled(ValueGrader):
    """The named tool was called with these arguments, and with no others if `strict`."""

    arguments: Typed = None
    strict: bool = False

    value_hint: ClassVar[str] = "a tool's name, or {name: ..., arguments: {...}}"

    def default(self, case: Case) -> Any:
        # `name` labels any grader; with nothing else to go by, it names the tool too.
        if self.name and (self.arguments is not None or case.expected is None):
            return self.name
        return case.expected

    def bind(self, case: Case) -> ToolCall:
        call: ToolCall = super().bind(case)
        if self.arguments is None:
            return call
        return self.convert({"name": call.name, "arguments": self.fill(self.arguments, case)})

    def convert(self, value: Any) -> ToolCall:
        if isinstance(value, str):
            value = _json_value(value) if value.lstrip().startswith("{") else {"name": value}
        if isinstance(value, dict) and value.get("name") and set(value) <= {"name", "arguments"}:
            arguments = _json_value(value.get("arguments") or {})
            if isinstance(arguments, dict):
                return ToolCall(as_text(value["name"]).strip(), arguments)
        raise InputError(f"{quote(value)} is not a tool call. Give {self.value_hint}.")

    def grade(self, attempt: Attempt, value: ToolCall) -> Grade:
        calls = attempt.reply.tool_calls
        problems = [self._mismatch(value.arguments, c.arguments) for c in calls if c[0] == value[0]]
        if not problems:
            called = ", ".join(call.name for call in calls) or "no tool"
            return Grade(False, 0.0, f"expected a call to {value.name}, got {called}")
        if None in problems:
            return Grade(True, 1.0, f"called {value.name}")
        return Grade(False, 0.0, f"called {value.name}, but {problems[0]}")

    def _mismatch(self, want: dict[str, Any], got: Any) -> str | None:
        if not isinstance(got, dict):
            return f"its arguments are not a JSON object: {quote(got)}"
        if not self.strict:
            got = {key: item for key, item in got.items() if key in want}
        return difference(want, got, "arguments")
