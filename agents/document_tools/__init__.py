"""The tools that search and read documents, declared once for agents, workflows and MCP."""
