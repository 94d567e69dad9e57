"""What admins set up for workflows: their steps, and the web search."""
