"""Deletes what has expired, in small jobs that take turns with other work."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from administration.expiry.models import Retention
from administration.expiry.setting import PAUSE, expiry_days
from agents.models import Thread
from agents.threads import delete_thread
from jobs.models import Queue, Run
from jobs.registry import RunData, RunKind, run_kinds
from jobs.runs import OPEN_STATES, add_job, starting
from jobs.work import Work, job
from knowledge.search.models import CollectionIndex
from knowledge.sources.models import Source
from tables.results.models import Edit
from tenants.audit import audit
from tenants.isolation import in_tenant

EXPIRY = "expiry"
THREADS_AT_ONCE = 10
RUNS_AT_ONCE = 50


class ExpiryData(RunData):
    days: int
    # Deleted so far.
    threads: int = 0
    runs: int = 0


def start_due_expiries() -> None:
    due = Retention.objects.filter(due_at__lte=timezone.now(), tenant__suspended=False)
    for pk, tenant_id, days in due.values_list("pk", "tenant_id", "days")[:20]:
        with in_tenant(tenant_id), transaction.atomic():
            # Of several workers, the one that moves the time starts the run.
            if due.filter(pk=pk, days=days).update(due_at=timezone.now() + PAUSE):
                with starting(EXPIRY, member=None, data=ExpiryData(days=days)) as run:
                    add_job(run, EXPIRY)


def _in_use(before: datetime) -> Q:
    below = Q(children__state__in=OPEN_STATES) | Q(children__children__state__in=OPEN_STATES)
    return Q(state__in=OPEN_STATES) | Q(ended_at__gte=before) | below


def _old_threads(before: datetime) -> QuerySet[Thread]:
    """A thread is deleted as a whole, since later answers build on earlier ones."""
    return Thread.objects.filter(
        ~Exists(Run.objects.filter(_in_use(before), message__thread=OuterRef("pk"))),
        ~Exists(Edit.objects.filter(table__chain__thread=OuterRef("pk"), at__gte=before)),
        changed_at__lt=before,
    )


def _old_runs(before: datetime) -> QuerySet[Run]:
    """Old runs outside any thread, except those that hold a source's or an index's status."""
    run = OuterRef("pk")
    return Run.objects.filter(
        ~Exists(Run.objects.filter(_in_use(before), pk=run)),
        ~Exists(Source.objects.filter(run=run)),
        ~Exists(CollectionIndex.objects.filter(Q(indexing=run) | Q(embedding=run))),
        parent=None,
        message=None,
        ended_at__lt=before,
    )


def _delete_threads(before: datetime) -> int:
    deleted = 0
    for thread in _old_threads(before).select_for_update(skip_locked=True)[:THREADS_AT_ONCE]:
        # Check again under the locks, since somebody may just have resumed an old answer.
        list(Run.objects.filter(message__thread=thread).select_for_update(of=["self"]).values_list("pk"))
        if _old_threads(before).filter(pk=thread.pk).exists():
            delete_thread(thread=thread)
            deleted += 1
    return deleted


def _delete_runs(before: datetime) -> int:
    old = _old_runs(before).select_for_update(skip_locked=True, of=["self"])
    ids = list(old.values_list("pk", flat=True)[:RUNS_AT_ONCE])
    Run.objects.filter(pk__in=ids).delete()
    return len(ids)


@job(EXPIRY, Queue.CPU)
def expire_some(work: Work) -> None:
    with work.commit() as run:
        data = ExpiryData.of(run)
        # A changed setting stops the run at once.
        if expiry_days() != data.days:
            return
        before = run.created_at - timedelta(days=data.days)
        threads, runs = _delete_threads(before), _delete_runs(before)
        data.threads += threads
        data.runs += runs
        if threads or runs:
            add_job(run, EXPIRY)


def _audit_the_loss(run: Run) -> None:
    # Runs alone get no entry: an hourly one for the expiry's own old runs would flood the log.
    data = ExpiryData.of(run)
    if data.threads:
        audit(None, "expiry.deleted", threads=data.threads, days=data.days)


run_kinds[EXPIRY] = RunKind(ExpiryData, ended=_audit_the_loss)
