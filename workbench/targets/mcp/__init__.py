"""Tools that an MCP server answers. Only `client.py` imports the `mcp` package."""
