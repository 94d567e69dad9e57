from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models.functions import Now

from jobs.models import Job, Queue
from jobs.registry import job
from jobs.runs import add_jobs, starting
from jobs.spare_thread import Threads

job("test.long", Queue.CPU)(lambda work: None)
job("test.awaited", Queue.CPU, awaited=True)(lambda work: None)


def start(kind, count):
    with starting("test.spare", member=None) as run:
        add_jobs(run, kind, [{}] * count)
    return run


@pytest.fixture
def busy(tenant):
    """A worker whose two usual threads have long jobs, with more of them waiting."""
    threads = Threads(2)
    start("test.long", 9)
    with ExitStack() as first, threads.claiming("cpu") as second:
        assert first.enter_context(threads.claiming("cpu")).kind == second.kind == "test.long"
        yield threads, first.close


def claimed(threads):
    with threads.claiming("cpu") as found:
        return found and found.kind


def test_the_spare_thread_takes_an_answers_job_and_never_a_long_one(busy):
    threads, end_one = busy
    assert claimed(threads) is None
    start("test.awaited", 2)
    assert [claimed(threads) for _ in range(3)] == ["test.awaited", "test.awaited", None]
    end_one()
    assert claimed(threads) == "test.long"


def test_long_jobs_pause_while_an_urgent_one_has_their_place(busy):
    threads, end_one = busy
    start("test.awaited", 1)
    with threads.claiming("cpu"):
        end_one()
        assert claimed(threads) is None
    assert claimed(threads) == "test.long"


def test_after_its_first_second_a_run_is_urgent_only_when_it_would_stand_still(busy):
    threads, _end_one = busy
    run = start("test.awaited", 3)
    assert claimed(threads) == "test.awaited"
    running = run.jobs.filter(state=Job.State.RUNNING)
    running.update(started_at=Now() - timedelta(minutes=1))
    assert claimed(threads) is None
    running.update(state=Job.State.DONE)
    assert claimed(threads) == "test.awaited"
