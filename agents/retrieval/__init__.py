"""The Document Assistant: classic and agentic retrieval, and answers with checked citations."""
