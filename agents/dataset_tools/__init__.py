"""The SQL tools, for agents, workflows and MCP."""
