"""Fuzzes the two interfaces that the REST schema leaves out: chat completions and MCP tools."""

import random
from typing import Any

from benchmarks.fuzzing.awkward import spoiled
from benchmarks.fuzzing.bodies import FILTER
from benchmarks.fuzzing.client import Call, Client

_FILE = {"type": "file", "file": {"filename": "a.txt", "file_data": "data:text/plain;base64,QSBub3RlLg=="}}
_COMPLETION = {
    "model": "tables",
    "stream": False,
    "n": 1,
    "stream_options": {"include_usage": True},
    "response_format": {"type": "json_object"},
    "metadata": {"thread_id": "a"},
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": [{"type": "text", "text": "Hello again"}, _FILE]},
    ],
}
_ARGUMENTS = {"query": "cable", "sql": "FROM sales", "table": "sales", "filter": FILTER, "request": "Hello"}


def _example(name: str, schema: dict[str, Any]) -> Any:
    schema = schema.get("anyOf", [schema])[0]
    if name in _ARGUMENTS or "enum" in schema:
        return _ARGUMENTS.get(name) or schema["enum"][0]
    if schema.get("type") == "array":
        return [_example("", schema.get("items", {}))]
    if schema.get("type") == "object":
        return {key: _example(key, inner) for key, inner in schema.get("properties", {}).items()}
    return {"integer": 1, "number": 1, "boolean": True}.get(schema.get("type", ""), "open")


def _call(method: str, **params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def fuzz_interfaces(client: Client, chance: random.Random, size: int) -> None:
    def send(name: str, path: str, body: Any) -> Any:
        return client.send(Call(f"interface {name}", "key", "POST", path, body=body), undo=False)

    for number in range(size * 3):
        body = _COMPLETION | {"stream": number % 3 == 0, "metadata": {"thread_id": str(number)}}
        send("/v1/chat/completions", "/v1/chat/completions", spoiled(body, chance))
    listed = send("MCP", "/mcp", _call("tools/list"))
    for _ in range(size):
        method = chance.choice(["tools/call", "tools/list", "initialize", "notifications/cancelled"])
        body = _call(method, name="list_collections", arguments={}, requestId=1, _meta={"progressToken": 1})
        send("MCP", "/mcp", spoiled(body, chance))
    for tool in listed.json()["result"]["tools"]:
        name, arguments = tool["name"], _example("", tool["inputSchema"])
        if "collection" in arguments:
            arguments["collection"] = "papers" if "content" in name or "extract" in name else "figures"
        for _ in range(size):
            required = tool["inputSchema"].get("required", [])
            some = {
                key: value for key, value in arguments.items() if key in required or chance.random() < 0.7
            }
            body = _call("tools/call", name=name, arguments=spoiled(some, chance))
            send(f"MCP {name}", "/mcp", body)
