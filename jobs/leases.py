"""The leases that this process holds, their renewal, and the sweep for those that ran out."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from jobs.models import Job, Queue
from jobs.wakeups import wake

_held: set[tuple[int, int]] = set()


class LeaseLost(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no handler swallows it."""


def held(job: Job) -> QuerySet[Job]:
    """The job's row, if this attempt still holds it."""
    return Job.objects.filter(pk=job.pk, attempts=job.attempts, state=Job.State.RUNNING)


@contextmanager
def renewing(job: Job) -> Iterator[None]:
    lease = (job.pk, job.attempts)
    _held.add(lease)
    try:
        yield
    finally:
        _held.discard(lease)


def _unlocked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    # Waiting for many rows at once could deadlock with a run that cancels its jobs.
    return Job.objects.filter(pk__in=jobs.select_for_update(skip_locked=True).values("pk"))


def renew_leases() -> None:
    if leases := _held.copy():
        mine = Q(*(Q(pk=pk, attempts=attempts) for pk, attempts in leases), _connector=Q.OR)
        with transaction.atomic():
            _unlocked(Job.objects.filter(mine, state=Job.State.RUNNING)).update(
                lease_until=Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
            )


def sweep() -> None:
    """Requeue the jobs of dead workers, and wake workers for jobs whose message was lost."""
    with transaction.atomic():
        _unlocked(Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=Now())).update(
            state=Job.State.QUEUED, holds_slot=False, fault="LeaseExpired"
        )
    for queue in Queue:
        due = Job.objects.filter(state=Job.State.QUEUED, queue=queue, not_before__lte=Now())
        wake(queue, due.order_by("run_id", "id")[:2].count())
