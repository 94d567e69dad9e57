"""Worker threads inside a command's own process, which spares it the start of separate workers."""

import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError
from django.db.models.functions import Now

from jobs.heartbeats import unattended_queues
from jobs.models import Job, Queue, Run
from jobs.runs import stop_run
from jobs.wakeups import routing
from jobs.worker import SWITCH_SECONDS, Worker
from tenants.isolation import in_tenant

POLL_SECONDS = 0.5
FINISH_SECONDS = 3
# A killed command leaves its private jobs behind. They count as abandoned after this long.
ABANDONED_AFTER = timedelta(days=7)


@contextmanager
def worker_pool(threads: Mapping[str, int], *, private: bool) -> Iterator[None]:
    """Works on jobs during the block. A private pool and its jobs are isolated from other workers."""
    sys.setswitchinterval(SWITCH_SECONDS)
    pool = _Pool(threads, private)
    suffix = routing.suffix = f":{secrets.token_hex(6)}" if private else ""
    routing.wake_locally = pool.wake
    pool.start_housekeeping()
    threading.Thread(target=pool.poll, name="poll", daemon=True).start()
    try:
        yield
    finally:
        pool.closing.set()
        if private:
            with suppress(DatabaseError):
                _stop_runs(queue__endswith=suffix)
                _stop_runs(queue__contains=":", not_before__lt=Now() - ABANDONED_AFTER)
        pool.finish(seconds=0.3 if private else FINISH_SECONDS)
        routing.suffix, routing.wake_locally = "", None


def _stop_runs(**conditions: object) -> None:
    jobs = Job.objects.filter(state__in=Job.OPEN, **conditions)
    for tenant_id, run_id in jobs.values_list("tenant_id", "run_id").distinct():
        with in_tenant(tenant_id):
            for run in Run.objects.filter(pk=run_id):
                stop_run(run)


class _Pool(Worker):
    """Starts a thread for each wake-up, where Celery would deliver a message."""

    def __init__(self, threads: Mapping[str, int], private: bool) -> None:
        super().__init__(threads)
        self._private = private
        self._started = dict.fromkeys(threads, 0)
        self._changed = threading.Condition()
        self._missed: set[str] = set()

    def wake(self, queue: str) -> None:
        with self._changed:
            if self.closing.is_set():
                return
            if self._started[queue] >= self.threads[queue]:
                self._missed.add(queue)
                return
            self._started[queue] += 1
        threading.Thread(target=self._work, args=[queue], name=f"worker-{queue}", daemon=True).start()

    def claim(self, queue: str, *, only_urgent: bool) -> Job | None:
        # Shared model jobs are left to regular workers, whose model settings may differ from this process's.
        if queue == Queue.MODEL and not self._private and queue not in unattended_queues():
            return None
        return super().claim(queue, only_urgent=only_urgent)

    def poll(self) -> None:
        """For jobs that another process has added, or whose pause before the next attempt is over."""
        while not self.closing.wait(POLL_SECONDS):
            for queue in self.threads:
                self.wake(queue)

    def finish(self, *, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not any(self._started.values()), seconds)

    def _work(self, queue: str) -> None:
        try:
            self.drain(queue)
        finally:
            with self._changed:
                self._started[queue] -= 1
                missed = queue in self._missed
                self._missed.discard(queue)
                self._changed.notify_all()
            if missed:  # A job may have come after this thread's last claim.
                self.wake(queue)
