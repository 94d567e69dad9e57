"""Follows a running answer for a client. Between two polls it holds no thread and no connection."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from channels.db import database_sync_to_async
from django.db import InterfaceError, OperationalError
from django.utils import translation

from api.access import key_of
from api.deferred_response import ResponseWriter
from api.errors import ApiError, fault
from api.models import Exchange
from api.openai.replies import AnswerPoll, ClientReply, poll_answer, record_abandonment, record_delivery
from api.openai.wire import Plain, Streamed, encoded
from api.timing import BATCH_SECONDS, OUTAGE_SECONDS, POLL_SECONDS, SILENCE_SECONDS
from chat.event_listener import listener_of
from tenants.isolation import in_tenant

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Follower:
    def __init__(self, exchange: Exchange, wire: Plain, authorization: str) -> None:
        self._exchange, self._wire, self._authorization = exchange, wire, authorization
        self._language = translation.get_language()
        self._streams = isinstance(wire, Streamed)
        self._number = 0
        self._delivered = False
        self._written_at = self._looked_at = time.monotonic()

    async def _in_thread(self, function: Callable[[], T]) -> T:
        def call() -> T:
            with in_tenant(self._exchange.tenant_id), translation.override(self._language):
                return function()

        return await database_sync_to_async(call, thread_sensitive=False)()

    def _poll(self) -> AnswerPoll:
        # The key may be revoked while its answer runs.
        member = key_of(self._authorization).member
        return poll_answer(self._exchange.pk, member, after=self._number if self._streams else None)

    async def finish(self, connection: ResponseWriter) -> None:
        try:
            reply = await self._follow(connection)
            await self._in_thread(partial(record_delivery, exchange_id=self._exchange.pk, reply=reply))
            self._delivered = True
            error = reply.error
        except ApiError as refusal:
            error = refusal
        except Exception:
            logger.exception("Could not follow an answer")
            with translation.override(self._language):
                error = fault()
        if error is None:
            await connection.write(self._wire.ending(reply), last=True)
        elif connection.started:
            await connection.write(self._wire.failure(error), last=True)
        else:
            await connection.start(error.status, error.headers)
            await connection.write(encoded(error.body), last=True)

    async def _follow(self, connection: ResponseWriter) -> ClientReply:
        await self._write(connection, self._wire.opening())
        with listener_of(asyncio.get_running_loop()).watch(self._exchange.message.run_id) as noticed:
            while True:
                await noticed.wait_at_most(min(POLL_SECONDS, SILENCE_SECONDS))
                if update := await self._try_to_poll():
                    self._number = update.number
                    await self._write(connection, self._wire.delta(update))
                    if update.reply:
                        return update.reply
                if time.monotonic() - self._written_at >= SILENCE_SECONDS:
                    await self._write(connection, self._wire.keep_alive())
                await noticed.gather(BATCH_SECONDS)

    async def _try_to_poll(self) -> AnswerPoll | None:
        try:
            update = await self._in_thread(self._poll)
        except (OperationalError, InterfaceError):
            if time.monotonic() - self._looked_at > OUTAGE_SECONDS:
                raise
            return None
        self._looked_at = time.monotonic()
        return update

    async def _write(self, connection: ResponseWriter, body: bytes) -> None:
        if body:
            await connection.write(body)
            self._written_at = time.monotonic()

    async def leave(self) -> None:
        if not self._delivered:
            with contextlib.suppress(OperationalError, InterfaceError):
                await self._in_thread(partial(record_abandonment, exchange=self._exchange))
