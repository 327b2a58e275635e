"""Keeps an MCP server that is only typed from being started or contacted until the user asks.

Consent is kept in no file, so a draft that comes back after a restart needs it again.
"""

from collections.abc import Hashable
from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.files.yaml_edit import meaning
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.mcp_tools import McpKeys, read_mcp
from workbench.suite.suite import Suite
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json, as_data, as_text

NOT_CONNECTED = "its MCP server is not connected yet. Press Connect, Try, Run or Save."
_WHAT_IS_REACHED = ("command", "env", "url", "headers")
_ABOUT_TOOLS = ("only", "descriptions")

_Server = tuple[Path, Hashable]  # a suite's folder, and what the keys reach
_ALLOWED: set[_Server] = set()
_FAILURES: dict[_Server, str] = {}  # such a server is not tried again until the user asks again


def allow(text: str, suite: Suite) -> None:
    """Let the servers in a field of tools be reached."""
    for keys in unconnected(text, suite):
        _ALLOWED.add(_server(keys, suite))
        _FAILURES.pop(_server(keys, suite), None)


def unconnected(text: str, suite: Suite) -> list[Json]:
    """Give the keys of each server in a field of tools that waits for the user to ask for it."""
    saved = [tool.typed for variant in suite.variants.values() for tool in variant.mcp_tools]
    allowed = (_ALLOWED | {_server(keys, suite) for keys in saved}) - _FAILURES.keys()
    try:
        return [keys for keys in _servers_in(text) if _server(keys, suite) not in allowed]
    except InputError:
        return []


def names_of_unconnected(text: str, suite: Suite) -> list[str]:
    """Give the command or the address of each server that waits."""
    names = []
    for keys in unconnected(text, suite):
        named = keys.get("command") or keys.get("url")
        names.append(" ".join(map(as_text, named if isinstance(named, list) else [named])))
    return names


def check_connected(text: str, suite: Suite, functions: FunctionLoader) -> None:
    """Raise InputError unless each server in a field of tools may be reached, and has answered."""
    servers = _servers_in(text)
    for keys in unconnected(text, suite):
        raise InputError(_FAILURES.get(_server(keys, suite), NOT_CONNECTED))
    for keys in servers:
        whole_server = {key: value for key, value in keys.items() if key not in _ABOUT_TOOLS}
        try:
            read_mcp({"mcp": whole_server}, Place(), functions)  # whose tools `functions` keeps
        except InputError as error:
            _FAILURES[_server(keys, suite)] = str(error)
            raise


def _servers_in(text: str) -> list[Json]:
    """Give the keys of each server in a field of tools. Raises InputError if any are not valid."""
    tools = as_data(parse_yaml(text, Place()))
    if not isinstance(tools, list):
        return []
    servers = [tool["mcp"] or {} for tool in tools if isinstance(tool, dict) and "mcp" in tool]
    for keys in servers:
        parsed = McpKeys.parse(keys, Place())
        if bool(parsed.command) == bool(parsed.url):
            raise InputError("give either `command`, such as [python, server.py], or `url`.")
    return servers


def _server(keys: Json, suite: Suite) -> _Server:
    reached = [as_data(keys.get(key)) or None for key in _WHAT_IS_REACHED]
    return suite.folder.resolve(), meaning(reached)
