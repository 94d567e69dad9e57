"""Model endpoints, the client that calls them, and usage records."""
