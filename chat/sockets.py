"""Our pages' websockets. An answer's reads the run's event log; notifications only trigger a poll."""

import asyncio
import contextlib
import logging
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, QueryDict
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host
from django.utils import translation

from agents.threads import own_message
from chat.answers import update_after
from chat.event_listener import listener_of
from chat.socket_poll import shared_poll_of
from knowledge.form_input import number_in
from knowledge.scope import Scope
from tenants.errors import NotAvailable
from tenants.isolation import in_tenant
from tenants.middleware import session_member
from tenants.models import Member
from tenants.page_tenant import tenant_in

logger = logging.getLogger(__name__)
# The poll interval when no notification arrives.
POLL_SECONDS = 3.0
# The session is checked before anything is sent, and after this many empty polls.
QUIET_LOOKS = 10
# Events that come faster than this go out together.
BATCH_SECONDS = 0.15
# Closing codes. After any but the first two, the page connects again.
ENDED, REFUSED, FAULT = 4000, 4403, 4500


def is_own_origin(origin: str, host: str) -> bool:
    """The port counts too: another program on this host shares our cookies, but is not us."""
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    known = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return known and origin in (f"{urlsplit(settings.PUBLIC_URL).scheme}://{host}", f"https://{host}")


class PageSocket(AsyncJsonWebsocketConsumer):
    """Sends news to one of our own pages. Takes `in_tenant`."""

    channel_layer_alias = ""
    follower: asyncio.Task[None] | None = None

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            await super().__call__(*args, **kwargs)
        finally:
            if self.follower:
                self.follower.cancel()

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if not is_own_origin(headers.get("origin", ""), headers.get("host", "")):
            await self.close()
            return
        query = QueryDict(self.scope["query_string"])
        self.session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
        self.named_tenant = tenant_in(query)
        self.configure(query)
        # A browser learns the reason only from a socket that was accepted; nothing is sent before the check.
        await self.accept()
        self.follower = asyncio.create_task(self.follow())

    def configure(self, query: QueryDict) -> None:
        """Takes the socket's own parameters."""

    def member(self) -> Member:
        """Session and membership are checked anew each time, since either may have ended."""
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(self.session_key)
        if member := session_member(get_user(request), request.session, self.named_tenant):
            return member
        raise NotAvailable

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """Messages from the client are ignored."""

    async def follow(self) -> None:
        try:
            await self.send_until_ended()
            code = ENDED
        except NotAvailable:
            code = REFUSED
        except OSError:
            # The page has gone in the middle of an update.
            code = FAULT
        except Exception:
            logger.exception("Could not send news to a page")
            code = FAULT
        with contextlib.suppress(OSError):
            await self.close(code)

    async def send_until_ended(self) -> None:
        raise NotImplementedError


class AnswerSocket(PageSocket):
    """Takes `after` (the last event that the page has), `language` and `has_result`."""

    def configure(self, query: QueryDict) -> None:
        self.run_id: UUID = self.scope["url_route"]["kwargs"]["run_id"]
        self.language = str(query["language"]) if query.get("language") in dict(settings.LANGUAGES) else "en"
        self.number = number_in(query, "after")
        self.has_result = "has_result" in query

    def read(self) -> tuple[int, Any]:
        """The tenant and the update."""
        member = self.member()
        with in_tenant(member.tenant_id), translation.override(self.language):
            message, scope = own_message(member, self.run_id), Scope.for_member(member)
            update = update_after(message, scope, number=self.number, with_result=not self.has_result)
            return member.tenant_id, update

    async def send_until_ended(self) -> None:
        update = await self.send_update()
        if update.get("ended"):
            return
        with listener_of(asyncio.get_running_loop()).watch(self.run_id) as noticed:
            while not update.get("ended"):
                await noticed.gather(BATCH_SECONDS)
                if not update.get("behind"):
                    await self.wait_for_events(noticed)
                noticed.clear()
                update = await self.send_update()

    async def wait_for_events(self, noticed: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        for _ in range(QUIET_LOOKS):
            with contextlib.suppress(TimeoutError):
                # All sockets wake at the same moments, so they share one poll.
                async with asyncio.timeout(POLL_SECONDS - loop.time() % POLL_SECONDS):
                    await noticed.wait()
                return
            if not await shared_poll_of(loop).is_quiet(self.tenant_id, self.run_id, self.number):
                return
            await self.send_json({})

    async def send_update(self) -> dict[str, Any]:
        """Sends an empty update where there is none, which tells the page that the connection is alive."""
        # Returns its database connection afterwards, and does not queue behind other sockets.
        self.tenant_id, update = await database_sync_to_async(self.read, thread_sensitive=False)()
        update = update or {}
        await self.send_json(update)
        self.number = update.get("number", self.number)
        self.has_result = self.has_result or bool(update.get("result"))
        return update


class NoSocket(AsyncJsonWebsocketConsumer):
    """Refuses an address that has no socket, for which Channels would log a traceback."""

    channel_layer_alias = ""

    async def connect(self) -> None:
        await self.close()
