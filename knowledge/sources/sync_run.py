"""A sync: a run whose jobs follow one another, started on request or by the sweeper."""

from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Least, Now
from django.utils import timezone

from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, end_run, starting
from jobs.work import Work, job
from knowledge.models import Content
from knowledge.sharing import lock_collections
from knowledge.sources.folders import ServerFolder
from knowledge.sources.mail.mailbox import Mailbox
from knowledge.sources.models import NextSync, Source
from knowledge.sources.problems import SourceProblem, TemporaryProblem
from knowledge.sources.stages import STAGES, Step, SyncData
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.isolation import in_tenant

SYNC = "sources.sync"
STEP = "sources.step"
# The sync gives up after this many consecutive pauses without progress.
MOST_WAITS = {"throttled": 10, "unreachable": 3}
# How many unanswered files or groups one sync may skip. More than that means the source is down.
MOST_SKIPPED = 5
LONGEST_WAIT_SECONDS = 6 * 3600
STARTS_PER_SWEEP = 10
RETRY_PERMISSIONS = timedelta(hours=1)


def schedule(source: Source, *, only_permissions: bool = False) -> None:
    """Sets the next sync. A library also gets an early retry, postponed once permissions are confirmed."""
    now, minutes = timezone.now(), source.interval_minutes
    if not (minutes or source.has_permissions):
        NextSync.objects.filter(source=source).delete()
        return
    times = {"permissions_at": now + RETRY_PERMISSIONS if source.has_permissions else None}
    if not only_permissions:
        times["at"] = now + timedelta(minutes=minutes) if minutes else None
    NextSync.objects.update_or_create(source=source, defaults={**times, "tenant_id": source.tenant_id})


@transaction.atomic
def start_sync(
    source: Source, *, full: bool = False, allow_empty: bool = False, only_permissions: bool = False
) -> Run:
    """The sync that is running already, else a new one. It checks no right."""
    source = Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    schedule(source, only_permissions=only_permissions)
    if source.run and not source.run.ended:
        source.only_permissions &= only_permissions
        source.save(update_fields=["only_permissions"])
        return source.run
    if full:
        source.cursor = ""
        source.items.filter(copies__document__content__state=Content.State.FAILED).update(stored_version="")
    earlier = source.run_id
    data = SyncData(source=source.pk, allow_empty=allow_empty, after_round=source.round)
    with starting(SYNC, member=None, data=data) as run:
        run.stage = "mails" if source.is_mail else "list"
        add_job(run, STEP, waits=0)
    source.run, source.only_permissions = run, only_permissions
    source.save(update_fields=["run", "cursor", "only_permissions"])
    # Most syncs find nothing, and would pile up.
    if earlier:
        Run.objects.filter(pk=earlier, children=None).delete()
    return run


def start_due_syncs() -> None:
    """Every worker calls this. It waits for no lock, because its thread also renews leases."""
    now = timezone.now()
    due = NextSync.objects.filter(Q(at__lte=now) | Q(permissions_at__lte=now), tenant__suspended=False)
    oldest = due.order_by(Least("at", "permissions_at"))
    for tenant_id, source_id in oldest.values_list("tenant", "source")[:STARTS_PER_SWEEP]:
        with in_tenant(tenant_id), transaction.atomic():
            free = Source.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=source_id)
            if (source := free.first()) and (times := due.filter(source=source).first()):
                start_sync(source, only_permissions=times.at is None or times.at > now)


def _remote(source: Source) -> Any:
    if source.kind == Source.Kind.FOLDER:
        return ServerFolder(source)
    if source.is_mail:
        return Mailbox(source)
    # Only a worker that syncs a library needs the HTTP client.
    from knowledge.sources.graph.library import Library

    return Library(source)


def _go_on(run: Run, pause: TemporaryProblem | None, waits: int) -> None:
    """A new job rather than a new attempt, since being throttled is no failure."""
    add_job(run, STEP, waits=waits)
    if pause:
        seconds = 2 ** (waits + 1) if pause.seconds is None else min(pause.seconds, LONGEST_WAIT_SECONDS)
        run.jobs.filter(kind=STEP, state=Job.State.QUEUED).update(
            not_before=Now() + timedelta(seconds=seconds)
        )


def _fail(run: Run, code: str, detail: str = "") -> None:
    if code == "empty":
        # Otherwise the next sync would ask only for what has changed since the empty listing.
        Source.objects.filter(pk=SyncData.of(run).source).update(cursor="")
    SyncData.of(run).problem = (code, detail)
    end_run(run, Run.State.FAILED, code)


def _perform(work: Work, source: Source) -> None:
    with ExitStack() as cleanup:
        step = Step(source, cleanup.enter_context(closing(_remote(source))), SyncData.of(work.run), cleanup)
        skipped = step.options.counts.get("skipped", 0)
        step.may_skip = work.args["waits"] >= MOST_WAITS["unreachable"] and skipped < MOST_SKIPPED
        write = STAGES[work.run.stage](step)
        with work.commit() as run:
            lock_collections(source.collection_id)
            if not Source.objects.filter(pk=source.pk).exists():
                return
            stage = write(run)
            SyncData.of(run).counts = dict(Counter(SyncData.of(run).counts) + step.counts)
            # After the last stage the run still waits for its files to be read.
            run.stage = stage or "read"
            if stage:
                _go_on(run, step.pause, 0)


@job(STEP, Queue.CPU, failed=lambda run, _job, _reason: _fail(run, "interrupted"))
def take_step(work: Work) -> None:
    source = Source.objects.select_related("collection").filter(pk=SyncData.of(work.run).source).first()
    if source is None:
        return
    try:
        _perform(work, source)
    except SourceProblem as problem:
        with work.commit() as run:
            if isinstance(problem, TemporaryProblem) and work.args["waits"] < MOST_WAITS[problem.code]:
                _go_on(run, problem, work.args["waits"] + 1)
            else:
                _fail(run, problem.code, problem.detail)


def _note_result(run: Run) -> None:
    source = Source.objects.filter(pk=SyncData.of(run).source)
    result: dict[str, Any] = {"ended_at": run.ended_at, "counts": SyncData.of(run).counts}
    if run.state == Run.State.DONE:
        result |= {"problem": "", "problem_detail": ""}
        source.filter(only_permissions=False).update(succeeded_at=run.ended_at)
    else:
        result["problem"], result["problem_detail"] = SyncData.of(run).problem
    source.update(**result)
    refresh_supplied_tables()


run_kinds[SYNC] = RunKind(SyncData, ended=_note_result)
