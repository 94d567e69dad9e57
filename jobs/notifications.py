"""Notifies websockets of a run's new events, or of another topic. A lost notification only delays them."""

import asyncio
import logging
import threading
import time
from uuid import UUID

from channels.layers import get_channel_layer

logger = logging.getLogger(__name__)
# A topic is announced at once, and then not again for this long.
BATCH_SECONDS = 0.1

_pending: set[UUID | str] = set()
_urgent: set[UUID | str] = set()
_changed = threading.Condition()
_sender: threading.Thread | None = None


def group_of(run_id: UUID | str) -> str:
    """The Channels group that gets `{"type": "run.events", "run": ID, "urgent": BOOLEAN}`."""
    return f"run.{run_id}"


def announce(run_id: UUID | str, *, urgent: bool = False) -> None:
    """An urgent notification bypasses batching, both here and in the listeners."""
    global _sender
    with _changed:
        _pending.add(run_id)
        if urgent:
            _urgent.add(run_id)
        if _sender is None:
            _sender = threading.Thread(target=_send_batches, name="notices", daemon=True)
            _sender.start()
        _changed.notify()


def _next_batch(resting: dict[UUID | str, float]) -> dict[UUID | str, bool]:
    """Waits for topics that are urgent or have rested, and lets them rest again."""
    with _changed:
        while True:
            now = time.monotonic()
            for rested in [topic for topic, until in resting.items() if until <= now]:
                del resting[rested]
            if batch := {topic: topic in _urgent for topic in _urgent | _pending.difference(resting)}:
                _pending.difference_update(batch)
                _urgent.clear()
                resting.update(dict.fromkeys(batch, now + BATCH_SECONDS))
                return batch
            _changed.wait(min(resting[topic] for topic in _pending) - now if _pending else None)


def _send_batches() -> None:
    # One loop for the thread's life keeps one Redis connection.
    loop = asyncio.new_event_loop()
    resting: dict[UUID | str, float] = {}
    while True:
        batch = _next_batch(resting)
        try:
            for run_id, urgent in batch.items():
                notice = {"type": "run.events", "run": str(run_id), "urgent": urgent}
                loop.run_until_complete(get_channel_layer().group_send(group_of(run_id), notice))
        except Exception as error:
            logger.warning("Could not announce new events: %s", type(error).__name__)
