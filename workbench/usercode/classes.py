"""Users' Pydantic classes: their JSON Schema, their hash, and what they say of a misfit."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeGuard, get_args

from pydantic import (
    BaseModel,
    PydanticUndefinedAnnotation,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
)

from workbench.core.errors import InputError
from workbench.usercode.calling import exit_as_error
from workbench.usercode.source import definition_hash, source_hash
from workbench.util.values import Json, digest, shorten, to_json

# Pydantic tells two classes of one name apart by their modules, whose names hold the folder's hash.
_FOLDER_PREFIX = re.compile(r"_suite_[0-9a-f]{8}__")
_MOST_PROBLEMS = 3  # that a reason names
_CHECKING_OPTIONS = ("strict", "extra", "str_", "validate_", "coerce_", "allow_inf_nan")


def is_model_class(value: object) -> TypeGuard[type[BaseModel]]:
    return isinstance(value, type) and issubclass(value, BaseModel) and value is not BaseModel


def holds_model_class(annotation: object) -> bool:
    """Tell whether a type is a Pydantic class, or is made of one, as `list[Item]` is."""
    return is_model_class(annotation) or any(map(holds_model_class, get_args(annotation)))


def json_schema_of(model_class: type[BaseModel]) -> Json:
    """Give the JSON Schema of what a class reads. Raises InputError if it has none."""
    try:
        return _without_folder(model_class.model_json_schema())
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise InputError(f"{model_class.__name__} has no JSON Schema: {error.message}") from None


def _without_folder(schema: Json) -> Json:
    """Give a schema that is the same wherever the project is checked out."""
    return dict(json.loads(_FOLDER_PREFIX.sub("", to_json(schema))))


class ClassReader:
    """Reads JSON data into a Pydantic class, or into a type that is made of some."""

    def __init__(self, annotation: Any) -> None:
        """Raises InputError if the type is not fully defined."""
        self.name = _name_of(annotation)
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
            self._adapter.rebuild()
        except (PydanticUserError, PydanticUndefinedAnnotation) as error:
            raise InputError(f"{self.name} cannot be used: {error.message}") from None
        self.hash = self._hash()

    def read(self, data: object) -> Any:
        """Give the instance. Raises Misfit, which says in short what Pydantic found."""
        try:
            with exit_as_error():
                return self._adapter.validate_json(to_json(data))
        except ValidationError as error:
            raise Misfit(f"does not fit {self.name}: {_problems_in(error)}") from None

    def _hash(self) -> str:
        """Hash the schema, and the code of each class and validator.

        Neither is enough: a schema shows no validator, and a notebook's class has no source.
        """
        parts: list[object] = list(_code_in(self._adapter.core_schema))
        with suppress(PydanticUserError):
            parts.append(_without_folder(self._adapter.json_schema()))
        return digest(parts)[:12]


class Misfit(ValueError):
    """Some data does not fit a user's class."""


@lru_cache(maxsize=256)
def reader_of(model_class: type[BaseModel]) -> ClassReader:
    """Give the reader of a class. One serves every case that has it in a grader."""
    return ClassReader(model_class)


def _name_of(annotation: object) -> str:
    if arguments := get_args(annotation):
        names = [_name_of(part) for part in arguments if holds_model_class(part)]
        if getattr(annotation, "__origin__", None) is list:
            return f"list[{names[0]}]"
        return " or ".join(names)
    return str(getattr(annotation, "__name__", annotation))


def _problems_in(error: ValidationError) -> str:
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS]:
        path = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(shorten(f"{path}: {message}" if path else message, 120))
    if error.error_count() > _MOST_PROBLEMS:
        problems.append(f"and {error.error_count() - _MOST_PROBLEMS:,} more")
    return "; ".join(problems)


def _code_in(part: object) -> Iterator[object]:
    """Yield the state of each class and function in a part of Pydantic's core schema."""
    if is_model_class(part):
        config = part.model_config.items()
        yield sorted(f"{key}={value}" for key, value in config if key.startswith(_CHECKING_OPTIONS))
        yield definition_hash(part)
        yield source_hash(part.model_post_init)
    elif isinstance(part, dict):
        for item in part.values():
            yield from _code_in(item)
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _code_in(item)
    elif callable(part) and not _comes_with_python(part):
        code_hash = definition_hash(part) if isinstance(part, type) else source_hash(part)
        if code_hash:
            yield code_hash


def _comes_with_python(code: object) -> bool:
    """Tell whether some code is the standard library's, whose source differs by release."""
    if isinstance(code, partial):
        code = code.func
    return str(getattr(code, "__module__", "")).partition(".")[0] in sys.stdlib_module_names
