import threading
import time
from contextlib import ExitStack

import pytest
from django.db import connection

from host.daemons import wait_for
from jobs import slot_signals, slots
from jobs.claims import claim
from jobs.leases import LeaseLost
from jobs.models import Job, Queue
from jobs.runs import add_jobs, starting, stop_run
from jobs.work import job

pytestmark = pytest.mark.django_db(transaction=True)
job("test.slot", Queue.MODEL)(lambda work: None)


@pytest.fixture
def jobs(tenant, monkeypatch):
    """Four running jobs that share one slot. Only a signal ends a wait."""
    monkeypatch.setattr(slots, "POLL_SECONDS", 600)
    with starting("test", member=None, slot_key="one", slot_limit=1) as run:
        add_jobs(run, "test.slot", [{}] * 4)
    run.jobs.update(state="running")
    return list(run.jobs.order_by("pk"))


def queue_up(waiting, served):
    def call():
        try:
            with slots.slot(waiting):
                served.append(waiting.pk)
        except LeaseLost:
            served.append("lost")
        connection.close()

    (thread := threading.Thread(target=call, daemon=True)).start()
    assert wait_for(lambda: Job.objects.get(pk=waiting.pk).slot_ticket, seconds=20)
    return thread


def test_a_slot_goes_to_whoever_has_waited_longest(jobs):
    served = []
    with slots.slot(jobs[0]):
        threads = [queue_up(jobs[number], served) for number in (3, 1, 2)]
        assert served == []
    for thread in threads:
        thread.join(20)
    assert served == [jobs[number].pk for number in (3, 1, 2)]
    assert not Job.objects.filter(holds_slot=True).exists()


def test_a_job_in_another_process_hears_of_its_slot_through_redis(jobs, monkeypatch):
    served, deliver = [], slot_signals._deliver
    releasing = threading.current_thread()
    monkeypatch.setattr(
        slot_signals, "_deliver", lambda signal: threading.current_thread() != releasing and deliver(signal)
    )
    with slots.slot(jobs[0]):
        thread = queue_up(jobs[1], served)
        assert wait_for(lambda: slot_signals._redis().pubsub_numsub(slot_signals.CHANNEL)[0][1], seconds=20)
    thread.join(20)
    assert served == [jobs[1].pk]


@pytest.mark.parametrize("end", ["signal lost", "holder died", "run stopped"])
def test_a_wait_ends_without_a_signal_too(jobs, monkeypatch, end):
    served = []
    monkeypatch.setattr(slots, "POLL_SECONDS", 0.05)
    with ExitStack() as holding:
        holding.enter_context(slots.slot(jobs[0]))
        monkeypatch.setattr(slot_signals, "send", lambda signal: None)
        thread = queue_up(jobs[1], served)
        if end == "signal lost":
            holding.close()
        elif end == "holder died":
            Job.objects.filter(pk=jobs[0].pk).update(state="queued")
        else:
            stop_run(jobs[0].run)
        thread.join(20)
    assert served == ["lost" if end == "run stopped" else jobs[1].pk]


def test_a_job_that_is_claimed_again_has_no_ticket_or_slot(jobs):
    Job.objects.update(state="queued", slot_ticket=time.time_ns(), holds_slot=True)
    again = claim(Queue.MODEL)
    assert (again.slot_ticket, again.holds_slot) == (None, False)
