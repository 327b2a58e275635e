"""Graders that read JSON and tool calls."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade
from workbench.core.messages import ToolCall
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, ValueGrader
from workbench.graders.instance_spellings import spelled_like
from workbench.graders.json_text import cut_to, difference, loose_objects_in, objects_in, parse_json
from workbench.usercode.classes import ClassReader, Misfit, is_model_class, reader_of
from workbench.usercode.loader import REFERENCE
from workbench.util.instances import InstanceData
from workbench.util.values import Json, as_text, is_blank, quote, shorten

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


def _json_value(value: object) -> Any:
    """Give a grader's value as data, by parsing it if it is a text."""
    if not isinstance(value, str):
        return value
    try:
        return parse_json(value, strict=False)
    except ValueError as error:
        raise InputError(
            f"{quote(value)} is not JSON ({error}). JSON puts keys and text in double quotes."
        ) from None


class _ReadsJson(Grader):
    """A grader that parses the answer as JSON, or with `anywhere` looks for JSON within it."""

    strict: bool = Field(
        default=False,
        description="Fail an answer whose JSON is inside a Markdown code fence.",
        examples=[True],
    )
    anywhere: bool = Field(
        default=False,
        description=(
            "Allow other text around the JSON. The grader passes if any complete JSON object in "
            "the answer passes."
        ),
        examples=[True],
    )
    lenient: bool = Field(
        default=False,
        description=(
            "With `anywhere`, also read broken objects, such as one with unquoted keys or no "
            "closing brace."
        ),
        examples=[True],
    )

    @property
    def reads_only_answer(self) -> bool:
        return True

    def unused(self) -> Iterator[str]:
        if self.anywhere and self.strict:
            yield "`strict` has no effect when `anywhere` is set"
        if self.lenient and not self.anywhere:
            yield "`lenient` has no effect without `anywhere`"

    def grade(self, attempt: Attempt, value: object) -> Grade:
        if self.anywhere:
            return self._grade_anywhere(attempt.answer, value)
        try:
            data = parse_json(attempt.answer, strict=self.strict)
        except ValueError as error:
            return Grade(False, 0.0, f"not JSON: {error}", details={"class": "format"})
        return self.grade_data(data, value)

    def _grade_anywhere(self, answer: str, value: object) -> Grade:
        """Give the grade of the first object in the answer that passes, or else of the first."""
        find_objects = loose_objects_in if self.lenient else objects_in
        grades = [self.grade_data(data, value) for data in find_objects(answer)]
        if not grades:
            return Grade(False, 0.0, "no JSON object", details={"class": "format"})
        return max(grades, key=lambda grade: grade.passed)

    @abstractmethod
    def grade_data(self, data: object, value: Any) -> Grade:
        """Grade one parsed JSON value."""


class JsonValid(_ReadsJson):
    """Passes when the answer is valid JSON.

    The JSON may be inside a Markdown code fence. This grader takes no `value`.

    Example:
        {type: json_valid, strict: true}
    """

    def grade_data(self, data: object, value: None) -> Grade:
        return Grade(True, 1.0, "valid JSON")


class JsonEquals(_ReadsJson, ValueGrader):
    """Passes when the answer is JSON that equals the value.

    Spacing and the order of keys do not matter. The order of a list does, and so does an extra key.
    For partial credit, use `fields`.

    Example:
        {type: json_equals, value: {city: Oslo, days: 3}}
    """

    value: Typed = Field(
        default=None,
        description="The JSON that the answer must equal. By default it is the case's `expected`.",
        examples=[{"city": "Oslo", "days": 3}],
    )

    value_hint: ClassVar[str] = "the JSON to compare with"
    takes_data: ClassVar[bool] = True

    def convert(self, value: object) -> Any:
        return _json_value(value)

    def grade_data(self, data: object, value: object) -> Grade:
        differs = difference(value, spelled_like(value, data))
        return Grade(differs is None, reason=differs or "equal JSON")


class JsonSchema(_ReadsJson, ValueGrader):
    """Passes when the answer is JSON that fits a JSON Schema or a Pydantic class.

    A `$ref` must point inside the schema, because nothing is downloaded. A schema that checks
    nothing, or has a misspelt keyword, is an error before any call.

    Example:
        {type: json_schema, value: {type: object, required: [city]}}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The schema itself, `{file: PATH}` to read it from a file, or `file.py:Class` for a "
            "Pydantic class. By default it is the case's `expected`."
        ),
        examples=[{"type": "object", "required": ["city"]}],
    )
    check_formats: bool = Field(
        default=False,
        description="Also check the schema's `format` keywords, such as `date` and `email`.",
        examples=[True],
    )

    value_hint: ClassVar[str] = "a JSON Schema"
    from_files: ClassVar[Mapping[str, bool]] = {"value": True}
    takes_data: ClassVar[bool] = True

    _reader: ClassReader | None = None  # if the value is a class
    _files: frozenset[Path] = frozenset()

    @property
    def failure_class(self) -> str:
        return "format"

    def prepare(self, place: Place, context: Context) -> None:
        if is_model_class(self.value):
            self._reader = reader_of(self.value)
        elif isinstance(self.value, str) and REFERENCE.fullmatch(self.value):
            self._reader = reader_of(context.functions.load_class(self.value))
            self._files = frozenset(context.functions.files_read(self.value))
        super().prepare(place, context)

    def workings(self) -> Iterator[tuple[str, str]]:
        if self._reader:
            yield f"the class {self._reader.name}", self._reader.hash

    def files_read(self) -> set[Path]:
        return set(self._files)

    def convert(self, value: object) -> Validator | ClassReader:
        if self._reader:
            return self._reader
        if isinstance(value, InstanceData):
            raise InputError(
                "the value is an instance, but a schema must be a class. "
                f"Give its class, {type(value.instance).__name__}."
            )
        try:
            text = json.dumps(_json_value(value), ensure_ascii=False)
        except TypeError as error:
            raise InputError(
                f"the value is not a schema ({error}). Give a JSON Schema, or one Pydantic class."
            ) from None
        return _validator(text, self.check_formats)

    def grade_data(self, data: Any, value: Validator | ClassReader) -> Grade:
        if not isinstance(value, ClassReader):
            return self._grade_by_schema(data, value)
        try:
            value.read(data)
        except Misfit as misfit:
            return Grade(False, 0.0, str(misfit))
        return Grade(True, 1.0, f"fits {value.name}")

    def _grade_by_schema(self, data: Any, value: Validator) -> Grade:
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            problem = best_match(value.iter_errors(data))
        except Unresolvable as error:
            raise CannotGrade(f"the schema refers to {error.ref!r}, which is not in it") from None
        if problem is not None:
            return Grade(False, 0.0, shorten(f"{problem.json_path}: {problem.message}", 200))
        reason = "fits the schema"
        if not self.check_formats and any(_formats(value.schema)):
            reason += "; its formats are checked only with `check_formats: true`"
        return Grade(True, 1.0, reason)


@lru_cache(maxsize=256)
def _validator(text: str, check_formats: bool) -> Validator:
    """Build the validator of a schema. Raises InputError if that is wrong or checks nothing."""
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators
    from referencing import Registry

    from workbench.graders.timed_schema import timed

    schema = json.loads(text)
    if not isinstance(schema, dict):
        raise InputError(f"{quote(text)} is not a JSON Schema. Give one like {{type: object}}.")
    draft = validators.validator_for(schema, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        raise InputError(f"the schema is wrong at {error.json_path}: {error.message}") from None
    if draft.VALIDATORS.keys().isdisjoint(schema):
        raise InputError(
            f"{quote(text)} has no keyword that checks anything, so every answer would fit. "
            "Give a JSON Schema, such as {type: object, required: [name]}."
        )
    _check_spelling(schema, {*draft.VALIDATORS, "minContains", "maxContains"})
    checker = FormatChecker() if check_formats else None
    for name in _formats(schema):
        if checker and name not in checker.checkers:
            raise InputError(
                f"the format {name!r} cannot be checked. {suggest(name, checker.checkers)}"
            )
    schema.pop("$schema", None)  # or a reference to the root would bring the stock validator back
    validator: Validator = timed(draft)(schema, registry=Registry(), format_checker=checker)
    return validator


def _check_spelling(schema: object, keywords: set[str]) -> None:
    """Refuse a misspelt keyword, which a validator would pass over like any unknown one."""
    if not isinstance(schema, dict):
        return
    for name in schema.keys() - keywords:
        if nearest := get_close_matches(name, keywords, n=1, cutoff=0.85):
            raise InputError(f"{name!r} is not a JSON Schema keyword. Did you mean {nearest[0]!r}?")
    for part in (schema.get("items"), *schema.get("properties", {}).values()):
        _check_spelling(part, keywords)


def _formats(schema: Any) -> Iterator[str]:
    """Yield the name of each format that a schema asks for, at any depth."""
    parts = schema.items() if isinstance(schema, dict) else enumerate(schema)
    for key, part in parts:
        if key == "format" and isinstance(part, str):
            yield part
        elif isinstance(part, dict | list) and key not in ("const", "enum", "default", "examples"):
            yield from _formats(part)


class ToolCalled(ValueGrader):
    """Passes when the model calls a given tool, with the given arguments.

    One matching call is enough, and other calls are ignored. To check all of the calls, use
    `trajectory`.

    Example:
        {type: tool_call, value: track_order, arguments: {order: "4417"}}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The tool's name, or a mapping with its `name` and `arguments`. By default it is the "
            "case's `expected`."
        ),
        examples=["track_order"],
    )
    arguments: Typed = Field(
        default=None,
        description=(
            "The arguments that the call must have. It may have others too, unless you set "
            "`strict`."
        ),
        examples=[{"order": "4417"}],
    )
    strict: bool = Field(
        default=False,
        description="Fail a call that has any argument besides the listed ones, at any depth.",
        examples=[True],
    )

    value_hint: ClassVar[str] = "a tool's name, or {name: ..., arguments: {...}}"
    takes_data: ClassVar[bool] = True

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

    def convert(self, value: object) -> ToolCall:
        if isinstance(value, str):
            is_json = value.lstrip().startswith("{")
            value = _json_value(value) if is_json else {"name": value}
        if isinstance(value, dict) and value.get("name") and set(value) <= {"name", "arguments"}:
            given = value.get("arguments")
            arguments = {} if is_blank(given) else _json_value(given)
            if isinstance(arguments, dict):
                return ToolCall(as_text(value["name"]).strip(), arguments)
        raise InputError(f"{quote(value)} is not a tool call. Give {self.value_hint}.")

    def grade(self, attempt: Attempt, value: ToolCall) -> Grade:
        calls = (attempt.transcript or attempt.reply).tool_calls
        problems = [
            self._mismatch(value.arguments, call.arguments)
            for call in calls
            if call.name == value.name
        ]
        if not problems:
            called = ", ".join(call.name for call in calls) or "no tool"
            return Grade(False, 0.0, f"expected a call to {value.name}, got {called}")
        if None in problems:
            return Grade(True, 1.0, f"called {value.name}")
        return Grade(False, 0.0, f"called {value.name}, but {problems[0]}")

    def _mismatch(self, want: Json, got: object) -> str | None:
        """Say how a call's arguments differ from the wanted ones, or give None if they fit."""
        if not isinstance(got, dict):
            return f"its arguments are not a JSON object: {quote(got)}"
        if not self.strict:
            got = cut_to(want, got)
        return difference(want, got, "arguments")
