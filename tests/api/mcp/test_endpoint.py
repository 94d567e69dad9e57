import re
from pathlib import Path

import httpx2
import pytest

import api
from accounts.keys import revoke_key
from api.mcp.endpoint import MOST_BYTES
from tests.support.mcp_client import PLAIN, McpUser

pytestmark = pytest.mark.django_db(transaction=True)


def test_older_revisions_work_by_raw_http_with_and_without_the_slash(url, member):
    user = McpUser(url, member)
    for revision, slash in [("2024-11-05", ""), ("2025-03-26", "/"), ("2025-06-18", ""), ("2025-11-25", "/")]:
        hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        result = user.post("initialize", hello, slash=slash).json()["result"]
        assert (result["protocolVersion"], result["serverInfo"]["name"]) == (revision, "ai-search")
        options = {"headers": {"MCP-Protocol-Version": revision}, "slash": slash}
        assert user.post("notifications/initialized", id=None, **options).status_code == 202
        result = user.post("tools/call", {"name": "list_collections"}, **options).json()["result"]
        assert result["content"] == [{"type": "text", "text": '{"collections": []}'}]

    async def revision_of(client):
        return client.protocol_version

    assert user.session(revision_of) == "2026-07-28"


def test_each_refusal_has_its_status_and_says_why(url, member, settings):
    user = McpUser(url, member)

    def refusal(response):
        return f"{response.status_code} {response.json()['error']['message']}"

    anonymous = httpx2.post(user.url, json={}, **PLAIN)
    assert refusal(anonymous).startswith("401 Send your API key")
    assert anonymous.headers["WWW-Authenticate"].startswith(f'Bearer resource_metadata="{url}/.well-known/')
    assert refusal(user.post("ping", headers={"Host": "other.example"})).startswith("421 ")
    assert refusal(user.post("ping", headers={"Origin": "https://other.example"})).startswith("403 ")
    assert user.post("ping", headers={"Origin": url}).status_code == 200
    assert refusal(httpx2.get(user.url, headers=user.headers, **PLAIN)).startswith("405 ")
    assert refusal(user.post("ping", {"x": "x" * MOST_BYTES})).startswith(
        "413 A request may have at most 1 MB"
    )
    headers = user.headers | {"Content-Type": "application/json"}
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000):
        assert httpx2.post(user.url, content=body, headers=headers, **PLAIN).status_code == 400
    settings.MCP_REQUESTS_PER_MINUTE = 2
    assert refusal(user.post("ping")).startswith("429 A key may send 2 requests")
    revoke_key(actor=member, key_id=user.key.pk)
    assert refusal(user.post("ping")).startswith("401 The API key is wrong")


def test_only_the_protocol_module_imports_the_sdk():
    imports = re.compile(r"^(from|import) (mcp\b|api\.mcp\.protocol|api\.mcp import .*\bprotocol)", re.M)
    root = Path(api.__file__).parent.parent
    sources = (
        path
        for package in ("api", "chat", "config", "ops", "agents")
        for path in (root / package).rglob("*.py")
    )
    assert [path.name for path in sources if imports.search(path.read_text())] == ["protocol.py"]
