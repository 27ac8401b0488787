"""The MCP server: its tools, and its HTTP route."""
