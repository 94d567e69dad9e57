import threading
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from host.daemons import wait_for
from jobs.claims import claim
from jobs.heartbeats import report_presence
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, add_jobs, starting
from jobs.work import job
from jobs.worker_pool import worker_pool
from tenants.isolation import in_tenant
from tests.support.factories import make_tenant

THREADS = {"cpu": 1, "model": 3}
together = threading.Barrier(3, timeout=20)


@job("pool.nothing", Queue.CPU)
def nothing(work):
    pass


@job("pool.meet", Queue.MODEL)
def meet(work):
    together.wait()


def stages(run):
    if not run.stage:
        run.stage = "meeting"
        add_jobs(run, "pool.meet", [{}] * 3)


run_kinds["pool.stages"] = RunKind(advance=stages)


@pytest.fixture(autouse=True)
def committed_tenant(transactional_db):
    cache.clear()
    with in_tenant(make_tenant().pk):
        yield


def start(kind="pool.plain", first="pool.nothing"):
    with starting(kind, member=None) as run:
        add_job(run, first)
    return run


def state_of(run):
    return Run.objects.get(pk=run.pk).state


@pytest.mark.parametrize("private", [False, True])
def test_a_pool_takes_a_run_through_both_queues_with_threads_side_by_side(private):
    with worker_pool(THREADS, private=private):
        run = start("pool.stages")
        assert wait_for(lambda: state_of(run) == Run.State.DONE, seconds=30)
    assert [job.attempts for job in run.jobs.all()] == [1] * 4


def test_a_private_pool_and_regular_workers_leave_each_others_jobs_alone():
    theirs = start()
    with worker_pool({"cpu": 1, "model": 0}, private=True):
        ours = start("pool.stages")
        assert wait_for(lambda: ours.jobs.count() == 4, seconds=30)
        assert claim(Queue.MODEL) is None
    assert claim(Queue.CPU).run_id == theirs.pk
    assert (state_of(ours), state_of(theirs)) == (Run.State.STOPPED, Run.State.RUNNING)


def test_a_shared_pool_leaves_model_jobs_to_regular_workers():
    report_presence([Queue.MODEL])
    with worker_pool(THREADS, private=False):
        calling, computing = start(first="pool.meet"), start()
        assert wait_for(lambda: state_of(computing) == Run.State.DONE, seconds=30)
    assert calling.jobs.get().attempts == 0


def test_the_runs_of_a_pool_that_was_killed_long_ago_are_stopped():
    old, recent = start(), start()
    Job.objects.update(queue="cpu:gone")
    old.jobs.update(not_before=timezone.now() - timedelta(days=8))
    with worker_pool(THREADS, private=True):
        pass
    assert (state_of(old), state_of(recent)) == (Run.State.STOPPED, Run.State.RUNNING)
