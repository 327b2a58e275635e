"""The MCP servers that a job has running."""

import os
from collections import Counter
from collections.abc import Iterable

import anyio

from workbench.backends.errors import CallError
from workbench.core.errors import ungrouped
from workbench.core.mcp import McpServer, McpTool
from workbench.targets.mcp.connection import McpConnection


class ToolServers:
    """Lends connections to cells. One server serves them all, unless it is to be `fresh`.

    A server that has hung or gone away is lent no more. The cells that have it keep it, since a
    new one would lack the state that their earlier calls made.
    """

    def __init__(self) -> None:
        self._shared: dict[McpServer, McpConnection] = {}
        self._borrowers: Counter[McpConnection] = Counter()  # of each one that is open
        # Servers that all start at once would each take too long.
        self._turn_to_start = anyio.Semaphore(os.cpu_count() or 1)

    async def start(self, tools: Iterable[McpTool]) -> None:
        """Start these tools' shared servers. Raises InputError if one cannot be used."""
        borrowed = [(tool, self.borrow(tool.server)) for tool in tools if not tool.server.fresh]
        for tool, connection in borrowed:
            try:
                await connection.ready()
                connection.check(tool)
            except CallError as error:
                raise tool.server.place.error(str(error)) from None
            await self.give_back(connection)

    def borrow(self, server: McpServer) -> McpConnection:
        """A connection, which may not be ready yet. Give it back once the cell is done."""
        connection = self._shared.get(server)
        if connection is None or connection.is_broken:
            connection = McpConnection(server, self._turn_to_start)
        if not server.fresh:
            self._shared[server] = connection
        self._borrowers[connection] += 1
        return connection

    async def give_back(self, connection: McpConnection) -> None:
        self._borrowers[connection] -= 1
        is_spent = connection.server.fresh or connection.is_broken
        if is_spent and not self._borrowers[connection]:
            await connection.close()
            del self._borrowers[connection]

    async def close(self) -> None:
        """End every server."""
        connections = list(self._borrowers)
        self._shared.clear()
        self._borrowers.clear()
        with ungrouped():
            async with anyio.create_task_group() as tasks:
                for connection in connections:
                    tasks.start_soon(connection.close)
