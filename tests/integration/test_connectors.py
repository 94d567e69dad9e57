"""The official MCP client connects by OAuth, while a person signs in and consents in a real browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import httpx2
import pytest
from django.utils import timezone
from playwright.sync_api import expect

from accounts.models import ConnectorToken
from administration.members import remove_member
from tenants.isolation import in_tenant
from tenants.people import add_member
from tests.support.browser import browsing
from tests.support.factories import PASSWORD, make_collection, make_member, make_tenant
from tests.support.mcp_client import PLAIN, data_of
from tests.support.web import aside, served


class Assistant:
    """It knows only the address. Each call runs in a thread, since the test's own drives the browser."""

    def __init__(self, url, thread):
        from mcp.client.oauth import BrowserAuth

        self.url, self.thread, self.opened = f"{url}/mcp", thread, Queue()

        async def open_url(address):
            self.opened.put(address)

        self.auth = BrowserAuth(
            "Test Assistant", open_url=open_url, http_client_factory=lambda: httpx2.AsyncClient(**PLAIN)
        )

    def collections(self):
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async def talk():
            async with (
                asyncio.timeout(90),
                httpx2.AsyncClient(auth=self.auth, timeout=60, **PLAIN) as http,
                Client(streamable_http_client(self.url, http_client=http)) as client,
            ):
                found = data_of(await client.call_tool("list_collections"))
                return [collection["name"] for collection in found["collections"]]

        return self.thread.submit(asyncio.run, talk())

    def asks_again(self, page):
        call = self.collections()
        page.goto(self.opened.get(timeout=60))
        return call


@pytest.mark.django_db(transaction=True)
def test_the_official_client_connects_refreshes_and_loses_access(member):
    make_collection(member, name="here")
    other = make_tenant()
    with in_tenant(other.pk):
        there, heir = add_member(actor=None, tenant=other, user=member.user), make_member(other, admin=True)
        make_collection(there, name="there")

    # The client stops listening before the browser asks it for an icon.
    with (
        served() as url,
        ThreadPoolExecutor(1) as thread,
        browsing(url, expected="404|CONNECTION_REFUSED") as page,
        in_tenant(other.pk),
    ):
        assistant = Assistant(url, thread)
        call = assistant.asks_again(page)
        page.fill("[name=login]", member.user.email)
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        expect(page.locator("h1")).to_have_text("Connect “Test Assistant”?")
        page.get_by_role("link", name=other.name).click()
        expect(page.locator("main strong")).to_have_text(other.name)
        page.get_by_role("button", name="Allow").click()
        assert call.result() == ["there"]

        aside(lambda: ConnectorToken.objects.filter(kind="access").update(expires_at=timezone.now()))
        assert assistant.collections().result() == ["there"]
        assert aside(ConnectorToken.objects.filter(kind="refresh").count) == 2

        page.goto(f"/accounts/?in_tenant={other.pk}")
        page.locator("#connectors").get_by_role("button", name="Disconnect").click()
        page.locator("#confirm").get_by_role("button", name="Disconnect").click()
        expect(page.locator("#connectors")).to_have_text("You have connected no app.")
        call = assistant.asks_again(page)
        page.get_by_role("link", name=other.name).click()
        expect(page.locator("main strong")).to_have_text(other.name)
        page.get_by_role("button", name="Allow").click()
        assert call.result() == ["there"]

        aside(remove_member, actor=heir, member=there, heir=heir)
        call = assistant.asks_again(page)
        expect(page.get_by_role("link", name=other.name)).to_have_count(0)
        page.get_by_role("button", name="Deny").click()
        assert "access_denied" in repr(call.exception())
