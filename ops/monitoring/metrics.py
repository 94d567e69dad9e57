"""/metrics, in Prometheus's text format. Every web process gives the whole installation's figures."""

import os
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.db.models import Count, Min, Q
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector
from redis import RedisError

from jobs.heartbeats import unattended_queues
from jobs.models import Job, Queue
from ops.monitoring.counters import store
from ops.monitoring.models import Counter

Sample = tuple[str, dict[str, str], float]
FAMILIES = {
    "redis_up": ("gauge", "Whether Redis answers."),
    "queue_has_worker": ("gauge", "Whether a worker has reported for the queue in the last ten seconds."),
    "jobs": ("gauge", "Jobs that are queued or running."),
    "queue_wait_seconds": ("gauge", "How long the oldest job that is due has waited."),
    "runs_active": ("gauge", "Runs with a queued or running job."),
    "runs_total": ("counter", "Runs that have ended."),
    "run_seconds": ("histogram", "From a run's start to its end, with any wait for a person."),
    "job_faults_total": ("counter", "Attempts at a job that went wrong."),
    "model_call_seconds": ("histogram", "Completed calls to a model endpoint."),
    "model_tokens_total": ("counter", "Tokens of completed calls."),
    "model_failures_total": ("counter", "Calls to a model endpoint that failed, repeated or not."),
    "http_requests_total": ("counter", "HTTP requests, by the class of their status."),
    "logged_errors_total": ("counter", "Log lines of the level ERROR or above."),
}
_TEXT = "text/plain; version=0.0.4; charset=utf-8"


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = os.environ.get("AUSLESE_METRICS_TOKEN", "").strip()
    if not token:
        return HttpResponse("Metrics are off. Set AUSLESE_METRICS_TOKEN.\n", _TEXT, status=404)
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(given.strip(), token):
        hint = "Send the header “Authorization: Bearer” with the value of AUSLESE_METRICS_TOKEN.\n"
        return HttpResponse(hint, _TEXT, status=401, headers={"WWW-Authenticate": "Bearer"})
    try:
        samples = [*_queues(), *_workers(), *_counters()]
    except DatabaseError:
        # Fail rather than report zeros, which would look like no traffic.
        return HttpResponse("The database does not answer. Run `auslese doctor`.\n", _TEXT, status=503)
    return HttpResponse(generate_latest(_Snapshot(samples)), _TEXT)


def _queues() -> Iterator[Sample]:
    open_jobs = Job.objects.filter(state__in=Job.OPEN)
    for queue in Queue.values:
        found = open_jobs.filter(queue__startswith=queue).aggregate(
            queued=Count("pk", filter=Q(state=Job.State.QUEUED)),
            running=Count("pk", filter=Q(state=Job.State.RUNNING)),
            # A suspended tenant's jobs wait on purpose.
            due=Min(
                "not_before",
                filter=Q(state=Job.State.QUEUED, queue=queue, not_before__lte=Now(), tenant__suspended=False),
            ),
        )
        for state in ("queued", "running"):
            yield "jobs", {"queue": queue, "state": state}, found[state]
        waited = timezone.now() - found["due"] if found["due"] else timedelta()
        yield "queue_wait_seconds", {"queue": queue}, max(waited.total_seconds(), 0)
    yield "runs_active", {}, open_jobs.values("run_id").distinct().count()


def _workers() -> Iterator[Sample]:
    try:
        unattended = unattended_queues()
    except RedisError:
        yield "redis_up", {}, 0
        return
    yield "redis_up", {}, 1
    for queue in Queue.values:
        yield "queue_has_worker", {"queue": queue}, queue not in unattended


def _counters() -> list[Sample]:
    store()
    return list(Counter.objects.values_list("name", "labels", "value"))


class _Snapshot(Collector):
    """Hands figures from the database to prometheus-client, whose own counters know only one process."""

    def __init__(self, samples: list[Sample]) -> None:
        self._samples = samples

    def collect(self) -> Iterable[Metric]:
        families = {
            name: Metric(f"auslese_{name.removesuffix('_total')}", about, kind)
            for name, (kind, about) in FAMILIES.items()
        }
        for name, labels, value in sorted(self._samples, key=_order):
            # A histogram's samples end in _bucket, _sum or _count.
            if family := families.get(name) or families.get(name.rpartition("_")[0]):
                family.add_sample(f"auslese_{name}", labels, value)
        return families.values()


def _order(sample: Sample) -> tuple[object, ...]:
    """Prometheus wants a histogram's samples together, with their bounds rising."""
    name, labels, _ = sample
    return sorted(pair for pair in labels.items() if pair[0] != "le"), name, float(labels.get("le", 0))
