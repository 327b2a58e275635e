"""A variant's `tools` as they are typed, parted into what a model is sent and what answers it."""

from collections import Counter
from contextlib import suppress
from typing import Any

from workbench.core.app import ToolHandler
from workbench.core.errors import InputError, Place
from workbench.core.mcp import McpTool
from workbench.core.variant import Variant
from workbench.providers.tools import read_tools
from workbench.suite.mcp_tools import read_mcp, typed_entry
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json


def take_tools_field(params: Json, place: Place) -> str | None:
    """Take `{field: NAME}` out of the tools in `params`, which it changes, and give that name."""
    tools = params.get("tools")
    entries: list[Any] = tools if isinstance(tools, list) else [tools]
    found = [entry for entry in entries if _has_key(entry, "field")]
    if not found:
        return None
    name = found[0]["field"]
    if len(found) > 1 or len(found[0]) > 1 or not (isinstance(name, str) and name.strip()):
        raise place.error("name the one case field that holds the tools, as in {field: tools}.")
    params["tools"] = [entry for entry in entries if entry is not found[0]]
    if not params["tools"]:
        del params["tools"]
    return name


def take_mcp_tools(params: Json, place: Place, functions: FunctionLoader) -> dict[str, ToolHandler]:
    """Put each MCP server's tools in its place in `params`, and give their handlers by name."""
    entries = params.get("tools")
    if _has_key(entries, "mcp"):
        entries = [entries]
    if not (isinstance(entries, list) and any(_has_key(entry, "mcp") for entry in entries)):
        return {}
    handlers = {}
    tools = []
    for index, entry in enumerate(entries):
        if not _has_key(entry, "mcp"):
            tools.append(entry)
            continue
        for declaration, tool in read_mcp(entry, place.at(entries, index), functions):
            tools.append(declaration)
            handlers[declaration["name"]] = ToolHandler(mcp=tool)
    counts = Counter(map(_name_of, tools))
    for name, handler in handlers.items():
        if handler.mcp and counts[name] > 1:
            raise place.error(
                f"two tools are named {name!r}, and one is from {handler.mcp.server}. "
                "Rename the other, or leave one out with `only`."
            )
    params["tools"] = tools
    return handlers


def typed_tools(variant: Variant) -> list[Json]:
    """Give a variant's tools as they are typed in a suite, with what answers each."""
    entries = []
    servers_tools: dict[int, list[tuple[Json, McpTool]]] = {}  # by the entry that brought them
    for tool in variant.params.get("tools", ()):
        handler = variant.handlers.get(_name_of(tool))
        if handler and handler.mcp:
            servers_tools.setdefault(id(handler.mcp.typed), []).append((tool, handler.mcp))
    for tool in variant.params.get("tools", ()):
        handler = variant.handlers.get(_name_of(tool))
        if handler is None:
            entries.append(tool)
        elif handler.run:
            entries.append(tool | {"run": handler.run.name})
        elif handler.mcp is None:
            entries.append(tool | {"returns": handler.returns})
        elif group := servers_tools.pop(id(handler.mcp.typed), None):
            entries.append(typed_entry(group))
    if variant.tools_field:
        entries.append({"field": variant.tools_field})
    return entries


def _has_key(entry: object, key: str) -> bool:
    """Tell whether an entry is one of ours with this key, and not a tool of a vendor's."""
    return isinstance(entry, dict) and key in entry and entry.keys().isdisjoint({"name", "type"})


def _name_of(tool: object) -> str:
    with suppress(InputError):
        return str(read_tools([tool])[0].get("name", ""))
    return ""
