from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models.functions import Now

from jobs.models import Job, Queue
from jobs.runs import add_jobs, starting
from jobs.work import job
from jobs.worker import Worker

job("test.long", Queue.CPU)(lambda work: None)
job("test.awaited", Queue.CPU, awaited=True)(lambda work: None)


def start(kind, count):
    with starting("test.spare", member=None) as run:
        add_jobs(run, kind, [{}] * count)
    return run


@pytest.fixture
def busy(tenant):
    """A worker whose two usual threads have long jobs, with more of them waiting."""
    worker = Worker({"cpu": 2})
    start("test.long", 9)
    with ExitStack() as first, worker.next_job("cpu") as second:
        assert first.enter_context(worker.next_job("cpu")).kind == second.kind == "test.long"
        yield worker, first.close


def claimed(worker):
    with worker.next_job("cpu") as found:
        return found and found.kind


def test_the_spare_thread_takes_an_answers_job_and_never_a_long_one(busy):
    worker, end_one = busy
    assert claimed(worker) is None
    start("test.awaited", 2)
    assert [claimed(worker) for _ in range(3)] == ["test.awaited", "test.awaited", None]
    end_one()
    assert claimed(worker) == "test.long"


def test_long_jobs_pause_while_an_urgent_one_has_their_place(busy):
    worker, end_one = busy
    start("test.awaited", 1)
    with worker.next_job("cpu"):
        end_one()
        assert claimed(worker) is None
    assert claimed(worker) == "test.long"


def test_after_its_first_second_a_run_is_urgent_only_when_it_would_stand_still(busy):
    worker, _end_one = busy
    run = start("test.awaited", 3)
    assert claimed(worker) == "test.awaited"
    running = run.jobs.filter(state=Job.State.RUNNING)
    running.update(started_at=Now() - timedelta(minutes=1))
    assert claimed(worker) is None
    running.update(state=Job.State.DONE)
    assert claimed(worker) == "test.awaited"
