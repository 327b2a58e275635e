"""Reads what a suite keeps in other files: schemas, tools, and the includes of judges' texts."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.suite.includes import TemplateReader
from workbench.suite.option_files import read_option
from workbench.suite.relocation import Relocation
from workbench.suite.spellings import GRADER_FIELDS, VALUE_NAMES
from workbench.util.values import Json, fold

JUDGE_TEXTS = ("criteria", "prompt", "value", *VALUE_NAMES)
# The keys of a tool that `{file: PATH}` can stand for, and whether that file holds data.
TOOL_PARTS = {"description": False, "parameters": True, "input_schema": True}


def file_named(value: object) -> Path | None:
    """Give the path in `{file: PATH}`, if the value is that."""
    is_file = isinstance(value, Mapping) and set(value) == {"file"}
    if is_file and isinstance(value, Mapping) and isinstance(value["file"], str | Path):
        return Path(value["file"])
    return None


def text_source(value: object) -> str | Path | None:
    """Give a text, or the path of the file that stands for one. Anything else gives None."""
    return value if isinstance(value, str) else file_named(value)


def file_or_value(value: Any, folder: Path, place: Place, *, is_data: bool = False) -> Any:
    """Give the text or the data of the file that a value names, or else the value itself."""
    path = file_named(value)
    if path is None:
        return value
    try:
        return read_option(folder, str(path), is_data)
    except InputError as error:
        raise place.error(str(error)) from None


def params_with_files(params: Json, folder: Path, place: Place, typed: object = None) -> Json:
    """Read the files that `schema` and `tools` name. `typed` is the mapping that is at `place`."""
    params = dict(params)
    if "schema" in params:
        at_schema = place.at(typed, "schema")
        params["schema"] = file_or_value(params["schema"], folder, at_schema, is_data=True)
    if "tools" in params:
        params["tools"] = tools_with_files(params["tools"], folder, place.at(typed, "tools"))
    return params


def tools_with_files(tools: Any, folder: Path, place: Place) -> Any:
    """Read the files that stand for all tools, for some, or for a part of one."""
    if file_named(tools):
        tools = [tools]
    if not isinstance(tools, list):
        return tools
    listed = []
    for item in tools:
        path = file_named(item)
        if path is None:
            listed.append(item)
            continue
        data = file_or_value(item, folder, place, is_data=True)
        data = Relocation((folder / path).parent, folder).value("tools", data)
        listed += data if isinstance(data, list) else [data]
    return [_tool_with_files(tool, folder, place) for tool in listed]


def _tool_with_files(tool: Any, folder: Path, place: Place) -> Any:
    if file_named(tool):
        raise place.error("a file of tools cannot name another such file. List both in the suite.")
    if not isinstance(tool, dict):
        return tool
    tool = dict(tool)
    for key, is_data in TOOL_PARTS.items():
        if key in tool:
            tool[key] = file_or_value(tool[key], folder, place, is_data=is_data)
    if "function" in tool:  # as Chat Completions writes a tool
        tool["function"] = _tool_with_files(tool["function"], folder, place)
    return tool


def graders_with_includes(raw: Any, place: Place, templates: TemplateReader) -> Any:
    """Give a suite's graders with the includes of their judges' texts filled in."""
    if isinstance(raw, list | tuple):
        items = copy(raw) if isinstance(raw, list) else list(raw)
        for index, item in enumerate(raw):
            items[index] = graders_with_includes(item, place.at(raw, index), templates)
        return items
    if not isinstance(raw, dict):
        return raw
    keys = copy(raw)  # which keeps the lines
    is_judge = "judge" in fold(str(raw.get("type")))
    for key, value in raw.items():
        source = text_source(value)
        if key in GRADER_FIELDS:
            keys[key] = graders_with_includes(value, place.at(raw, key), templates)
        elif is_judge and key in JUDGE_TEXTS and source:
            expansion = templates.read(source, place.at(raw, key))
            if expansion.includes:
                keys[key] = expansion.text.strip() if expansion.file else expansion.text
    return keys
