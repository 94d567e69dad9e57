"""Limits how many model calls run at once under one key and in one tenant, across all workers.

A slot is a flag on the running job, so it ends with the job's lease.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from jobs.leases import LeaseLost, held
from jobs.models import Job

# A slot freed in this process is handed on at once; one freed in another is noticed after this time.
POLL_SECONDS = 0.1
# Sent as one message, the two statements are one transaction, and the second sees all that
# earlier holders of the lock committed.
TAKE = """
SELECT pg_advisory_xact_lock(hashtextextended('slots', %(tenant)s));
UPDATE jobs_job SET holds_slot = (
    SELECT count(*) < %(limit)s FROM jobs_job WHERE state = 'running' AND slot_key = %(key)s AND holds_slot
) AND (
    SELECT max_concurrent_calls IS NULL OR max_concurrent_calls > (
        SELECT count(*) FROM jobs_job WHERE state = 'running' AND tenant_id = %(tenant)s AND holds_slot
    ) FROM tenants_tenant WHERE id = %(tenant)s
) WHERE id = %(id)s AND attempts = %(attempts)s AND state = 'running' RETURNING holds_slot
"""


class _WaitQueue:
    """This process's threads that want a slot. Only the first in line asks the database."""

    def __init__(self) -> None:
        self.first = threading.Lock()
        self.freed = threading.Event()


_lines: defaultdict[str, _WaitQueue] = defaultdict(_WaitQueue)


def release_connection() -> None:
    """Give the database connection back to the pool before a long wait."""
    if not connection.in_atomic_block:
        connection.close()


def _take(job: Job) -> bool:
    with connection.cursor() as cursor:
        limits: dict[str, str | int] = {"key": job.slot_key, "limit": job.slot_limit, "tenant": job.tenant_id}
        cursor.execute(TAKE, {**limits, "id": job.pk, "attempts": job.attempts})
        cursor.nextset()
        row = cursor.fetchone()
    release_connection()
    if row is None:
        raise LeaseLost
    return bool(row[0])


@contextmanager
def slot(job: Job) -> Iterator[None]:
    release_connection()
    if not job.slot_limit:
        yield
        return
    line = _lines[job.slot_key]
    with line.first:
        line.freed.clear()
        while not _take(job):
            line.freed.wait(POLL_SECONDS)
            line.freed.clear()
    try:
        yield
    finally:
        held(job).update(holds_slot=False)
        release_connection()
        line.freed.set()
