"""Keeps the `{file: PATH}` parts of a variant's tools when the tools are edited."""

from typing import Any

from workbench.core.errors import Place
from workbench.files.yaml_edit import meaning
from workbench.suite.named_files import TOOL_PARTS, file_named, file_or_value, tools_with_files
from workbench.suite.template_edits import TemplateWriter
from workbench.util.values import as_data


def tools_keeping_files(
    typed: Any, tools: list[Any], templates: TemplateWriter, *, owner: object = None
) -> list[Any]:
    """Give the edited `tools`, with each file of the `typed` ones that still says the same.

    An edited description goes into its file, if the keys in `owner` name that file only once.
    """
    items = as_data(typed if isinstance(typed, list) else [typed])
    entries = list(tools)
    for item in items:
        if file_named(item):
            held = tools_with_files(item, templates.folder, Place())
            for start in range(len(entries) if held else 0):
                if meaning(entries[start : start + len(held)]) == meaning(held):
                    entries[start : start + len(held)] = [item]
                    break
        elif name := _name_of(item):
            for index, entry in enumerate(entries):
                if _name_of(entry) == name:
                    entries[index] = _tool_keeping_files(item, entry, templates, owner=owner)
    return entries


def _name_of(tool: Any) -> object:
    if not isinstance(tool, dict):
        return None
    return tool.get("name") or _name_of(tool.get("function"))


def _tool_keeping_files(typed: Any, tool: Any, templates: TemplateWriter, *, owner: object) -> Any:
    tool = dict(tool)
    if "function" in typed and "function" in tool:
        tool["function"] = _tool_keeping_files(
            typed["function"], tool["function"], templates, owner=owner
        )
    for key, is_data in TOOL_PARTS.items():
        if key not in tool or not file_named(typed.get(key)):
            continue
        held = file_or_value(typed[key], templates.folder, Place(), is_data=is_data)
        is_kept = meaning(held) == meaning(tool[key])
        if not (is_kept or is_data):
            is_kept = templates.overwrite_option(typed[key], tool[key], owner=owner)
        if is_kept:
            tool[key] = typed[key]
    return tool
