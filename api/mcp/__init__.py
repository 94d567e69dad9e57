"""The MCP server `ai-search`."""

SERVER_NAME = "ai-search"
PATH = "/mcp"
