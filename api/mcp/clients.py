"""Configuration snippets for common MCP clients."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from api.mcp import SERVER_NAME

KEY = "YOUR_API_KEY"


@dataclass(frozen=True)
class Snippet:
    title: str
    hint: str
    text: str


def _json(value: dict[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _in_file(name: str) -> str:
    return _("Add this to %(file)s.") % {"file": name}


def configurations(url: str, language: str) -> list[Snippet]:
    # Clients name no language of their own, and the server's messages would be English.
    spoken = {} if language == "en" else {"Accept-Language": language}
    headers = {"Authorization": f"Bearer {KEY}", **spoken}
    lines = [f"{name}: {value}" for name, value in headers.items()]
    command = ["claude", "mcp", "add", "--transport", "http", SERVER_NAME, url]
    command += [part for line in lines for part in ("--header", line)]
    return [
        Snippet("Claude Code", _("Run this in a terminal."), shlex.join(command)),
        Snippet(
            "Claude Desktop",
            _in_file("claude_desktop_config.json") + " " + _("It needs Node.js."),
            _bridged(url, spoken),
        ),
        Snippet(
            "Cursor",
            _in_file("~/.cursor/mcp.json"),
            _json({"mcpServers": {SERVER_NAME: {"url": url, "headers": headers}}}),
        ),
        Snippet("VS Code", _in_file(".vscode/mcp.json"), _asking_for_the_key(url, spoken)),
        Snippet(
            "LibreChat",
            _in_file("librechat.yaml") + " " + _("Everyone who uses it there reads with your rights."),
            f"mcpServers:\n  {SERVER_NAME}:\n    type: streamable-http\n    url: {url}\n"
            # It would otherwise see that the server offers OAuth, and not use the key.
            + "    requiresOAuth: false\n    headers:\n"
            + "\n".join(f"      {line}" for line in lines),
        ),
        Snippet(
            _("Other clients"),
            _("Choose Streamable HTTP, with this address and these headers."),
            "\n".join([url, *lines]),
        ),
    ]


def _bridged(url: str, spoken: dict[str, str]) -> str:
    # On Windows, a space would split an argument.
    arguments = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH_HEADER}"]
    arguments += [part for name, value in spoken.items() for part in ("--header", f"{name}:{value}")]
    arguments += ["--allow-http"] if url.startswith("http:") else []
    server = {"command": "npx", "args": arguments, "env": {"AUTH_HEADER": f"Bearer {KEY}"}}
    return _json({"mcpServers": {SERVER_NAME: server}})


def _asking_for_the_key(url: str, spoken: dict[str, str]) -> str:
    """This file is often committed, so it holds no key."""
    key = {"id": "auslese-key", "type": "promptString", "description": _("API key"), "password": True}
    server = {
        "type": "http",
        "url": url,
        "headers": {"Authorization": "Bearer ${input:auslese-key}", **spoken},
    }
    return _json({"inputs": [key], "servers": {SERVER_NAME: server}})
