"""Receives event notifications for all of a process's websockets, on one long-lived channel.

With a channel per socket, a Redis outage would close them all, and a socket that closes during a read from
Redis can hang.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from uuid import UUID

from channels.layers import DEFAULT_CHANNEL_LAYER, channel_layers

from jobs.notifications import group_of

logger = logging.getLogger(__name__)
RETRY_SECONDS = 3.0


class NewEventsFlag(asyncio.Event):
    """A flag that is set whenever a run may have new events."""

    def __init__(self) -> None:
        super().__init__()
        self._urgent = asyncio.Event()

    def tell(self, *, urgent: bool) -> None:
        self.set()
        if urgent:
            self._urgent.set()

    def clear(self) -> None:
        super().clear()
        self._urgent.clear()

    async def wait_at_most(self, seconds: float) -> None:
        """Waits for a notification and clears the flag."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.wait()
        self.clear()

    async def gather(self, seconds: float) -> None:
        """Waits briefly to batch notifications, unless one is urgent, such as an answer's first words."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._urgent.wait()


class Listener:
    def __init__(self) -> None:
        self._layer = channel_layers.make_backend(DEFAULT_CHANNEL_LAYER)
        self._watchers: dict[NewEventsFlag, str] = {}
        self._channel = asyncio.create_task(self._layer.new_channel())
        self._tasks = {asyncio.create_task(self._listen())}

    async def _listen(self) -> None:
        """The Redis client can swallow a cancellation while it connects, and the process would never end."""
        receiving = asyncio.create_task(self._receive())
        try:
            await asyncio.wait([receiving])
        finally:
            while receiving.cancel():
                await asyncio.wait([receiving], timeout=0.1)

    async def _receive(self) -> None:
        while True:
            try:
                notice = await self._layer.receive(await self._channel)
            except Exception as error:
                logger.warning("Could not hear of new events: %s", type(error).__name__)
                await asyncio.sleep(RETRY_SECONDS)
                continue
            for noticed, run_id in self._watchers.items():
                if run_id == notice["run"]:
                    noticed.tell(urgent=notice.get("urgent", False))

    async def _join(self, run_id: UUID | str, noticed: NewEventsFlag) -> None:
        """We never leave the group: it is idle once its run ends, and Channels expires it."""
        try:
            await self._layer.group_add(group_of(run_id), await self._channel)
        except Exception as error:
            logger.warning("Could not ask for new events: %s", type(error).__name__)
        # Wake once, for events from before we joined.
        noticed.tell(urgent=True)

    @contextmanager
    def watch(self, run_id: UUID | str) -> Iterator[NewEventsFlag]:
        noticed = NewEventsFlag()
        self._watchers[noticed] = str(run_id)
        joining = asyncio.create_task(self._join(run_id, noticed))
        self._tasks.add(joining)
        joining.add_done_callback(self._tasks.discard)
        try:
            yield noticed
        finally:
            del self._watchers[noticed]


@lru_cache(maxsize=1)
def listener_of(loop: asyncio.AbstractEventLoop) -> Listener:
    return Listener()
