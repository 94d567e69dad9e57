import threading
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from jobs.claims import claim
from jobs.events import emit, events_after
from jobs.leases import renew_leases, renewing, sweep
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, add_jobs, starting, stop_run
from jobs.work import MOST_ATTEMPTS, RetryLater, job, perform
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.support.factories import drain, make_tenant, step

calls = {"now": 0, "peak": 0, "connected": 0}


@job("test.note", Queue.CPU)
def note(work):
    with work.commit() as run:
        emit(run, "note", **work.args)


@job("test.raise", Queue.CPU)
def raising(work):
    with work.commit() as run:
        emit(run, "half done")
        raise {"refusal": Refusal, "later": RetryLater, "bug": KeyError}[work.args["error"]]("secret words")


@job("test.harmless", Queue.CPU, failed=lambda run, _job, reason: emit(run, "gave up", reason=reason))
def harmless(work):
    raise Refusal("no")


@job("test.call", Queue.MODEL)
def call(work):
    with work.slot():
        calls["now"] += 1
        calls["peak"] = max(calls["peak"], calls["now"])
        calls["connected"] += connection.connection is not None
        time.sleep(0.1)
        calls["now"] -= 1


def two_stages(run):
    if run.stage == "":
        run.stage = "child"
        with starting("test.plain", member=None, parent=run) as child:
            add_job(child, "test.note")
    elif run.stage == "child":
        run.stage = "last"
        add_job(run, "test.note", stage="last")


run_kinds["test.stages"] = RunKind(advance=two_stages)


def start(kind="test.note", count=1, run_options=None, **args):
    with starting("test.plain", member=None, **(run_options or {})) as run:
        add_jobs(run, kind, [args] * count)
    return run


def log(run):
    return [event.kind for event in events_after(run.pk, 0)]


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(minutes=5))


def test_a_run_ends_with_its_last_job_and_numbers_its_events(tenant):
    run = start(count=2)
    drain()
    assert [(e.number, e.kind) for e in events_after(run.pk, 1)] == [(2, "note"), (3, "ended")]
    assert Run.objects.get().state == Run.State.DONE


def test_a_run_waits_for_its_child_and_then_goes_on(tenant):
    with starting("test.stages", member=None) as run:
        pass
    assert run.state == Run.State.WAITING
    drain()
    assert log(run) == ["note", "ended"]


def test_a_worker_that_lost_its_lease_commits_nothing(tenant):
    run = start()
    frozen = claim(Queue.CPU)
    expire_leases()
    sweep()
    successor = claim(Queue.CPU)
    perform(frozen)
    assert log(run) == []
    perform(successor)
    assert log(run) == ["note", "ended"]


def test_a_living_worker_keeps_its_job(tenant):
    start()
    with renewing(claim(Queue.CPU)):
        expire_leases()
        renew_leases()
    sweep()
    assert claim(Queue.CPU) is None


def test_a_job_that_keeps_killing_its_worker_fails_with_that_reason(tenant):
    start()
    for _ in range(MOST_ATTEMPTS):
        claim(Queue.CPU)
        expire_leases()
        sweep()
    drain()
    assert "worker died" in Run.objects.get(state=Run.State.FAILED).error


@pytest.mark.parametrize(("error", "attempts"), [("refusal", 1), ("later", MOST_ATTEMPTS)])
def test_a_failing_job_leaves_only_its_reason(tenant, error, attempts):
    run = start("test.raise", error=error)
    drain()
    assert (log(run), Run.objects.get().error) == (["ended"], "secret words")
    assert Job.objects.get().attempts == attempts


def test_an_unexpected_errors_text_reaches_neither_log_nor_user(tenant, caplog):
    start("test.raise", error="bug")
    drain()
    assert "KeyError" in Run.objects.get().error
    assert "raised KeyError" in caplog.text
    assert "KeyError: " not in caplog.text
    assert "secret" not in Run.objects.get().error


def test_a_job_with_a_failure_handler_does_not_fail_its_run(tenant):
    run = start("test.harmless")
    drain()
    assert (log(run), Run.objects.get().state) == (["gave up", "ended"], Run.State.DONE)


def test_a_stopped_run_keeps_what_it_has_and_takes_no_more(tenant):
    run = start(count=3)
    step()
    in_flight = claim(Queue.CPU)
    stop_run(run)
    perform(in_flight)
    drain()
    assert (log(run), Run.objects.get().state) == (["note", "ended"], Run.State.STOPPED)


def test_a_small_tenant_is_served_in_turn_with_one_that_has_many_runs(tenant):
    for _ in range(4):
        start(count=5)
    small = make_tenant()
    with in_tenant(small.pk):
        start(count=2)
    first = [claim(Queue.CPU) for _ in range(4)]
    assert [job.tenant_id for job in first].count(small.pk) == 2
    assert len({job.run_id for job in first}) == 3


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("keys", "ceiling"), [(["shared", "shared"], None), (["one", "another"], 3)])
def test_runs_share_their_keys_and_their_tenants_slots_and_hold_no_connection_in_a_call(
    tenant, keys, ceiling
):
    calls["peak"] = 0
    tenant.max_concurrent_calls = ceiling
    tenant.save()
    for key in keys:
        start("test.call", count=6, run_options={"slot_key": key, "slot_limit": 3})

    def worker():
        while claimed := claim(Queue.MODEL):
            perform(claimed)
        connection.close()

    threads = [threading.Thread(target=worker) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert calls == {"now": 0, "peak": 3, "connected": 0}
    assert Run.objects.filter(state=Run.State.DONE).count() == 2


def test_claiming_and_ending_a_job_read_few_rows_however_many_are_done_or_queued(tenant):
    def rows_read():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'jobs_job'"
            )
            return cursor.fetchone()[0]

    with starting("test", member=None) as run:
        add_jobs(run, "test.note", [{}] * 2000)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE jobs_job SET state = 'done' WHERE id < (SELECT min(id) + 1000 FROM jobs_job)")
    before = rows_read()

    perform(claim(Queue.CPU))

    assert 0 < rows_read() - before < 100
