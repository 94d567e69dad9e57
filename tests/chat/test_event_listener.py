"""The listener that all of a process's sockets share."""

import asyncio
from contextlib import suppress

import pytest

from chat import event_listener


class StubbornLayer:
    cancellations = 0

    async def new_channel(self):
        return "channel"

    async def receive(self, channel):
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        self.cancellations += 1
        await asyncio.Event().wait()


@pytest.mark.timeout(20)
def test_the_loop_ends_although_redis_swallows_a_cancellation(monkeypatch):
    layer = StubbornLayer()
    monkeypatch.setattr(event_listener.channel_layers, "make_backend", lambda _name: layer)

    async def listen_briefly():
        event_listener.Listener()
        await asyncio.sleep(0.05)

    asyncio.run(listen_briefly())
    assert layer.cancellations == 1
