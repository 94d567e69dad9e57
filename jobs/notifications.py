"""Notifies websockets of a run's new events, or of another topic. A lost notification only delays them."""

import asyncio
import logging
import threading
from uuid import UUID

from channels.layers import get_channel_layer

logger = logging.getLogger(__name__)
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


def _send_batches() -> None:
    # One loop for the thread's life keeps one Redis connection.
    loop = asyncio.new_event_loop()
    while True:
        with _changed:
            _changed.wait_for(lambda: _pending)
            batch = {run_id: run_id in _urgent for run_id in _pending}
            _pending.clear()
            _urgent.clear()
        try:
            for run_id, urgent in batch.items():
                notice = {"type": "run.events", "run": str(run_id), "urgent": urgent}
                loop.run_until_complete(get_channel_layer().group_send(group_of(run_id), notice))
        except Exception as error:
            logger.warning("Could not announce new events: %s", type(error).__name__)
        with _changed:
            _changed.wait_for(lambda: _urgent, BATCH_SECONDS)
