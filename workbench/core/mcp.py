"""An MCP server, and a tool that it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from workbench.core.errors import Place
from workbench.util.values import Json


@dataclass(frozen=True)
class McpServer:
    """A program to start, or an address. Equal ones share a connection.

    The store gets only `name` and `hash`, and a past run knows no more.
    """

    name: str
    hash: str  # of its keys, and of the files that its command names
    command: tuple[str, ...] = field(default=(), repr=False)
    folder: Path | None = None  # where the command runs, which may be in a commit's files
    url: str | None = field(default=None, repr=False)
    fresh: bool = False  # whether each cell gets one of its own
    # These two are as they were typed, with `${NAME}` for a variable.
    env: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    home: Path | None = field(default=None, compare=False, repr=False)  # to look for `.env` from
    start_timeout: float = field(default=0, compare=False, repr=False)
    place: Place = field(default=Place(), compare=False, repr=False)

    def spec(self) -> Json:
        return {"name": self.name, "hash": self.hash}

    def __str__(self) -> str:
        return f"the MCP server `{self.name}`"


@dataclass(frozen=True)
class McpTool:
    """One tool of an MCP server."""

    server: McpServer
    # What the server declared when the suite was loaded.
    listed: Json = field(default_factory=dict, compare=False, repr=False)
    # The keys under `mcp` that brought it into the suite, and all the tools that they picked.
    typed: Json = field(default_factory=dict, compare=False, repr=False)
    picked: tuple[str, ...] = field(default=(), compare=False, repr=False)
