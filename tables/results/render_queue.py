"""Growing tables take turns to be rendered, so that a web process keeps time for events and people."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jobs.slots import release_connection

# After each table the next one waits so many times its duration, which leaves the rest three quarters.
PAUSE_FACTOR = 3
LONGEST_PAUSE = 0.5
# One slow table must not hold up everybody's for long.
LONGEST_WAIT = 5.0


class Turns:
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


unasked_refreshes = Turns()
