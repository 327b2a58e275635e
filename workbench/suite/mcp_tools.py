"""An `{mcp: ...}` among a variant's tools, as the tools that its server declares.

The server is asked as the suite loads. Its tools are then part of the variant like any others, so
a changed one changes the version and the requests, and blame can name it.
"""

import hashlib
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from pydantic import Field, PositiveFloat

from workbench.backends.keys import VARIABLE
from workbench.core.errors import Place
from workbench.core.mcp import McpServer, McpTool
from workbench.core.options import Options
from workbench.suite.key_types import NameList
from workbench.suite.models import check_headers, split_http_url
from workbench.targets.mcp.connection import list_tools
from workbench.usercode.at_commit.process import OldLoader
from workbench.usercode.loader import FunctionLoader
from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, digest, to_json

_PYTHONS = ("python", "python3")
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".php")
# A suite's variants often share a server, which is asked once for each load.
_LISTED: WeakKeyDictionary[FunctionLoader, dict[McpServer, dict[str, Json]]] = WeakKeyDictionary()


class McpKeys(Options):
    """A Model Context Protocol (MCP) server whose tools the variant's model may call.

    These keys go under `mcp`, in an entry of a variant's `tools`. Give either `command` or `url`.
    You need the extra `mcp`.
    """

    command: list[object] | str | None = Field(
        default=None,
        description=(
            "The program that serves MCP on stdio, with its arguments. It runs in the suite's "
            "folder. `python` and `python3` mean the Python that runs the workbench."
        ),
        examples=[["python", "server.py"]],
    )
    env: dict[str, object] = Field(
        default_factory=dict,
        description=(
            "Environment variables for the `command`, which inherits only a few of yours, such as "
            "`PATH` and `HOME`. `${NAME}` is read from your environment or a `.env` file."
        ),
        examples=[{"SHOP_TOKEN": "${SHOP_TOKEN}"}],
    )
    url: str | None = Field(
        default=None,
        description=(
            "The address of a running server that speaks Streamable HTTP. Proxy settings are not "
            "used."
        ),
        examples=["http://127.0.0.1:8000/mcp"],
    )
    headers: dict[str, object] = Field(
        default_factory=dict,
        description=(
            "Headers to send to the `url`. `${NAME}` is read from your environment or a `.env` "
            "file."
        ),
        examples=[{"Authorization": "Bearer ${DOCS_TOKEN}"}],
    )
    only: NameList | None = Field(
        default=None,
        description=(
            "The names of the tools to offer the model. Without this key, it gets all of the "
            "server's tools."
        ),
        examples=[["lookup_order", "refund_order"]],
    )
    descriptions: dict[str, str] = Field(
        default_factory=dict,
        description="Descriptions to send to the model instead of the server's own, by tool name.",
        examples=[{"lookup_order": "Find an order by its number."}],
    )
    fresh: bool = Field(
        default=False,
        description=(
            "Set it to `true` to start a new server process for each case and repeat, so that no "
            "case sees another's changes. With a `url`, each gets a new connection."
        ),
        examples=[True],
    )
    start_timeout: PositiveFloat = Field(
        default=20,
        description="How many seconds the server may take to start and list its tools.",
        examples=[60],
    )


def read_mcp(entry: Json, place: Place, functions: FunctionLoader) -> list[tuple[Json, McpTool]]:
    """Give each tool that an entry brings: its declaration, and what answers it."""
    for key in entry:
        if key != "mcp":
            raise place.error(f"{key!r} is at the same level as `mcp`. Move it under `mcp`.")
    place = place.at(entry, "mcp")
    keys = McpKeys.parse(entry["mcp"], place)
    server = _server(keys, place, functions)
    known = _LISTED.setdefault(functions, {})
    if server not in known:
        known[server] = list_tools(server)
    listed = known[server]
    for name in [*(keys.only or ()), *keys.descriptions]:
        if name not in listed:
            raise place.error(f"{server} has no tool {name!r}. It has: {', '.join(listed)}.")
    picked = tuple(name for name in listed if keys.only is None or name in keys.only)
    if not picked:
        raise place.error(f"no tool of {server} is selected. It has: {', '.join(listed)}.")
    tools = []
    for name in picked:
        declaration = dict(listed[name])
        if name in keys.descriptions:
            declaration["description"] = keys.descriptions[name]
        tools.append((declaration, McpTool(server, listed[name], entry["mcp"], picked)))
    return tools


def typed_entry(tools: Sequence[tuple[Json, McpTool]]) -> Json:
    """Give the entry that brings these tools of one server, with the descriptions they now have."""
    first = tools[0][1]
    keys = {key: value for key, value in first.typed.items() if key != "descriptions"}
    names = [declaration["name"] for declaration, _ in tools]
    if set(names) != set(first.picked):
        keys["only"] = names
    descriptions = {
        declaration["name"]: declaration.get("description", "")
        for declaration, tool in tools
        if declaration.get("description") != tool.listed.get("description")
    }
    if descriptions:
        keys["descriptions"] = descriptions
    return {"mcp": keys}


def _server(keys: McpKeys, place: Place, functions: FunctionLoader) -> McpServer:
    if bool(keys.command) == bool(keys.url):
        raise place.error("give either `command`, such as [python, server.py], or `url`.")
    if variable := VARIABLE.search(to_json([keys.command, keys.url])):
        raise place.error(
            f"{variable[0]} is read from the environment only in `env` and `headers`. "
            "Move it there."
        )
    server = McpServer(
        "",
        "",
        fresh=keys.fresh,
        env={name: as_text(value) for name, value in keys.env.items()},
        headers={name: as_text(value) for name, value in keys.headers.items()},
        home=functions.home,
        start_timeout=keys.start_timeout,
        place=place,
    )
    if keys.url:
        return _with_url(server, keys.url)
    return _with_command(server, _words(keys.command, place), functions)


def _with_url(server: McpServer, url: str) -> McpServer:
    place = server.place
    parts = split_http_url(url)
    if parts is None or "@" in parts.netloc:
        raise place.error(
            "write the address like http://127.0.0.1:8000/mcp. A password goes into `headers`."
        )
    if server.env:
        raise place.error("`env` is for a `command`. A `url` takes `headers`.")
    check_headers(server.headers, place)
    name = Secrets().out_of(f"{parts.scheme}://{parts.netloc}{parts.path}")
    return replace(
        server, name=name, hash=digest([url, server.headers, server.fresh])[:12], url=url
    )


def _with_command(server: McpServer, words: list[str], functions: FunctionLoader) -> McpServer:
    if server.headers:
        raise server.place.error("`headers` are for a `url`. A `command` takes `env`.")
    command = list(words)
    if command[0] in _PYTHONS:  # the one on PATH may lack the project's packages
        command[0] = sys.executable
    folder = functions.home
    env = dict(server.env)
    shown = shlex.join(words)
    typed = to_json([words, env, server.fresh])
    if isinstance(functions, OldLoader):
        from workbench.usercode.at_commit.isolation import program_at_commit  # slow to import

        export = functions.export
        folder = export.copy_of(folder) or folder
        command, env = program_at_commit(export, command, env=env, folder=folder)
        shown = shown.replace(str(export.top), str(export.work_tree))
        typed = typed.replace(str(export.top), str(export.work_tree))
    return replace(
        server,
        name=Secrets().out_of(shown),
        hash=digest([typed, *_source_hashes(words, folder)])[:12],
        command=tuple(command),
        folder=folder,
        env=env,
    )


def _words(command: object, place: Place) -> list[str]:
    if isinstance(command, list):
        return [as_text(word) for word in command]
    with suppress(ValueError):
        if words := shlex.split(str(command)):
            return words
    raise place.error("write `command` as a list, such as [python, server.py].")


def _source_hashes(words: Sequence[str], folder: Path) -> Iterator[str]:
    """Hash the code that a command names. Any other file may be one that the server writes."""
    for word in words:
        if word.endswith(_SOURCE_SUFFIXES):
            with suppress(OSError, ValueError):
                yield hashlib.sha256((folder / word).read_bytes()).hexdigest()
