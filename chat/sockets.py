"""Our pages' websockets. An answer's reads the run's event log; notifications only trigger a poll."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import UUID

from channels.db import DatabaseSyncToAsync
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, QueryDict
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host
from django.utils import translation

from agents.models import Message
from agents.threads import own_message
from chat.answers import result_of, update_after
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
# The session is checked before anything is sent, and after at most this many empty polls.
QUIET_LOOKS = 10
# Events that come faster than this go out together.
BATCH_SECONDS = 0.15
# The pause between two looks for a running answer's first result.
RESULT_SECONDS = 0.3
# Closing codes. After any but the first two, the page connects again.
ENDED, REFUSED, FAULT = 4000, 4403, 4500
# For results and the checks of idle sockets, so that a burst of those never takes the threads from the steps.
_aside = ThreadPoolExecutor(2, "aside")
Shown = TypeVar("Shown")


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

    def _as_viewer(self, read: Callable[[Message, Scope], Shown]) -> Shown:
        member = self.member()
        self.tenant_id = member.tenant_id
        with in_tenant(member.tenant_id), translation.override(self.language):
            return read(own_message(member, self.run_id), Scope.for_member(member))

    async def read(self, read: Callable[[Message, Scope], Shown], *, aside: bool) -> Shown:
        """Returns its database connection afterwards. Only what is done aside queues behind other sockets."""
        threads = _aside if aside else None
        return await DatabaseSyncToAsync(self._as_viewer, thread_sensitive=False, executor=threads)(read)

    async def send_until_ended(self) -> None:
        self.changed, last = asyncio.Event(), None
        # A failed answer may have been resumed before its result is read.
        while not (last and last["ended"]):
            first_result = asyncio.create_task(self.send_first_result())
            try:
                await self.send_steps(first_result)
            finally:
                first_result.cancel()
            last = await self.read(partial(update_after, number=self.number, with_result=True), aside=True)
        await self.send_json(last)

    async def send_steps(self, first_result: asyncio.Task[None]) -> None:
        update = await self.send_update()
        if update.get("ended"):
            return
        with listener_of(asyncio.get_running_loop()).watch(self.run_id) as noticed:
            while not update.get("ended"):
                await noticed.gather(BATCH_SECONDS)
                expected = update.get("behind") or await self.wait_for_events(noticed)
                noticed.clear()
                update = await self.send_update(aside=not expected)
                if first_result.done():
                    first_result.result()

    async def send_first_result(self) -> None:
        """Apart from the steps, which need not wait for a table. The page then refreshes it by itself."""
        while not self.has_result:
            await self.changed.wait()
            self.changed.clear()
            if result := await self.read(result_of, aside=True):
                await self.send_json({"result": result, "outdated": self.changed.is_set()})
                self.has_result = True
            else:
                await asyncio.sleep(RESULT_SECONDS)

    async def wait_for_events(self, noticed: asyncio.Event) -> bool:
        """False if there are none, and only the session is due to be checked."""
        loop = asyncio.get_running_loop()
        # At random, or sockets that were opened together would always be checked together.
        for _ in range(random.randint(QUIET_LOOKS // 2, QUIET_LOOKS)):
            with contextlib.suppress(TimeoutError):
                # All sockets wake at the same moments, so they share one poll.
                async with asyncio.timeout(POLL_SECONDS - loop.time() % POLL_SECONDS):
                    await noticed.wait()
                return True
            if not await shared_poll_of(loop).is_quiet(self.tenant_id, self.run_id, self.number):
                return True
            await self.send_json({})
        return False

    async def send_update(self, *, aside: bool = False) -> dict[str, Any]:
        """Sends an empty update where there is none, which tells the page that the connection is alive."""
        update = (
            await self.read(partial(update_after, number=self.number, with_result=False), aside=aside) or {}
        )
        if update and not update["ended"]:
            self.changed.set()
        # The end comes with the result.
        await self.send_json(update and update | {"ended": False})
        self.number = update.get("number", self.number)
        return update


class NoSocket(AsyncJsonWebsocketConsumer):
    """Refuses an address that has no socket, for which Channels would log a traceback."""

    channel_layer_alias = ""

    async def connect(self) -> None:
        await self.close()
