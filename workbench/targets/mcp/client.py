"""An MCP server's tools and their results in our forms, through the official `mcp` package."""

import logging
import os
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from workbench.backends.errors import CallError, ToolError
from workbench.core.mcp import McpServer
from workbench.util.values import Json, to_json

_SUPERVISOR = Path(__file__).with_name("supervisor.py")

# With no handler, Python prints the package's tracebacks, which quote the server, keys and all.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def connected(
    server: McpServer, values: Mapping[str, str], output: TextIO
) -> AsyncIterator[Client]:
    """A client of the server. `values` are its environment or its headers.

    What the server says outside the protocol is written to `output`.
    """
    async with AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(
                headers=dict(values),
                timeout=None,  # the engine limits each call
                trust_env=False,
                verify=httpx2.create_ssl_context(),
                event_hooks={"response": [partial(_check_response, output)]},
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(
                server.url, http_client=http, keep_open_on_network_error=True
            )
        else:
            transport = stdio_client(_program(server, values), errlog=output)
        client = Client(
            transport,
            message_handler=partial(_note_stray_line, output),
            validate_tool_results=False,
            cache=None,
        )
        yield await stack.enter_async_context(client)


async def declared_tools(client: Client) -> list[Json]:
    """All of the server's tools, as `{name, description, parameters}`."""
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return [_declaration(tool) for tool in tools]


async def call_tool(client: Client, name: str, arguments: Json) -> str:
    """A tool's result as text. Raises ToolError if the server answers with an error."""
    try:
        result = await client.call_tool(name, arguments)
    except (ConnectionClosedError, SessionNotFoundError):
        raise
    except MCPError as error:
        raise ToolError(str(error)) from None
    text = "\n".join(_text_of(block, name) for block in result.content)
    if not result.content and result.structured_content is not None:
        text = to_json(result.structured_content)
    if result.is_error:
        raise ToolError(text)
    return text


def _program(server: McpServer, env: Mapping[str, str]) -> StdioServerParameters:
    command = list(server.command)
    if sys.platform != "win32":  # where the package's job object does the supervisor's work
        command = [sys.executable, "-I", "-S", str(_SUPERVISOR), str(os.getpid()), *command]
    # So that what a Python server prints before it hangs has reached us.
    env = {"PYTHONUNBUFFERED": "1", **env}
    return StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=server.folder)


async def _check_response(output: TextIO, response: httpx2.Response) -> None:
    """Note an HTTP error. The package would pass one off as the error of the tool itself."""
    if response.request.method != "POST" or not response.is_error:
        return
    await response.aread()
    print(f"HTTP {response.status_code}: {response.text}", file=output, flush=True)
    if b'"tools/call"' in response.request.content and '"jsonrpc"' not in response.text:
        raise httpx2.TransportError(f"HTTP {response.status_code}")


async def _note_stray_line(output: TextIO, message: object) -> None:
    """Note a line of the server's standard output that is no JSON."""
    if isinstance(message, ValidationError):
        problem = message.errors()[0]
        if problem["type"] == "json_invalid":
            print(problem["input"], file=output, flush=True)


def _declaration(tool: types.Tool) -> Json:
    declaration: Json = {"name": tool.name}
    if tool.description:
        declaration["description"] = tool.description
    return declaration | {"parameters": tool.input_schema}


def _text_of(block: types.ContentBlock, tool_name: str) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return str(block.uri)
    resource = getattr(block, "resource", None)
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    raise CallError(
        f"the tool {tool_name} returned {block.type} content, and only text can go to the model"
    )
