"""Waits for an extraction and reports its progress. Between polls it holds no thread or connection."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from django.core.cache import cache
from django.db import InterfaceError, OperationalError
from django.utils import translation
from django.utils.translation import gettext as _
from redis import RedisError

from accounts.models import ApiKey
from agents.progress import lines_of
from agents.tools import ToolResult, checked_arguments
from api.access import count_request
from api.mcp.callers import Caller, scope_for
from api.mcp.extraction_calls import TableCall, begin_table
from api.mcp.replies import reply_of
from api.mcp.tools import EXTRACTING, require_collection, unknown_tool
from api.models import Exchange
from api.timing import BATCH_SECONDS, OUTAGE_SECONDS, POLL_SECONDS, SILENCE_SECONDS
from chat.event_listener import listener_of
from jobs.events import events_after
from tenants.errors import Refusal

# Takes a number that grows, its end if known, and a line.
Report = Callable[[float, float | None, str | None], Awaitable[None]]
CANCELLATION_SECONDS = 24 * 3600


@dataclass(frozen=True)
class ExtractionPoll:
    lines: list[str]
    # The number of the last event that was read.
    number: int
    result: ToolResult | None = None


def _flag(key: ApiKey, request_id: object) -> str:
    return f"mcp:cancelled:{key.pk}:{hashlib.sha256(ascii(request_id).encode()).hexdigest()}"


def note_cancellation(key: ApiKey, *, request_id: object) -> None:
    """Records a cancellation from an older protocol revision, whose client may leave the connection open."""
    with contextlib.suppress(RedisError):
        cache.set(_flag(key, request_id), True, CANCELLATION_SECONDS)


def _take_cancellation(key: ApiKey, *, request_id: object) -> bool:
    with contextlib.suppress(RedisError):
        return cache.delete(_flag(key, request_id))
    return False


def _begin(key: ApiKey, *, arguments: dict[str, Any], request_id: object) -> tuple[Exchange, int]:
    if not EXTRACTING.available():
        raise unknown_tool(EXTRACTING.name)
    require_collection(EXTRACTING, arguments)
    wanted = cast(TableCall, checked_arguments(EXTRACTING, arguments))
    # It costs what an answer through /v1 costs.
    count_request(key)
    # Request ids are not unique: each new client numbers them from the start.
    _take_cancellation(key, request_id=request_id)
    return begin_table(member=key.member, wanted=wanted), wanted.offset


def _poll(key: ApiKey, *, exchange_id: int, after: int, offset: int) -> ExtractionPoll:
    exchanges = Exchange.objects.select_related("message__run", "message__thread__profile", "follows")
    exchange = exchanges.filter(pk=exchange_id, message__thread__member=key.member).first()
    if exchange is None:
        raise Refusal(_("The thread was deleted before its answer had ended."))
    run, scope = exchange.message.run, scope_for(key.member)
    with translation.override(run.language):
        events = events_after(run.pk, after) if after < run.last_event else []
        lines = [line.text for line in lines_of(events, scope)]
        result = reply_of(exchange, scope, offset=offset) if run.ended else None
    return ExtractionPoll(lines, events[-1].number if events else after, result)


def _record_delivery(key: ApiKey, *, exchange_id: int, request_id: object) -> None:
    """Without this, "continue" gives the same part again instead of skipping it."""
    if not _take_cancellation(key, request_id=request_id):
        Exchange.objects.filter(pk=exchange_id).update(
            delivery=Exchange.Delivery.DELIVERED, unrepeatable=True
        )


async def extract(
    caller: Caller, arguments: dict[str, Any], report: Report, request_id: object
) -> ToolResult:
    """If the client goes away, this is cancelled and the run goes on, so that the same call finds it."""
    exchange, offset = await caller.run(partial(_begin, arguments=arguments, request_id=request_id))
    update, reported, line = ExtractionPoll([], 0), 0, ""
    polled_at = reported_at = time.monotonic()
    with listener_of(asyncio.get_running_loop()).watch(exchange.message.run_id) as noticed:
        while update.result is None:
            await asyncio.sleep(BATCH_SECONDS)
            await noticed.wait_at_most(POLL_SECONDS)
            try:
                update = await caller.run(
                    partial(_poll, exchange_id=exchange.pk, after=update.number, offset=offset)
                )
            except (OperationalError, InterfaceError):
                if time.monotonic() - polled_at > OUTAGE_SECONDS:
                    raise
                continue
            polled_at = time.monotonic()
            # Progress restarts a client's timeout, so the last line is repeated in a long silence.
            lines = update.lines or ([line] if polled_at - reported_at >= SILENCE_SECONDS else [])
            for line in lines:
                reported, reported_at = reported + 1, polled_at
                await report(reported, None, line)
    await caller.run(partial(_record_delivery, exchange_id=exchange.pk, request_id=request_id))
    return update.result
