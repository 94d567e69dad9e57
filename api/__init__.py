"""The OpenAI-compatible API, the MCP server, and what they share."""
