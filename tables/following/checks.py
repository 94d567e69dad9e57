"""Finds the tables of a tenant that have something to take up: after a change, and now and then."""

import time

from django.db import transaction

from extraction.models import Extraction
from jobs.models import Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import start_soon
from jobs.work import Work, job
from tables.following.attachments import remove_unused_attachments
from tables.following.models import Following
from tables.following.places import following_of
from tables.following.runs import has_work, refresh
from tenants.isolation import in_tenant
from tenants.models import Tenant

CHECK = "table.check"
# For what announces nothing, such as a new month's budget or a model server that is back.
PAUSE_SECONDS = 300
_last_check = -float("inf")


def check_soon() -> None:
    """Only starts a job, since callers hold locks. Changes that come before it runs share that job."""
    if Extraction.objects.filter(thread=None).exists():
        start_soon(CHECK)


def start_due_table_checks() -> None:
    global _last_check
    if time.monotonic() - _last_check < PAUSE_SECONDS:
        return
    _last_check = time.monotonic()
    for tenant_id in Tenant.objects.filter(suspended=False).values_list("pk", flat=True):
        with in_tenant(tenant_id), transaction.atomic():
            check_soon()


@job(CHECK, Queue.CPU, awaited=True)
def check(work: Work) -> None:
    # A collection takes its standing tables with it, and leaves their definitions.
    Extraction.objects.filter(thread=None).exclude(
        pk__in=Following.objects.values("table__extraction")
    ).delete()
    Run.objects.filter(kind=CHECK, state=Run.State.DONE).delete()
    remove_unused_attachments()
    for pk in Following.objects.order_by("pk").values_list("pk", flat=True):
        try:
            if has_work(following := following_of(pk=pk)):
                refresh(following.table)
        except Following.DoesNotExist:
            continue


run_kinds[CHECK] = RunKind(detached=True)
