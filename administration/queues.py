"""The state of the queues for a sysadmin: counts and kinds, never what a job is about."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone

from jobs.heartbeats import unattended_queues
from jobs.models import Job, Queue

FAILURE_DAYS = 30


@dataclass(frozen=True)
class QueueState:
    name: str
    has_worker: bool
    queued: int
    running: int
    waiting_since: datetime | None


def _counts() -> dict[str, Any]:
    queued = Q(state=Job.State.QUEUED)
    return {
        "queued": Count("pk", filter=queued),
        "running": Count("pk", filter=Q(state=Job.State.RUNNING)),
        "waiting_since": Min("not_before", filter=queued),
    }


def queue_states() -> list[QueueState]:
    unattended = unattended_queues()
    open_jobs = Job.objects.filter(state__in=Job.OPEN)
    return [
        QueueState(
            queue, queue not in unattended, **open_jobs.filter(queue__startswith=queue).aggregate(**_counts())
        )
        for queue in Queue.values
    ]


def open_jobs_by_tenant() -> QuerySet[Any]:
    groups = Job.objects.filter(state__in=Job.OPEN).values("tenant__slug", "tenant__name", "kind")
    return groups.annotate(**_counts()).order_by("tenant__name", "kind")


def failed_jobs() -> QuerySet[Any]:
    """By tenant, kind and the name of the fault. A fault's message could quote a document."""
    recent = Job.objects.filter(
        state=Job.State.FAILED, started_at__gte=timezone.now() - timedelta(FAILURE_DAYS)
    )
    groups = recent.values("tenant__slug", "tenant__name", "kind", "fault")
    return groups.annotate(count=Count("pk"), last=Max("started_at")).order_by("-last")
