"""The official MCP client, and raw JSON-RPC, against a real server."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor, wait

import httpx2

from accounts.keys import add_key
from tenants.isolation import in_tenant
from tests.support.factories import step

# The server has no TLS, and loading the certificates costs more than a request.
PLAIN = {"trust_env": False, "verify": False}


class McpUser:
    """Each call has a client of its own, while the test's thread does the jobs."""

    def __init__(self, url, member=None, *, key=None, mode="auto", headers=None):
        if member:
            with in_tenant(member.tenant_id):
                self.key, key = add_key(actor=None, member=member, name="MCP")
        self.url, self.mode, self.progress, self._works = f"{url}/mcp", mode, [], member is not None
        self.headers = {"Authorization": f"Bearer {key}", **(headers or {})}

    def session(self, use, *, works=False):
        """What the coroutine function `use(client)` returns."""
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async def talk():
            async with (
                httpx2.AsyncClient(headers=self.headers, timeout=120, **PLAIN) as http,
                Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await use(client)

        with ThreadPoolExecutor(1) as thread:
            talking = thread.submit(asyncio.run, talk())
            while works and not talking.done():
                if not step():
                    wait([talking], 0.15)
            return talking.result()

    def tools(self):
        return {tool.name: tool for tool in self.session(lambda client: client.list_tools()).tools}

    def calls(self, calls):
        """The results for `[(name, arguments)]`."""

        async def note(progress, total, message):
            self.progress.append((progress, message))

        async def use(client):
            return [await client.call_tool(name, given, progress_callback=note) for name, given in calls]

        return self.session(use, works=self._works and any(name == "extract_table" for name, _ in calls))

    def call(self, name, **arguments):
        return self.calls([(name, arguments)])[0]

    def data(self, name, **arguments):
        return data_of(self.call(name, **arguments))

    def post(self, method, params=None, *, headers=None, slash="", id=1):
        body = {"jsonrpc": "2.0", "method": method, "params": params or {}} | ({"id": id} if id else {})
        headers = self.headers | {"Accept": "application/json, text/event-stream"} | (headers or {})
        return httpx2.post(self.url + slash, json=body, headers=headers, timeout=60, **PLAIN)


def data_of(result):
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def error_of(result):
    assert result.is_error, result.content[0].text
    return result.content[0].text
