"""Tells a waiting thread that it has been given a slot, through Redis if it is in another process."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings

from jobs.wakeups import routing

logger = logging.getLogger(__name__)
CHANNEL = "auslese.slots"
RETRY_SECONDS = 3.0
_waiting: dict[str, threading.Event] = {}
_started = threading.Lock()


@cache
def _redis() -> Any:
    import redis

    return redis.Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=1, socket_timeout=1, health_check_interval=10
    )


@contextmanager
def expecting(signal: str) -> Iterator[threading.Event]:
    try:
        yield _waiting.setdefault(signal, threading.Event())
    finally:
        del _waiting[signal]


def _deliver(signal: str) -> bool:
    if waiter := _waiting.get(signal):
        waiter.set()
    return waiter is not None


def send(signal: str) -> None:
    if not _deliver(signal) and not routing.suffix:
        try:
            _redis().publish(CHANNEL, signal)
        except Exception as error:
            logger.warning("Could not announce a free slot, its job will poll: %s", type(error).__name__)


def listen() -> None:
    """From now on. A private pool has all its jobs in this process."""
    if not routing.suffix and _started.acquire(blocking=False):
        threading.Thread(target=_receive, name="slots", daemon=True).start()


def _receive() -> None:
    while True:
        try:
            with _redis().pubsub(ignore_subscribe_messages=True) as messages:
                messages.subscribe(CHANNEL)
                while True:
                    if message := messages.get_message(timeout=10):
                        _deliver(message["data"].decode())
        except Exception as error:
            logger.warning("Could not hear of free slots: %s", type(error).__name__)
            time.sleep(RETRY_SECONDS)
