"""Params in the form that a model is sent, with a JSON Schema in place of each Pydantic class."""

import datetime
from collections.abc import Mapping
from numbers import Number
from pathlib import PurePath

from pydantic import BaseModel

from workbench.core.errors import InputError, Place
from workbench.core.model import Model
from workbench.usercode.classes import is_model_class, json_schema_of
from workbench.usercode.loader import REFERENCE, FunctionLoader
from workbench.util.values import Json, as_data

_SCHEMA_KEYS = ("parameters", "input_schema")  # of a tool
_UNSENT_KEYS = ("run", "returns")  # of a tool
_SENDABLE = str | Number | datetime.date | PurePath | None


def with_json_schemas(
    params: Json, model: Model | None, *, place: Place, functions: FunctionLoader
) -> Json:
    """Replace each class or `file.py:Class` that is the `schema` or a tool's parameters.

    Raises InputError if what is left holds an object that could only be sent as its repr.
    """
    params = dict(params)
    try:
        if "schema" in params:
            params["schema"] = _json_schema(params["schema"], functions)
            _check_sendable(params["schema"], "schema")
        if isinstance(params.get("tools"), list):
            params["tools"] = [_tool(tool, functions) for tool in params["tools"]]
        if model is not None and not model.function:  # a function may take any object
            _check_params(params)
    except InputError as error:
        raise place.error(str(error)) from error.__cause__
    return params


def shown_value(value: object) -> object:
    """Give a value of a sweep as data, in which a class stands by its name."""
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, Mapping):
        return {str(key): shown_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [shown_value(item) for item in value]
    return as_data(value)


def _json_schema(schema: object, functions: FunctionLoader) -> object:
    if is_model_class(schema):
        return json_schema_of(schema)
    if isinstance(schema, str) and REFERENCE.fullmatch(schema):
        return functions.load_schema(schema)
    return schema


def _tool(tool: object, functions: FunctionLoader) -> object:
    if not isinstance(tool, dict):
        return tool
    schemas = {key: _json_schema(tool[key], functions) for key in _SCHEMA_KEYS if key in tool}
    if "function" in tool:  # Chat Completions nests it
        schemas["function"] = _tool(tool["function"], functions)
    return tool | schemas


def _check_params(params: Json) -> None:
    for name, value in params.items():
        if name != "tools":
            _check_sendable(value, name)
    tools = params.get("tools")
    for index, tool in enumerate(tools if isinstance(tools, list) else ()):
        if isinstance(tool, dict) and "mcp" not in tool:
            sent = {key: value for key, value in tool.items() if key not in _UNSENT_KEYS}
            _check_sendable(sent, f"tools[{index}]")


def _check_sendable(value: object, path: str) -> None:
    if isinstance(value, Mapping):
        for key, item in value.items():
            _check_sendable(item, f"{path}.{key}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_sendable(item, f"{path}[{index}]")
    elif not isinstance(value, _SENDABLE):
        raise InputError(f"`{path}` is {_why_not_sendable(value)}")


def _why_not_sendable(value: object) -> str:
    if is_model_class(value):
        return (
            f"the class {value.__name__}, which cannot be sent there. "
            "Give a class as the whole `schema`, or as a tool's `parameters`."
        )
    kind = type(value).__name__
    if isinstance(value, BaseModel):
        return f"an instance of {kind}. Give its class for a schema, or else its model_dump()."
    what = f"the class {value.__name__}" if isinstance(value, type) else f"of the type {kind}"
    return (
        f"{what}, which is not JSON. Give plain data. A schema may also be a subclass of "
        "pydantic.BaseModel, or pydantic.TypeAdapter(TYPE).json_schema()."
    )
