"""Flushes each process's in-memory counters to the database, in a background thread."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection

from tenants import counters

STORE_SECONDS = 5
_ADD = """
    INSERT INTO monitoring_counter (name, labels, value)
    SELECT name, labels::jsonb, value
    FROM unnest(%s::text[], %s::text[], %s::float8[]) AS t(name, labels, value)
    ON CONFLICT (name, labels) DO UPDATE SET value = monitoring_counter.value + excluded.value
"""


def store() -> None:
    """If the write fails, say while the database is down, the counts are retried at the next flush."""
    if not (amounts := counters.take()):
        return
    # In one order, so that two processes cannot deadlock.
    rows = [(name, json.dumps(dict(labels)), value) for (name, labels), value in sorted(amounts.items())]
    try:
        with connection.cursor() as cursor:
            cursor.execute(_ADD, [list(column) for column in zip(*rows, strict=True)])
    except Error:
        counters.add(amounts)


def flush_periodically() -> threading.Event:
    """Flushes periodically until the returned event is set."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(STORE_SECONDS):
            store()
            with suppress(Error):
                connection.close()

    threading.Thread(target=repeat, name="metrics", daemon=True).start()
    return ended


@contextmanager
def storing() -> Iterator[None]:
    """For a command that works on jobs itself."""
    ended = flush_periodically()
    try:
        yield
    finally:
        ended.set()
        store()
