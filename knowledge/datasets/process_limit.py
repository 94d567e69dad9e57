"""Limits how many DuckDB child processes one process runs at once."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from tenants.errors import Busy

MOST_AT_ONCE = max(2, min(8, os.cpu_count() or 1))
WAIT_SECONDS = 30
_turns = threading.BoundedSemaphore(MOST_AT_ONCE)


@contextmanager
def process_slot() -> Iterator[None]:
    if not _turns.acquire(timeout=WAIT_SECONDS):
        raise Busy(_("Too many queries are running. Try again in a moment."))
    try:
        yield
    finally:
        _turns.release()
