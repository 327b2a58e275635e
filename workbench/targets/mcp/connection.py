"""One connection to an MCP server, from its start to its end."""

import asyncio
import os
import tempfile
from contextvars import Context
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal

from workbench.backends.errors import CallError, ToolError
from workbench.core.errors import describe
from workbench.core.failures import TIMED_OUT
from workbench.core.mcp import McpServer, McpTool
from workbench.package import missing_extra
from workbench.targets.mcp.server_keys import ServerKeys
from workbench.usercode.calling import ExitProofLoop
from workbench.util.gc_pause import gc_paused
from workbench.util.holdout_redaction import is_redacting
from workbench.util.secrets import Secrets
from workbench.util.values import Json

_BYTES_READ = 2**16  # of a server's output, from its end
_LINES_SHOWN = 8
_CHARACTERS_SHOWN = 800


class McpConnection:
    """A server that is starting or running. Making one starts it, and it must be closed.

    A task of its own holds the connection, so any task may use it or close it.
    """

    def __init__(self, server: McpServer, turn_to_start: anyio.Semaphore) -> None:
        self.server = server
        self.tools: dict[str, Json] = {}  # by name, once it is ready
        self.is_broken = False  # it started, and then hung in a call or went away
        self._keys = ServerKeys(server)
        self._client: Any = None
        self._has_served_holdout = False  # so its output may quote such a case
        self._problem = f"{server} was closed before it had started"
        self._settled = anyio.Event()
        self._scope = anyio.CancelScope()
        self._output = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        # It outlives the cell that began it, so it takes none of that cell's context.
        self._task = asyncio.create_task(self._hold(turn_to_start), context=Context())

    async def ready(self) -> None:
        """Wait for the server to start. Raises CallError if it does not."""
        await self._settled.wait()
        if self._client is None:
            raise CallError(self._problem)

    def check(self, tool: McpTool) -> None:
        """Raise CallError unless the server has this tool as the model is told of it."""
        name = tool.listed.get("name", "")
        if self.tools.get(name) != tool.listed:
            raise CallError(
                f"{self.server} has changed its tool {name} since the suite was loaded. "
                "Load the suite again."
            )

    async def call(self, name: str, arguments: Json, limit: float) -> str:
        """A tool's result. Raises ToolError if the tool fails, and CallError if the server does."""
        from workbench.targets.mcp.client import call_tool

        self._has_served_holdout |= is_redacting()
        try:
            with anyio.move_on_after(limit):
                return self._keys.out_of(await call_tool(self._client, name, arguments))
        except ToolError as error:
            raise ToolError(self._keys.out_of(str(error))) from None
        except CallError:
            raise
        except Exception as error:
            self.is_broken = True
            raise CallError(self._report(f"failed in {name}: {_cause_of(error)}")) from None
        self.is_broken = True
        timed_out = CallError("timed out: " + self._report(f"took over {limit:g} s in {name}"))
        timed_out.failure = TIMED_OUT
        raise timed_out

    async def close(self) -> None:
        """End the server, and wait until it has gone. This also works while cancelled."""
        self._scope.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.shield(self._task)
        self._output.close()

    async def _hold(self, turn_to_start: anyio.Semaphore) -> None:
        try:
            with self._scope:
                await self._serve(turn_to_start)
        except Exception as error:
            self.is_broken = self._client is not None
            self._problem = self._report(f"did not start: {_cause_of(error)}")
        finally:
            self._settled.set()

    async def _serve(self, turn_to_start: anyio.Semaphore) -> None:
        from workbench.targets.mcp.client import connected, declared_tools

        limit = self.server.start_timeout
        await turn_to_start.acquire()
        try:
            with anyio.move_on_after(limit) as starting:
                async with connected(self.server, self._keys.values, self._output) as client:
                    tools = self._keys.out_of(await declared_tools(client))
                    starting.deadline = float("inf")
                    self.tools = {tool["name"]: tool for tool in tools}
                    self._client = client
                    self._settled.set()
                    turn_to_start.release()
                    await anyio.sleep_forever()
        finally:
            if self._client is None:
                turn_to_start.release()
        self._problem = self._report(
            f"did not answer within {limit:g} s of its start. If it needs longer, "
            "raise its `start_timeout`"
        )

    def _report(self, trouble: str) -> str:
        """Name the server, what went wrong, and the last that it printed."""
        message = self._scrubbed(f"{self.server} {trouble}.")
        if self._has_served_holdout:
            return f"{message} It served a holdout case, so only --show-holdout shows its output."
        self._output.seek(max(self._output.seek(0, os.SEEK_END) - _BYTES_READ, 0))
        output = self._scrubbed(self._output.read())
        lines = [line.rstrip() for line in output.splitlines() if line.strip()]
        if not lines:
            return message if self.server.url else f"{message} It printed nothing."
        last = "\n".join(lines[-_LINES_SHOWN:])[-_CHARACTERS_SHOWN:]
        return f"{message} Its last output:\n{last}"

    def _scrubbed(self, text: str) -> str:
        if self.server.url:  # whose query may hold a key
            text = text.replace(self.server.url, self.server.name)
        return Secrets().out_of(self._keys.out_of(text))


def list_tools(server: McpServer) -> dict[str, Json]:
    """Start a server, ask for its tools, and end it. Raises InputError if that fails."""
    if find_spec("mcp") is None:
        raise server.place.error(str(missing_extra("mcp", "an MCP server")))
    with gc_paused():
        import_module("workbench.targets.mcp.client")

    async def ask() -> dict[str, Json]:
        connection = McpConnection(server, anyio.Semaphore(1))
        try:
            await connection.ready()
        except CallError as error:
            raise server.place.error(str(error)) from None
        finally:
            await connection.close()
        return connection.tools

    # This thread may have a loop already, as a notebook's has.
    with start_blocking_portal(backend_options={"loop_factory": ExitProofLoop}) as portal:
        return portal.call(ask)


def _cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error.__cause__, Exception) and str(error.__cause__):
        error = error.__cause__
    return (str(error) or describe(error)).removesuffix(".")
