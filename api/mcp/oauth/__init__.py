"""OAuth for /mcp: Auslese is its own authorization server, built on oauthlib."""
