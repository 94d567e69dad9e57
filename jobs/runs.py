"""Starts, advances and ends runs. All that changes a run happens under its row lock."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from jobs.events import emit
from jobs.models import Job, Run
from jobs.registry import RunData, detached_kinds, job_kinds, kind_of
from jobs.wakeups import queue_name, wake
from tenants import counters
from tenants.isolation import current_tenant_id
from tenants.models import Member

logger = logging.getLogger(__name__)
OPEN_STATES = (Run.State.RUNNING, Run.State.WAITING)
CHILD_ENDED = "jobs.child_ended"
SOON_SECONDS = 1.0
_QUEUED = """
SELECT 1 FROM jobs_job WHERE state = 'queued' AND queue = %s AND tenant_id = %s AND kind = %s
LIMIT 1 FOR KEY SHARE SKIP LOCKED
"""

_lines: WeakValueDictionary[UUID, threading.Lock] = WeakValueDictionary()
_joining = threading.Lock()


@contextmanager
def _one_waiter_per_process(run_id: UUID) -> Iterator[None]:
    """Lets only one thread per process wait in the database for a run's lock.

    Otherwise a blocked run would take all of the process's connections, and a frozen process would get the
    lock once for each of its threads.
    """
    if connection.in_atomic_block:
        # This thread may hold other locks, and PostgreSQL cannot detect a deadlock with this wait.
        yield
        return
    with _joining:
        line = _lines.setdefault(run_id, threading.Lock())
    if not line.acquire(timeout=0.5):
        connection.close()
        line.acquire()
    try:
        yield
    finally:
        line.release()


@contextmanager
def locked(run_id: UUID) -> Iterator[Run]:
    """Locks the run and activates its language. On exit, the run advances if it can, and is saved."""
    with ExitStack() as block:
        with _one_waiter_per_process(run_id):
            block.enter_context(transaction.atomic())
            # `no_key` lets other transactions still insert rows that point to this run.
            run = Run.objects.select_for_update(no_key=True).get(pk=run_id)
        with translation.override(run.language):
            yield run
            _settle(run)
        run.write_input()
        run.save(update_fields=["state", "stage", "language", "input", "error", "last_event", "ended_at"])


@contextmanager
def starting(
    kind: str,
    *,
    member: Member | None,
    data: RunData | None = None,
    parent: Run | None = None,
    language: str | None = None,
    slot_key: str = "",
    slot_limit: int = 0,
) -> Iterator[Run]:
    """A new run, locked, to be given its first jobs or whatever its first stage needs."""
    with transaction.atomic():
        new = Run.objects.create(
            kind=kind,
            member=member,
            input=data.model_dump(mode="json") if data else {},
            parent=parent,
            language=language or translation.get_language() or "en",
            slot_key=slot_key,
            slot_limit=slot_limit,
        )
        with locked(new.pk) as run:
            yield run


def add_jobs(run: Run, kind: str, arguments: Iterable[dict[str, Any]]) -> None:
    queue = queue_name(job_kinds[kind].queue)
    shared = {"tenant_id": run.tenant_id, "slot_key": run.slot_key, "slot_limit": run.slot_limit}
    jobs = [Job(run=run, kind=kind, queue=queue, args=args, **shared) for args in arguments]
    Job.objects.bulk_create(jobs, batch_size=1000)
    transaction.on_commit(lambda: wake(queue, len(jobs)))


def add_job(run: Run, kind: str, /, **args: Any) -> None:
    add_jobs(run, kind, [args])


def add_job_later(run: Run, kind: str, seconds: float, /, **args: Any) -> None:
    add_job(run, kind, **args)
    queued = run.jobs.filter(kind=kind, state=Job.State.QUEUED)
    queued.update(not_before=timezone.now() + timedelta(seconds=seconds))
    transaction.on_commit(partial(wake, queue_name(job_kinds[kind].queue), delay=seconds))


def start_soon(kind: str) -> None:
    """Starts a run with one job of its own kind in a moment, unless such a job is still queued.

    That job then cannot be claimed before the caller's transaction ends, and so sees what it has changed.
    """
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_QUEUED, [queue_name(job_kinds[kind].queue), current_tenant_id(), kind])
        if cursor.fetchone() is None:
            with starting(kind, member=None) as run:
                add_job_later(run, kind, SOON_SECONDS)


def end_run(run: Run, state: Run.State, error: str = "") -> None:
    """End a locked run. What its jobs have committed stays; those still open can commit nothing more."""
    if run.ended:
        return
    run.state, run.error, run.ended_at = state, error, timezone.now()
    run.jobs.filter(state__in=Job.OPEN).update(state=Job.State.CANCELLED, holds_slot=False)
    for child in run.children.filter(state__in=OPEN_STATES).exclude(kind__in=detached_kinds()):
        stop_run(child)
    if ended := kind_of(run).ended:
        ended(run)
    transaction.on_commit(partial(_count, run, state, (run.ended_at - run.created_at).total_seconds()))
    emit(run, "ended", state=state)
    if run.parent:
        # A job, since taking the parent's lock here would invert the order of locks.
        add_job(run.parent, CHILD_ENDED)


def _count(run: Run, state: Run.State, seconds: float) -> None:
    ids = {"tenant": run.tenant_id, "run": str(run.pk)}
    logger.info("A run (%s) has ended: %s", run.kind, state, extra={"fields": ids})
    counters.count("runs", kind=run.kind, state=str(state))
    counters.observe("run_seconds", seconds, kind=run.kind)


def stop_run(run: Run) -> None:
    with locked(run.pk) as current:
        end_run(current, Run.State.STOPPED)


def _is_busy(run: Run) -> bool:
    # Ordered, since `exists()` lets the planner search the whole table in the hope of an early hit.
    if run.jobs.filter(state__in=Job.OPEN).order_by("state", "queue", "id").values_list("id").first():
        run.state = Run.State.RUNNING
        return True
    if run.children.filter(state__in=OPEN_STATES).exists():
        run.state = Run.State.WAITING
        return True
    return False


def _settle(run: Run) -> None:
    if run.ended or _is_busy(run):
        return
    run.state = Run.State.RUNNING
    if advance := kind_of(run).advance:
        advance(run)
    if not run.ended and not _is_busy(run) and run.state != Run.State.WAITING:
        end_run(run, Run.State.DONE)


def fail_runs(runs: QuerySet[Run], notice: Callable[[], str]) -> None:
    """End the open ones with a notice, each in its own language. What they have found stays."""
    # Oldest first, so that a parent's lock is taken before its children's.
    for run_id in runs.filter(state__in=OPEN_STATES).order_by("created_at").values_list("pk", flat=True):
        with locked(run_id) as run:
            end_run(run, Run.State.FAILED, notice())
