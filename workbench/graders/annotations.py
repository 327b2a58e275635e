"""The Pydantic classes that a Python grader's parameters are annotated with."""

import inspect
import traceback
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from types import SimpleNamespace
from typing import Any, get_type_hints

from workbench.core.errors import InputError, describe
from workbench.graders.json_text import parse_json
from workbench.usercode.classes import (
    ClassReader,
    Misfit,
    holds_model_class,
    is_model_class,
    reader_of,
)
from workbench.util.instances import InstanceData
from workbench.util.values import Json, data_in

_JSON_VALUES = (dict, list, str, int, float)


class ParameterClasses:
    """The classes of a function's parameters, which turn its arguments into instances."""

    def __init__(self, function: Callable[..., Any], parameters: list[inspect.Parameter]) -> None:
        self.readers: dict[str, ClassReader] = {}
        self._annotations: Json = {}
        self._unreadable: dict[str, str] = {}  # why, by the parameter's name
        for parameter in parameters:
            try:
                annotation = _evaluated(parameter, function)
            except Exception as error:  # an annotation may be any expression
                self._unreadable[parameter.name] = describe(error)
                continue
            self._annotations[parameter.name] = annotation
            if is_model_class(annotation):
                self.readers[parameter.name] = reader_of(annotation)
            elif holds_model_class(annotation):
                self.readers[parameter.name] = ClassReader(annotation)

    def check_readable(self, name: str) -> None:
        """Raise InputError if nobody can tell whether this parameter wants an instance."""
        if name in self._unreadable:
            raise InputError(
                f"the annotation of {name!r} cannot be read ({self._unreadable[name]}). "
                "Define or import that name at the top of the file, outside `if TYPE_CHECKING`."
            )

    def parsed(self, name: str, value: object) -> Any:
        """Give a value as the parameter's class, if it has one. Raises Misfit."""
        if name not in self.readers or not isinstance(value, _JSON_VALUES):
            return value  # such as None, or an environment
        if isinstance(value, InstanceData) and type(value.instance) is self._annotations[name]:
            return deepcopy(value.instance)  # whose validators have run already
        if isinstance(value, str):
            try:
                value = parse_json(value, strict=False)
            except ValueError as error:
                with suppress(Misfit):  # the annotation may allow a plain text
                    return self.readers[name].read(value)
                raise Misfit(f"is not JSON ({error})") from None
        return self.readers[name].read(value)

    def parsed_field(self, name: str, value: object) -> Any:
        """Do the same for a case's field, which a table may hold as Python prints it."""
        if name not in self.readers:
            return value
        if isinstance(value, str) and not value.strip():  # an empty cell of a table
            return None
        return self.parsed(name, data_in(value))


def _evaluated(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """Give a parameter's annotation, with each name that is in quotes looked up."""
    if isinstance(parameter.annotation, type):
        return parameter.annotation
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = inspect.unwrap(type(function).__call__)
    holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
    global_names = getattr(function, "__globals__", {})
    hints = get_type_hints(holder, global_names, _local_names(function), include_extras=True)
    return hints[parameter.name]


def _local_names(function: Callable[..., Any]) -> Json:
    """Give the variables of the function that this one was defined in, if that is still running."""
    outer_name = function.__qualname__.rpartition(".<locals>.")[0]
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_same_module = frame.f_globals is getattr(function, "__globals__", None)
        if is_same_module and frame.f_code.co_qualname == outer_name:
            return dict(frame.f_locals)
    return {}
