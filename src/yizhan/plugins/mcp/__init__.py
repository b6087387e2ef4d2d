"""MCP servers as a source of tools, and Yizhan as an MCP server."""
