"""Worker threads inside a command's own process, which spares it the start of separate workers.

They claim and perform jobs exactly as Celery's threads do. Only the call that wakes them is local.
"""

import logging
import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models.functions import Now

from jobs.claims import claim
from jobs.heartbeats import unattended_queues
from jobs.leases import renew_leases, sweep
from jobs.models import Job, Queue, Run
from jobs.runs import stop_run
from jobs.wakeups import queue_name, routing
from jobs.work import perform
from tenants.isolation import in_tenant

logger = logging.getLogger(__name__)
ROUND_SECONDS = 0.5
FINISH_SECONDS = 3
# A killed command leaves its private jobs behind. One that is merely slow is not touched for this long.
ABANDONED_AFTER = timedelta(days=7)


@contextmanager
def crew(threads: Mapping[str, int], *, private: bool) -> Iterator[None]:
    """Work on jobs during the block. A private crew and the jobs that it causes keep to themselves."""
    own = _Crew(threads, private)
    suffix = routing.suffix = f":{secrets.token_hex(6)}" if private else ""
    routing.wake_locally = own.wake
    threading.Thread(target=own.keep_house, name="housekeeping", daemon=True).start()
    try:
        yield
    finally:
        own.closing.set()
        if private:
            with suppress(DatabaseError):
                _stop_runs(queue__endswith=suffix)
                _stop_runs(queue__contains=":", not_before__lt=Now() - ABANDONED_AFTER)
        own.finish(seconds=0.3 if private else FINISH_SECONDS)
        routing.suffix, routing.wake_locally = "", None


def _stop_runs(**conditions: object) -> None:
    jobs = Job.objects.filter(state__in=Job.OPEN, **conditions)
    for tenant_id, run_id in jobs.values_list("tenant_id", "run_id").distinct():
        with in_tenant(tenant_id):
            for run in Run.objects.filter(pk=run_id):
                stop_run(run)


class _Crew:
    def __init__(self, threads: Mapping[str, int], private: bool) -> None:
        self.private = private
        self.closing = threading.Event()
        self._most = threads
        self._busy = dict.fromkeys(threads, 0)
        self._changed = threading.Condition()
        self._missed: set[str] = set()

    def wake(self, queue: str) -> None:
        """One more thread; it wakes the next one when it finds work."""
        with self._changed:
            if self.closing.is_set():
                return
            if self._busy[queue] >= self._most[queue]:
                self._missed.add(queue)
                return
            self._busy[queue] += 1
        threading.Thread(target=self._work, args=[queue], name=f"crew-{queue}", daemon=True).start()

    def finish(self, *, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not any(self._busy.values()), seconds)

    def keep_house(self) -> None:
        swept = 0.0
        while not self.closing.wait(ROUND_SECONDS):
            try:
                renew_leases()
                if time.monotonic() - swept > 2:
                    sweep()
                    swept = time.monotonic()
            except Exception as error:
                self._complain(error)
            finally:
                connection.close()
            for queue in self._most:  # For jobs whose pause before the next attempt is over.
                self.wake(queue)

    def _work(self, queue: str) -> None:
        try:
            if job := self._claim(queue):
                self.wake(queue)
            while job:
                perform(job)
                job = self._claim(queue)
        except Exception as error:
            self._complain(error)
        finally:
            connection.close()
            with self._changed:
                self._busy[queue] -= 1
                missed = queue in self._missed
                self._missed.discard(queue)
                self._changed.notify_all()
            if missed:  # A job may have come after this thread's last look.
                self.wake(queue)

    def _claim(self, queue: str) -> Job | None:
        if self.closing.is_set():
            return None
        # Shared model jobs are left to regular workers, whose model settings may differ from this process's.
        if queue == Queue.MODEL and not self.private and queue not in unattended_queues():
            return None
        return claim(queue_name(queue))

    def _complain(self, error: Exception) -> None:
        if not self.closing.is_set():
            logger.warning("Working on jobs failed and will be tried again: %s", type(error).__name__)
