"""Throttles the rendering of growing tables, so that a web process has time for other requests."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jobs.slots import release_connection

# After each render, wait this multiple of its duration, which leaves 75% of the time free.
PAUSE_FACTOR = 3
LONGEST_PAUSE = 0.5
# One slow table must not hold up everybody's for long.
LONGEST_WAIT = 5.0


class RenderThrottle:
    def __init__(self) -> None:
        self._taken = threading.Lock()
        self._next = 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        release_connection()
        if not self._taken.acquire(timeout=LONGEST_WAIT):
            yield
            return
        time.sleep(max(0, self._next - time.monotonic()))
        began = time.monotonic()
        try:
            yield
        finally:
            now = time.monotonic()
            self._next = now + min(LONGEST_PAUSE, PAUSE_FACTOR * (now - began))
            self._taken.release()


unasked_refreshes = RenderThrottle()
