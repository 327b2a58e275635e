"""The forms of a variant's tools and of its output schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.files.yaml_tree import parse_yaml
from workbench.live import schema_form
from workbench.live.field_data import changing, data_in
from workbench.live.schema_form import put, rows_of, unused_name
from workbench.live.session import Session
from workbench.live.variant_form import yaml_text
from workbench.util.values import Json, as_text

_HANDLERS = ("returns", "run")


def tools_form(text: str) -> list[Json] | None:
    """Give a form for each tool, or None if their text cannot be read."""
    tools = data_in("tools", text)
    if tools is None or not all(isinstance(_definition(tool), dict) for tool in tools):
        return None
    if any(tool.keys() & {"mcp", "field"} for tool in tools):  # which are edited as text
        return None
    return [_tool_form(tool) for tool in tools]


def _definition(tool: Any) -> Any:
    """Give the part of a tool with its name, which Chat Completions' form nests."""
    return tool.get("function", tool) if isinstance(tool, dict) else None


def _schema_key(definition: Json) -> str:
    is_anthropics = "input_schema" in definition and "parameters" not in definition
    return "input_schema" if is_anthropics else "parameters"


def _tool_form(tool: Json) -> Json:
    definition = _definition(tool)
    handler = next((key for key in _HANDLERS if key in tool), "")
    result = tool.get(handler, "")
    return {
        "name": as_text(definition.get("name") or tool.get("type", "")),
        "is_built_in": tool.get("type", "function") != "function",
        "description": as_text(definition.get("description", "")),
        "rows": rows_of(definition.get(_schema_key(definition), {})),
        "handler": handler,
        "result": result if isinstance(result, str) else None,
    }


def schema_form_of(params_text: str) -> Json | None:
    """Give the form of the output schema, or None if there is none."""
    params = data_in("params", params_text) or {}
    if "schema" not in params:
        return None
    return {"rows": rows_of(params["schema"]), "text": yaml_text(params["schema"])}


def _tool_at(tools: list[Json], index: int) -> Json:
    if index >= len(tools):
        raise InputError("that tool is gone.")
    return tools[index]


def add_tool(session: Session, name: str) -> None:
    with changing(session, name, "tools") as tools:
        tool_name = unused_name("tool", [_definition(tool).get("name") for tool in tools])
        tools.append({"name": tool_name, "parameters": {"type": "object", "properties": {}}})


def remove_tool(session: Session, name: str, tool: int) -> None:
    with changing(session, name, "tools") as tools:
        _tool_at(tools, tool)
        del tools[tool]


def type_in_tool(session: Session, name: str, tool: int, *, key: str, value: str) -> None:
    """Type a tool's `name` or `description`, or what it `returns` or is to `run`."""
    with changing(session, name, "tools", box=f"{tool} {key}") as tools:
        keys = _tool_at(tools, tool)
        if key in _HANDLERS:
            keys[key] = value
        elif key == "name":
            others = [_definition(other).get("name") for other in tools if other is not keys]
            _definition(keys)["name"] = _checked_name(value.strip(), others)
        else:
            put(_definition(keys), key, value)


def _checked_name(name: str, taken: list[str]) -> str:
    if not name:
        raise InputError("give it a name.")
    if any(character.isspace() for character in name):
        raise InputError(f"a tool's name has no spaces. Write {'_'.join(name.split())}.")
    if name in taken:
        raise InputError(f"another tool is named {name}. Choose another name.")
    return name


def choose_handler(session: Session, name: str, tool: int, *, handler: str) -> None:
    with changing(session, name, "tools") as tools:
        keys = _tool_at(tools, tool)
        for key in _HANDLERS:
            if key == handler:
                keys.setdefault(key, "")
            else:
                keys.pop(key, None)


def add_schema(session: Session, name: str) -> None:
    with changing(session, name, "params") as params:
        schema_form.add_property(params.setdefault("schema", {}))


def type_schema(session: Session, name: str, value: str) -> None:
    schema = parse_yaml(value, Place())
    if not isinstance(schema, dict):
        raise InputError("write the schema as `key: value` pairs, such as `type: object`.")
    with changing(session, name, "params", box="schema") as params:
        params["schema"] = schema


@contextmanager
def _schema(session: Session, name: str, tool: int | None, *, box: str = "") -> Iterator[Json]:
    """Give the schema of a tool's parameters to change or, with no tool, that of the output."""
    if tool is None:
        with changing(session, name, "params", box=box) as params:
            yield params.setdefault("schema", {})
    else:
        with changing(session, name, "tools", box=box) as tools:
            definition = _definition(_tool_at(tools, tool))
            yield definition.setdefault(_schema_key(definition), {})


def add_row(session: Session, name: str, tool: int | None) -> None:
    with _schema(session, name, tool) as schema:
        schema_form.add_property(schema)


def remove_row(session: Session, name: str, tool: int | None, *, row: int) -> None:
    with _schema(session, name, tool) as schema:
        schema_form.remove_property(schema, row)


def set_in_row(
    session: Session, name: str, tool: int | None, *, row: int, column: str, value: object
) -> None:
    box = "" if column in ("type", "required") else f"{tool} {row} {column}"
    with _schema(session, name, tool, box=box) as schema:
        schema_form.set_column(schema, row, column, value=value)


ACTIONS = {
    "prompt.add_tool": add_tool,
    "prompt.remove_tool": remove_tool,
    "prompt.tool": type_in_tool,
    "prompt.handler": choose_handler,
    "prompt.add_schema": add_schema,
    "prompt.schema": type_schema,
    "prompt.add_row": add_row,
    "prompt.remove_row": remove_row,
    "prompt.row": set_in_row,
}
