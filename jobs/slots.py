"""Limits how many model calls run at once under one key and in one tenant, across all workers.

A slot is a flag on the running job, so it ends with the job's lease. A job that wants one takes a ticket, and
whoever frees a slot gives it to the oldest ticket in the same statement, whichever process that waits in.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from jobs import slot_signals
from jobs.leases import LeaseLost
from jobs.models import Job

# For a lost signal, and for a slot that became free because its job was cancelled or its worker died.
POLL_SECONDS = 1.0
# Replies come in waves. Checking them at once would take the GIL from the threads that send the next calls.
GIVE_WAY_SECONDS = 0.1
_HELD = "id = %(id)s AND attempts = %(attempts)s AND state = 'running'"
# Sent as one message, the statements are one transaction, and each sees all that earlier holders of the lock
# committed. Waiting for another job's row could deadlock with a run that cancels its jobs. `+ 0` keeps the
# planner from the index of all the tenant's jobs.
_PASS_ON = f"""
SELECT pg_advisory_xact_lock(hashtextextended('slots', %(tenant)s));
UPDATE jobs_job SET slot_ticket = %(ticket)s, holds_slot = false
WHERE {_HELD} AND slot_ticket IS DISTINCT FROM %(ticket)s;
WITH holders AS MATERIALIZED (
    SELECT slot_key, tenant_id FROM jobs_job WHERE state = 'running' AND holds_slot
), granted AS (
    UPDATE jobs_job SET holds_slot = true WHERE id = (
        SELECT id FROM jobs_job waiting
        WHERE state = 'running' AND tenant_id + 0 = %(tenant)s AND slot_ticket IS NOT NULL AND NOT holds_slot
          AND slot_limit > (SELECT count(*) FROM holders WHERE slot_key = waiting.slot_key)
          AND (SELECT max_concurrent_calls IS NULL
                   OR max_concurrent_calls > (SELECT count(*) FROM holders WHERE tenant_id = %(tenant)s)
               FROM tenants_tenant WHERE id = %(tenant)s)
        ORDER BY slot_ticket LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING id || ' ' || slot_ticket AS signal
) SELECT (SELECT signal FROM granted), (SELECT holds_slot FROM jobs_job WHERE {_HELD})
"""


def release_connection() -> None:
    """Give the database connection back to the pool before a long wait."""
    if not connection.in_atomic_block:
        connection.close()


def _pass_on(job: Job, ticket: int | None) -> tuple[bool, bool | None]:
    """Queues the job with this ticket, or frees its slot. Then gives a free slot to the oldest ticket.

    Whether there was one to give, and whether the job held one before that: None if it has lost its lease.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            _PASS_ON, {"tenant": job.tenant_id, "id": job.pk, "attempts": job.attempts, "ticket": ticket}
        )
        cursor.nextset()
        cursor.nextset()
        signal, holding = cursor.fetchone()
    if signal:
        slot_signals.send(signal)
    release_connection()
    return bool(signal), holding


def _wait(job: Job) -> None:
    ticket = time.time_ns()
    with slot_signals.expecting(f"{job.pk} {ticket}") as granted:
        while not granted.is_set():
            gave, holding = _pass_on(job, ticket)
            if holding is None:
                raise LeaseLost
            if holding:
                return
            if not gave:
                slot_signals.listen()
                granted.wait(POLL_SECONDS)


@contextmanager
def slot(job: Job) -> Iterator[None]:
    release_connection()
    if not job.slot_limit:
        yield
        return
    try:
        _wait(job)
        began = time.monotonic()
        yield
    finally:
        gave, _holding = _pass_on(job, None)
    if gave:
        time.sleep(min(GIVE_WAY_SECONDS, (time.monotonic() - began) / 5))
