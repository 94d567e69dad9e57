"""Chat pages, the websocket and the conversation viewer."""
