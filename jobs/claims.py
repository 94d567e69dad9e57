"""Claims the next job for a worker: the least-served tenant first, then its least-served run."""

from django.conf import settings

from jobs.models import Job
from jobs.registry import job_kinds

# `waiting` is a loose index scan from run to run, so a run's 10,000 queued jobs cost one look-up. `ANY` keeps
# the queue column in the sort order, which only the indexes of open jobs provide. Otherwise stale statistics
# on `state` would make the planner scan all finished jobs. Twice as many jobs as slots may run, so that one
# is ready when another's model call ends. A suspended tenant's jobs wait; a deleted tenant's only job is its
# removal.
# A job that a user waits for (`awaited`) is urgent if its run has nothing else running, and during the
# run's first second.
CLAIM = """
WITH RECURSIVE waiting AS (
    (SELECT run_id, tenant_id, kind, slot_key, slot_limit FROM jobs_job
     WHERE state = 'queued' AND queue = ANY(ARRAY[%(queue)s]) ORDER BY queue, run_id LIMIT 1)
    UNION ALL
    SELECT following.* FROM waiting, LATERAL (
        SELECT run_id, tenant_id, kind, slot_key, slot_limit FROM jobs_job
        WHERE state = 'queued' AND queue = ANY(ARRAY[%(queue)s]) AND run_id > waiting.run_id
        ORDER BY queue, run_id LIMIT 1
    ) following
), running AS MATERIALIZED (
    SELECT run_id, tenant_id, slot_key FROM jobs_job WHERE state = 'running' AND queue = %(queue)s
), ranked AS MATERIALIZED (
    SELECT run_id FROM waiting w
    WHERE (NOT starts_with(%(queue)s, 'model') OR slot_limit = 0
           OR (SELECT count(*) FROM running WHERE slot_key = w.slot_key) < 2 * slot_limit)
      AND (SELECT (deleting OR NOT suspended) AND (
             NOT starts_with(%(queue)s, 'model') OR max_concurrent_calls IS NULL
             OR (SELECT count(*) FROM running WHERE tenant_id = w.tenant_id) < 2.0 * max_concurrent_calls)
           FROM tenants_tenant WHERE id = w.tenant_id)
      AND (NOT %(only_urgent)s OR kind = ANY(%(awaited)s) AND (
             NOT EXISTS (SELECT FROM running WHERE run_id = w.run_id)
             OR (SELECT min(started_at) FROM jobs_job WHERE run_id = w.run_id) > now() - interval '1 second'))
    ORDER BY (SELECT count(*) FROM running WHERE tenant_id = w.tenant_id),
             (SELECT max(started_at) FROM jobs_job WHERE tenant_id = w.tenant_id) NULLS FIRST,
             (SELECT count(*) FROM running WHERE run_id = w.run_id),
             (SELECT max(started_at) FROM jobs_job WHERE run_id = w.run_id) NULLS FIRST
), chosen AS MATERIALIZED (
    SELECT next.id FROM ranked, LATERAL (
        SELECT id FROM jobs_job
        WHERE state = 'queued' AND queue = ANY(ARRAY[%(queue)s]) AND run_id = ranked.run_id
          AND not_before <= clock_timestamp()
        ORDER BY queue, id LIMIT 1 FOR UPDATE SKIP LOCKED
    ) next LIMIT 1
)
UPDATE jobs_job
SET state = 'running', attempts = attempts + 1, started_at = clock_timestamp(),
    holds_slot = false, slot_ticket = NULL,
    lease_until = clock_timestamp() + make_interval(secs => %(lease)s)
WHERE id = (SELECT id FROM chosen)
RETURNING *
"""


def claim(queue: str, *, only_urgent: bool = False) -> Job | None:
    awaited = [name for name, kind in job_kinds.items() if kind.awaited and only_urgent]
    wanted = {"queue": str(queue), "only_urgent": only_urgent, "awaited": awaited}
    return next(iter(Job.objects.raw(CLAIM, {**wanted, "lease": settings.JOB_LEASE_SECONDS})), None)
